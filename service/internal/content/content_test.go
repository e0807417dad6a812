package content

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type server struct {
	*servicetest.Server
	*Service
	t *testing.T
}

func newServer(t *testing.T, o servicetest.Options) *server {
	t.Helper()

	base := servicetest.New(t, o)

	return &server{Server: base, Service: New(base.Store, base.Models, base.Catalog), t: t}
}

func (s *server) list(q CatalogQuery) Listing {
	s.t.Helper()

	q.Dataset = servicetest.Dataset
	q.Page.Limit = cmp.Or(q.Page.Limit, 100)

	listing, err := s.List(s.t.Context(), q)
	require.NoError(s.t, err)

	return listing
}

func (s *server) alike(item string, limit int) itemlist.ScoredPage {
	s.t.Helper()

	page, err := s.Alike(s.t.Context(), servicetest.FirstPage(limit), item)
	require.NoError(s.t, err)

	return page
}

func (s *server) snapshot() *catalog.Snapshot {
	s.t.Helper()

	_, items, err := s.currentCatalog(s.t.Context(), servicetest.Dataset)
	require.NoError(s.t, err)

	return items
}

// indexBytes returns the size of each index that the cache has.
func (s *server) indexBytes() (titles, terms int) {
	s.t.Helper()

	versions, _, err := s.currentCatalog(s.t.Context(), servicetest.Dataset)
	require.NoError(s.t, err)

	if cached, _, ok := modelcache.Get[modelcache.Results](s.cache, modelcache.Key{Dataset: versions.DatasetID, Model: s.titles.model}); ok {
		titles = cached.Bytes()
	}
	if cached, _, ok := modelcache.Get[modelcache.Results](s.cache, modelcache.Key{Dataset: versions.DatasetID, Model: s.terms.model}); ok {
		terms = cached.Bytes()
	}

	return titles, terms
}

func listedIDs(listing Listing) []string {
	return sliceutil.Map(listing.Results, func(row catalog.Item) string { return row.Item })
}

// A product is a made-up item, as it is uploaded and as the naive answers know it.
type product struct {
	Item       string   `json:"item"`
	Title      string   `json:"title"`
	Categories []string `json:"categories"`
	Hidden     bool     `json:"hidden"`
	Price      *float64 `json:"price"`
	Brand      *string  `json:"brand"`
	Fresh      *bool    `json:"fresh"`
	Released   *string  `json:"released"`
	// Image makes the rows large, so that few of them make a segment that is not merged at once.
	Image string `json:"image"`
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func maybe[T any](random *rand.Rand, from ...T) *T {
	if random.IntN(4) == 0 {
		return nil
	}

	return new(pick(random, from...))
}

var words = strings.Fields("mug Mugwort teapot tea TEAL lamp lamb hat hatchet steel stone")

func randomProduct(random *rand.Rand, ids int) product {
	p := product{
		Item:       fmt.Sprint("product-", random.IntN(ids)),
		Categories: []string{pick(random, "home", "garden", "toys")},
		Hidden:     random.IntN(10) == 0,
		Price:      maybe(random, -2.5, -1, 0, 0.5, 3, 20, 1e9),
		Brand:      maybe(random, "acme", "Bolt", "longer name a", "Longer name b", "longer Name B"),
		Fresh:      maybe(random, true, false),
		Released:   maybe(random, "1950-01-01T00:00:00Z", "1999-01-01T00:00:00Z", "2020-01-01T00:00:00Z"),
		Image:      "https://shop.example/" + strings.Repeat("x", 600),
	}

	for range random.IntN(4) {
		p.Title = strings.TrimSpace(p.Title + " " + pick(random, words...))
	}

	return p
}

// A shop makes the same changes to a server's catalog and to a map.
type shop struct {
	*server
	random   *rand.Rand
	ids      int
	products map[string]product
}

// largeShop is enough products for a segment that is not merged with each change.
const largeShop = 500

func newShop(t *testing.T, o servicetest.Options, products int) *shop {
	t.Helper()

	s := &shop{server: newServer(t, o), random: rand.New(rand.NewPCG(1, 2)), ids: 4 * products, products: map[string]product{}}
	s.Work()
	s.put(products)

	return s
}

func (s *shop) put(count int) {
	s.t.Helper()

	var file strings.Builder
	for range count {
		p := randomProduct(s.random, s.ids)
		s.products[p.Item] = p
		require.NoError(s.t, json.NewEncoder(&file).Encode(p))
	}

	s.PutItems(file.String())
}

func (s *shop) anyID() string { return pick(s.random, slices.Sorted(maps.Keys(s.products))...) }

func (s *shop) change() {
	s.t.Helper()

	s.put(pick(s.random, 1, 1, 5, 60))

	// A hidden item would leave a tombstone for a moment.
	erased := s.anyID()
	for s.products[erased].Hidden {
		erased = s.anyID()
	}
	delete(s.products, erased)

	_, err := s.Datasets.EraseItem(s.t.Context(), datasets.Erasure{Dataset: servicetest.Dataset}, erased)
	require.NoError(s.t, err)
}

// compareSet puts what is nil last, in either direction.
func compareSet[T any](a, b *T, sign int, compare func(a, b T) int) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return 1
	case b == nil:
		return -1
	default:
		return sign * compare(*a, *b)
	}
}

