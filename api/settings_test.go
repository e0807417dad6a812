package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

const defaultSettings = `{
	"ratings": {"measure": "count", "neighbors": null, "preference": null, "min_rating": null, "min_support": 1},
	"items": {"properties": {}, "only_catalog": false, "private": [], "released": null},
	"texts": {"window": 2, "direction": "both", "scope": "line", "tokenizer": "unicode", "lowercase": false, "stop_words": [],
		"stop_lists": [], "dictionary": [], "apostrophes": "keep", "properties": {}},
	"restaurants": {"min_sales": 10, "exclude": [], "properties": {}},
	"events": {"window_seconds": 900, "horizon_seconds": 86400, "min_support": 2, "max_basket": 500,
		"repeat_seconds": 0, "publish_seconds": 10, "retention_seconds": null, "session_seconds": 1800,
		"purchase_types": ["purchase", "buy", "transaction", "order", "orders"],
		"negative_types": ["dislike", "return", "refund", "remove_from_cart"],
		"attribution_seconds": 604800, "browser_types": ["impression", "click", "view", "cart"]},
	"for_you": {"goal": null, "retrain_seconds": 3600},
	"engine": "local", "max_stale_seconds": 300}`

func TestSettingsMergeAndNullRestoresADefault(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	patch := func(body string) apitest.Answer { return s.Patch(t, shop+"/settings?wait=true", body).Is(t, 200) }
	assert.JSONEq(t, defaultSettings, patch(`{"texts": {"window": null, "stop_words": null}}`).Body)

	patch(`{"ratings": {"neighbors": 5, "min_support": 2}, "texts": {"stop_words": ["the"]}}`)
	patched := patch(`{"ratings": {"min_support": null, "min_rating": 0}}`)
	settings := apitest.OK[service.Settings](t, patched)
	assert.Equal(t, service.RatingSettings{Measure: "count", Neighbors: new(5), MinRating: new(0.0), MinSupport: 1}, settings.Ratings)
	assert.Equal(t, []string{"the"}, settings.Texts.StopWords)
	assert.JSONEq(t, patched.Body, s.Get(t, shop+"/settings").Body)

	// Postgres's JSON cannot hold this number as it is written.
	assert.Equal(t, new(0.0), apitest.OK[service.Settings](t, patch(`{"ratings": {"min_rating": 1e-99999}}`)).Ratings.MinRating)

	assert.JSONEq(t, defaultSettings, patch(`{"ratings": null, "texts": null, "engine": null}`).Body)
	assert.JSONEq(t, defaultSettings, patch(defaultSettings).Body, "what GET gives can be sent back")
}

func TestBadSettingsChangeNothing(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	s.Patch(t, shop+"/settings", "{}").Is(t, 200)

	for body, detail := range map[string]string{
		`{"ratings": {"neighbors": 0}}`:                       "ratings.neighbors is 0",
		`{"ratings": {"neighbors": 1.5}}`:                     "whole number",
		`{"ratings": {"neighbors": "5"}}`:                     "whole number",
		`{"ratings": {"nieghbors": null}}`:                    "ratings.nieghbors",
		`{"ratings": {"min_rating": 1e999}}`:                  "finite",
		`{"ratings": {"min_support": 2, "preference": "up"}}`: "rating, binary, log",
		`{"ratings": {"measure": "magic"}}`:                   "ratings.measure",
		`{"ratings": 1}`:                                      "an object",
		`{"texts": {"stop_words": ["\u0000"]}}`:               "stop_words[0]",
		`{"engine": "local", "engine": "local"}`:              "duplicate",
	} {
		t.Run(body, func(t *testing.T) {
			for _, dataset := range []string{shop, "/v1/datasets/new"} {
				assert.Contains(t, s.Patch(t, dataset+"/settings", body).Fails(t, 422, "bad_setting").Detail, detail)
			}
		})
	}

	for _, body := range []string{"", "null", "[]", "{"} {
		t.Run(body, func(t *testing.T) {
			s.Patch(t, shop+"/settings", body).Fails(t, 400, "bad_json")
		})
	}

	assert.JSONEq(t, defaultSettings, s.Get(t, shop+"/settings").Body)
	assert.Equal(t, []string{"shop"}, datasetNames(t, s.Get(t, "/v1/datasets")))
}

