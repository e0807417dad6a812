package compute

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/compute/internal/simd"
)

func TestNeighborsEqualNaive(t *testing.T) {
	t.Parallel()

	// Each cost model forces a way of counting, and taken proves that rows went that way.
	paths := map[string]struct {
		costs costModel
		taken func(x *pairIndex, row int32) bool
	}{
		"default": {defaultCosts, func(*pairIndex, int32) bool { return true }},
		"sparse": {
			costModel{tile: math.Inf(1), scan: math.Inf(1), minHuge: math.MaxInt},
			func(x *pairIndex, row int32) bool { return x.isSparse(row) },
		},
		"narrow": {
			costModel{tile: math.Inf(1), maxNarrow: math.MaxUint8, minHuge: math.MaxInt},
			func(x *pairIndex, row int32) bool { return x.isNarrow(row) },
		},
		"dense": {
			costModel{tile: math.Inf(1), minHuge: math.MaxInt},
			func(x *pairIndex, row int32) bool { return !x.isSparse(row) && len(x.tiles) == 0 },
		},
		"tiles": {
			costModel{tile: 0, minHuge: math.MaxInt},
			func(x *pairIndex, row int32) bool { return !x.isSparse(row) && len(x.tiles) > 0 },
		},
		"huge basket": {
			costModel{tile: 1, scan: 1, minHuge: 2},
			func(x *pairIndex, row int32) bool {
				_, ok := x.dominantHugeBasket(row)
				return ok && len(x.holders(row)) > 1
			},
		},
	}
	for name, path := range paths {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cutThroughTie := 0
			rapid.Check(t, func(t *rapid.T) {
				s := drawSample(t)
				o := NeighborOptions{
					Keep:       rapid.IntRange(1, s.items+1).Draw(t, "keep"),
					MinSupport: rapid.IntRange(0, 4).Draw(t, "min support"),
					Workers:    rapid.IntRange(0, 5).Draw(t, "workers"),
				}
				x := indexOf(t, s.build(t), path.costs)
				spec := modelSpec{measure: Count, keep: o.Keep, minSupport: o.MinSupport}
				n, err := builderOn(x, o.Workers).build(t.Context(), spec, nil, nil)
				require.NoError(t, err)
				for item, all := range s.neighbors(o.MinSupport) {
					require.Equal(t, naiveBest(all, o.Keep), rowOf(n, item), "item %d", item)
					if len(all) > o.Keep && all[o.Keep-1].Score == all[o.Keep].Score && path.taken(x, x.ranks[item]) {
						cutThroughTie++
					}
				}
			})
			assert.Positive(t, cutThroughTie, "no row took this path and had a tie at the cut")
		})
	}
}

func TestNeighborsOfSkewedDataEqualNaive(t *testing.T) {
	t.Parallel()

	s := skewed(3000, 1200, 120_000)
	s.baskets = append(s.baskets, []int32{1200, 5}, []int32{5, 1200, 9}) // a rare item in small baskets
	s.items++
	b := s.build(t)
	x := indexOf(t, b, costModel{tile: 45, scan: 0.25, minHuge: math.MaxInt})
	require.NotEmpty(t, x.tiles)
	require.Less(t, len(x.tiles)*simd.TileColumns, s.items, "some columns are to go by increments")
	require.True(t, x.isSparse(int32(s.items-1)))

	n, err := builderOn(x, 0).build(t.Context(), modelSpec{measure: Count, keep: 100}, nil, nil)
	require.NoError(t, err)
	for item, all := range s.neighbors(1) {
		require.Equal(t, naiveBest(all, 100), rowOf(n, item), "item %d", item)
	}
}

func TestShortlistsLoseNoNeighbor(t *testing.T) {
	t.Parallel()

	baskets := skewed(2000, 3000, 40_000).build(t)
	for _, measure := range []Measure{Count, Cosine, Lift} {
		for _, m := range []modelSpec{{keep: 1, minSupport: 1}, {keep: 100, minSupport: 1}, {keep: 30, minSupport: 3}} {
			t.Run(fmt.Sprintf("%s keeping %d", measure, m.keep), func(t *testing.T) {
				t.Parallel()
				b := builderOf(t, baskets, Count, 0)
				f := b.countFormula(measure)
				got, err := b.weigh(t.Context(), m, f, nil, nil)
				require.NoError(t, err)

				f.scales = nil
				want, err := b.weigh(t.Context(), m, f, nil, nil)
				require.NoError(t, err)
				require.Equal(t, want, got)
			})
		}
	}
}

