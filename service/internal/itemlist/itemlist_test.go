package itemlist_test

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func shopCatalog(t *testing.T) *catalog.Snapshot {
	t.Helper()

	server := servicetest.New(t, servicetest.Options{})
	server.PutItems("item,title,categories,hidden\ntea,Tea,drinks,false\ngin,Gin,drinks,true\njam,Jam,food,false\n")

	versions, err := server.Store.ModelVersions(t.Context(), servicetest.Dataset, catalog.Model)
	require.NoError(t, err)

	items, err := server.Catalog.Snapshot(t.Context(), versions)
	require.NoError(t, err)

	return items
}

func newList(t *testing.T, q itemlist.ItemQuery, items *catalog.Snapshot) *itemlist.List {
	t.Helper()

	list, err := itemlist.New(itemlist.Request{ItemQuery: q}, items)
	require.NoError(t, err)

	return list
}

// listing returns a source of these items, in this order.
func listing(name string, items ...string) itemlist.Source {
	candidates := sliceutil.Map(items, func(item string) itemlist.Candidate { return itemlist.Candidate{Item: item, Score: 1} })

	return itemlist.Source{
		Name: name,
		Best: func(q itemlist.SourceQuery) []itemlist.Candidate { return q.First(slices.Values(candidates)) },
	}
}

func TestEverySourceIsFilteredBeforeThePageIsCut(t *testing.T) {
	t.Parallel()

	items := shopCatalog(t)
	// Neither the catalog nor any model knows the item "new".
	sources := []itemlist.Source{listing("first", "gin", "tea", "new"), listing("second", "tea", "gin", "jam")}
	all := paging.Page{Limit: 10}

	for name, c := range map[string]struct {
		query itemlist.ItemQuery
		want  []string
	}{
		"hidden items": {itemlist.ItemQuery{Page: all}, []string{"tea", "new", "jam"}},
		"exclude":      {itemlist.ItemQuery{Page: paging.Page{Limit: 2}, Exclude: []string{"tea"}}, []string{"new", "jam"}},
		"categories":   {itemlist.ItemQuery{Page: all, Categories: []string{"food", "toys"}}, []string{"jam"}},
		"a later page": {itemlist.ItemQuery{Page: paging.Page{Limit: 1, Offset: 2}}, []string{"jam"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			rows, err := newList(t, c.query, items).Rank(t.Context(), sources...)
			require.NoError(t, err)

			assert.Equal(t, c.want, sliceutil.Map(rows, func(row itemlist.Row) string { return row.Item }))
		})
	}
}

func TestRowsGetTheirTitlesReasonsAndVersionFromTheCatalog(t *testing.T) {
	t.Parallel()

	items := shopCatalog(t)
	list := newList(t, servicetest.FirstPage(10), items)

	page, err := list.RankScored(t.Context(), listing("only", "tea", "new"))
	require.NoError(t, err)
	assert.Equal(t,
		[]itemlist.ScoredItem{{Item: "tea", Title: "Tea", Score: 1, Source: "only"}, {Item: "new", Score: 1, Source: "only"}}, page)

	explain := func([]string) ([][]itemlist.Candidate, error) {
		return [][]itemlist.Candidate{{{Item: "gin", Score: 2}, {Item: "jam", Score: 1}}, nil}, nil
	}
	require.NoError(t, list.Explain(page, map[string]itemlist.Explainer{"only": explain}))
	assert.Equal(t, []itemlist.Reason{{Item: "jam", Title: "Jam", Contribution: 1}}, page[0].Because, "a hidden item is not named")

	require.Positive(t, items.Version())
	assert.Equal(t, 5+items.Version(), itemlist.NewRanking(list, page, store.Built{Version: 5}).Version)
}

func TestRankRecordsReturnsTheRecordsOfThePage(t *testing.T) {
	t.Parallel()

	list := newList(t, itemlist.ItemQuery{Page: paging.Page{Limit: 1, Offset: 1}}, shopCatalog(t))

	best := func(q itemlist.SourceQuery) []store.Rating {
		all := []store.Rating{{Item: "tea", Value: 5}, {Item: "gin", Value: 4}, {Item: "jam", Value: 3}}

		return slices.DeleteFunc(all, func(r store.Rating) bool { return q.Skip(r.Item) })[:q.Limit]
	}
	page, err := itemlist.RankRecords(t.Context(), list, best, func(r store.Rating) itemlist.Candidate {
		return itemlist.Candidate{Item: r.Item, Score: r.Value}
	})

	require.NoError(t, err)
	require.Len(t, page, 1)
	assert.Equal(t, store.Rating{Item: "jam", Value: 3}, page[0].Record)
}
