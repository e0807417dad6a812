package compute

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/compute/internal/simd"
)

// clustered makes up baskets that each take most items from one of several tastes, and the popular ones more often.
func clustered(random *rand.Rand, baskets, items, size, tastes int) sample {
	label := random.Perm(items)
	s := sample{items: items, baskets: make([][]int32, baskets)}

	for b := range s.baskets {
		taste := random.IntN(tastes)
		for range random.IntN(2 * size) {
			rank := int(float64(items) * math.Pow(random.Float64(), 3))
			if random.IntN(5) > 0 {
				rank = min(rank-rank%tastes+taste, items-1)
			}
			s.baskets[b] = append(s.baskets[b], int32(label[rank]))
		}

		slices.Sort(s.baskets[b])
		s.baskets[b] = slices.Compact(s.baskets[b])
	}

	return s
}

// drawIndexed returns baskets without and with dense rows of any shape. Most have enough overlap for a search to start.
func drawIndexed(t *rapid.T) (s sample, plain, indexed *Baskets) {
	if rapid.IntRange(0, 4).Draw(t, "kind") == 4 {
		s = drawSample(t)
	} else {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		s = clustered(random, 20+random.IntN(600), 10+random.IntN(150), 3+random.IntN(30), 1+random.IntN(5))
	}

	// Empty baskets change no score, but make the second pass follow the baskets in the order that the first met them.
	if rapid.IntRange(0, 3).Draw(t, "padding") == 3 {
		s.baskets = append(s.baskets, make([][]int32, 20*len(s.baskets))...)
	}

	head := rapid.Int32Range(1, int32(s.items)).Draw(t, "head")
	shape := denseShape{
		head:       head,
		rows:       int32(s.items) - rapid.Int32Range(0, int32(s.items)-head).Draw(t, "items without rows"),
		maxCounted: rapid.SampledFrom([]int{2048, 20, 3}).Draw(t, "most counted"),
	}

	plain = s.build(t)
	indexed, err := plain.withDenseRows(t.Context(), shape)
	require.NoError(t, err)

	return s, plain, indexed
}

// randomQuery returns a query whose Skip fails the test if it is asked twice about an item, and that Skip's rule.
func randomQuery(t *rapid.T, random *rand.Rand, items int, weight func() float64) (Query, func(int32) bool) {
	q := Query{Limit: 1 + random.IntN(1+random.IntN(1+random.IntN(items)))}

	skipped := make([]bool, items)
	share := []float64{0, 0.3, 0.95}[random.IntN(3)]
	for item := range skipped {
		skipped[item] = random.Float64() < share
	}

	skipsOwn := random.IntN(2) == 0
	for _, item := range random.Perm(items)[:1+random.IntN(1+random.IntN(items))] {
		q.Preferences = append(q.Preferences, Scored{int32(item), weight()})
		skipped[item] = skipped[item] || skipsOwn
	}

	asked := make([]bool, items)
	q.Skip = func(item int32) bool {
		if asked[item] {
			t.Fatalf("Skip was asked twice about item %d", item)
		}
		asked[item] = true

		return skipped[item]
	}

	return q, func(item int32) bool { return skipped[item] }
}

func TestDenseRowsHoldTheHeadAndBoundTheTail(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s, _, indexed := drawIndexed(t)
		d, counts := indexed.dense, s.counts()
		tierOf := d.tiersByRank()

		for row, i := range d.items {
			var largest [tiers]uint32
			for column, j := range d.items {
				count := uint32(counts[i][j])
				if got, ok := d.cell(i, j); ok && got != count {
					t.Fatalf("C[%d][%d] is %d, not %d", i, j, count, got)
				}
				if column >= int(d.head) && column != row {
					largest[tierOf[column]] = max(largest[tierOf[column]], count)
				}
			}

			if d.maxCounted >= s.items {
				require.Equal(t, largest, d.maxima[row])
			}
			for tier := range tiers {
				require.LessOrEqual(t, largest[tier], d.maxima[row][tier])
			}
		}
	})
}

func TestIndexedRecommendEqualsNaive(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s, _, indexed := drawIndexed(t)
		counts := s.counts()
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "queries"), 0))

		for range 30 {
			// The naive scores are summed as integers, in tenths.
			tenths := [][]int{{10}, {1, 2, 3, 45}, {-10, -1, 0, 1, 20, 30}}[random.IntN(3)]
			q, skip := randomQuery(t, random, s.items, func() float64 { return float64(tenths[random.IntN(len(tenths))]) / 10 })

			var all []Scored
			for i := range int32(s.items) {
				sum := 0
				for _, p := range q.Preferences {
					sum += int(math.Round(10*p.Score)) * counts[p.Item][i]
				}
				if sum > 0 && !skip(i) {
					all = append(all, Scored{i, float64(sum) / 10})
				}
			}

			require.Equal(t, naiveBest(all, q.Limit), indexed.Recommend(q))
		}
	})
}

