package ratings

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// shop is a server of ratings.
type shop struct {
	*servicetest.Server
	*Service
}

func newShop(t *testing.T, o servicetest.Options) shop {
	t.Helper()

	server := servicetest.New(t, o)

	return shop{server, New(server.Store, server.Uploader, server.Models, server.Catalog)}
}

func (s shop) put(t *testing.T, file string) {
	t.Helper()

	report, err := s.Upload(t.Context(), Upload{Upload: servicetest.UploadAndWait(file)})
	require.NoError(t, err)
	require.Equal(t, store.JobDone, report.Job.State)
}

// smallShop has made-up ratings. Only jam was ever rated together with tea, and rye is the most popular item.
func smallShop(t *testing.T) shop {
	t.Helper()

	s := newShop(t, servicetest.Options{})
	s.Work()
	s.put(t, "ann,tea,3\nbob,tea,5\nbob,jam,4\ncal,gin,1\ndee,rye,1\neve,rye,1\nfay,rye,1\n")
	s.PutItems("item,categories\ntea,drinks\ngin,drinks\nale,drinks\n")

	return s
}

// brief writes each row as item, score and source.
func brief(page itemlist.ScoredPage) []string {
	return sliceutil.Map(page.Results, func(row itemlist.ScoredItem) string {
		return strings.TrimSpace(fmt.Sprint(row.Item, " ", row.Score, " ", row.Source))
	})
}

func TestLists(t *testing.T) {
	t.Parallel()

	s := smallShop(t)
	all := servicetest.FirstPage(10)
	forAnn := func(q RecommendationQuery) func() (itemlist.ScoredPage, error) {
		return func() (itemlist.ScoredPage, error) { return s.Recommend(t.Context(), q, "ann") }
	}
	similarTo := func(item string) func() (itemlist.ScoredPage, error) {
		return func() (itemlist.ScoredPage, error) { return s.Similar(t.Context(), SimilarQuery{ItemQuery: all}, item) }
	}

	for name, c := range map[string]struct {
		list func() (itemlist.ScoredPage, error)
		want []string
	}{
		"the sources in turn": {
			forAnn(RecommendationQuery{ItemQuery: all}), []string{"jam 3 model", "gin 0 category", "rye 0 popular"},
		},
		"no fallback": {forAnn(RecommendationQuery{ItemQuery: all, NoFallback: true}), []string{"jam 3 model"}},
		"seen items": {
			forAnn(RecommendationQuery{ItemQuery: all, NoFallback: true, IncludeSeen: true}),
			[]string{"tea 6 model", "jam 3 model"},
		},
		"a cart, in any order": {
			func() (itemlist.ScoredPage, error) {
				cart := []CartItem{{Item: "tea", Rating: 1}, {Item: "rye", Rating: 1}, {Item: "gin", Rating: 1}, {Item: "tea", Rating: 2}}
				return s.RecommendForCart(t.Context(), RecommendationQuery{ItemQuery: all}, cart)
			},
			[]string{"jam 2 model"},
		},
		"similar":                   {similarTo("tea"), []string{"jam 1 model"}},
		"similar to an unrated one": {similarTo("ale"), []string{"tea 0 category", "gin 0 category"}},
		"similar to an unknown one": {similarTo("oat"), []string{}},
		"popular": {
			func() (itemlist.ScoredPage, error) { return s.Popular(t.Context(), all) },
			[]string{"rye 3", "tea 2", "gin 1", "jam 1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			page, err := c.list()
			require.NoError(t, err)
			assert.Equal(t, c.want, brief(page))
		})
	}
}

func TestOnlyScoredRowsHaveReasons(t *testing.T) {
	t.Parallel()
	s := smallShop(t)

	page, err := s.Recommend(t.Context(), RecommendationQuery{ItemQuery: servicetest.FirstPage(2), Explain: true}, "ann")
	require.NoError(t, err)

	assert.Equal(t, []itemlist.Reason{{Item: "tea", Contribution: 3}}, page.Results[0].Because)
	assert.Equal(t, []itemlist.Reason{}, page.Results[1].Because)
}

