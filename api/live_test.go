package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func related(t apitest.T, s *apitest.Server, dataset, path string) []service.RelatedItem {
	t.Helper()
	return apitest.OK[service.Ranking[service.RelatedItem]](t, s.Get(t, dataset+"/items/"+path)).Results
}

// playCounts spells the trending items as "item=plays".
func playCounts(t apitest.T, s *apitest.Server, dataset string) string {
	t.Helper()
	var spelled []string
	for _, row := range apitest.OK[service.Ranking[service.TrendingItem]](t, s.Get(t, dataset+"/trending")).Results {
		spelled = append(spelled, fmt.Sprintf("%s=%d", row.Item, row.Plays))
	}
	return strings.Join(spelled, " ")
}

func TestTheWorkedExampleOfPlays(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	other := s.Another(t, apitest.Options{HoldBuilds: true})
	upload(t, s, shop+"/events", testdata(t, "plays.csv"))
	want := []service.RelatedItem{
		{Item: "v2", Together: 3, Relatedness: 0.2, Confidence: 0.75, Lift: 1.5},
		{Item: "v3", Together: 2, Relatedness: 2.0 / 15, Confidence: 0.5, Lift: 1},
	}
	assert.Equal(t, want, related(t, other, shop, "v1/related"), "live lists need no build")
	assert.Equal(t, want[1:], related(t, s, shop, "v1/related?sort=lift&offset=1"))
	assert.Empty(t, related(t, s, shop, "unknown/related"))
	assert.Equal(t, "v1=5 v2=3 v3=3 v4=1", playCounts(t, s, shop))

	// c played v1 and v3. v2 is 0.6 of v1's relatedness, and v3 leads only to v1.
	next := apitest.OK[itemList](t, s.Get(t, shop+"/users/c/up-next")).Results
	require.Len(t, next, 2)
	assert.Equal(t, service.ScoredItem{Item: "v4", Source: "trending", Because: []service.Reason{}}, next[1])
	require.Len(t, next[0].Because, 2)
	assert.Equal(t, []string{"v2", "v1", "v3"}, []string{next[0].Item, next[0].Because[0].Item, next[0].Because[1].Item})
	assert.InDeltaSlice(t, []float64{0.9, 0.6, 0.3}, []float64{next[0].Score, next[0].Because[0].Contribution, next[0].Because[1].Contribution}, 1e-12)
	assert.Len(t, scores(t, s.Get(t, shop+"/users/c/up-next?hops=1&fallback=false")), 1)

	for _, path := range []string{"/users/c/up-next?hops=4", "/items/v1/related?sort=best"} {
		t.Run(path, func(t *testing.T) {
			s.Get(t, shop+path).Fails(t, http.StatusBadRequest, "bad_parameter")
		})
	}

	upload(t, s, shop+"/items", "item,title,hidden\nv2,Two,true\nv3,Three,false\n")
	want[1].Title = "Three"
	assert.Equal(t, want[1:], related(t, other, shop, "v1/related?limit=1"))
	assert.Equal(t, "v1=5 v3=3 v4=1", playCounts(t, other, shop))
	assert.NotContains(t, other.Get(t, shop+"/users/a/up-next").Is(t, http.StatusOK).Body, `"v2"`)
}

