package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

const home = shop + "/scenarios/home"

func TestAScenarioAppliesToTheNextAnswerOnEveryServer(t *testing.T) {
	t.Parallel()
	s := startPantry(t)
	other := s.Another(t, apitest.Options{HoldBuilds: true})

	other.Get(t, home+"/items").Fails(t, 404, "scenario_not_found")
	assert.JSONEq(t, `{"results": []}`, other.Get(t, shop+"/scenarios").Is(t, 200).Body)

	saved := s.Put(t, home, `{"sources": ["popular"], "limit": 2}`).Is(t, 200).Body
	assert.JSONEq(t, `{"name": "home", "sources": ["popular"], "filter": "", "boost": "", "max_per": {}, "pins": [],
		"include_seen": false, "explore": 0, "fatigue": null, "fields": [], "limit": 2, "public": false}`, saved)
	assert.JSONEq(t, saved, other.Get(t, home).Is(t, 200).Body)
	assert.JSONEq(t, saved, other.Put(t, home, saved).Is(t, 200).Body, "what GET gives can be sent back")

	before := apitest.OK[itemList](t, other.Get(t, home+"/items")).Version
	assert.Equal(t, []string{"tea=5 popular", "jam=4 popular"}, scores(t, other.Get(t, home+"/items")))

	s.Put(t, home, `{"sources": ["popular"], "filter": "item.stock > 0", "max_per": {"brand": 1}}`).Is(t, 200)
	assert.Equal(t, []string{"tea=5 popular", "oat=3 popular", "rye=2 popular"}, scores(t, other.Get(t, home+"/items")))
	assert.Equal(t, []string{"oat=3 popular"}, scores(t, other.Get(t, home+"/items?limit=1&offset=1")))
	assert.Empty(t, scores(t, other.Get(t, home+"/items?category=toys")))
	assert.Greater(t, apitest.OK[itemList](t, other.Get(t, home+"/items")).Version, before)

	s.Put(t, shop+"/scenarios/cart", `{"sources": ["similar"]}`).Is(t, 200)
	all := apitest.OK[service.Listing[service.Scenario]](t, other.Get(t, shop+"/scenarios")).Results
	assert.Equal(t, []string{"cart", "home"}, []string{all[0].Name, all[1].Name})

	s.Delete(t, home).Is(t, 204)
	s.Delete(t, home).Fails(t, 404, "scenario_not_found")
	other.Get(t, home+"/items").Fails(t, 404, "scenario_not_found")

	s.Delete(t, shop).Is(t, 204)
	s.Put(t, home, `{"sources": ["popular"]}`).Fails(t, 404, "dataset_not_found")
	s.Patch(t, shop+"/settings", `{}`).Is(t, 200)
	other.Get(t, shop+"/scenarios/cart").Fails(t, 404, "scenario_not_found")
}

