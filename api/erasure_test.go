package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
	"github.com/covisit/covisit/store"
)

// dump returns every row of every table as text, with the printable bytes of binary values spelled out.
func dump(t *testing.T, s *apitest.Server) string {
	t.Helper()
	conn := s.SQL(t)
	_, err := conn.Exec(t.Context(), `SET bytea_output = escape`)
	require.NoError(t, err)
	var all strings.Builder
	for _, table := range apitest.Rows[struct{ Name string }](t, conn, `SELECT tablename FROM pg_tables WHERE schemaname = 'covisit'`) {
		fmt.Fprintln(&all, table.Name, apitest.Rows[struct{ Row string }](t, conn, `SELECT t::text FROM covisit.`+table.Name+` t`))
	}
	return all.String()
}

func erase(t *testing.T, s *apitest.Server, record string) string {
	t.Helper()
	job := apitest.OK[service.Job](t, s.Delete(t, shop+record+"?wait=true"))
	require.Equal(t, store.JobDone, job.State)
	return string(job.Result)
}

func TestAnErasureCountsAnItemsPins(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Post(t, shop+"/items", `{"item": "jam"}`).Is(t, 200)
	s.Put(t, shop+"/scenarios/plain", `{"sources": ["newest"]}`).Is(t, 200)
	for _, name := range []string{"home", "cart"} {
		s.Put(t, shop+"/scenarios/"+name,
			`{"sources": ["newest"], "pins": [{"item": "tea", "position": 1}, {"item": "jam", "position": 2}]}`).Is(t, 200)
	}

	require.JSONEq(t, `{"removed": {"pins": 2}}`, erase(t, s, "/items/tea"))
	require.JSONEq(t, `{"removed": {"items": 1, "pins": 2}}`, erase(t, s, "/items/jam"))
}

// An erasure must leave what uploads without the record would have made.
func TestAnErasureLeavesNoTrace(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	files := map[string][]string{
		"ratings": {
			"user,item,rating,time", "ann,tea,5,1700000000", "ann,jam,4,", "ann,quince,2,1700000001", "bob,quince,1,", "bob,tea,1,",
			"zelda,tea,3,", "zelda,saw,1,", "cy,quince,1,",
		},
		"events": {
			"user,item,time,id", "ann,tea,1700000000,1", "ann,quince,1700000001,2", "ann,jam,1700000002,", "bob,tea,1700000003,3",
			"bob,quince,1700000004,4", "bob,jam,1700000005,5", "zelda,tea,1710000000,6", "zelda,saw,1710000001,7",
		},
		"items":       {"item,title", "tea,Tea", "quince,Quince"},
		"restaurants": {"dish_id,restaurant_id,rating,sales", "1,inn,4,20", "1,bistro,5,20", "2,bistro,0,20"},
		"texts":       {`{"name": "menu", "text": "tea and jam"}`, `{"name": "diary", "text": "tea and whisky"}`},
	}
	routes := []string{
		"/popular", "/users/ann/recommendations", "/users/ann/ratings", "/users/cy/ratings", "/items/tea/similar", "/trending",
		"/items/tea/related", "/users/zelda/up-next", "/top-restaurants", "/word-pairs", "/texts",
	}
	s := apitest.Start(t, apitest.Options{})
	other := s.Another(t, apitest.Options{HoldBuilds: true})

	load := func(dataset string, without ...string) {
		for kind, lines := range files {
			var kept strings.Builder
			for _, line := range lines {
				if !slices.ContainsFunc(without, func(part string) bool { return strings.Contains(line, part) }) {
					fmt.Fprintln(&kept, line)
				}
			}
			header := map[string]string{"Content-Type": map[bool]string{true: "application/jsonl"}[kind == "texts"]}
			s.Do(t, apitest.Request{Method: "POST", Target: dataset + "/" + kind + "?wait=true", Body: kept.String(), Header: header}).Is(t, 200)
		}
	}

	answers := func(dataset string) (all []string) {
		for _, route := range routes {
			results, _, _ := strings.Cut(other.Get(t, dataset+route).Is(t, 200).Body, `"version"`)
			all = append(all, results)
		}
		d := apitest.OK[service.Dataset](t, other.Get(t, dataset))
		for _, h := range []*service.Holding{d.Ratings, d.Events, d.Items, d.Restaurants, d.Texts} {
			all = append(all, fmt.Sprint(h.Rows, h.Counts, h.Fresh))
		}
		return all
	}

	load(shop)
	feed, err := s.Service.Feed(service.FeedOptions{Dataset: "shop", Topic: "plays"})
	require.NoError(t, err)
	require.NoError(t, feed.Store(t.Context(), []service.Message{{Offset: 0, Value: []byte(`{"user": "zelda"`)}, {Offset: 1, Value: []byte(`{"user": "ann"`)}}))
	before := answers(shop)
	for _, stranger := range []string{"zel", "JSON"} { // One is in a message, the other in its error.
		s.Delete(t, shop+"/users/"+stranger).Fails(t, 404, "user_not_found")
	}

	require.JSONEq(t, `{"removed": {"ratings": 2, "events": 2, "bad_messages": 1}}`, erase(t, s, "/users/zelda"))
	require.JSONEq(t, `{"removed": {"ratings": 3, "events": 2, "items": 1}}`, erase(t, s, "/items/quince"))
	require.JSONEq(t, `{"removed": {"ratings": 1}}`, erase(t, s, "/users/ann/ratings/jam"))
	require.JSONEq(t, `{"removed": {"dishes": 2}}`, erase(t, s, "/restaurants/bistro"))
	require.JSONEq(t, `{"removed": {"texts": 1}}`, erase(t, s, "/texts/diary"))

	left := dump(t, s)
	require.Contains(t, left, "bob")

	for _, gone := range []string{"zelda", "quince", "Quince", "bistro", "diary", "whisky", "saw", ",cy,"} {
		require.NotContains(t, left, gone)
	}

	require.Len(t, apitest.OK[service.Listing[service.BadMessage]](t, s.Get(t, shop+"/bad-messages")).Results, 1)
	load("/v1/datasets/clean", "zelda", "quince", "ann,jam,4", "bistro", "diary")
	require.Equal(t, answers("/v1/datasets/clean"), answers(shop))
	require.NotEqual(t, before, answers(shop))

	for record, code := range map[string]string{
		"/users/zelda": "user", "/items/quince": "item", "/users/ann/ratings/jam": "rating", "/restaurants/bistro": "restaurant", "/texts/diary": "text",
	} {
		t.Run(record, func(t *testing.T) {
			s.Delete(t, shop+record).Fails(t, 404, code+"_not_found")
		})
	}

	for _, last := range []string{"/users/ann", "/users/bob", "/items/tea", "/restaurants/inn", "/texts/menu"} {
		erase(t, s, last)
	}

	for _, answer := range answers(shop)[:len(routes)] {
		require.JSONEq(t, `{"results": [], "end": true}`, answer+`"end": true}`)
	}
}

