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

// description is openapi.yaml, with no room in an answer for a field that it does not name.
type description struct {
	spec   *openapi3.T
	routes *chi.Mux
}

var loadDescription = sync.OnceValues(func() (description, error) {
	spec, err := openapi3.NewLoader().LoadFromData([]byte(covisit.OpenAPI()))
	if err != nil {
		return description{}, err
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

// Conforms fails the test unless a document fits the named schema, for those that no route's answer is tied to.
func Conforms(t T, schema string, document json.RawMessage) {
	t.Helper()
	d, err := loadDescription()
	require.NoError(t, err)
	var value any
	require.NoError(t, json.Unmarshal(document, &value))
	require.NoError(t, d.spec.Components.Schemas[schema].Value.VisitJSON(value))
}

func forbidOtherFields(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	schema := ref.Value
	if others := &schema.AdditionalProperties; len(schema.Properties) > 0 && others.Has == nil && others.Schema == nil {
		others.Has = new(false)
	}
	for _, inner := range schema.Properties {
		forbidOtherFields(inner)
	}
	for _, inner := range slices.Concat(schema.OneOf, schema.AnyOf, openapi3.SchemaRefs{schema.Items, schema.AdditionalProperties.Schema}) {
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
	if isPage := path == "/" || path == "/openapi.yaml" || strings.HasPrefix(path, "/docs"); isPage && a.Status < http.StatusBadRequest {
		return nil
	}
	response := d.response(method, path, a.Status)
	if response == nil {
		return fmt.Errorf("status %d is not described: %s", a.Status, a.Body)
	}
	if len(response.Value.Content) == 0 && a.Body == "" {
		return nil
	}
	mediaType, _, _ := mime.ParseMediaType(a.Header.Get("Content-Type"))
	content := response.Value.Content[mediaType]
	if content == nil {
		return fmt.Errorf("content type %q is not described for status %d", mediaType, a.Status)
	}
	if method == http.MethodHead || !strings.HasSuffix(mediaType, "json") {
		return nil
	}
	var body any
	if err := json.Unmarshal([]byte(a.Body), &body); err != nil {
		return err
	}
	return content.Schema.Value.VisitJSON(body, openapi3.VisitAsResponse(), openapi3.EnableFormatValidation())
}

// response returns nil for an answer that the description does not allow.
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
	if exact := responses.Status(status); exact != nil || status < http.StatusBadRequest {
		return exact
	}
	return responses.Default()
}
