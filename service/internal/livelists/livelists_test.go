package livelists

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/events"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// withEvents returns a service that has stored made-up plays, and has not counted them. Two viewers played both v1
// and v2.
func withEvents(t *testing.T) (*servicetest.Server, *Service) {
	t.Helper()

	server := servicetest.New(t, servicetest.Options{})
	s := New(server.Background, Options{Store: server.Store, Models: server.Models, Catalogs: server.Catalog, Logger: server.Log})

	const at = ",2020-01-01T10:00:00Z\n"
	file := "user,item,time\n" + "ann,v1" + at + "ann,v2" + at + "bob,v1" + at + "bob,v2" + at + "cal,v1" + at

	_, err := events.New(server.Store, server.Uploader, slog.Default(), nil).Upload(t.Context(), servicetest.Upload(file))
	require.NoError(t, err)

	return server, s
}

// catchUp waits for the counts as long as it takes. A read would wait only a moment, which a busy machine can miss.
func catchUp(t *testing.T, s *Service) store.Versions {
	t.Helper()

	versions, err := s.store.ModelVersions(t.Context(), servicetest.Dataset, Model)
	require.NoError(t, err)

	f := s.followers.use(servicetest.Dataset, versions)
	defer f.release()
	require.NoError(t, f.await(t.Context(), versions.Data))

	return versions
}

func TestTheCountsFollowAnErasureWithNoBuild(t *testing.T) {
	t.Parallel()
	server, s := withEvents(t)

	catchUp(t, s)
	trending, err := s.Trending(t.Context(), TrendingQuery{ItemQuery: servicetest.FirstPage(10)})
	require.NoError(t, err)
	assert.Equal(t, []TrendingItem{{Item: "v1", Plays: 3}, {Item: "v2", Plays: 2}}, trending.Results)

	file, err := server.Export(s.RelatedTable(), export.Query{})
	require.NoError(t, err)
	assert.Regexp(t, `^item,related,together,.*\nv1,v2,2,.*\nv2,v1,2,.*\n$`, file)

	_, err = server.Datasets.EraseUser(t.Context(), datasets.Erasure{Dataset: servicetest.Dataset}, "bob")
	require.NoError(t, err)

	catchUp(t, s)
	related, err := s.Related(t.Context(), RelatedQuery{ItemQuery: servicetest.FirstPage(10)}, "v1")
	require.NoError(t, err)
	assert.Empty(t, related.Results, "one viewer is below the minimum support")
	assert.Greater(t, related.Version, trending.Version)

	require.NoError(t, server.Datasets.Delete(t.Context(), servicetest.Dataset))
	assert.Empty(t, s.followers.all())
}

func TestAColdReadDuringShutdownIsToldToTryAgain(t *testing.T) {
	t.Parallel()
	server, s := withEvents(t)
	server.Drain()

	_, err := s.Trending(t.Context(), TrendingQuery{ItemQuery: servicetest.FirstPage(1)})

	servicetest.RequireCode(t, "shutting_down", err)
}

func TestAFollowerOutlivesAPanic(t *testing.T) {
	t.Parallel()
	server, _ := withEvents(t)

	versions, err := server.Store.ModelVersions(t.Context(), servicetest.Dataset, Model)
	require.NoError(t, err)

	f := &follower{dataset: versions.DatasetID, budget: server.Memory, log: server.Log} // Without a store, it panics.
	f.follow(t.Context(), versions)
	require.ErrorIs(t, f.await(t.Context(), versions.Data), panics.Err)

	f.store = server.Store
	f.follow(t.Context(), versions)
	require.NoError(t, f.await(t.Context(), versions.Data))
}

// upToDate is a Publisher that has every version.
type upToDate struct{ Publisher }

func (upToDate) Publish(context.Context, string, string, func() (iter.Seq2[string, []RelatedItem], error)) error {
	return nil
}

func TestARoundWithNothingToPublishNeedsNoFollower(t *testing.T) {
	t.Parallel()
	_, s := withEvents(t)

	require.NoError(t, s.publish(t.Context(), upToDate{}, servicetest.Dataset))
	require.Empty(t, s.followers.all())
}

func TestPublishedListsLeaveOutHiddenItemsAndAreNeverEmpty(t *testing.T) {
	t.Parallel()
	server, s := withEvents(t)
	server.PutItems("item,hidden\nv2,true\n")

	lists, err := s.listsToPublish(t.Context(), servicetest.Dataset, catchUp(t, s))
	require.NoError(t, err)

	assert.Equal(t, []string{"v2"}, slices.Collect(maps.Keys(maps.Collect(lists))))
}

func TestUpNextIsToppedUpWithTrendingItemsThatTheUserHasNotPlayed(t *testing.T) {
	t.Parallel()

	name := func(prefix string, count int) *rapid.Generator[string] {
		return rapid.Map(rapid.IntRange(1, count), func(n int) string { return fmt.Sprint(prefix, n) })
	}

	rapid.Check(t, func(t *rapid.T) {
		counter := live.NewCounter(live.Options{WindowSeconds: 900, HorizonSeconds: 900, MinSupport: 1, MaxBasket: 100})
		played := map[string]bool{}

		for range rapid.IntRange(0, 25).Draw(t, "plays") {
			user, item := name("u", 8).Draw(t, "user"), name("v", 12).Draw(t, "item")
			counter.Add([]byte(user), []byte(item), 1000)
			played[item] = played[item] || user == "u1"
		}

		q := UpNextQuery{Hops: rapid.IntRange(1, maxHops).Draw(t, "hops"), NoFallback: rapid.Bool().Draw(t, "no fallback")}
		q.Exclude = rapid.SliceOfN(name("v", 12), 0, 3).Draw(t, "exclude")
		q.Page = paging.Page{Limit: rapid.IntRange(1, 8).Draw(t, "limit"), Offset: rapid.IntRange(0, 4).Draw(t, "offset")}

		// The naive version makes the whole list, and only then filters it and cuts the page.
		everything := live.Query{Limit: math.MaxInt32}
		want := []itemlist.ScoredItem{}
		reached := map[string]bool{}

		reader := live.Reader{Counter: counter}
		walks, err := reader.Walks(t.Context(), "u1", q.Hops)
		require.NoError(t, err)
		allTrending, err := reader.Trending(t.Context(), everything)
		require.NoError(t, err)

		for _, next := range walks.Best(everything) {
			because, err := walks.Explain(t.Context(), []string{next.Item})
			require.NoError(t, err)

			row := itemlist.ScoredItem{Item: next.Item, Score: next.Score, Source: "model", Because: []itemlist.Reason{}}
			for _, term := range because[0] {
				row.Because = append(row.Because, itemlist.Reason{Item: term.Item, Contribution: term.Score})
			}

			want = append(want, row)
			reached[next.Item] = true
		}

		for _, trending := range allTrending {
			if !q.NoFallback && !reached[trending.Item] && !played[trending.Item] {
				want = append(want, itemlist.ScoredItem{Item: trending.Item, Source: "trending", Because: []itemlist.Reason{}})
			}
		}

		want = slices.DeleteFunc(want, func(row itemlist.ScoredItem) bool { return slices.Contains(q.Exclude, row.Item) })

		list, err := itemlist.New(itemlist.Request{ItemQuery: q.ItemQuery}, &catalog.Snapshot{})
		require.NoError(t, err)

		got, err := upNext(t.Context(), reader, list, q, "u1")
		require.NoError(t, err)
		require.Equal(t, paging.Cut(want, q.Page), got)
	})
}