func TestAnErasedItemThatWasHiddenNeverShows(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/ratings?wait=true", "ann,tea\nann,jam\n")
	upload(t, s, shop+"/items", `{"item": "jam", "title": "Recalled", "hidden": true}`)
	s.HoldBuilds()
	s.Delete(t, shop+"/items/jam").Is(t, 200)
	job := apitest.As[service.Job](t, s.Delete(t, shop+"/items/jam?wait=true&timeout=0"), 202)
	s.Delete(t, jobPath(&job)).Fails(t, 409, "job_not_cancellable")
	require.Equal(t, []string{"tea=1"}, scores(t, s.Get(t, shop+"/popular")))
	require.NotContains(t, dump(t, s), "Recalled")

	s.RunBuilds(t)
	require.Equal(t, store.JobDone, apitest.OK[service.Job](t, ended(t, s, job)).State)
	require.Equal(t, []string{"tea=1"}, scores(t, s.Get(t, shop+"/popular")))
	s.Get(t, shop+"/items/jam").Fails(t, 404, "item_not_found")
}

func TestAnErasureSaysWhenItsBuildWasCancelled(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.HoldBuilds()
	job := apitest.OK[service.Job](t, s.Delete(t, shop+"/users/u1"))
	s.Delete(t, fmt.Sprint("/v1/jobs/", apitest.OK[service.Dataset](t, s.Get(t, shop)).Ratings.JobID)).Is(t, 200)
	s.RunBuilds(t)
	require.Contains(t, *apitest.OK[service.Job](t, ended(t, s, job)).Error, "is cancelled")

	s.Patch(t, shop+"/settings?wait=true", `{}`).Is(t, 200)
	require.Eventually(t, func() bool { return apitest.OK[service.Job](t, s.Get(t, jobPath(&job))).State == store.JobDone }, time.Minute, 50*time.Millisecond)
}

func TestAnErasureIsOfAKindThatItRemoved(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	upload(t, s, shop+"/events", "ann,tea\n")
	require.Equal(t, store.KindEvents, apitest.OK[service.Job](t, s.Delete(t, shop+"/users/ann")).Kind)
}