func TestABadScenarioIsRefusedAndTheSavedOneStays(t *testing.T) {
	t.Parallel()
	s := startPantry(t)
	saved := s.Put(t, home, `{"sources": ["popular"]}`).Is(t, 200).Body

	const popular = `{"sources": ["popular"], `
	for name, c := range map[string]struct{ body, code, says string }{
		"no sources":        {`{}`, "bad_scenario", "sources"},
		"an unknown source": {`{"sources": ["best"]}`, "bad_scenario", "trending"},
		"a source twice":    {`{"sources": ["popular", "popular"]}`, "bad_scenario", "twice"},
		"an unknown member": {popular + `"filtre": "true"}`, "bad_body", "filtre"},
		"a bad filter":      {popular + `"filter": "item.stok > 0"}`, "bad_expression", `"stock"`},
		"an unknown field":  {popular + `"fields": ["image"]}`, "unknown_property", "image"},
		"a cap of 0":        {popular + `"max_per": {"brand": 0}}`, "bad_body", "at least 1"},
		"a limit of 0":      {popular + `"limit": 0}`, "bad_scenario", "limit"},
		"too much explore":  {popular + `"explore": 10}`, "bad_scenario", "explore"},
		"position 0":        {popular + `"pins": [{"item": "tea"}]}`, "bad_scenario", "pins[0].position"},
		"a day for a time":  {popular + `"pins": [{"item": "tea", "position": 1, "from": "2027-01-31"}]}`, "bad_body", "T09:00:00Z"},
		"an end before the start": {
			popular + `"pins": [{"item": "tea", "position": 1, "from": "2027-02-01T00:00:00Z", "until": "2027-01-01T00:00:00Z"}]}`,
			"bad_scenario", "never apply",
		},
	} {
		assert.Contains(t, s.Put(t, home, c.body).Fails(t, 422, c.code).Detail, c.says, name)
		assert.Contains(t, s.Post(t, shop+"/rank", `{"scenario": `+c.body+`}`).Fails(t, 422, c.code).Detail, c.says, name)
	}

	s.Put(t, home, popular+`"name": "cart"}`).Fails(t, 422, "bad_scenario")
	s.Put(t, home, popular+`"filter": "item.brand == '\u0000'"}`).Is(t, 422)
	s.Put(t, shop+"/scenarios/Home%20Page", saved).Fails(t, 400, "bad_parameter")
	assert.JSONEq(t, saved, s.Get(t, home).Body)

	s.Post(t, shop+"/rank", `{"user": "u1"}`).Fails(t, 422, "bad_body")
	s.Post(t, home+"/items", `{"context": []}`).Fails(t, 422, "bad_body")
	s.Post(t, home+"/items", `{"items": [""]}`).Fails(t, 422, "bad_body")
	s.Post(t, home+"/items", `{"candidates": [`+strings.Repeat("1,", 10_000)+`1]}`).Fails(t, 413, "too_many_items")
	s.Post(t, home+"/items?limit=0", `{}`).Fails(t, 400, "bad_parameter")
	s.Get(t, home+"/items?context=EU").Fails(t, 400, "bad_parameter")
}

func TestAScenarioSaysWhenItsPropertyHasChanged(t *testing.T) {
	t.Parallel()
	s := startPantry(t)
	s.Put(t, home, `{"sources": ["popular"], "filter": "item.stock > 5"}`).Is(t, 200)

	s.Patch(t, shop+"/settings", `{"items": {"properties": {"stock": "text"}}}`).Is(t, 200)
	s.Get(t, home+"/items").Fails(t, 409, "scenario_outdated")

	s.Patch(t, shop+"/settings", `{"items": {"properties": {"stock": "number"}}}`).Is(t, 200)
	assert.Equal(t, []string{"oat=3 popular"}, scores(t, s.Get(t, home+"/items")))
}

