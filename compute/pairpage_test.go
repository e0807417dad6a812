package compute

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/big"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/usage/usagetest"
)

// fullRanking sorts all the pairs that a query lets through.
func fullRanking(p *WordPairs, q CollocationQuery) []Collocation {
	var all []Collocation
	for word := range int32(p.cells.rows()) {
		neighbors, counts := p.Row(word)
		for i, neighbor := range neighbors {
			if int64(counts[i]) >= q.MinCount {
				all = append(all, p.Pair(word, neighbor))
			}
		}
	}

	slices.SortStableFunc(all, func(a, b Collocation) int { return cmp.Compare(figuresOf(b)[q.Sort], figuresOf(a)[q.Sort]) })

	return all
}

func TestAPageAtAnyOffsetIsThatOfAFullSort(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		p, _ := drawWordPairs(t)
		q := CollocationQuery{
			Sort:     Figure(rapid.IntRange(0, int(ByLLR)).Draw(t, "sort")),
			MinCount: rapid.Int64Range(0, 3).Draw(t, "minCount"),
			Limit:    rapid.SampledFrom([]int{1, 2, 7, math.MaxInt}).Draw(t, "limit"),
			Offset:   rapid.IntRange(0, p.Len()+1).Draw(t, "offset"),
		}
		search := pageSearch{pairs: p, query: q, to: p.Len(), bucketSize: rapid.IntRange(1, 5).Draw(t, "bucketSize")}

		got, err := search.find(t.Context())
		require.NoError(t, err)

		want := fullRanking(p, q)
		want = want[min(q.Offset, len(want)):]
		want = want[:min(q.Limit, len(want))]
		require.True(t, slices.Equal(want, got), "want %v, got %v", want, got)
	})
}

// This test measures allocations, so it is not parallel.
func TestADeepPageTakesLittleMemory(t *testing.T) {
	p, err := CountWordPairs(t.Context(), 5000, skewedTokens(5000, 90_000), WindowOptions{Left: 20, Right: 20})
	require.NoError(t, err)
	require.Greater(t, p.Len(), 200_000)

	q := CollocationQuery{Sort: ByCount, Limit: 3, Offset: p.Len() - 10}

	var got []Collocation
	allocated := usagetest.Allocated(func() { got, err = p.Strongest(t.Context(), q) })
	require.NoError(t, err)

	assert.Equal(t, fullRanking(p, q)[q.Offset:q.Offset+q.Limit], got)
	assert.Less(t, allocated, int64(16*p.Len()), "that is room for a key of every pair")
}

func TestCountingWordPairsReservesWhatItTakes(t *testing.T) {
	for name, c := range map[string]struct{ words, tokens, window int }{
		"many pairs":  {20_000, 60_000, 30},
		"many words":  {300_000, 300_000, 1},
		"many tokens": {10, 3_000_000, 1},
	} {
		t.Run(name, func(t *testing.T) {
			tokens := skewedTokens(c.words, c.tokens)

			var reserved atomic.Int64
			o := WindowOptions{Left: c.window, Right: c.window, Workers: 2, Reserve: func(bytes int64) error {
				reserved.Add(bytes)
				return nil
			}}

			allocated := usagetest.Allocated(func() {
				_, err := CountWordPairs(t.Context(), c.words, tokens, o)
				require.NoError(t, err)
			})
			assert.InEpsilon(t, allocated, reserved.Load(), 0.1)
		})
	}
}

func TestCountingWordPairsStopsWhereMemoryIsRefused(t *testing.T) {
	t.Parallel()

	full := errors.New("no memory")
	for refused := range 3 {
		calls := 0
		reserve := func(int64) error {
			calls++
			if calls > refused {
				return full
			}

			return nil
		}

		_, err := CountWordPairs(t.Context(), 2, []int32{0, 1}, WindowOptions{Right: 1, Workers: 1, Reserve: reserve})
		assert.ErrorIs(t, err, full)
	}
}

func TestCountingOneCommonWordStopsWithItsContext(t *testing.T) {
	t.Parallel()

	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	counter := newWindowCounter(1, make([]int32, 3), WindowOptions{Left: 1})
	assert.Zero(t, counter.count(ctx, []int32{0, 1, 2}))
}

func TestTiedMeansAreRankedInLittleMemory(t *testing.T) {
	t.Parallel()

	tallies := make([]Tally, 20_000)
	for i := range tallies {
		tallies[i] = Tally{Count: 1, Weight: int64(i * 7919 % len(tallies)), Sum: big.NewRat(5, 1), WeightedSum: new(big.Rat)}
	}
	means := NewMeans(tallies)

	var reserved int64
	best, err := means.BestContext(t.Context(), MeanQuery{Limit: 3}, func(bytes int64) error {
		reserved += bytes
		return nil
	})
	require.NoError(t, err)

	require.Len(t, best, 3)
	for i, scored := range best {
		assert.Equal(t, int64(len(tallies)-1-i), tallies[scored.Item].Weight)
	}
	assert.Less(t, reserved, int64(means.Bytes()/10))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	_, err = means.BestContext(ctx, MeanQuery{Limit: 3}, nil)
	require.ErrorIs(t, err, context.Canceled)
	_, err = NewMeansContext(ctx, tallies)
	require.ErrorIs(t, err, context.Canceled)
}
