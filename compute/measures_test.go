package compute

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func drawModel(t *rapid.T, s sample, measure Measure) modelSpec {
	tenths := func(name string, low, high int) float64 { return float64(rapid.IntRange(low, high).Draw(t, name)) / 10 }
	p := DefaultParameters()
	p.RP3 = RP3Parameters{Alpha: tenths("alpha", 0, 20), Beta: tenths("beta", 0, 20), Gamma: tenths("gamma", 0, 20)}
	p.Ridge = RidgeParameters{
		Lambda: tenths("lambda", 1, 500), Gamma: tenths("ridge gamma", 0, 20), Discount: tenths("discount", 0, 20),
		Candidates: rapid.IntRange(1, s.items+1).Draw(t, "candidates"),
		Alpha:      tenths("ridge alpha", -10, 10), Beta: tenths("ridge beta", -10, 10),
	}
	p.Spectral.Vectors = rapid.IntRange(1, s.items+1).Draw(t, "vectors")
	return modelSpec{
		measure: measure, parameters: p,
		keep: rapid.IntRange(1, s.items+1).Draw(t, "keep"), minSupport: rapid.IntRange(0, 3).Draw(t, "min support"),
	}
}

func (m modelSpec) options() NeighborOptions {
	return NeighborOptions{Measure: m.measure, Parameters: &m.parameters, Keep: m.keep, MinSupport: m.minSupport}
}

// requireLargest checks that each row of n is in order and holds the largest weights of want.
func requireLargest(t require.TestingT, want weights, n *Neighbors, keep int, tolerance float64) {
	for j, all := range want {
		row, rest := rowOf(n, j), slices.Clone(all)
		require.True(t, slices.Equal(naiveBest(row, keep), row), "row %d is too long or out of order: %v", j, row)

		lowest := 0.0
		for _, kept := range row {
			weight := rest[kept.Item]
			if kept.Score <= 0 || weight == 0 || math.Abs(weight-kept.Score) > tolerance*(1+weight) {
				require.Failf(t, "wrong weight", "from %d to %d: %v, not %v", j, kept.Item, kept.Score, weight)
			}
			rest[kept.Item] = 0
		}
		if len(row) == keep {
			lowest = row[keep-1].Score
		}
		require.LessOrEqual(t, slices.Max(rest), lowest+tolerance*(1+lowest), "row %d left out a larger weight", j)
	}
}

func TestMeasuresEqualNaive(t *testing.T) {
	t.Parallel()

	for measure, tolerance := range map[Measure]float64{
		Cosine: 1e-14, Jaccard: 0, Lift: 0, LLR: 1e-10, RP3: 1e-14, Ridge: 1e-9, Spectral: 1e-3,
	} {
		t.Run(string(measure), func(t *testing.T) {
			t.Parallel()
			rapid.Check(t, func(t *rapid.T) {
				s := drawSample(t)
				m := drawModel(t, s, measure)
				for measure == Spectral {
					if _, gap := s.project(m.parameters.Spectral.Vectors); gap > 1e-3 {
						break
					}
					m.parameters.Spectral.Vectors++
					if m.parameters.Spectral.Vectors > s.items {
						t.Skip("V is not unique")
					}
				}
				n, err := s.build(t).Neighbors(t.Context(), m.options())
				require.NoError(t, err)
				requireLargest(t, s.weights(measure, m.parameters, m.minSupport), n, m.keep, tolerance)
			})
		})
	}
}

func TestBlendIsTheSumOfItsScaledParts(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		b, m := s.build(t), drawModel(t, s, Blend)
		share := func() float64 { return rapid.SampledFrom([]float64{0, 0.3, 2}).Draw(t, "share") }
		p := BlendParameters{share(), share(), share(), share(), share(), share() + 1, share(), share()}
		m.parameters.Blend = p
		held := len(slices.DeleteFunc(upTo(s.items), func(item int32) bool { return len(b.Holders(item)) == 0 }))
		want := s.table(func(int, int) float64 { return 0 })
		for measure, share := range map[Measure]float64{
			Count: p.Count, Cosine: p.Cosine, Jaccard: p.Jaccard, Lift: p.Lift,
			LLR: p.LLR, RP3: p.RP3, Ridge: p.Ridge, Spectral: p.Spectral,
		} {
			o := m.options()
			o.Measure = measure
			part, err := b.Neighbors(t.Context(), o)
			require.NoError(t, err)
			total := part.total()
			for j := range want {
				for _, kept := range rowOf(part, j) {
					want[j][kept.Item] += share * float64(held) * kept.Score / total
				}
			}
		}

		n, err := b.Neighbors(t.Context(), m.options())
		require.NoError(t, err)
		requireLargest(t, want, n, m.keep, 1e-12)
	})
}