func TestScenariosListForUsersItemsAndCandidates(t *testing.T) {
	t.Parallel()
	s := startPantry(t)
	s.Patch(t, shop+"/settings", `{"events": {"min_support": 1}}`).Is(t, 200)
	upload(t, s, shop+"/events?wait=true", "user,item\nu4,oat\nv1,oat\nv1,mint\nv2,rye\nv2,mint\n")

	const past, future = `"2001-01-01T00:00:00Z"`, `"2999-01-01T00:00:00Z"`

	for name, c := range map[string]struct {
		scenario, request string
		want              []string
	}{
		"what the user has rated or played is left out": {
			`"sources": ["popular"]`, `"user": "u4"`, []string{"jam=4 popular", "rye=2 popular", "gin=1 popular"},
		},
		"unless it is wanted": {
			`"sources": ["popular"], "include_seen": true, "limit": 1`, `"user": "u4"`, []string{"tea=5 popular"},
		},
		"a source adds no fallback": {`"sources": ["recommendations"]`, `"user": "stranger"`, nil},
		"the request's items count as the user's": {
			`"sources": ["recommendations", "newest"]`, `"user": "u3", "items": ["gin"]`,
			[]string{"oat=7 recommendations", "rye=5 recommendations", "mint=1 newest"},
		},
		"and as plays":             {`"sources": ["up-next"], "limit": 1`, `"items": ["rye"]`, []string{"mint=1 up-next"}},
		"similar items are summed": {`"sources": ["similar"], "limit": 2`, `"items": ["oat", "gin", "oat"]`, []string{"jam=4 similar", "tea=4 similar"}},
		"and related ones":         {`"sources": ["related"]`, `"items": ["oat", "rye"]`, []string{"mint=0.75 related"}},
		"the first item is the anchor": {
			`"sources": ["popular"], "filter": "item.brand == anchor.brand"`, `"items": ["tea", "oat"]`, []string{"jam=4 popular"},
		},
		"the scored candidates come first": {
			`"sources": ["popular"], "boost": "item.price"`, `"candidates": ["zz", "rye", "mint", 7, "tea", "zz"]`,
			[]string{"tea=20 popular", "rye=5 popular", "zz=0 candidates", "mint=0 candidates", "7=0 candidates"},
		},
		"candidates pass the rules, and so do pins": {
			`"sources": ["trending"], "filter": "item.stock > 0", "pins": [{"item": "oat", "position": 1}]`,
			`"candidates": ["jam", "tea"]`,
			[]string{"tea=0 candidates"},
		},
		"no candidates": {`"sources": ["popular"]`, `"candidates": []`, nil},
		"pins apply in their time": {
			`"sources": ["popular"], "limit": 3, "filter": "item.stock > 0", "pins": [
				{"item": "jam", "position": 1}, {"item": "rye", "position": 1, "until": ` + past + `},
				{"item": "oat", "position": 1, "from": ` + future + `},
				{"item": "mint", "position": 2, "from": ` + past + `, "until": ` + future + `}]`,
			`"user": "stranger"`,
			[]string{"tea=5 popular", "mint=0 pin", "oat=3 popular"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			assert.Equal(t, c.want, scores(t, s.Post(t, shop+"/rank", `{"scenario": {`+c.scenario+`}, `+c.request+`}`)))
		})
	}
}

func TestAScenarioExplainsEachRow(t *testing.T) {
	t.Parallel()
	s := startPantry(t)
	s.Put(t, home, `{"sources": ["similar"], "boost": "item.brand == context.brand ? 2 : 1", "limit": 2,
		"pins": [{"item": "mint", "position": 2}]}`).Is(t, 200)

	answer := s.Get(t, withQuery("/scenarios/home/items", "item", "tea", "item", "rye", "context", `{"brand": "own"}`, "explain", "true"))
	assert.JSONEq(t, `[
		{"item": "oat", "title": "Oat cakes", "score": 10, "source": "similar", "boost": 2, "because": [
			{"item": "tea", "title": "Green tea", "contribution": 3}, {"item": "rye", "title": "Rye cakes", "contribution": 2}]},
		{"item": "mint", "title": "Mint tea", "score": 0, "source": "pin", "boost": 1, "because": []}]`,
		jsonText(t, apitest.OK[itemList](t, answer).Results))

	assert.NotContains(t, s.Get(t, home+"/items?item=tea").Is(t, 200).Body, "boost")
}

func TestExploreGivesItsShareToUnratedItemsThatSuitTheUser(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	// Everybody has rated the hits. Nobody has rated any of the rest, half of which are teas.
	var catalog, ratings strings.Builder
	catalog.WriteString("item,title,categories,stock\nliked,Green tea,tea,1\n")
	for n := range 30 {
		fmt.Fprintf(&catalog, "hit%d,Hit,,1\ntea%d,Black tea,tea,%d\nsaw%d,Hand saw,tools,1\n", n, n, n%2, n)
		fmt.Fprintf(&ratings, "fan,hit%d\nfan2,hit%d\n", n, n)
	}
	upload(t, s, shop+"/items", catalog.String())
	upload(t, s, shop+"/ratings?wait=true", ratings.String()+"ann,liked\nbob,liked\n")
	s.Put(t, home, `{"sources": ["popular"], "explore": 0.2, "filter": "item.stock > 0", "limit": 20}`).Is(t, 200)

	explored := func(server *apitest.Server, user string) (items []string) {
		rows := apitest.OK[itemList](t, server.Get(t, home+"/items?user="+user)).Results
		require.Len(t, rows, 20)

		for _, row := range rows {
			if row.Source == "explore" {
				items = append(items, row.Item)
			}
		}

		return items
	}

	forAnn := explored(s, "ann")
	require.Len(t, forAnn, 4)
	for _, item := range forAnn {
		assert.Regexp(t, `^tea\d?[13579]$`, item)
	}

	// Midnight may fall between two requests, but not between both pairs of three.
	other := s.Another(t, apitest.Options{HoldBuilds: true})
	again := explored(other, "ann")
	assert.True(t, slices.Equal(forAnn, again) || slices.Equal(again, explored(s, "ann")))

	// A stranger's come from the newest items. All three users would get the same on one day in a billion.
	assert.False(t, slices.Equal(explored(s, "x"), explored(s, "y")) && slices.Equal(explored(s, "y"), explored(s, "z")))
}

