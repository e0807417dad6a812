package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func TestAnAbsentCatalogColumnKeepsItsValue(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	type record struct {
		Item, Title string
		Categories  []string
		Hidden      bool
	}
	item := func() record {
		got := apitest.OK[service.Item](t, s.Get(t, shop+"/items/a%2Fb"))
		return record{got.Item, got.Title, got.Categories, got.Hidden}
	}

	report := upload(t, s, shop+"/items?wait=true", "movieId,title,genres\r\na/b,\"Tea, green\",drinks|gifts\r\n")
	assert.Nil(t, report.Job)
	assert.Equal(t, record{Item: "a/b", Title: "Tea, green", Categories: []string{"drinks", "gifts"}}, item())

	report = upload(t, s, shop+"/items", `[{"item": "a/b", "hidden": true}, {"item": "a/b", "categories": ["tea"]}]`)
	assert.Equal(t, [2]int64{1, 1}, [2]int64{report.Stored, report.Duplicates})
	want := record{Item: "a/b", Title: "Tea, green", Categories: []string{"tea"}, Hidden: true}
	assert.Equal(t, want, item())
	assert.Equal(t, []record{want}, apitest.Rows[record](t, s.SQL(t), `SELECT item, title, categories, hidden FROM covisit.items`))

	upload(t, s, shop+"/items", "item,title,categories\na/b,,\n")
	assert.Equal(t, record{Item: "a/b", Categories: []string{}, Hidden: true}, item())
	held := apitest.OK[service.Dataset](t, s.Get(t, shop)).Items
	assert.Equal(t, [2]any{int64(1), true}, [2]any{held.Rows, held.Fresh})

	s.Get(t, shop+"/items/other").Fails(t, http.StatusNotFound, "item_not_found")
	s.Get(t, "/v1/datasets/none/items/other").Fails(t, http.StatusNotFound, "dataset_not_found")
}

func TestACatalogChangeAppliesToTheNextAnswerOfEveryServer(t *testing.T) {
	t.Parallel()
	writer := startShop(t)
	reader := writer.Another(t, apitest.Options{HoldBuilds: true})
	var version int64
	titled := func() (rows []string) {
		list := apitest.OK[itemList](t, reader.Get(t, shop+"/users/u1/recommendations?limit=2"))
		require.Greater(t, list.Version, version)
		version = list.Version
		for _, row := range list.Results {
			rows = append(rows, row.Item+":"+row.Title)
		}
		return rows
	}

	assert.Equal(t, []string{"i104:", "i106:"}, titled())
	upload(t, writer, shop+"/items", "item,title\ni104,<b>Honey</b>\ni105,Strainer\n")
	assert.Equal(t, []string{"i104:<b>Honey</b>", "i106:"}, titled())
	upload(t, writer, shop+"/items", `{"item": "i106", "hidden": true}`)
	assert.Equal(t, []string{"i104:<b>Honey</b>", "i105:Strainer"}, titled())

	// As many items as before, but not the same ones.
	upload(t, writer, shop+"/items?mode=replace", "item,title\ni104,Jam\ni105,Sieve\ni107,Biscuits\n")
	assert.Equal(t, []string{"i104:Jam", "i106:"}, titled())

	var many strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&many, "i%d,Thing %d\n", i, i)
	}
	upload(t, writer, shop+"/items", "item,title\n"+many.String())
	assert.Equal(t, []string{"i104:Thing 104", "i106:Thing 106"}, titled())
	assert.EqualValues(t, 6000, apitest.OK[service.Dataset](t, reader.Get(t, shop)).Items.Rows)
}

func TestFiltersApplyToEveryListBeforeTheLimit(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := startShop(t)
	upload(t, s, shop+"/items", "item,title,categories,hidden\ni101,,a,true\ni102,,a,false\ni105,,a|b,false\ni107,,c,false\n")

	for path, want := range map[string][]string{
		"/popular?limit=1":                                    {"i103=4"},
		"/popular?category=a":                                 {"i102=3", "i105=2"},
		"/popular?category=unknown":                           nil,
		"/items/i104/similar?limit=2&category=b&category=c":   {"i105=2", "i107=1"},
		"/users/u1/recommendations?limit=1&category=a":        {"i105=15.5"},
		"/users/new/recommendations?category=a&exclude=i102":  {"i105=0 popular"},
		"/users/u1/recommendations?limit=1&include_seen=true": {"i103=39"},
	} {
		t.Run(path, func(t *testing.T) {
			assert.Equal(t, want, scores(t, s.Get(t, shop+path)))
		})
	}

	assert.Equal(t, []struct{ Item string }{{"i103"}}, apitest.Rows[struct{ Item string }](t, s.SQL(t),
		`SELECT item FROM covisit.recommendations('shop', 'u1', max_rows => 1, include_seen => true)`))
	assert.Equal(t, []string{"i102=3", "i103=2.5"}, ratings(t, s.Get(t, shop+"/users/u1/ratings")))
}