func TestOnlyMeasuresThatShortlistCopyTheRanks(t *testing.T) {
	t.Parallel()

	baskets := skewed(100, 2000, 300).build(t)
	for _, measure := range []Measure{Count, Cosine, Jaccard, Lift, LLR, RP3, Ridge, Spectral} {
		t.Run(string(measure), func(t *testing.T) {
			t.Parallel()
			b := builderOn(indexOf(t, baskets, costModel{tile: math.Inf(1), minHuge: math.MaxInt}), 0)
			_, err := b.build(t.Context(), modelSpec{measure: measure, parameters: DefaultParameters(), keep: 5}, nil, nil)
			require.NoError(t, err)

			assert.Equal(t, measure == Count || measure == Cosine || measure == Lift, b.narrowRanks != nil)
		})
	}
}

func TestReadyIsGivenEveryRowOnce(t *testing.T) {
	t.Parallel()

	b := skewed(100, 80, 1000).build(t)
	for _, measure := range []Measure{Count, Cosine, Jaccard, Lift, LLR, RP3, Ridge, Spectral, Blend} {
		t.Run(string(measure), func(t *testing.T) {
			t.Parallel()
			given := make([][]neighborRow, b.Items())
			ready := func(item int32, items []int32, weights []float64) {
				given[item] = append(given[item], neighborRow{items, weights})
			}
			n, err := b.Neighbors(t.Context(), NeighborOptions{Measure: measure, Keep: 5, Ready: ready})
			require.NoError(t, err)
			require.NotEmpty(t, rowOf(n, int(b.holders.longestFirst()[0])), measure)
			for item, row := range n.rows {
				require.Equal(t, []neighborRow{row}, given[item], measure)
			}
		})
	}
}

func TestNeighborsInOneHugeBasket(t *testing.T) {
	t.Parallel()

	s := sample{items: 100_000, baskets: [][]int32{upTo(100_000), {7, 99_999}}}
	n, err := s.build(t).Neighbors(t.Context(), NeighborOptions{Keep: 3})
	require.NoError(t, err)
	assert.Equal(t, []Scored{{0, 1}, {2, 1}, {3, 1}}, rowOf(n, 1))
	assert.Equal(t, []Scored{{99_999, 2}, {0, 1}, {1, 1}}, rowOf(n, 7))
	assert.Equal(t, []Scored{{0, 1}, {1, 1}, {2, 1}}, rowOf(n, 50_000))
}

func TestNeighborsAtTheLimitsOfOptions(t *testing.T) {
	t.Parallel()

	b := sample{items: 2, baskets: [][]int32{{0, 1}}}.build(t)

	_, err := b.Neighbors(t.Context(), NeighborOptions{})
	require.ErrorContains(t, err, "Keep must be at least 1")

	n, err := b.Neighbors(t.Context(), NeighborOptions{Keep: math.MaxInt, Workers: math.MaxInt})
	require.NoError(t, err)
	assert.Equal(t, []Scored{{1, 1}}, rowOf(n, 0))
	assert.Equal(t, []Scored{{1, 2}}, n.Recommend(Query{Preferences: []Scored{{0, 2}}, Limit: math.MaxInt}))

	n, err = b.Neighbors(t.Context(), NeighborOptions{Keep: 1, MinSupport: math.MaxInt})
	require.NoError(t, err)
	assert.Empty(t, rowOf(n, 0))
}

func TestNeighborsStopWhenCancelled(t *testing.T) {
	t.Parallel()

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reports := 0
	o := NeighborOptions{Keep: 5, Workers: 1, Progress: func(float64) {
		reports++
		cancel()
	}}

	n, err := skewed(500, 500, 10_000).build(t).Neighbors(ctx, o)
	require.ErrorIs(t, err, context.Canceled)
	assert.Nil(t, n)
	assert.Equal(t, 1, reports)
}

func TestNewNeighborsRestoresRows(t *testing.T) {
	t.Parallel()

	n, err := NewNeighbors([]int{0, 2, 2, 3}, []int32{2, 1, 0}, []float64{4, -0.5, 4})
	require.NoError(t, err)
	assert.Equal(t, []Scored{{2, 4}, {1, -0.5}}, rowOf(n, 0))
	assert.Empty(t, rowOf(n, 1))
	assert.Equal(t, []Scored{{0, 4}}, rowOf(n, 2))
	assert.Equal(t, []Scored{{1, 1}}, n.Recommend(Query{Preferences: []Scored{{0, -2}}, Limit: 3}))
	assert.Equal(t, 3*6*intBytes+3*12, n.Bytes())
}

func TestNewNeighborsRefusesMalformedRows(t *testing.T) {
	t.Parallel()

	for message, c := range map[string]struct {
		starts  []int
		items   []int32
		weights []float64
	}{
		"starts must begin with 0":  {nil, nil, nil},
		"item 0 lists neighbor 2":   {[]int{0, 1, 1}, []int32{2}, []float64{1}},
		"0 weights for 1 neighbors": {[]int{0, 1, 1}, []int32{1}, nil},
		"weight 0 is NaN":           {[]int{0, 1, 1}, []int32{1}, []float64{math.NaN()}},
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			_, err := NewNeighbors(c.starts, c.items, c.weights)
			assert.ErrorContains(t, err, message)
		})
	}
}
