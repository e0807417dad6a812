package api_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

// madeUpFilms has IDs that are numbers, as many catalogs do.
const madeUpFilms = `item,title,categories,hidden,price,margin,studio
1,Toy Story (1995),Animation|Comedy,,9.5,0.4,Pixar
2,Toy Story 2 (1999),Animation|Comedy,,12,0.1,Pixar
3,Toy Story 3 (2010),Animation|Comedy,true,14,0.2,Pixar
4,"Matrix, The (1999)",Action,,8,0.4,Warner
5,"Matrix Reloaded, The (2003)",Action,,,0.3,Warner
6,300 (2007),Action,,5,0.1,Warner
7,Amélie (2001),Comedy,,7,0.2,
8,3000 Miles (2001),Action,,3,0.2,
300,Quiz Show (1994),Drama,,4,0.3,
9,,,,,,
`

type contentPage struct {
	Results []struct {
		Item       string                     `json:"item"`
		Properties map[string]json.RawMessage `json:"properties"`
	} `json:"results"`
	Total int      `json:"total"`
	Notes []string `json:"notes"`
}

func (p contentPage) ids() string {
	var ids []string
	for _, row := range p.Results {
		ids = append(ids, row.Item)
	}

	return strings.Join(ids, " ")
}

// getContent takes an answer that has more fields than contentPage.
func getContent(t *testing.T, s *apitest.Server, target string) (page contentPage) {
	t.Helper()
	require.NoError(t, json.Unmarshal(apitest.OK[json.RawMessage](t, s.Get(t, shop+target)), &page))

	return page
}

func TestTheCatalogIsListedAndSearched(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()

	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	upload(t, s, shop+"/items", madeUpFilms)

	for query, want := range map[string]struct {
		ids   string
		total int
	}{
		"":                             {"1 2 3 300 4 5 6 7 8 9", 10},
		"q=+&limit=2&offset=3":         {"300 4", 10},
		"q=toy+STORY":                  {"1 2 3", 3},
		"hidden=true":                  {"3", 1},
		"q=toy&hidden=false":           {"1 2", 2},
		"q=The+Matrix":                 {"4 5", 2},
		"q=amelie":                     {"7", 1},
		"q=300":                        {"6 300 8", 3},
		"q=3":                          {"3 6 8", 3},
		"q=9":                          {"9", 1},
		"q=%25":                        {"", 0},
		"q=toy&sort=-price&limit=2":    {"3 2", 3},
		"sort=price&category=Action":   {"8 6 4 5", 4},
		"sort=-price&category=Action":  {"4 6 8 5", 4},
		"sort=title&limit=3":           {"6 8 7", 10},
		"filter=item.price>context.at": {"", 0},
		"filter=item.price>context.at&context=" + url.QueryEscape(`{"at":9}`): {"1 2 3", 3},
	} {
		t.Run(query, func(t *testing.T) {
			page := getContent(t, s, "/items?"+query)

			assert.Equal(t, want.ids, page.ids())
			assert.Equal(t, want.total, page.Total)
		})
	}

	t.Run("a row is the item's record", func(t *testing.T) {
		listing := apitest.OK[map[string]json.RawMessage](t, s.Get(t, shop+"/items?q=story+3"))

		assert.JSONEq(t, `[{"item": "3", "title": "Toy Story 3 (2010)", "categories": ["Animation", "Comedy"], "hidden": true,
			"properties": {"price": 14, "margin": 0.2, "studio": "Pixar"}}]`, string(listing["results"]))
	})

	t.Run("fields", func(t *testing.T) {
		row := getContent(t, s, "/items?fields=price").Results[0]

		assert.Equal(t, map[string]json.RawMessage{"price": json.RawMessage("9.5")}, row.Properties)
	})

	t.Run("mistakes", func(t *testing.T) {
		problem := s.Get(t, shop+"/items?sort=-prise").Fails(t, http.StatusBadRequest, "unknown_property")
		assert.Contains(t, problem.Detail, `"price"`)

		s.Get(t, shop+"/items?filter=item.prise>1").Fails(t, http.StatusBadRequest, "bad_expression")
		s.Get(t, shop+"/items?q="+strings.Repeat("a", 513)).Fails(t, http.StatusBadRequest, "bad_parameter")
		s.Get(t, shop+"/items?q=caf%E9").Fails(t, http.StatusBadRequest, "bad_parameter")
		s.Get(t, "/v1/datasets/none/items").Fails(t, http.StatusNotFound, "dataset_not_found")
	})
}

func TestANewItemIsAlikeOthersAtOnceOnEveryServer(t *testing.T) {
	t.Parallel()

	writer := apitest.Start(t, apitest.Options{HoldBuilds: true})
	reader := writer.Another(t, apitest.Options{HoldBuilds: true})

	upload(t, writer, shop+"/ratings", "user,item,rating\nu,1,5\n")
	assert.Empty(t, getContent(t, reader, "/items").Results)
	assert.Contains(t, getContent(t, reader, "/items/1/alike").Notes[0], "no items")

	upload(t, writer, shop+"/items", madeUpFilms)
	assert.Contains(t, getContent(t, reader, "/items/new/alike").Notes[0], `no item "new"`)
	assert.Contains(t, getContent(t, reader, "/items/9/alike").Notes[0], "no title")
	assert.Equal(t, "2", getContent(t, reader, "/items/1/alike?limit=1").ids())

	upload(t, writer, shop+"/items", "item,title\nnew,Toy Story 5\n")
	assert.Equal(t, "1 2", getContent(t, reader, "/items/new/alike").ids())
	assert.Equal(t, "2 new", getContent(t, reader, "/items/1/alike?limit=2").ids())
	assert.Equal(t, "2", getContent(t, reader, "/items/new/alike?filter=item.price>10").ids())
	assert.Equal(t, "2 1", getContent(t, reader, "/items/new/alike?boost=item.price*item.price").ids())
	assert.Equal(t, "1", getContent(t, reader, "/items/new/alike?max_per=studio:1").ids())
	assert.Equal(t, "7", getContent(t, reader, "/items/1/alike?category=Comedy&exclude=2").ids())
}

func TestAPrivatePropertyShowsInNoListingOrScore(t *testing.T) {
	t.Parallel()

	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	upload(t, s, shop+"/items", "item,title,supplier\na,mug,x\nb,hat,x\nc,lamp,y\n")
	require.Equal(t, "b", getContent(t, s, "/items/a/alike").ids())

	s.Patch(t, shop+"/settings", `{"items": {"private": ["supplier"]}}`).Is(t, http.StatusOK)
	s.Key = newKey(t, s, `{"role": "admin"}`).Secret

	assert.Empty(t, getContent(t, s, "/items/a/alike").Results)
	assert.Equal(t, "c a b", getContent(t, s, "/items?sort=-supplier").ids())
	assert.Contains(t, getContent(t, s, "/items").Results[0].Properties, "supplier")

	s.Key = newKey(t, s, `{"role": "write"}`).Secret

	assert.Empty(t, getContent(t, s, "/items").Results[0].Properties)
	assert.Empty(t, getContent(t, s, "/items?q=mug&fields=*").Results[0].Properties)
	s.Get(t, shop+"/items?sort=supplier").Fails(t, http.StatusBadRequest, "unknown_property")
	s.Get(t, shop+"/items?fields=supplier").Fails(t, http.StatusBadRequest, "unknown_property")
	s.Get(t, shop+"/items?filter=item.supplier=='x'").Fails(t, http.StatusBadRequest, "bad_expression")
}