func TestAnExportLeavesOutEachUsersOwnItemsAndTheHiddenOnes(t *testing.T) {
	t.Parallel()

	s := newShop(t, servicetest.Options{})
	s.Work()
	s.put(t, "ann,gin,1\nann,jam,1\nann,tea,1\nbob,tea,2\ncal,jam,3\n")
	s.PutItems("item,hidden\ngin,true\n")

	file, err := s.Export(s.RecommendationsTable(), export.Query{})
	require.NoError(t, err)

	assert.Equal(t, "user,item,score,rank\nbob,jam,2,1\ncal,tea,3,1\n", file)
}

func TestAPagedModelAnswersAsAWholeOneDoesAcrossBuilds(t *testing.T) {
	t.Parallel()

	random := rand.New(rand.NewPCG(1, 2))
	madeUpRatings := func() string {
		var file strings.Builder
		for range 600 {
			fmt.Fprintf(&file, "u%d,i%d,%d\n", random.IntN(40), random.IntN(80), 1+random.IntN(5))
		}

		return file.String()
	}

	whole := newShop(t, servicetest.Options{})
	paged := newShop(t, servicetest.Options{URL: whole.URL, CacheBytes: 4000})
	whole.Work()
	whole.Patch(`{"ratings": {"measure": "cosine", "neighbors": 20}}`)

	q := RecommendationQuery{ItemQuery: servicetest.FirstPage(30), Explain: true}
	users := []string{"u0", "u1", "u2", "nobody"}

	for range 2 {
		whole.put(t, madeUpRatings())

		want, err := whole.RecommendBatch(t.Context(), q, users)
		require.NoError(t, err)
		got, err := paged.RecommendBatch(t.Context(), q, users)
		require.NoError(t, err)
		assert.Equal(t, want, got)

		m, _, err := paged.loader.Current(t.Context(), servicetest.Dataset)
		require.NoError(t, err)
		require.NotNil(t, m.paged)

		m.paged.rows.CleanUp()
		assert.Positive(t, m.paged.rows.WeightedSize())
		assert.LessOrEqual(t, m.paged.rows.WeightedSize(), uint64(paged.rowCacheBytes))
	}
}

func TestRepeatedRatings(t *testing.T) {
	t.Parallel()

	early, late := time.Unix(1000, 0), time.Unix(2000, 0)
	stored := []store.Rating{{Item: "jam", Value: 1}, {Item: "tea", Value: 0.1, Time: late}}
	uploaded := []store.Rating{{Item: "gin", Value: 2}, {Item: "tea", Value: 0.2, Time: early}}

	for rule, tea := range map[repeatRule]store.Rating{
		keepLast: {Item: "tea", Value: 0.2, Time: early},
		sumAll:   {Item: "tea", Value: 0.3, Time: late},
	} {
		t.Run(string(rule), func(t *testing.T) {
			t.Parallel()

			assert.Equal(t, []store.Rating{{Item: "gin", Value: 2}, {Item: "jam", Value: 1}, tea}, rule.merge(stored, uploaded))
		})
	}
}

func TestAUserPastALoweredLimitCanChangeARatingButNotAddOne(t *testing.T) {
	t.Parallel()

	before := newShop(t, servicetest.Options{})
	after := newShop(t, servicetest.Options{URL: before.URL, Limits: limits.Limits{UserItems: 1}})

	_, err := before.Upload(t.Context(), Upload{Upload: servicetest.Upload("ann,jam,1\nann,tea,2\n")})
	require.NoError(t, err)

	_, err = after.Upload(t.Context(), Upload{Upload: servicetest.Upload("ann,jam,5\n")})
	require.NoError(t, err)

	_, err = after.Upload(t.Context(), Upload{Upload: servicetest.Upload("ann,gin,5\n")})
	servicetest.RequireCode(t, "too_many_items", err)

	page, err := after.UserRatings(t.Context(), servicetest.FirstPage(10), "ann")
	require.NoError(t, err)
	assert.Equal(t, []Rating{{Item: "jam", Rating: 5}, {Item: "tea", Rating: 2}}, page.Results)
}