func compareProducts(sort string, a, b product) int {
	sign := 1
	name, descending := strings.CutPrefix(sort, "-")
	if descending {
		sign = -1
	}

	inLowerCase := func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }
	titleOf := func(p product) *string {
		if p.Title == "" {
			return nil
		}

		return &p.Title
	}

	switch name {
	case "price":
		return compareSet(a.Price, b.Price, sign, cmp.Compare)
	case "brand":
		return compareSet(a.Brand, b.Brand, sign, inLowerCase)
	case "title":
		return compareSet(titleOf(a), titleOf(b), sign, inLowerCase)
	case "released":
		return compareSet(a.Released, b.Released, sign, strings.Compare)
	case "fresh":
		return compareSet(a.Fresh, b.Fresh, sign, func(a, b bool) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	default:
		return sign * strings.Compare(a.Item, b.Item)
	}
}

// naiveRelevance is lower for a better match, and nil for none.
func naiveRelevance(title, search string) []int {
	has, wanted := strings.Fields(strings.ToLower(title)), strings.Fields(search)

	notWhole := 0
	for _, prefix := range wanted {
		if !slices.ContainsFunc(has, func(word string) bool { return strings.HasPrefix(word, prefix) }) {
			return nil
		}
		if !slices.Contains(has, prefix) {
			notWhole++
		}
	}

	outOfOrder := 2
	if len(wanted) > 0 && strings.HasPrefix(has[0], wanted[0]) {
		outOfOrder = 1
	}
	if slices.EqualFunc(has[:min(len(has), len(wanted))], wanted, strings.HasPrefix) {
		outOfOrder = 0
	}

	return []int{notWhole, max(len(has)-len(wanted), len(wanted)-len(has)), outOfOrder, len(has)}
}

func (s *shop) naiveListing(q CatalogQuery) []string {
	var kept []product
	relevance := map[string][]int{}

	for _, p := range s.products {
		relevance[p.Item] = naiveRelevance(p.Title, q.Search)
		passesFilter := q.Rules.Filter == "" || (p.Price != nil && *p.Price < 10)
		inCategory := len(q.Categories) == 0 || slices.Contains(q.Categories, p.Categories[0])

		if passesFilter && inCategory && relevance[p.Item] != nil {
			kept = append(kept, p)
		}
	}

	slices.SortFunc(kept, func(a, b product) int {
		if q.Sort == "" && q.Search != "" {
			return cmp.Or(slices.Compare(relevance[a.Item], relevance[b.Item]), strings.Compare(a.Item, b.Item))
		}

		return cmp.Or(compareProducts(q.Sort, a, b), strings.Compare(a.Item, b.Item))
	})

	return sliceutil.Map(kept, func(p product) string { return p.Item })
}

