package api

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit"
)

func TestQueriesHaveADeadlineAndUploadsAndExportsDoNot(t *testing.T) {
	t.Parallel()
	all, err := loadOperations()
	require.NoError(t, err)

	const dataset = "/v1/datasets/{dataset}"
	for r, want := range map[route]bool{
		{http.MethodGet, "/v1/keys"}:                    true,
		{http.MethodHead, dataset}:                      true,
		{http.MethodPost, dataset + "/recommendations"}: true,
		{http.MethodPost, dataset + "/ratings"}:         false,
		{http.MethodGet, dataset + "/export/{table}"}:   false,
	} {
		t.Run(r.method+" "+r.pattern, func(t *testing.T) {
			t.Parallel()
			require.Contains(t, all, r)
			assert.Equal(t, want, all[r].isQuery(r.method))
		})
	}
}

func TestADescriptionThatLeavesARouteOpenIsRefused(t *testing.T) {
	t.Parallel()
	const newRoute = `
paths:
  /v1/datasets/{dataset}/new:
    get:
      `
	for _, c := range []struct{ name, operation, want string }{
		{"no role", `{ summary: New }`, "GET /v1/datasets/{dataset}/new has no x-role"},
		{"an unknown role", `{ x-role: owner }`, "has no x-role"},
		{
			"the dataset in the query",
			`{ x-role: read, parameters: [{ name: dataset, in: query }] }`,
			"lets the query override the dataset",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			_, err := parseOperations(strings.Replace(covisit.OpenAPI(), "\npaths:", newRoute+c.operation, 1))
			assert.ErrorContains(t, err, c.want)
		})
	}
}

// An upload's parameter that is in neither shared type would be accepted, and then have no effect.
func TestEachParameterOfAnUploadIsSharedOrItsOwn(t *testing.T) {
	t.Parallel()
	all, err := loadOperations()
	require.NoError(t, err)

	parametersOf := func(pattern string) []string { return all[route{http.MethodPost, pattern}].queryParameters }

	const dataset = "/v1/datasets/{dataset}/"
	shared := slices.Concat(parametersOf(dataset+"restaurants"), parametersOf("/v1/inspect"))

	for kind, own := range map[string][]string{
		"ratings": {"on_repeat"}, "texts": {"name", "properties_only"}, "items": nil, "shops": nil, "events": nil,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			require.NotEmpty(t, parametersOf(dataset+kind))
			assert.Subset(t, slices.Concat(shared, own), parametersOf(dataset+kind))
		})
	}
}
