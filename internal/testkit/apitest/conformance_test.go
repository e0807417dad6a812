package apitest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit"
)

func TestTheDescriptionIsValid(t *testing.T) {
	t.Parallel()
	spec, err := openapi3.NewLoader().LoadFromData([]byte(covisit.OpenAPI()))
	require.NoError(t, err)
	require.NoError(t, spec.Validate(t.Context()))
}

func TestAnswersThatDepartFromTheDescriptionFail(t *testing.T) {
	t.Parallel()
	const (
		popular = "/v1/datasets/a%2Fb/popular?limit=1"
		list    = `{"results": [{"item": "a", "score": 1, "source": "model"}], "version": 1, "built_at": null}`
	)
	answer := func(status int, contentType, body string) Answer {
		return Answer{Status: status, Header: http.Header{"Content-Type": {contentType}, "X-Request-Id": {"1"}}, Body: body}
	}
	edited := func(from, to string) Answer {
		return answer(http.StatusOK, "application/json", strings.Replace(list, from, to, 1))
	}

	good := answer(http.StatusOK, "application/json", list)
	require.NoError(t, conforms(http.MethodGet, popular, good))

	for want, bad := range map[string]Answer{
		`"extra" is unsupported`:    edited(`"version"`, `"extra": 1, "version"`),
		`"inner" is unsupported`:    edited(`"score"`, `"inner": 1, "score"`),
		`"version" is missing`:      edited(`"version": 1,`, ""),
		"must be a string":          edited(`"a"`, "7"),
		"not nullable":              edited(`"a"`, "null"),
		"allowed values":            edited("model", "guess"),
		"date-time":                 edited("null", `"yesterday"`),
		"status 201":                answer(http.StatusCreated, "application/json", list),
		`content type "text/plain"`: answer(http.StatusOK, "text/plain", list),
		"for status 404":            answer(http.StatusNotFound, "application/json", list),
		"X-Request-Id":              {Status: http.StatusOK},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			assert.ErrorContains(t, conforms(http.MethodGet, popular, bad), want)
		})
	}

	assert.ErrorContains(t, conforms(http.MethodGet, "/v1/undescribed", good), "status 200")
}
