package api_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// startPantry starts a server with a made-up shop. The items' numbers of raters fall from tea to gin, which the catalog
// lacks, and nobody has rated mint.
func startPantry(t *testing.T) *apitest.Server {
	t.Helper()

	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/items", `item,title,price,brand,stock,margin
tea,Green tea,4,acme,3,0.1
jam,Plum jam,3.5,acme,0,0.2
oat,Oat cakes,2,own,9,0.5
rye,Rye cakes,2.5,,1,0.3
mint,Mint tea,5,own,2,0.4
`)

	var ratings strings.Builder
	for raters, item := range []string{"gin", "rye", "oat", "jam", "tea"} {
		for user := range raters + 1 {
			fmt.Fprintf(&ratings, "u%d,%s\n", user, item)
		}
	}
	upload(t, s, shop+"/ratings?wait=true", ratings.String())

	return s
}

// withQuery appends pairs of names and values to a path.
func withQuery(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		query.Add(pairs[i], pairs[i+1])
	}

	return shop + path + "?" + query.Encode()
}

func TestRowsGetTheirFieldsAndBoosts(t *testing.T) {
	t.Parallel()
	s := startPantry(t)

	target := withQuery("/popular", "boost", `item.brand == "own" ? 2 : 1`, "fields", "price, brand", "exclude", "jam")
	assert.JSONEq(t, `[
		{"item": "oat", "title": "Oat cakes", "score": 6, "boost": 2, "properties": {"price": 2, "brand": "own"}},
		{"item": "tea", "title": "Green tea", "score": 5, "boost": 1, "properties": {"price": 4, "brand": "acme"}},
		{"item": "rye", "title": "Rye cakes", "score": 2, "boost": 1, "properties": {"price": 2.5}},
		{"item": "gin", "score": 1, "boost": 1, "properties": {}}]`,
		jsonText(t, apitest.OK[itemList](t, s.Get(t, target)).Results))

	// A cart's anchor is its first item, and each user of a batch has a cap of their own.
	cheaper := withQuery("/recommendations", "filter", "item.price < anchor.price")
	assert.Equal(t, []string{"oat=6", "rye=4"}, scores(t, s.Post(t, cheaper, `{"items": [{"item": "jam"}, {"item": "tea"}]}`)))

	capped := withQuery("/recommendations/batch", "max_per", "brand:1", "include_seen", "true", "filter", `item.brand == "acme"`)
	for _, list := range apitest.OK[service.Ranking[service.UserList]](t, s.Post(t, capped, `{"users": ["u3", "u4"]}`)).Results {
		require.Len(t, list.Results, 1, list.User)
	}
}

func TestAMistakeInARuleIsNamed(t *testing.T) {
	t.Parallel()
	s := startPantry(t)

	for _, c := range []struct{ name, parameter, value, code, says string }{
		{"syntax", "filter", "item.price <", "bad_expression", "position"},
		{"an unknown property", "filter", "item.prize < 5", "bad_expression", `"price"`},
		{"a boost that is no number", "boost", "item.brand", "bad_expression", "boost"},
		{"an unknown field", "fields", "price,bran", "unknown_property", `"brand"`},
		{"a cap on nothing", "max_per", "size:2", "unknown_property", "max_per"},
		{"a cap without a number", "max_per", "brand", "bad_parameter", "brand:2"},
		{"a cap of 0", "max_per", "brand:0", "bad_parameter", "at least 1"},
		{"a context that is no object", "context", "[1]", "bad_parameter", "JSON object"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()

			// The dataset has no events, and the mistake is refused all the same.
			for _, path := range []string{"/popular", "/trending", "/users/u1/ratings"} {
				problem := s.Get(t, withQuery(path, c.parameter, c.value)).Fails(t, 400, c.code)
				assert.Contains(t, problem.Detail, c.says)
			}
		})
	}
}

func TestACostlyExpressionGivesAnErrorAndNoPartOfAList(t *testing.T) {
	t.Parallel()
	s := startPantry(t)

	context := `{"l": [` + strings.Repeat("1,", 1000) + `1]}`
	loops := "count(context.l, count(context.l, # + item.price > 0) > 0)"

	s.Get(t, withQuery("/popular", "context", context, "filter", loops+" > 0")).Fails(t, 422, "expression_too_costly")
	s.Get(t, withQuery("/popular", "context", context, "boost", loops)).Fails(t, 422, "expression_too_costly")
}

func TestOnlyCatalogAppliesToTheNextAnswer(t *testing.T) {
	t.Parallel()
	s := startPantry(t)
	other := s.Another(t, apitest.Options{HoldBuilds: true})

	assert.Contains(t, scores(t, other.Get(t, shop+"/popular")), "gin=1")

	s.Patch(t, shop+"/settings", `{"items": {"only_catalog": true}}`).Is(t, 200)
	assert.Equal(t, []string{"tea=5", "jam=4", "oat=3", "rye=2"}, scores(t, other.Get(t, shop+"/popular")))
	assert.NotContains(t, other.Get(t, shop+"/export/recommendations").Is(t, 200).Body, "gin")
	assert.Equal(t, []struct{ Item string }{{"jam"}, {"oat"}, {"rye"}},
		apitest.Rows[struct{ Item string }](t, s.SQL(t), `SELECT item FROM covisit.recommendations('shop', 'u4') ORDER BY rank`))
}

func TestOnlyAnAdminAndSavedScenariosSeeAPrivateProperty(t *testing.T) {
	t.Parallel()
	s := startPantry(t)
	s.Patch(t, shop+"/settings", `{"items": {"private": ["margin"]}}`).Is(t, 200)

	const scenario = `{"sources": ["popular"], "filter": "item.margin > 0.15", "boost": "item.margin", "fields": ["price", "margin"]}`
	s.Put(t, shop+"/scenarios/home", scenario).Is(t, 200)

	admin := newKey(t, s, `{"role": "admin"}`).Secret
	s.Key = admin
	writer := newKey(t, s, `{"role": "write"}`).Secret

	// The admin's requests come first, so that what they have compiled could be found by the others.
	requests := map[string]func() apitest.Answer{
		"filter":  func() apitest.Answer { return s.Get(t, withQuery("/popular", "filter", "item.margin > 0")) },
		"anchor":  func() apitest.Answer { return s.Get(t, withQuery("/items/tea/similar", "boost", "anchor.margin")) },
		"fields":  func() apitest.Answer { return s.Get(t, withQuery("/popular", "fields", "margin")) },
		"max_per": func() apitest.Answer { return s.Get(t, withQuery("/popular", "max_per", "margin:1")) },
		"rank":    func() apitest.Answer { return s.Post(t, shop+"/rank", `{"scenario": `+scenario+`}`) },
		"rank under a saved name": func() apitest.Answer {
			return s.Post(t, shop+"/rank", `{"scenario": {"name": "home", `+scenario[1:]+`}`)
		},
	}
	shown := []string{"/items/oat", "/popular?fields=*", "/scenarios/home/items?explain=true"}

	for _, request := range requests {
		request().Is(t, 200)
	}
	for _, path := range shown {
		assert.Contains(t, s.Get(t, shop+path).Is(t, 200).Body, `"margin":0.5`, path)
	}

	s.Key = writer
	for name, request := range requests {
		assert.Contains(t, []int{400, 422}, request().Status, name)
	}
	for _, path := range shown {
		body := s.Get(t, shop+path).Is(t, 200).Body
		assert.Contains(t, body, `"price":2`, path)
		assert.NotContains(t, body, "margin", path)
		assert.NotContains(t, body, `"boost"`, path)
	}

	assert.NotContains(t, s.Get(t, withQuery("/popular", "fields", "margi")).Fails(t, 400, "unknown_property").Detail, "margin")
	assert.Equal(t, []string{"oat=1.5 popular", "jam=0.8 popular", "rye=0.6 popular"}, scores(t, s.Get(t, shop+"/scenarios/home/items")))
}

func TestAnEmptyListSaysWhy(t *testing.T) {
	t.Parallel()
	s := startPantry(t)
	upload(t, s, "/v1/datasets/plays/events?wait=true", "u1,v1\nu1,v2\n")
	s.Put(t, shop+"/scenarios/page", `{"sources": ["similar"]}`).Is(t, 200)

	for name, c := range map[string]struct{ target, says string }{
		"no ratings":        {"/v1/datasets/plays/items/v1/similar", "has events but no ratings; see `related`"},
		"no events":         {shop + "/items/tea/related", "has ratings but no events; see `recommendations`"},
		"too few plays":     {"/v1/datasets/plays/items/v1/related", "events.min_support"},
		"an unrated item":   {shop + "/items/mint/similar", "`alike`"},
		"the filter":        {withQuery("/popular", "filter", "item.price > 99"), "No item passes the filter"},
		"all rated already": {shop + "/users/u0/recommendations", "already seen"},
		"no item to start":  {shop + "/scenarios/page/items", "the request names none"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			list := apitest.OK[listedRows](t, s.Get(t, c.target))
			require.Empty(t, list.Results)
			require.Len(t, list.Notes, 1)
			assert.Contains(t, list.Notes[0], c.says)
		})
	}

	assert.Empty(t, apitest.OK[itemList](t, s.Get(t, shop+"/popular")).Notes)
	assert.Empty(t, apitest.OK[itemList](t, s.Get(t, shop+"/popular?offset=99")).Notes, "only the page is empty")
}

func TestAFilterThatFewItemsPassFollowsEveryChange(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	// Each list rejects enough items for the catalog to keep those that pass, from the second list on.
	const items = 3000
	var catalog, ratings strings.Builder
	catalog.WriteString("item,stock\n")
	for number := range items {
		fmt.Fprintf(&catalog, "i%04d,%d\n", number, map[bool]int{true: 1}[number%1000 == 999])
		fmt.Fprintf(&ratings, "u%d,i%04d\n", number/1500, number)
	}
	upload(t, s, shop+"/items", catalog.String())
	upload(t, s, shop+"/ratings?wait=true", ratings.String()+"u0,stranger\n")

	listed := func(path, filter string) (ids []string) {
		for _, row := range apitest.OK[itemList](t, s.Get(t, withQuery(path, "filter", filter))).Results {
			ids = append(ids, row.Item)
		}

		return ids
	}

	for range 3 {
		assert.Equal(t, []string{"i0999", "i1999", "i2999"}, listed("/popular", "item.stock > 0"))
		assert.Equal(t, []string{"i0999"}, listed("/items/i0000/similar", "item.stock > 0"))
		assert.Equal(t, []string{"stranger"}, listed("/popular", "item.stock == nil"), "the catalog lacks it")
	}

	upload(t, s, shop+"/items", "item,stock\ni1999,0\ni1400,5\n")
	assert.Equal(t, []string{"i0999", "i1400", "i2999"}, listed("/popular", "item.stock > 0"))
	assert.Equal(t, []string{"i0999", "i1400"}, listed("/items/i0000/similar", "item.stock > 0"))
}

func TestNewestGoesByFirstUploadOrByTheTimeThatIsNamed(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	ids := func(target string) (listed []string) {
		for _, row := range apitest.OK[itemList](t, s.Get(t, target)).Results {
			listed = append(listed, row.Item)
		}

		return listed
	}

	upload(t, s, shop+"/items", "item,categories,out\nb,x,2025-01-04\na,,2025-01-01\n")
	upload(t, s, shop+"/items", "item,categories,out\nc,x,\n")
	upload(t, s, shop+"/items", "item,categories,out\nd,x,2025-01-03\na,,2025-01-01\n")
	assert.Equal(t, []string{"d", "c", "a", "b"}, ids(shop+"/newest"))

	upload(t, s, shop+"/items?mode=replace", "item,categories,out\na,,2025-01-01\nb,x,2025-01-04\nc,x,\nd,x,2025-01-03\n")
	assert.Equal(t, []string{"d", "c", "a", "b"}, ids(shop+"/newest"), "a nightly replacement makes nothing new")

	s.Patch(t, shop+"/settings", `{"items": {"released": "out"}}`).Is(t, 200)
	assert.Equal(t, []string{"b=1", "d=0.5", "a=0.25", "c=0"}, scores(t, s.Get(t, shop+"/newest")))
	assert.Equal(t, []string{"b=1", "d=0.5", "c=0"}, scores(t, s.Get(t, shop+"/newest?category=x")))
}