func TestTrendingWithinASpanAndRising(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	// These made-up plays are in two windows, six hours apart.
	file := []string{"user,item,time\n"}
	for item, plays := range map[string][2]int{"steady": {100, 100}, "riser": {5, 60}, "new": {0, 1}, "falling": {45, 5}, "gone": {9, 0}} {
		file = append(file, strings.Repeat("ann,"+item+",2020-01-01T04:00:00Z\n", plays[0]))
		file = append(file, strings.Repeat("ann,"+item+",2020-01-01T10:05:00Z\n", plays[1]))
	}
	upload(t, s, shop+"/events", strings.Join(file, ""))

	const wholeHorizon = "steady=200 riser=65 falling=50 gone=9 new=1"

	for query, c := range map[string]struct{ figure, want string }{
		"sort=plays":                         {"plays", wholeHorizon},
		"within_seconds=1":                   {"plays", "steady=100 riser=60 falling=5 new=1"},
		"within_seconds=21600&limit=1":       {"plays", "steady=100"},
		"within_seconds=21601":               {"plays", wholeHorizon},
		"within_seconds=9223372036854775807": {"plays", wholeHorizon},
		"within_seconds=900&exclude=steady":  {"plays", "riser=60 falling=5 new=1"},
		"within_seconds=900&limit=1":         {"growth", "steady=<nil>"},
		"sort=rising":                        {"growth", "riser=6.5 new=1.2 steady=1 falling=0.2"},
		"sort=rising&within_seconds=900":     {"earlier_plays", "riser=5 new=0 steady=100 falling=45"},
		"sort=rising&offset=1&limit=2":       {"expected_plays", "new=0 steady=100"},

		"sort=rising&filter=" + url.QueryEscape(`item.id != "riser"`):           {"plays", "new=1 steady=100 falling=5"},
		"sort=rising&boost=" + url.QueryEscape(`item.id == "falling" ? 10 : 1`): {"growth", "riser=6.5 falling=0.2 new=1.2 steady=1"},
	} {
		t.Run(query, func(t *testing.T) {
			assert.Equal(t, c.want, strings.Join(ranked(t, s.Get(t, shop+"/trending?"+query), c.figure), " "))
		})
	}

	for _, query := range []string{"within_seconds=0", "within_seconds=-5", "within_seconds=soon", "sort=falling"} {
		t.Run(query, func(t *testing.T) {
			s.Get(t, shop+"/trending?"+query).Fails(t, http.StatusBadRequest, "bad_parameter")
		})
	}

	t.Run("nothing to compare with", func(t *testing.T) {
		answer := s.Get(t, shop+"/trending?sort=rising&within_seconds=86400")
		assert.Equal(t, wholeHorizon, strings.Join(ranked(t, answer, "plays"), " "))
		assert.Contains(t, answer.Body, "no plays before the span")
	})

	t.Run("as a source", func(t *testing.T) {
		answer := s.Post(t, shop+"/rank", `{"scenario": {"sources": ["rising", "trending"]}}`)
		assert.Equal(t, []string{"riser=6.5", "new=1.2", "steady=1", "falling=0.2", "gone=9"}, ranked(t, answer, "score"))
		assert.Equal(t, "riser=rising", ranked(t, answer, "source")[0])
	})
}

func TestARepeatedEventIDCountsOnce(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	const file = "user,item,id\nann,a,1\nann,a,1\nann,b,2\nann,b,\nann,b,\n"
	counts := func(r service.Report) [2]int64 { return [2]int64{r.Stored, r.Duplicates} }
	assert.Equal(t, [2]int64{4, 1}, counts(upload(t, s, shop+"/events?dry_run=true", file)))
	s.Get(t, shop).Fails(t, http.StatusNotFound, "dataset_not_found")
	assert.Equal(t, [2]int64{4, 1}, counts(upload(t, s, shop+"/events?wait=true", file)))
	assert.Equal(t, [2]int64{2, 3}, counts(upload(t, s, shop+"/events?dry_run=true", file)))
	assert.Equal(t, [2]int64{2, 3}, counts(upload(t, s, shop+"/events", file)))
	assert.Equal(t, "b=5 a=1", playCounts(t, s, shop))
	assert.Equal(t, [2]int64{4, 1}, counts(upload(t, s, shop+"/events?mode=replace&wait=true", file)))
	assert.Equal(t, "b=3 a=1", playCounts(t, s, shop))

	// Across batches too.
	var large strings.Builder
	for i := range 12_000 {
		fmt.Fprintf(&large, "u%d,c,e%d\n", i, i%7000)
	}
	assert.Equal(t, [2]int64{7000, 5000}, counts(upload(t, s, shop+"/events?wait=true", "user,item,id\n"+large.String())))
	assert.Equal(t, "c=7000 b=3 a=1", playCounts(t, s, shop))
}