func TestListingsEqualNaiveOnesThroughChanges(t *testing.T) {
	t.Parallel()

	s := newShop(t, servicetest.Options{}, 1200)
	mostParts := 0

	for range 5 {
		for range 12 {
			q := CatalogQuery{
				Search: pick(s.random, "", "", "mug", "te", "tea la", "hat st", "steel stone hat"),
				Sort:   pick(s.random, "", "", "", "-id", "title", "-title", "price", "-price", "brand", "-brand", "-fresh", "released"),
			}
			q.Rules.Filter = pick(s.random, "", "item.price < 10")
			q.Categories = pick(s.random, nil, nil, []string{"home", "toys"})
			q.Page.Limit = pick(s.random, 1, 10, 1000)
			q.Page.Offset = pick(s.random, 0, 0, 7, 900, 1<<30)

			all := s.naiveListing(q)
			want := all[min(q.Page.Offset, len(all)):min(q.Page.Offset+q.Page.Limit, len(all))]

			listing := s.list(q)
			require.Equal(t, len(all), listing.Total, "%+v", q)
			require.Equal(t, strings.Join(want, " "), strings.Join(listedIDs(listing), " "), "%+v", q)
		}

		mostParts = max(mostParts, len(s.snapshot().Parts()))
		s.change()
	}

	assert.Greater(t, mostParts, 1)
}

// Package textindex checks the scores against naive cosines. A server that has just started has one segment, as there.
func TestAlikeThroughChangesEqualsThatOfANewServer(t *testing.T) {
	t.Parallel()

	s := newShop(t, servicetest.Options{}, largeShop)
	other := servicetest.New(t, servicetest.Options{URL: s.URL})

	patches := map[int]string{2: `{"items": {"private": ["brand"]}}`, 4: `{"items": {"private": []}}`}

	for round := range 6 {
		s.alike(s.anyID(), 1)
		s.change()
		if patch, ok := patches[round]; ok {
			s.Patch(patch)
		}

		other.Models.Cache().Evict(1 << 40)
		fresh := &server{Server: other, Service: New(other.Store, other.Models, other.Catalog), t: t}

		for range 5 {
			id := s.anyID()
			rows := s.alike(id, 30).Results
			require.Equal(t, fresh.alike(id, 30).Results, rows)
			require.Len(t, rows, 30)

			for _, row := range rows {
				require.Contains(t, s.products, row.Item)
				require.False(t, row.Item == id || s.products[row.Item].Hidden, row.Item)
			}
		}
	}
}

func TestEachReadSeesTheChangeBeforeItWhileOthersRead(t *testing.T) {
	t.Parallel()

	s := newShop(t, servicetest.Options{}, largeShop)

	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for i := range 6 {
				word := fmt.Sprintf("new%dx%d", writer, i)
				_, err := s.Catalog.Upload(t.Context(), servicetest.Upload(fmt.Sprintf("item,title\n%[1]s-a,%[1]s\n%[1]s-b,%[1]s\n", word)))
				assert.NoError(t, err)

				listing, err := s.List(t.Context(), CatalogQuery{ItemQuery: servicetest.FirstPage(10), Search: word})
				assert.NoError(t, err)
				assert.Equal(t, 2, listing.Total)

				page, err := s.Alike(t.Context(), servicetest.FirstPage(10), word+"-a")
				assert.NoError(t, err)
				assert.Equal(t, []itemlist.ScoredItem{{Item: word + "-b", Title: word, Score: 1}}, page.Results)
			}
		})
	}
	writers.Wait()
}

