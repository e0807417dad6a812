package api_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func TestDatasetsAreListedAndShown(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := startShop(t)
	holding := apitest.OK[service.Dataset](t, s.Get(t, shop)).Ratings
	assert.EqualValues(t, 21, holding.Rows)
	assert.Equal(t, map[string]int64{"users": 5, "items": 7, "ratings": 21}, holding.Counts)
	assert.True(t, holding.Fresh)

	s.HoldBuilds()
	job := upload(t, s, shop+"/ratings", "u1,i101,1\nu1,new,1\n").Job
	holding.Rows, holding.Fresh, holding.JobID = 22, false, job.ID
	assert.Equal(t, holding, apitest.OK[service.Dataset](t, s.Get(t, shop)).Ratings)

	const bare = "/v1/datasets/0_bare-one"
	s.Patch(t, bare+"/settings", "{}").Is(t, 200)
	assert.Nil(t, apitest.OK[service.Dataset](t, s.Get(t, bare)).Ratings)

	for _, list := range []string{"/popular", "/items/a/similar", "/users/u/recommendations", "/users/u/ratings"} {
		t.Run(list, func(t *testing.T) {
			assert.JSONEq(t, `{"results": [], "version": 0, "built_at": null,
				"notes": ["This dataset has no ratings. POST some to its /ratings."]}`, s.Get(t, bare+list).Body)
		})
	}

	assert.Equal(t, []string{"0_bare-one", "shop"}, datasetNames(t, s.Get(t, "/v1/datasets")))
	assert.Equal(t, []string{"shop"}, datasetNames(t, s.Get(t, "/v1/datasets?offset=1")))

	for _, name := range []string{"Shop", "_a", "a%20b", "a%0A", "a%00", strings.Repeat("a", 64)} {
		t.Run(name, func(t *testing.T) {
			s.Post(t, "/v1/datasets/"+name+"/ratings", "u,a\n").Fails(t, 400, "bad_parameter")
			s.Get(t, "/v1/datasets/"+name).Fails(t, 400, "bad_parameter")
		})
	}
}

func TestADeletedDatasetIsGoneOnEveryServer(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := startShop(t)
	other := s.Another(t, apitest.Options{HoldBuilds: true})
	require.Equal(t, u1Scores, scores(t, other.Get(t, forU1)))

	s.Delete(t, shop).Is(t, 204)

	for _, path := range []string{"", "/settings", "/popular", "/items/a/similar", "/users/u1/recommendations", "/users/u1/ratings"} {
		t.Run(path, func(t *testing.T) {
			other.Get(t, shop+path).Fails(t, 404, "dataset_not_found")
		})
	}

	other.Post(t, shop+"/recommendations", `{"items": []}`).Fails(t, 404, "dataset_not_found")
	other.Delete(t, shop).Fails(t, 404, "dataset_not_found")
	assert.JSONEq(t, `{"results": []}`, other.Get(t, "/v1/jobs").Body)

	// The new dataset has the old one's name and version, but must not get its cached results.
	upload(t, s, shop+"/ratings?wait=true", "u2,new\n")
	assert.Equal(t, []string{"new=0 popular"}, scores(t, other.Get(t, forU1)))
}

func TestResultsThatLeftTheCacheAreLoadedAgain(t *testing.T) {
	t.Parallel()
	s := startShop(t).Restart(t, apitest.Options{CacheBytes: 1})
	upload(t, s, "/v1/datasets/other/ratings?wait=true", "u,a\n")
	for range 2 {
		assert.Equal(t, u1Scores, scores(t, s.Get(t, forU1)))
		assert.Equal(t, []string{"a=1"}, scores(t, s.Get(t, "/v1/datasets/other/popular")))
	}
}
