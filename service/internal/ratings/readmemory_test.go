package ratings

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

func TestLargeReadsAreBoundedAndSmallOnesReserveNothing(t *testing.T) {
	t.Parallel()

	// The model has 15,000 items. The long histories are mostly of ratings that do not count.
	var (
		file  strings.Builder
		users = []string{"ann", "nobody"}
	)
	file.WriteString(ratingsBy("ann", 0, 3, "5") + ratingsBy("bob", 0, 15_000, "5") + ratingsBy("huge", 0, 50_000, "1"))
	for i := range 10 {
		user := fmt.Sprint("long", i)
		users = append(users, user)
		file.WriteString(ratingsBy(user, i, i+2, "5") + ratingsBy(user, 20_000, 28_000, "1"))
	}

	ample := newShop(t, servicetest.Options{})
	ample.Work()
	ample.Patch(`{"ratings": {"min_rating": 2, "min_support": 2}}`)
	ample.put(t, file.String())

	small := RecommendationQuery{ItemQuery: servicetest.FirstPage(5), Explain: true}
	deep := small
	deep.Page.Offset = math.MaxInt32

	m, built, err := ample.loader.Current(t.Context(), servicetest.Dataset)
	require.NoError(t, err)
	versions, err := ample.Store.ModelVersions(t.Context(), servicetest.Dataset, Model)
	require.NoError(t, err)

	// newTight returns a second server, which has the model in its cache and on which a reservation may take so much.
	newTight := func(t *testing.T, largest int64) shop {
		t.Helper()

		s := newShop(t, servicetest.Options{URL: ample.URL, MemoryBytes: budgetFor(largest)})
		s.Models.Cache().Put(modelcache.Key{Dataset: versions.DatasetID, Model: Model}, m, built)
		require.Positive(t, s.Models.Cache().Bytes())

		return s
	}

	t.Run("a batch holds one long history at a time", func(t *testing.T) {
		t.Parallel()
		s := newTight(t, 4<<20)

		// There are more users than one read takes.
		var many []string
		for len(many) <= usersPerRead {
			many = append(many, users...)
		}

		lists, err := s.RecommendBatch(t.Context(), small, many)
		require.NoError(t, err)
		require.Len(t, lists.Results, len(many))

		for i, user := range many {
			want, err := ample.Recommend(t.Context(), small, user)
			require.NoError(t, err)
			assert.Equal(t, UserList{User: user, Results: want.Results}, lists.Results[i])
		}
		assert.Equal(t, s.Models.Cache().Bytes(), s.Memory.Reserved())
	})

	t.Run("a batch's answer stays reserved until it is sent", func(t *testing.T) {
		t.Parallel()
		s := newTight(t, 4<<20)

		ctx, sent := s.Memory.BeginRequest(t.Context())
		_, err := s.RecommendBatch(ctx, RecommendationQuery{ItemQuery: servicetest.FirstPage(1000)}, users)
		require.NoError(t, err)
		assert.EqualValues(t, len(users)*1000*answerRowBytes, s.Memory.Reserved()-s.Models.Cache().Bytes())

		sent()
		assert.Equal(t, s.Models.Cache().Bytes(), s.Memory.Reserved())
	})

	t.Run("small reads go on while all memory is taken", func(t *testing.T) {
		t.Parallel()
		s := newTight(t, 4<<20)

		for range 2 {
			free := s.Memory.Capacity() - s.Memory.Reserved()
			require.True(t, s.Memory.NewReservation("Other work", "").TryResize(min(free, s.Memory.Largest())))
		}
		cached := s.Models.Cache().Bytes()

		_, err := s.Recommend(t.Context(), small, "ann")
		require.NoError(t, err)
		_, err = s.RecommendBatch(t.Context(), small, []string{"ann", "nobody"})
		require.NoError(t, err)
		_, err = s.RecommendForCart(t.Context(), small, []CartItem{{Item: "i1", Rating: 5}})
		require.NoError(t, err)
		_, err = s.Popular(t.Context(), servicetest.FirstPage(1000))
		require.NoError(t, err)
		_, err = s.UserRatings(t.Context(), small.ItemQuery, "ann")
		require.NoError(t, err)

		assert.Equal(t, cached, s.Models.Cache().Bytes())
	})

	for name, c := range map[string]struct {
		read   func(shop) error
		remedy string
	}{
		"a long history": {read: func(s shop) error {
			_, err := s.Recommend(t.Context(), small, "huge")
			return err
		}},
		"a user's ratings": {read: func(s shop) error {
			_, err := s.UserRatings(t.Context(), small.ItemQuery, "huge")
			return err
		}},
		"a long history in a batch": {read: func(s shop) error {
			_, err := s.RecommendBatch(t.Context(), small, []string{"ann", "huge"})
			return err
		}},
		"a large batch": {remedy: "Send fewer users", read: func(s shop) error {
			q := RecommendationQuery{ItemQuery: servicetest.FirstPage(1000)}
			_, err := s.RecommendBatch(t.Context(), q, strings.Fields(strings.Repeat("ann ", 60)))
			return err
		}},
		"a large cart": {read: func(s shop) error {
			cart := make([]CartItem, 40_000)
			for i := range cart {
				cart[i] = CartItem{Item: fmt.Sprint("i", i), Rating: 1}
			}
			_, err := s.RecommendForCart(t.Context(), small, cart)
			return err
		}},
		"a deep page": {remedy: "Lower offset", read: func(s shop) error {
			_, err := s.Recommend(t.Context(), deep, "ann")
			return err
		}},
		"a deep page of similar items": {remedy: "Lower offset", read: func(s shop) error {
			_, err := s.Similar(t.Context(), SimilarQuery{ItemQuery: deep.ItemQuery}, "unknown")
			return err
		}},
		"a deep page of popular items": {remedy: "Lower offset", read: func(s shop) error {
			_, err := s.Popular(t.Context(), deep.ItemQuery)
			return err
		}},
		"the export of ratings": {read: func(s shop) error {
			_, err := s.Export(s.RatingsTable(), export.Query{})
			return err
		}},
		"the export of recommendations": {remedy: "Lower limit", read: func(s shop) error {
			_, err := s.Export(s.RecommendationsTable(), export.Query{})
			return err
		}},
	} {
		t.Run(name+" is refused only where it cannot fit", func(t *testing.T) {
			t.Parallel()
			s := newTight(t, int64(m.Bytes())+1000)

			err := c.read(s)
			servicetest.RequireCode(t, "not_enough_memory", err)
			assert.Regexp(t, "(Answering the request|Exporting the table) needs.*"+c.remedy, err.Error())
			assert.Equal(t, s.Models.Cache().Bytes(), s.Memory.Reserved())

			assert.NoError(t, c.read(ample))
		})
	}
}