func TestAnIndexChangesNoBitOfSumsThatRound(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s, plain, indexed := drawIndexed(t)
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "queries"), 0))

		weights := []func() float64{
			// Equal weights make scores that tie on paper, and differ only by rounding.
			func() float64 { return 1.0 / 3 },
			func() float64 { return math.Copysign(math.Ln2, random.Float64()-0.3) },
			func() float64 { return math.Log1p(float64(1 + random.IntN(5))) },
			func() float64 { return float64(1<<50 + random.IntN(4)) },
			func() float64 { return math.Ldexp(random.NormFloat64(), random.IntN(80)) },
			func() float64 { return math.Ldexp(random.Float64(), []int{-1070, 1000}[random.IntN(2)]) },
		}

		for range 100 {
			q, skip := randomQuery(t, random, s.items, weights[random.IntN(len(weights))])

			all := plain.Recommend(Query{Preferences: q.Preferences, Limit: s.items, Skip: skip})

			// Rounding matters most where the page ends between two scores that nearly tie.
			for i := 1; i < min(q.Limit+10, len(all)); i++ {
				if all[i].Score > all[i-1].Score*(1-1e-12) {
					q.Limit = i
					break
				}
			}

			require.Equal(t, all[:min(q.Limit, len(all))], indexed.Recommend(q))
		}
	})
}

func TestAnIndexChangesNoExplanation(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s, plain, indexed := drawIndexed(t)
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "query"), 0))
		q, _ := randomQuery(t, random, s.items, func() float64 { return float64(random.IntN(8)-2) / 3 })
		limit := 1 + random.IntN(6)

		require.Equal(t, plain.Explain(q.Preferences, upTo(s.items), limit), indexed.Explain(q.Preferences, upTo(s.items), limit))
	})
}

// overlapping returns baskets for which an index pays.
func overlapping(t *testing.T, tastes int) *Baskets {
	t.Helper()

	return clustered(rand.New(rand.NewPCG(1, 2)), 8000, 1600, 180, tastes).build(t)
}

func TestAnIndexAnswersWithoutReadingTheBaskets(t *testing.T) {
	t.Parallel()

	for name, tastes := range map[string]int{"one taste": 1, "several tastes": 8} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			plain := overlapping(t, tastes)
			indexed, err := plain.Indexed(t.Context(), math.MaxInt)
			require.NoError(t, err)
			require.Greater(t, indexed.dense.head, int32(simd.TileColumns), "the head has more than one band")

			// The second pass would now give every score to item 0.
			indexed.members.columns = make([]int32, len(plain.members.columns))

			for basket := range int32(50) {
				own := plain.members.row(basket)
				q := Query{Limit: 10, Skip: func(item int32) bool { return slices.Contains(own, item) }}
				for _, item := range own {
					q.Preferences = append(q.Preferences, Scored{item, 4.5})
				}

				require.Equal(t, plain.Recommend(q), indexed.Recommend(q), "basket %d", basket)
			}
		})
	}
}

func TestAnIndexIsMadeOnlyWhereItPaysAndFits(t *testing.T) {
	t.Parallel()

	dense := overlapping(t, 1)
	full, _ := dense.IndexBytes(math.MaxInt)

	for name, c := range map[string]struct {
		baskets  *Baskets
		maxBytes int
		indexed  bool
	}{
		"no baskets":        {sample{}.build(t), math.MaxInt, false},
		"few baskets":       {skewed(600, 9000, 100_000).build(t), math.MaxInt, false},
		"little overlap":    {skewed(100_000, 500_000, 300_000).build(t), math.MaxInt, false},
		"no memory":         {dense, -1, false},
		"too little memory": {dense, 200_000, false},
		"less memory":       {dense, full - 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			kept, _ := c.baskets.IndexBytes(c.maxBytes)
			got, err := c.baskets.Indexed(t.Context(), c.maxBytes)
			require.NoError(t, err)

			assert.Equal(t, c.indexed, got != c.baskets)
			assert.Equal(t, c.baskets.Bytes()+kept, got.Bytes())
			assert.LessOrEqual(t, kept, max(c.maxBytes, 0))
		})
	}
}

// This test is not parallel, because it measures the whole process's allocations.
func TestIndexBytesIsWhatIndexingAllocates(t *testing.T) {
	b := overlapping(t, 4)
	kept, temporary := b.IndexBytes(math.MaxInt)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := b.Indexed(t.Context(), math.MaxInt)
	runtime.ReadMemStats(&after)
	require.NoError(t, err)

	assert.InEpsilon(t, temporary, int(after.TotalAlloc-before.TotalAlloc)-kept, 0.25)
}

func TestIndexingStopsWithItsContext(t *testing.T) {
	t.Parallel()

	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	_, err := overlapping(t, 1).Indexed(ctx, math.MaxInt)
	require.ErrorIs(t, err, context.Canceled)
}