func TestEveryWayOfCountingGivesTheSameWeights(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		s.baskets = s.baskets[rapid.IntRange(0, len(s.baskets)).Draw(t, "dropped"):] // so that a huge basket dominates
		m := drawModel(t, s, rapid.SampledFrom([]Measure{Cosine, Jaccard, Lift, LLR, RP3, Ridge}).Draw(t, "measure"))
		m.keep = 1 + m.keep/4
		want, err := s.build(t).Neighbors(t.Context(), m.options())
		require.NoError(t, err)
		for _, costs := range []costModel{
			{tile: math.Inf(1), scan: math.Inf(1), minHuge: math.MaxInt},
			{tile: math.Inf(1), maxNarrow: math.MaxUint8, minHuge: math.MaxInt},
			{minHuge: math.MaxInt},
			{tile: 1, scan: 1, minHuge: 2},
		} {
			got, err := builderOn(indexOf(t, canonicalOf(t, s.build(t)), costs), 0).build(t.Context(), m, nil, nil)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	})
}

func TestRidgeIsTheSameInBatchesOfAnySize(t *testing.T) {
	t.Parallel()

	b := builderOf(t, skewed(300, 2000, 3000).build(t), Ridge, 0)
	m := modelSpec{parameters: DefaultParameters(), minSupport: 1}
	solve := func(budget int) regressions {
		r, err := b.choosePredictors(t.Context(), m, nil)
		require.NoError(t, err)
		require.NoError(t, b.solve(t.Context(), r, m.parameters.Ridge, budget, nil))
		return r
	}
	assert.Equal(t, solve(b.blockBudget()), solve(20_000))
}

func TestWeightsThatAreEqualOnPaperTie(t *testing.T) {
	t.Parallel()

	// Item 0 has 3 baskets. Item 1 shares 3 of its 9, item 2 its only one: both cosines are 1/√3.
	s := sample{items: 3, baskets: [][]int32{{0, 1, 2}, {0, 1}, {0, 1}, {1}, {1}, {1}, {1}, {1}, {1}}}
	for _, measure := range []Measure{Cosine, Jaccard} {
		t.Run(string(measure), func(t *testing.T) {
			t.Parallel()
			n, err := s.build(t).Neighbors(t.Context(), NeighborOptions{Measure: measure, Keep: 2})
			require.NoError(t, err)
			row := rowOf(n, 0)
			assert.Equal(t, []Scored{{1, row[0].Score}, {2, row[0].Score}}, row, measure)
		})
	}
}

func TestLLRNeighborsHaveTheKnownValues(t *testing.T) {
	t.Parallel()

	s := sample{items: 3, baskets: slices.Concat(
		slices.Repeat([][]int32{{0, 1}}, 1000), slices.Repeat([][]int32{{0}}, 1995),
		slices.Repeat([][]int32{{1}}, 1000), slices.Repeat([][]int32{{2}}, 100_000),
	)}
	n, err := s.build(t).Neighbors(t.Context(), NeighborOptions{Measure: LLR, Keep: 2})
	require.NoError(t, err)
	assert.InDelta(t, 4730.737, rowOf(n, 0)[0].Score, 1e-3)
	assert.Equal(t, rowOf(n, 0)[0].Score, rowOf(n, 1)[0].Score)

	s = sample{items: 3, baskets: [][]int32{{0, 1}, {2}}}
	n, err = s.build(t).Neighbors(t.Context(), NeighborOptions{Measure: LLR, Keep: 2})
	require.NoError(t, err)
	assert.InDelta(t, 2.772589, rowOf(n, 0)[0].Score, 1e-6)
}
