package api_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestNeighborsTooManyForTheCacheGiveTheSameAnswers(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	const cacheBytes = 14_000
	whole := apitest.Start(t, apitest.Options{})
	paged := whole.Another(t, apitest.Options{HoldBuilds: true, CacheBytes: cacheBytes})
	upload(t, whole, shop+"/ratings", tastes(60))
	upload(t, whole, shop+"/items", `{"item": "g1-3", "hidden": true}`)
	requests := []apitest.Request{
		{Method: http.MethodPost, Target: shop + "/recommendations?include_seen=true", Body: `{"items": [{"item": "g2-1"}, {"item": "g4-1", "rating": 0}]}`},
		{Method: http.MethodPost, Target: shop + "/recommendations/batch?explain=true&limit=30", Body: `{"users": ["u1", "u2", "u7", "u1", "new"]}`},
	}
	for _, route := range []string{"/users/u1/recommendations?explain=true&offset=2", "/items/g1-1/similar", "/popular", "/export/cooccurrence", "/export/recommendations?format=hadoop"} {
		requests = append(requests, apitest.Request{Method: http.MethodGet, Target: shop + route})
	}

	for _, measure := range []string{"count", "rp3"} {
		t.Run(measure, func(t *testing.T) {
			whole.Patch(t, shop+"/settings?wait=true", fmt.Sprintf(`{"ratings": {"measure": %q, "neighbors": 15}}`, measure)).Is(t, 200)
			for _, request := range requests {
				require.Equal(t, whole.Do(t, request).Is(t, 200).Body, paged.Do(t, request).Body, request.Target)
			}
			require.Greater(t, whole.Metric(t, "covisit_cache_bytes"), float64(2*cacheBytes))
			require.LessOrEqual(t, paged.Metric(t, "covisit_cache_bytes"), float64(cacheBytes))
		})
	}

	whole.HoldBuilds()
	paged.RunBuilds(t)
	paged.Patch(t, shop+"/settings?wait=true", `{"ratings": {"neighbors": 16}}`).Is(t, 200)
	require.Equal(t, whole.Do(t, requests[1]).Is(t, 200).Body, paged.Do(t, requests[1]).Body)
	require.LessOrEqual(t, paged.Metric(t, "covisit_cache_bytes"), float64(cacheBytes))
}

func TestPagedReadsNeverMixTwoBuilds(t *testing.T) {
	t.Parallel()
	whole := apitest.Start(t, apitest.Options{})
	paged := whole.Another(t, apitest.Options{HoldBuilds: true, CacheBytes: 1})
	upload(t, whole, shop+"/ratings", tastes(60))

	read := func(s *apitest.Server) string {
		return fmt.Sprint(scores(t, s.Get(t, shop+"/users/u1/recommendations")))
	}

	var possible []string
	build := func(round int) {
		whole.Patch(t, shop+"/settings?wait=true", fmt.Sprintf(`{"ratings": {"measure": "cosine", "min_rating": %d}}`, 3*(round%2))).Is(t, 200)
	}

	for round := range 2 {
		build(round)
		possible = append(possible, read(whole))
	}

	require.NotEqual(t, possible[0], possible[1])

	built := make(chan struct{})
	var reading sync.WaitGroup
	reading.Go(func() {
		for {
			select {
			case <-built:
				return
			default:
				require.Contains(t, possible, read(paged))
			}
		}
	})

	defer reading.Wait()
	defer close(built)

	for round := range 8 {
		build(round)
	}
}
