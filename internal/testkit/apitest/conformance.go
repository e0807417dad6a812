package apitest

import (
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit"
)

// description is openapi.yaml, made stricter: an answer may have no field that it does not name.
type description struct {
	spec   *openapi3.T
	routes *chi.Mux // only finds a path's pattern, and serves nothing
}

var loadDescription = sync.OnceValues(func() (description, error) {
	spec, err := openapi3.NewLoader().LoadFromData([]byte(covisit.OpenAPI()))
	if err != nil {
		return description{}, fmt.Errorf("loading openapi.yaml: %w", err)
	}

	d := description{spec: spec, routes: chi.NewRouter()}
	for pattern, path := range spec.Paths.Map() {
		for method, operation := range path.Operations() {
			d.routes.Method(method, pattern, http.NotFoundHandler())
			for _, response := range operation.Responses.Map() {
				for _, content := range response.Value.Content {
					forbidOtherFields(content.Schema)
				}
			}
		}
	}

	for _, schema := range spec.Components.Schemas {
		forbidOtherFields(schema)
	}

	return d, nil
})

// Conforms fails the test unless a document fits the named schema. It is for documents, such as a job's result, whose
// schema no route names.
func Conforms(t T, schema string, document json.RawMessage) {
	t.Helper()
	d, err := loadDescription()
	require.NoError(t, err)

	var value any
	require.NoError(t, json.Unmarshal(document, &value))
	require.NoError(t, d.spec.Components.Schemas[schema].Value.VisitJSON(value))
}

// forbidOtherFields closes a schema, and those within it, to fields that they do not list.
func forbidOtherFields(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}

	schema := ref.Value
	others := &schema.AdditionalProperties
	if len(schema.Properties) > 0 && others.Has == nil && others.Schema == nil {
		others.Has = new(false)
	}

	for _, inner := range schema.Properties {
		forbidOtherFields(inner)
	}
	for _, inner := range slices.Concat(schema.OneOf, schema.AnyOf, openapi3.SchemaRefs{schema.Items, others.Schema}) {
		forbidOtherFields(inner)
	}
}

// conforms says how an answer departs from the description, if it does.
func conforms(method, target string, a Answer) error {
	d, err := loadDescription()
	if err != nil {
		return err
	}

	if a.Header.Get("X-Request-Id") == "" {
		return errors.New("the answer has no X-Request-Id")
	}

	path, _, _ := strings.Cut(target, "?")
	isPage := path == "/" || path == "/openapi.yaml" || strings.HasPrefix(path, "/docs")
	if isPage && a.Status < http.StatusBadRequest {
		return nil
	}

	response := d.response(method, path, a.Status)
	if response == nil {
		return fmt.Errorf("status %d is not described: %s", a.Status, a.Body)
	}

	return bodyConforms(method, response.Value, a)
}

// bodyConforms checks an answer's content type and, if it is JSON, its body.
func bodyConforms(method string, response *openapi3.Response, a Answer) error {
	if len(response.Content) == 0 && a.Body == "" {
		return nil
	}

	mediaType, _, _ := mime.ParseMediaType(a.Header.Get("Content-Type"))
	content := response.Content[mediaType]
	if content == nil {
		return fmt.Errorf("content type %q is not described for status %d", mediaType, a.Status)
	}
	if method == http.MethodHead || !strings.HasSuffix(mediaType, "json") {
		return nil
	}

	var body any
	if err := json.Unmarshal([]byte(a.Body), &body); err != nil {
		return fmt.Errorf("decoding the answer: %w", err)
	}

	return content.Schema.Value.VisitJSON(body, openapi3.VisitAsResponse(), openapi3.EnableFormatValidation())
}

// response returns the description of a route's answer with this status, or nil if the route may not answer so.
func (d description) response(method, path string, status int) *openapi3.ResponseRef {
	if method == http.MethodHead {
		method = http.MethodGet
	}

	pattern := d.routes.Find(chi.NewRouteContext(), method, path)
	if pattern == "" {
		if status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
			return d.spec.Components.Responses["Problem"]
		}
		return nil
	}

	responses := d.spec.Paths.Value(pattern).GetOperation(method).Responses
	exact := responses.Status(status)
	if exact != nil || status < http.StatusBadRequest {
		return exact
	}

	return responses.Default() // It describes the errors.
}