func TestASourceSumsItsAnchorsAndExplainsTheSum(t *testing.T) {
	t.Parallel()

	s := newShop(t, servicetest.Options{}, 100)
	anchors := slices.Concat(slices.Sorted(maps.Keys(s.products))[:3], []string{"unknown"})

	sums := map[string]float64{}
	for _, anchor := range anchors {
		for _, row := range s.alike(anchor, 1000).Results {
			sums[row.Item] += row.Score
		}
	}
	maps.DeleteFunc(sums, func(id string, _ float64) bool { return slices.Contains(anchors, id) })

	versions, items, err := s.currentCatalog(t.Context(), servicetest.Dataset)
	require.NoError(t, err)
	list, err := itemlist.New(itemlist.Request{ItemQuery: servicetest.FirstPage(1000)}, items)
	require.NoError(t, err)
	view := s.Product().Open(itemlist.Subject{Versions: versions, Items: anchors}, list)
	defer view.Close(t.Context())
	source, explain, err := view.Source(t.Context(), sourceAlike)
	require.NoError(t, err)

	rows, err := list.Rank(t.Context(), source)
	require.NoError(t, err)
	require.Len(t, rows, len(sums))

	for _, row := range rows {
		assert.InDelta(t, sums[row.Item], row.Score, 1e-7)

		terms, err := explain([]string{row.Item})
		require.NoError(t, err)

		explained := 0.0
		for _, term := range terms[0] {
			explained += term.Score
		}
		assert.InDelta(t, row.Score, explained, 1e-7)
	}

	// A few items are scored one by one.
	few := []string{rows[40].Item, "unknown", rows[3].Item, anchors[0], rows[40].Item}
	got := source.Best(itemlist.SourceQuery{
		Limit: 5, Skip: func(string) bool { return false }, Among: &itemlist.Subset{All: slices.Values(few), Size: len(few)},
	})

	assert.Equal(t, []itemlist.Candidate{{Item: rows[3].Item, Score: rows[3].Score}, {Item: rows[40].Item, Score: rows[40].Score}}, got)

	// An item that is newer than the list's snapshot is left out.
	twin := s.products[anchors[0]]
	twin.Item, twin.Hidden = "twin", false
	file, err := json.Marshal(twin)
	require.NoError(t, err)
	s.PutItems(string(file))
	require.Equal(t, "twin", s.alike(anchors[0], 1).Results[0].Item)

	source, _, err = view.Source(t.Context(), sourceAlike)
	require.NoError(t, err)
	rows, err = list.Rank(t.Context(), source)
	require.NoError(t, err)

	assert.NotEmpty(t, rows)
	assert.False(t, slices.ContainsFunc(rows, func(row itemlist.Row) bool { return row.Item == "twin" }))
}

func TestIndexesAreMadeOnDemandAndGoWithTheirSegments(t *testing.T) {
	t.Parallel()

	// The cache is too small for the catalog alone.
	s := newShop(t, servicetest.Options{CacheBytes: 1}, largeShop)

	s.list(CatalogQuery{Sort: "price"})
	s.alike("unknown", 10)
	titles, terms := s.indexBytes()
	assert.Zero(t, titles+terms)

	first := s.snapshot().Parts()[0].Serial()
	s.list(CatalogQuery{Search: "mug"})
	s.alike(s.anyID(), 10)
	s.put(1)

	titles, terms = s.indexBytes()
	assert.Positive(t, titles)
	assert.Positive(t, terms)
	assert.Equal(t, first, s.snapshot().Parts()[0].Serial(), "the catalog was read again")
	assert.EqualValues(t, s.snapshot().Bytes()+titles+terms, s.cache.Bytes())

	replacement := servicetest.Upload("item,title\na,b\n")
	replacement.Mode = "replace"
	_, err := s.Catalog.Upload(t.Context(), replacement)
	require.NoError(t, err)

	titles, terms = s.indexBytes()
	assert.Zero(t, titles+terms)
}