func TestSettingsRebuildTheResults(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := startShop(t)
	const reset = `{"ratings": null}`
	version := apitest.OK[itemList](t, s.Get(t, forU1)).Version
	for settings, want := range map[string][]string{
		`{"preference": "binary"}`: {"i104=9", "i106=5", "i105=4", "i107=1"},
		`{"neighbors": 2}`:         {"i104=20"},
		`{"min_support": 3}`:       {"i104=27.5"},
		`{"min_rating": 4}`:        {"i104=10", "i106=10"},
	} {
		t.Run(settings, func(t *testing.T) {
			s.Patch(t, shop+"/settings", reset).Is(t, 200)
			s.Patch(t, shop+"/settings?wait=true", `{"ratings": `+settings+`}`).Is(t, 200)
			answer := s.Get(t, forU1+"?fallback=false")
			assert.Equal(t, want, scores(t, answer))
			rebuilt := apitest.OK[itemList](t, answer).Version
			assert.Greater(t, rebuilt, version)
			version = rebuilt
		})
	}

	assert.Empty(t, s.Patch(t, shop+"/settings", `{"texts": {"window": 3}}`).Is(t, 200).Header.Get("Link"), "ratings are not affected")
}

func TestOldResultsServeUntilTheRebuild(t *testing.T) {
	t.Parallel()
	s := startShop(t).Restart(t, apitest.Options{HoldBuilds: true})
	answer := s.Patch(t, shop+"/settings?wait=true&timeout=0", `{"ratings": {"preference": "binary"}}`).Is(t, 202)
	assert.Regexp(t, `^</v1/jobs/\d+>; rel="monitor"$`, answer.Header.Get("Link"))
	assert.Equal(t, u1Scores, scores(t, s.Get(t, forU1)))
}

func TestStoredSettingsOfAnotherReleaseOrLimitStillWork(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	_, err := s.SQL(t).Exec(t.Context(), `UPDATE covisit.datasets SET settings = '{"later": 1, "texts": {"window": 500, "later": 2}}'`)
	require.NoError(t, err)
	s.Patch(t, shop+"/settings?wait=true", `{"ratings": {"neighbors": 5}}`).Is(t, 200)
	s.Patch(t, shop+"/settings", `{"texts": {"window": 499}}`).Fails(t, 422, "bad_setting")
	s.Patch(t, shop+"/settings", `{"later": 2}`).Fails(t, 422, "bad_setting")
	require.Len(t, apitest.Rows[struct{ ID int64 }](t, s.SQL(t), `SELECT id FROM covisit.datasets WHERE settings ? 'later'`), 1)
}

func TestARetentionBelowTheHorizonKeepsWhatCounts(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Patch(t, shop+"/settings", `{"events": {"window_seconds": 10, "horizon_seconds": 30, "retention_seconds": 1}}`).Is(t, 200)
	upload(t, s, shop+"/events?wait=true", "user,item,time\nu,gone,79\nu,kept,80\nu,new,100\n")
	s = s.Restart(t, apitest.Options{})
	require.Equal(t, "kept=1 new=1", playCounts(t, s, shop))
	require.Len(t, apitest.Rows[struct{ Item string }](t, s.SQL(t), `SELECT item FROM covisit.events`), 2)
}

func TestAPreviewCountsWhatThePatchThenDeletes(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Post(t, shop+"/settings/preview", `{}`).Fails(t, 404, "dataset_not_found")

	const retention = `{"events": {"window_seconds": 10, "horizon_seconds": 30, "retention_seconds": 50}}`
	preview := func(patch string) service.SettingsPreview {
		t.Helper()
		return apitest.OK[service.SettingsPreview](t, s.Post(t, shop+"/settings/preview", patch))
	}

	s.Patch(t, shop+"/settings", `{}`).Is(t, 200)
	assert.Nil(t, preview(retention).Expiring, "there is no event")

	// One batch is wholly too old, one lies on both sides of second 50, and one is wholly kept.
	upload(t, s, shop+"/events", "user,item,time,type\nu,a,10,view\nu,b,20,view\nu,a,10,impression\n")
	upload(t, s, shop+"/events", "user,item,time,type\nu,c,49,view\nu,d,50,view\nu,c,49,impression\nu,d,50,impression\n")
	upload(t, s, shop+"/events?wait=true", "user,item,time\nu,e,100\n")

	assert.Nil(t, preview(`{}`).Expiring, "there is no retention")
	s.Post(t, shop+"/settings/preview", `{"events": {"retention_seconds": -1}}`).Fails(t, 422, "bad_setting")
	s.Post(t, shop+"/settings/preview", `[]`).Fails(t, 400, "bad_json")

	previewed := preview(retention)
	require.NotNil(t, previewed.Expiring)
	assert.EqualValues(t, 50, previewed.Expiring.Before.Unix())
	assert.EqualValues(t, 3, previewed.Expiring.Events)
	assert.EqualValues(t, 2, previewed.Expiring.Impressions)
	assert.JSONEq(t, defaultSettings, s.Get(t, shop+"/settings").Body, "nothing has changed")

	patched := apitest.OK[service.Settings](t, s.Patch(t, shop+"/settings?wait=true", retention))
	assert.Equal(t, patched, previewed.Settings)

	left := apitest.OK[service.Dataset](t, s.Get(t, shop))
	assert.EqualValues(t, 5-3, left.Events.Rows)
	assert.EqualValues(t, 3-2, left.Impressions)
}
