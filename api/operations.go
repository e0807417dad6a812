package api

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"

	"github.com/covisit/covisit"
	"github.com/covisit/covisit/service"
)

const (
	// noRole is the x-role of the routes that anybody may call.
	noRole service.Role = "none"
	// datasetParameter is the path parameter that is checked against a key's datasets.
	datasetParameter = "dataset"
)

type route struct{ method, pattern string }

// An operation is what openapi.yaml says of a route, beyond the code that is generated from it.
type operation struct {
	// queryParameters are the only names that the query may have.
	queryParameters []string
	// role is the least that a caller needs (x-role).
	role service.Role
	// takesToken and takesPublicKey let those in too, whatever the role (x-token, x-public-key). The handler then holds
	// them to what they may ask of it.
	takesToken, takesPublicKey bool
	// allDatasets refuses keys that are for only some datasets (x-all-datasets).
	allDatasets bool
	// datasetInPath says that the path names a dataset, which the key must be for.
	datasetInPath bool
	// streams says that the answer may take any time (x-streams).
	streams bool
}

// loadOperations parses the embedded openapi.yaml, once for all the servers in a process.
var loadOperations = sync.OnceValues(func() (map[route]operation, error) {
	return parseOperations(covisit.OpenAPI())
})

func parseOperations(description string) (map[route]operation, error) {
	spec, err := openapi3.NewLoader().LoadFromData([]byte(description))
	if err != nil {
		return nil, err
	}

	operations := map[route]operation{}
	for pattern, path := range spec.Paths.Map() {
		for method, described := range path.Operations() {
			op, err := newOperation(pattern, described)
			if err != nil {
				return nil, fmt.Errorf("%s %s %w", method, pattern, err)
			}

			operations[route{method, pattern}] = op
			if method == http.MethodGet {
				operations[route{http.MethodHead, pattern}] = op
			}
		}
	}
	return operations, nil
}

// newOperation refuses a description that would leave a route open, so that no server starts with one.
func newOperation(pattern string, described *openapi3.Operation) (operation, error) {
	role, _ := described.Extensions["x-role"].(string)
	op := operation{
		role:           service.Role(role),
		takesToken:     described.Extensions["x-token"] == true,
		takesPublicKey: described.Extensions["x-public-key"] == true,
		allDatasets:    described.Extensions["x-all-datasets"] == true,
		datasetInPath:  strings.Contains(pattern, "{"+datasetParameter+"}"),
		streams:        described.Extensions["x-streams"] == true,
	}
	for _, parameter := range described.Parameters {
		if parameter.Value.In == openapi3.ParameterInQuery {
			op.queryParameters = append(op.queryParameters, parameter.Value.Name)
		}
	}

	// An admin's role includes every role that a route can take.
	if op.role != noRole && !service.RoleAdmin.Includes(op.role) {
		return operation{}, errors.New("has no x-role")
	}
	if op.datasetInPath && slices.Contains(op.queryParameters, datasetParameter) {
		return operation{}, errors.New("lets the query override the dataset in its path")
	}
	if (op.takesToken || op.takesPublicKey) && !op.datasetInPath {
		return operation{}, errors.New("is open to browsers, but names no dataset to hold them to")
	}
	return op, nil
}

// isQuery reports whether a request only reads and has a short answer, and so gets a deadline.
// A route for the read role counts even under POST, which it uses only to carry a body.
func (op operation) isQuery(method string) bool {
	return (op.role == service.RoleRead || isRead(method)) && !op.streams
}

func isRead(method string) bool {
	return method == http.MethodGet || method == http.MethodHead
}

// applyQuery refuses query parameters that the route does not take, and lets the others override path parameters of
// the same name. That is how a caller names an ID that no path can carry, such as "..".
func (op operation) applyQuery(r *http.Request) error {
	if r.URL.RawQuery == "" {
		return nil
	}

	// net/url silently drops a parameter that has a semicolon in it, such as separator=;.
	r.URL.RawQuery = strings.ReplaceAll(r.URL.RawQuery, ";", "%3B")
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return badParameter("The query cannot be read (%v). A %% in a value is written %%25.", err)
	}

	for name, values := range query {
		if !slices.Contains(op.queryParameters, name) {
			return op.unknownParameter(name)
		}
		overridePathParameter(r, name, values[0])
	}
	return nil
}

// overridePathParameter does nothing if the path has no parameter of that name.
func overridePathParameter(r *http.Request, name, value string) {
	parameters := &chi.RouteContext(r.Context()).URLParams
	i := slices.Index(parameters.Keys, name)
	if i < 0 {
		return
	}

	// When the URL has a raw path, chi holds the values escaped and the generated code unescapes them.
	if r.URL.RawPath != "" {
		value = url.PathEscape(value)
	}
	parameters.Values[i] = value
}

func (op operation) unknownParameter(name string) error {
	known := "none"
	if len(op.queryParameters) > 0 {
		known = strings.Join(op.queryParameters, ", ")
	}
	return refusal(service.BadRequest, "unknown_parameter",
		"%.80q is not a parameter of this route, which takes: %s.", name, known)
}
