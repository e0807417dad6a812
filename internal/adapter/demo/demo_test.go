package demo_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/adapter/demo"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service"
)

const dataset = "/v1/datasets/" + demo.Dataset

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func start(t *testing.T) *apitest.Server {
	t.Helper()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true}) // As in serve, which loads before it runs jobs.
	require.NoError(t, demo.Load(t.Context(), s.Service))
	s.RunBuilds(t)
	s.Patch(t, dataset+"/settings?wait=true", `{}`).Is(t, 200)
	return s
}

func TestEachJobHasTheSameAnswersEveryTime(t *testing.T) {
	t.Parallel()
	type list = struct{ Results []map[string]any }
	one, other := start(t), start(t)
	for _, route := range []string{"/users/u1/recommendations", "/words/sea/neighbors", "/top-restaurants", "/trending"} {
		t.Run(route, func(t *testing.T) {
			t.Parallel()

			answer := apitest.OK[list](t, one.Get(t, dataset+route+"?limit=10"))
			assert.Len(t, answer.Results, 10)
			assert.Equal(t, answer, apitest.OK[list](t, other.Get(t, dataset+route+"?limit=10")))
		})
	}

	assert.Len(t, apitest.OK[list](t, one.Get(t, dataset+"/items/f1/related")).Results, 10)
	for reason, dishes := range apitest.OK[service.TopRestaurants](t, one.Get(t, dataset+"/top-restaurants")).Filtered {
		assert.Positive(t, dishes, reason)
	}
}

func TestTuningGains(t *testing.T) {
	t.Parallel()
	answer := start(t).Post(t, dataset+"/tune?wait=true&timeout=600&apply=false&measure=rp3", "")

	tuned := apitest.OK[struct{ Result apitest.Tuning }](t, answer).Result
	assert.Greater(t, tuned.Best.Accuracy.NDCG, 1.1*tuned.Candidates[0].Accuracy.NDCG)
}

func TestAnExistingDatasetIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Post(t, dataset+"/ratings?wait=true", "ann,tea\n").Is(t, 200)
	before := s.Get(t, dataset).Body
	require.NoError(t, demo.Load(t.Context(), s.Service))
	assert.JSONEq(t, before, s.Get(t, dataset).Body)
}