//nolint:paralleltest // It takes turns that all the servers of the process share.
func TestABatchReadsNoHistoriesBeforeItsTurn(t *testing.T) {
	s := newShop(t, servicetest.Options{})
	s.Work()
	s.put(t, "ann,tea,1\nann,jam,1\n")

	for range 3 * runtime.GOMAXPROCS(0) {
		leave, err := largeReads.Enter(t.Context(), servicetest.Dataset)
		require.NoError(t, err)
		t.Cleanup(leave)
	}

	q := RecommendationQuery{ItemQuery: servicetest.FirstPage(5)}
	_, err := s.RecommendBatch(t.Context(), q, []string{"ann", "bob"})
	require.NoError(t, err, "a small batch needs no turn")

	impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()

	_, err = s.RecommendBatch(impatient, q, slices.Repeat([]string{"ann"}, usersPerRead))
	assert.ErrorContains(t, err, "wait for other large reads")
}

//nolint:paralleltest // It measures the heap of the whole process.
func TestAHistorysSizeIsKnownBeforeItIsRead(t *testing.T) {
	s := newShop(t, servicetest.Options{})

	// The second user's IDs are so much alike that they are stored in a few kilobytes.
	file := ratingsBy("many", 0, 30_000, "2") +
		strings.ReplaceAll(ratingsBy("wordy", 0, 1000, "2"), ",i", ","+strings.Repeat("x", 500))
	_, err := s.Upload(t.Context(), Upload{Upload: servicetest.Upload(file)})
	require.NoError(t, err)

	for user, count := range map[string]int{"many": 30_000, "wordy": 1000} {
		// Without times, the read goes through the query that concurrent requests share.
		var histories []store.SizedRatings
		for _, withTimes := range []bool{true, false} {
			_, histories, err = s.store.ShortRatingsOf(t.Context(), servicetest.Dataset, []string{user}, withTimes)
			require.NoError(t, err)
			require.True(t, histories[0].Unread, user)
			assert.Empty(t, histories[0].Ratings)
		}

		_, rated, err := s.store.UntimedRatingsOf(t.Context(), servicetest.Dataset, user)
		require.NoError(t, err)

		with := heapInUse()
		require.Len(t, rated, count)
		assert.InEpsilon(t, with-heapInUse(), histories[0].Bytes, 0.25, user)
	}
}

//nolint:paralleltest // It measures the heap of the whole process.
func TestADeepPageTakesAboutWhatIsReserved(t *testing.T) {
	const items = 100_000

	names, all := &ids.Table{}, make([]int32, items)
	for item := range all {
		all[item] = names.Append(fmt.Sprintf("i%06d", item))
	}

	baskets, err := compute.NewBaskets(items, []int{0, items}, all)
	require.NoError(t, err)

	m := (&Service{budget: memory.NewBudget(1 << 30)}).newModel(settings.Ratings{}, names, make([]int32, items))
	m.inMemory = baskets
	page := paging.Page{Limit: 1, Offset: math.MaxInt32}
	list := itemlist.Plain(page, &catalog.Snapshot{})

	// The candidates are kept, as they are for as long as their rows are made. The last source measures the heap.
	var (
		source     = m.newScorer(t.Context(), list, []compute.Scored{{Item: 0, Score: 1}}, nil).source()
		candidates []itemlist.Candidate
		peak       int64
	)
	keep := func(q itemlist.SourceQuery) []itemlist.Candidate {
		candidates = source.Best(q)
		return candidates
	}
	measure := func(q itemlist.SourceQuery) []itemlist.Candidate {
		peak = heapAfterOneCollection()
		assert.True(t, q.Skip(candidates[0].Item))

		return nil
	}

	before := heapInUse()
	_, err = list.Rank(t.Context(), itemlist.Source{Best: keep}, itemlist.Source{Best: measure})
	require.NoError(t, err)

	assert.InEpsilon(t, peak-before, rankingBytes(page, items), 0.5)
	runtime.KeepAlive(source)
}
