package ratings

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

var denseKey = modelcache.Key{Dataset: 1, Model: Model}

// cacheDenseModel caches a model of made-up ratings that overlap enough for an index to pay.
func (s shop) cacheDenseModel(t *testing.T, version int64) (*model, *exactMatrix) {
	t.Helper()

	const users, itemCount = 6000, 600

	random := rand.New(rand.NewPCG(1, 2))
	items := &ids.Table{}
	starts := []int{0}

	var holders, raters []int32
	for item := range itemCount {
		for user := range int32(users) {
			if random.IntN(item+100) < 50 {
				holders = append(holders, user)
			}
		}

		items.Append(strconv.Itoa(1000 + item))
		raters = append(raters, int32(len(holders)-starts[item]))
		starts = append(starts, len(holders))
	}

	baskets, err := compute.NewBasketsByItem(users, starts, slices.Clip(holders))
	require.NoError(t, err)

	m := s.newModel(settings.Ratings{}, items, raters)
	exact := s.newExactMatrix(denseKey.Dataset, m, baskets)
	m.inMemory = exact
	s.Models.Cache().Put(denseKey, m, store.Built{Version: version})

	return m, exact
}

var someCart = compute.Query{
	Preferences: []compute.Scored{{Item: 3, Score: 0.1}, {Item: 40, Score: -1}, {Item: 550, Score: 4.5}},
	Limit:       10,
}

func (e *exactMatrix) isIndexed() bool {
	return e.index != nil && e.baskets.Load().Bytes() == e.Bytes()
}

func TestAModelInDemandGetsTheIndexThatItsSizeHasCounted(t *testing.T) {
	t.Parallel()

	s := newShop(t, servicetest.Options{})
	m, exact := s.cacheDenseModel(t, 1)

	want := exact.Recommend(someCart)
	require.Len(t, want, someCart.Limit)
	require.False(t, exact.isIndexed(), "one list is not worth an index")

	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for range listsBeforeIndex {
				assert.Equal(t, want, exact.Recommend(someCart))
			}
		})
	}
	readers.Wait()

	done := func() bool { return exact.isIndexed() && s.Memory.Reserved() == int64(m.Bytes()) }
	require.Eventually(t, done, servicetest.Wait, time.Millisecond)
	assert.Equal(t, want, exact.Recommend(someCart))
}

func TestAModelIsCachedWithoutAnIndexThatWouldNotFit(t *testing.T) {
	t.Parallel()

	s := newShop(t, servicetest.Options{CacheBytes: 8 << 20})
	m, exact := s.cacheDenseModel(t, 1)

	assert.Nil(t, exact.index)
	assert.Equal(t, exact.baskets.Load().Bytes(), exact.Bytes())
	assert.Equal(t, int64(m.Bytes()), s.Models.Cache().Bytes())
	assert.Len(t, exact.Recommend(someCart), someCart.Limit)
}

func TestIndexingThatHadToYieldIsTriedAgain(t *testing.T) {
	t.Parallel()

	s := newShop(t, servicetest.Options{})
	_, exact := s.cacheDenseModel(t, 1)

	s.indexing.Lock()
	exact.untilIndex.Store(0)
	exact.index()
	s.indexing.Unlock()
	require.False(t, exact.isIndexed())

	for range listsBeforeIndex {
		exact.Recommend(someCart)
	}
	require.Eventually(t, exact.isIndexed, servicetest.Wait, time.Millisecond)
}

func TestAReplacedModelIsNotIndexed(t *testing.T) {
	t.Parallel()

	s := newShop(t, servicetest.Options{})
	old, exact := s.cacheDenseModel(t, 1)

	ctx, stop := whileCached(s.Models.Cache(), denseKey, old)
	defer stop()

	s.cacheDenseModel(t, 2)
	require.Eventually(t, func() bool { return ctx.Err() != nil }, servicetest.Wait, time.Millisecond)

	exact.index()
	assert.False(t, exact.isIndexed())
}

func TestBuiltAndLoadedModelsCanBothBeIndexed(t *testing.T) {
	t.Parallel()

	builder := smallShop(t)
	loader := newShop(t, servicetest.Options{URL: builder.URL})

	for _, s := range []shop{builder, loader} {
		m, _, err := s.loader.Current(t.Context(), servicetest.Dataset)
		require.NoError(t, err)
		require.IsType(t, &exactMatrix{}, m.inMemory)

		assert.Nil(t, m.inMemory.(*exactMatrix).index, "one so small needs none")
	}
}
