package api_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

const forU1 = shop + "/users/u1/recommendations"

var u1Scores = []string{"i104=33.5", "i106=18", "i105=15.5", "i107=5"}

func TestKnownScoresSurviveARestart(t *testing.T) {
	t.Parallel()
	file, err := os.Open("testdata/ratings.scores.csv")
	require.NoError(t, err)
	defer file.Close()
	want, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	require.Len(t, want[1:], 35)

	allScores := func(s *apitest.Server) (rows [][]string) {
		for _, user := range []string{"u1", "u2", "u3", "u4", "u5"} {
			for _, row := range apitest.OK[itemList](t, s.Get(t, shop+"/users/"+user+"/recommendations?include_seen=true")).Results {
				rows = append(rows, []string{user, row.Item, fmt.Sprint(row.Score)})
			}
		}
		return rows
	}

	for _, row := range want {
		row[2] = strings.TrimSuffix(row[2], ".0")
	}

	s := startShop(t)
	assert.ElementsMatch(t, want[1:], allScores(s))
	before := s.Get(t, forU1).Body

	s = s.Restart(t, apitest.Options{HoldBuilds: true})
	assert.ElementsMatch(t, want[1:], allScores(s))
	assert.JSONEq(t, before, s.Get(t, forU1).Body)
}

func TestRecommendationOptions(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	upload(t, s, shop+"/ratings?wait=true", "loner,\"x,y\",2\n")
	for query, want := range map[string][]string{
		"u1/recommendations":                                   {"i104=33.5", "i106=18", "i105=15.5", "i107=5", "x,y=0 popular"},
		"u1/recommendations?fallback=false":                    u1Scores,
		"u1/recommendations?exclude=x,y":                       u1Scores,
		"u1/recommendations?limit=2&offset=1":                  {"i106=18", "i105=15.5"},
		"u1/recommendations?offset=2147483647":                 nil,
		"u1/recommendations?limit=2&include_seen=true":         {"i101=44", "i103=39"},
		"u1/recommendations?limit=2&exclude=i104&exclude=i105": {"i106=18", "i107=5"},
		"loner/recommendations?limit=2&include_seen=true":      {"x,y=2", "i101=0 popular"},
		"nobody/recommendations?limit=2&exclude=i101":          {"i103=0 popular", "i104=0 popular"},
		"nobody/recommendations?fallback=false":                nil,
	} {
		t.Run(query, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, want, scores(t, s.Get(t, shop+"/users/"+query)))
		})
	}
}

func TestRecommendationsForACart(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := startShop(t)
	before := s.Get(t, shop).Body
	for cart, want := range map[string][]string{
		`{"item":"i101","rating":5},{"item":"i102","rating":3},{"item":"i103","rating":2.5}`: u1Scores[:2],
		`{"item":"i107"},{"item":"new"},{"item":7}`:                                          {"i101=1", "i104=1"},
		`{"item":"i107","rating":9},{"item":"i107","rating":2}`:                              {"i101=2", "i104=2"},
		`{"item":"i101","rating":-1}`:                                                        {"i103=0 popular", "i104=0 popular"},
		``:                                                                                   {"i101=0 popular", "i103=0 popular"},
	} {
		t.Run(cart, func(t *testing.T) {
			assert.Equal(t, want, scores(t, s.Post(t, shop+"/recommendations?limit=2", `{"items":[`+cart+`]}`)))
		})
	}

	assert.Equal(t, []string{"i104=1", "i105=1", "i107=1"},
		scores(t, s.Post(t, shop+"/recommendations?include_seen=true&fallback=false&exclude=i101", `{"items":[{"item":"i107"}]}`)))
	assert.JSONEq(t, before, s.Get(t, shop).Body, "a cart stores nothing")

	for _, c := range []struct {
		body         string
		status       int
		code, detail string
	}{
		{``, 400, "bad_json", "not valid JSON"},
		{`{"items":`, 400, "bad_json", "not valid JSON"},
		{`{}`, 422, "bad_body", `"items" is missing`},
		{`[]`, 422, "bad_body", "must be an object"},
		{`{"items":[{"item":"a","ratnig":1}]}`, 422, "bad_body", "items.0.ratnig"},
		{`{"items":[{"item":"a","rating":"high"}]}`, 422, "bad_body", "items.0.rating"},
		{`{"items":[{"item":true}]}`, 422, "bad_body", "must be a string"},
		{`{"items":[{"item":"a"},{"item":""}]}`, 422, "bad_body", "items[1]"},
		{`{"items":[{"item":"i101","rating":1e308}]}`, 422, "bad_body", "items[0]"},
	} {
		t.Run(c.body, func(t *testing.T) {
			assert.Contains(t, s.Post(t, shop+"/recommendations", c.body).Fails(t, c.status, c.code).Detail, c.detail)
		})
	}
}

func TestANewRatingChangesTheNextAnswerOnEveryServer(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.HoldBuilds()
	other := s.Another(t, apitest.Options{HoldBuilds: true})
	first := apitest.OK[itemList](t, other.Get(t, forU1))

	upload(t, s, shop+"/ratings", "u1,i107,2\n")

	for _, server := range []*apitest.Server{s, other} {
		assert.Equal(t, []string{"i104=35.5", "i106=18", "i105=17.5"}, scores(t, server.Get(t, forU1)))
	}

	s.RunBuilds(t)
	other.Patch(t, shop+"/settings?wait=true", "{}").Is(t, 200)
	assert.Equal(t, []string{"i101=2"}, scores(t, other.Get(t, shop+"/items/i107/similar?limit=1")))
	assert.Greater(t, apitest.OK[itemList](t, other.Get(t, forU1)).Version, first.Version)
}

func TestReadsWaitForTheFirstBuild(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	report := upload(t, s, shop+"/ratings", "u1,a\nu2,a\nu2,b\n")
	assert.Equal(t, []string{"a=1"}, ratings(t, s.Get(t, shop+"/users/u1/ratings")), "ratings need no build")

	answer := s.Get(t, forU1)
	assert.Contains(t, answer.Fails(t, 503, "not_built").Detail, jobPath(report.Job))
	assert.Equal(t, "1", answer.Header.Get("Retry-After"))

	s.RunBuilds(t)
	assert.Equal(t, []string{"b=1"}, scores(t, s.Get(t, forU1)))
}
