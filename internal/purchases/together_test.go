package purchases_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/internal/purchases"
)

var everyOrder = purchases.Limits{MinSupport: 1, MaxBasket: 100}

func count(t require.TestingT, items int, histories ...[]nextitem.Event) *purchases.Model {
	model, err := purchases.Count(context.Background(), logOf(items, histories...), sessionGap, nil)
	require.NoError(t, err)

	return model
}

// ordersOf makes one user's history of the given orders.
func ordersOf(orders ...[]int32) []nextitem.Event {
	var history []nextitem.Event
	for i, order := range orders {
		for _, item := range order {
			history = append(history, nextitem.Event{Time: int64(i), Item: item, Order: uint32(i + 1)})
		}
	}

	return history
}

func drawLimits(t *rapid.T) purchases.Limits {
	return purchases.Limits{
		MinSupport: rapid.IntRange(1, 3).Draw(t, "min support"),
		MaxBasket:  rapid.SampledFrom([]int{100, 4, 3, 2, 1}).Draw(t, "max basket"),
	}
}

func TestRowsEqualANaiveCount(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		const items = 7

		histories := drawHistories(t, items)
		model, orders := count(t, items, histories...), naiveOrders(histories...)
		require.Equal(t, len(orders), model.Orders())

		// The last anchor is one that the model does not know.
		for anchor := range int32(items + 1) {
			limits := drawLimits(t)
			skipped := rapid.Int32Range(0, items).Draw(t, "skipped")

			want := []purchases.Pair{}
			for item := range int32(items) {
				if pair, listed := naivePair(orders, anchor, item, limits); listed && item != skipped {
					want = append(want, pair)
				}
			}

			row, err := model.Row(t.Context(), anchor, limits, nil)
			require.NoError(t, err)

			for by := purchases.ByScore; by <= purchases.ByLift; by++ {
				slices.SortFunc(want, func(a, b purchases.Pair) int {
					return cmp.Or(cmp.Compare(figureOf(b, by), figureOf(a, by)), cmp.Compare(a.Item, b.Item))
				})

				for _, limit := range []int{0, 2, items} {
					got := row.Best(by, limit, func(item int32) bool { return item == skipped })
					require.Equal(t, want[:min(limit, len(want))], got, "anchor %d by figure %d", anchor, by)
				}
			}
		}
	})
}

func TestSumsEqualANaiveCount(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		const items = 7

		histories := drawHistories(t, items)
		orders, limits := naiveOrders(histories...), drawLimits(t)
		anchors := rapid.SliceOfN(rapid.Int32Range(-1, items), 0, 5).Draw(t, "anchors")
		skipped := rapid.Int32Range(0, items).Draw(t, "skipped")

		sum, err := count(t, items, histories...).Sum(t.Context(), anchors, limits, nil)
		require.NoError(t, err)

		want := []purchases.Scored{}
		for item := range int32(items) {
			var terms []purchases.Scored

			total := 0.0
			for anchor := range int32(items) {
				if pair, listed := naivePair(orders, anchor, item, limits); listed && slices.Contains(anchors, anchor) {
					terms = append(terms, purchases.Scored{Item: anchor, Score: pair.Score})
					total += pair.Score
				}
			}

			slices.SortFunc(terms, byScoreThenItem)
			require.Equal(t, terms, sum.Terms(item))

			if terms != nil && item != skipped {
				want = append(want, purchases.Scored{Item: item, Score: total})
			}
		}
		slices.SortFunc(want, byScoreThenItem)

		for _, limit := range []int{2, items} {
			require.Equal(t, want[:min(limit, len(want))], sum.Best(limit, func(item int32) bool { return item == skipped }))
		}
	})
}

func TestAPairBelowChanceIsListedLastWithANegativeScore(t *testing.T) {
	t.Parallel()

	model := count(t, 3, ordersOf([]int32{0, 1, 2}, []int32{0, 2}, []int32{1}, []int32{1}))
	row, err := model.Row(t.Context(), 0, everyOrder, nil)
	require.NoError(t, err)

	pairs := row.Best(purchases.ByScore, 10, nil)
	require.Len(t, pairs, 2)
	assert.InDelta(t, 5.545177, pairs[0].Score, 1e-6)
	assert.InDelta(t, -1.726092, pairs[1].Score, 1e-6)
	assert.Equal(t, purchases.Pair{Item: 1, Together: 1, Confidence: 0.5, Lift: 2.0 / 3, Score: pairs[1].Score}, pairs[1])
}

func TestANilModelHasNoPairs(t *testing.T) {
	t.Parallel()

	var model *purchases.Model

	row, err := model.Row(t.Context(), 0, everyOrder, nil)
	require.NoError(t, err)
	assert.Empty(t, row.Best(purchases.ByScore, 10, nil))

	sum, err := model.Sum(t.Context(), []int32{0, 1}, everyOrder, nil)
	require.NoError(t, err)
	assert.Empty(t, sum.Best(10, nil))
}

func TestConcurrentQuestionsDoNotDisturbEachOther(t *testing.T) {
	t.Parallel()

	model := count(t, 4, ordersOf([]int32{0, 1, 2}, []int32{0, 2}, []int32{1, 3}, []int32{0, 2, 3}))
	ask := func() []purchases.Scored {
		sum, err := model.Sum(t.Context(), []int32{0, 1}, everyOrder, nil)
		assert.NoError(t, err)

		return sum.Best(10, nil)
	}

	want := ask()
	require.Len(t, want, 4)

	var askers sync.WaitGroup
	for range 4 {
		askers.Go(func() {
			for range 100 {
				assert.Equal(t, want, ask())
			}
		})
	}
	askers.Wait()
}

var errFull = errors.New("full")

// budget is a usage.Reserve for one goroutine.
type budget struct{ limit, used int64 }

func (b *budget) reserve(bytes int64) error {
	if b.used+bytes > b.limit {
		return errFull
	}
	b.used += bytes

	return nil
}

func TestWorkEndsWithoutMemoryOrWithItsContext(t *testing.T) {
	t.Parallel()

	log := logOf(3, ordersOf([]int32{0, 1, 2}, []int32{0, 2}))
	ended, cancel := context.WithCancel(t.Context())
	cancel()

	ample := budget{limit: 1 << 20}
	_, err := purchases.Count(ended, log, sessionGap, ample.reserve)
	require.ErrorIs(t, err, context.Canceled)
	assert.Zero(t, ample.used)

	model, err := purchases.Count(t.Context(), log, sessionGap, ample.reserve)
	require.NoError(t, err)
	assert.Equal(t, model.Bytes(), ample.used)

	var none budget
	_, err = purchases.Count(t.Context(), log, sessionGap, none.reserve)
	require.ErrorIs(t, err, errFull)
	_, err = model.Row(t.Context(), 0, everyOrder, none.reserve)
	require.ErrorIs(t, err, errFull)
	_, err = model.Sum(t.Context(), []int32{0}, everyOrder, none.reserve)
	require.ErrorIs(t, err, errFull)
	_, err = model.Row(ended, 0, everyOrder, nil)
	require.ErrorIs(t, err, context.Canceled)

	row, err := model.Row(t.Context(), 0, everyOrder, nil)
	require.NoError(t, err)
	assert.Equal(t, int64(2), row.Best(purchases.ByTogether, 1, nil)[0].Together, "failed questions leave no counts behind")
}