func TestSmallPostsShareCommitsAndLoseNothing(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/events", `{"user": "first", "item": "a"}`)

	// Nothing can commit until all posts have been read.
	hold, err := s.SQL(t).Begin(t.Context())
	require.NoError(t, err)
	_, err = hold.Exec(t.Context(), `LOCK covisit.event_batches IN SHARE MODE`)
	require.NoError(t, err)
	var requests []apitest.Request
	for i := range 60 {
		requests = append(requests, apitest.Request{
			Method: http.MethodPost, Target: shop + "/events", Header: map[string]string{"Idempotency-Key": fmt.Sprint(i / 2)},
			Body: fmt.Sprintf(`{"user": "u%d", "item": "a"}`, i/2),
		})
	}

	requests[1].Body = `{"user": "another", "item": "a"}`
	go func() {
		assert.Eventually(t, func() bool { return s.Metric(t, `covisit_rows_read_total{kind="events"}`) == 61 }, time.Minute, 5*time.Millisecond)
		assert.NoError(t, hold.Rollback(t.Context()))
	}()

	statuses := map[int]int{}
	for _, answer := range s.AtOnce(t, requests...) {
		statuses[answer.Status]++
	}

	assert.Equal(t, map[int]int{http.StatusOK: 59, http.StatusConflict: 1}, statuses)
	assert.Equal(t, "a=31", playCounts(t, s, shop))
	assert.Less(t, s.Metric(t, "covisit_events_commits_total"), 10.0)
}

func TestRetentionAndLateEvents(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	patch := func(settings string) apitest.Answer {
		return s.Patch(t, shop+"/settings?wait=true", `{"events": {`+settings+`}}`)
	}

	patch(`"retention_seconds": -1`).Fails(t, http.StatusUnprocessableEntity, "bad_setting")
	patch(`"window_seconds": 10, "horizon_seconds": 20, "retention_seconds": 50`).Is(t, http.StatusOK)
	upload(t, s, shop+"/events?wait=true", "user,item,time\nu,gone,1\n")
	upload(t, s, shop+"/events?wait=true", "user,item,time,id\nu,old,49,1\nu,kept,50,2\nu,new,100,\n")
	assert.Equal(t, "new=1", playCounts(t, s, shop))
	type event struct {
		Item string
		ID   *string
	}
	assert.Equal(t, []event{{"kept", new("2")}, {"new", nil}}, apitest.Rows[event](t, s.SQL(t), `SELECT item, id FROM covisit.events ORDER BY time`))
	assert.EqualValues(t, 2, apitest.OK[service.Dataset](t, s.Get(t, shop)).Events.Rows)

	// These two are stored, and no build has swept the older one when the settings change.
	s.HoldBuilds()
	report := upload(t, s, shop+"/events", "user,item,time\nu,late,89\nu,expired,3\nu,ahead,"+time.Now().Add(time.Hour).Format(time.RFC3339)+"\n")
	assert.Equal(t, [2]int64{2, 1}, [2]int64{report.Stored, report.Skipped})
	assert.EqualValues(t, 2, s.Metric(t, "covisit_events_late_total"))
	s.Patch(t, shop+"/settings", `{"events": {"horizon_seconds": 1000, "retention_seconds": null}}`).Is(t, http.StatusOK)
	s = s.Restart(t, apitest.Options{})
	assert.Equal(t, "kept=1 late=1 new=1", playCounts(t, s, shop))
	assert.EqualValues(t, 3, s.Metric(t, `covisit_live_size{of="events"}`))
}

func TestARestartReadsOnlyTheHorizon(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	upload(t, s, shop+"/events", "u,old,2020-01-01T00:00:00Z\n")
	upload(t, s, shop+"/events", "u,new,2021-01-01T00:00:00Z\n")
	// If the old batch were read, this event would count.
	_, err := s.SQL(t).Exec(t.Context(), `UPDATE covisit.event_batches SET times = '{2021-01-01Z}' WHERE number = 1`)
	require.NoError(t, err)
	assert.Equal(t, "new=1", playCounts(t, s.Restart(t, apitest.Options{}), shop))
}

func TestLiveListsAreServedWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	upload(t, s, shop+"/events", "ann,a\nann,b\n")
	upload(t, s, shop+"/items", `{"item": "b", "hidden": true}`)
	require.Equal(t, "a=1", playCounts(t, s, shop))

	restore := s.CutDatabase(t)
	assert.Equal(t, "a=1", playCounts(t, s, shop))
	s.Post(t, shop+"/events", "bob,a\n").Fails(t, http.StatusServiceUnavailable, "database_unavailable")
	restore()
	require.Eventually(t, func() bool { return s.Post(t, shop+"/events", "bob,a\n").Status == http.StatusOK }, time.Minute, 5*time.Millisecond)
	require.Eventually(t, func() bool { return playCounts(t, s, shop) == "a=2" }, time.Minute, 5*time.Millisecond)

	s.Delete(t, shop).Is(t, http.StatusNoContent)
	upload(t, s, shop+"/events", "ann,c\n")
	assert.Equal(t, "c=1", playCounts(t, s, shop))
}