func TestTheExportGivesEveryUserTheScenariosList(t *testing.T) {
	t.Parallel()
	s := startPantry(t)

	// The export makes the lists in rounds, which these viewers outnumber.
	var events strings.Builder
	users := []string{"u0", "u1", "u2", "u3", "u4"}
	for n := range 40 {
		users = append(users, fmt.Sprintf("viewer%02d", n))
		fmt.Fprintf(&events, "viewer%02d,tea\n", n)
	}
	upload(t, s, shop+"/events?wait=true", events.String())
	s.Put(t, shop+"/scenarios/weekly", `{"sources": ["recommendations", "popular", "newest"], "filter": "item.price <= context.most",
		"pins": [{"item": "mint", "position": 2}], "limit": 1000}`).Is(t, 200)

	var want strings.Builder
	want.WriteString("user,item,score,rank,source\n")
	for _, user := range users {
		list := apitest.OK[itemList](t, s.Get(t, withQuery("/scenarios/weekly/items", "user", user, "context", `{"most": 5}`)))
		require.NotEmpty(t, list.Results)

		for i, row := range list.Results {
			fmt.Fprintf(&want, "%s,%s,%v,%d,%s\n", user, row.Item, row.Score, i+1, row.Source)
		}
	}

	target := withQuery("/export/scenario", "name", "weekly", "context", `{"most": 5}`)
	assert.Equal(t, want.String(), s.Get(t, target).Is(t, 200).Body)
	assert.Equal(t, 1+len(users), strings.Count(s.Get(t, target+"&limit=1").Is(t, 200).Body, "\n"))

	s.Get(t, shop+"/export/scenario").Fails(t, 400, "bad_parameter")
	s.Get(t, shop+"/export/ratings?name=weekly").Fails(t, 400, "bad_parameter")
	s.Do(t, apitest.Request{Method: http.MethodHead, Target: shop + "/export/scenario?name=daily"}).Is(t, 404)
}

func TestErasingAnItemRemovesItsPins(t *testing.T) {
	t.Parallel()
	s := startPantry(t)
	s.Put(t, home, `{"sources": ["popular"], "limit": 2,
		"pins": [{"item": "mint", "position": 1}, {"item": 404, "position": 1}, {"item": "rye", "position": 2}]}`).Is(t, 200)
	assert.Equal(t, []string{"mint=0 pin", "404=0 pin"}, scores(t, s.Get(t, home+"/items")))

	// The pin is all that the dataset has of the second.
	s.Delete(t, shop+"/items/mint?wait=true").Is(t, 200)
	s.Delete(t, shop+"/items/404?wait=true").Is(t, 200)

	assert.Equal(t, []string{"tea=5 popular", "rye=0 pin"}, scores(t, s.Get(t, home+"/items")))
	assert.Equal(t, []struct{ Pins string }{{`[{"from": null, "item": "rye", "until": null, "position": 2}]`}},
		apitest.Rows[struct{ Pins string }](t, s.SQL(t), `SELECT definition ->> 'pins' FROM covisit.scenarios`))
}
