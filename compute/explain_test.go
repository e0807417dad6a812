package compute

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func drawPreferences(t *rapid.T, items int) (preferences []Scored) {
	for _, item := range rapid.SliceOfDistinct(rapid.Int32Range(0, int32(items-1)), rapid.ID).Draw(t, "rated") {
		preferences = append(preferences, Scored{Item: item, Score: float64(rapid.IntRange(-3, 5).Draw(t, "rating"))})
	}

	return preferences
}

func naiveTerms(w weights, preferences []Scored, item int32, limit int) []Scored {
	var terms []Scored
	for _, p := range preferences {
		if term := p.Score * w[p.Item][item]; term != 0 {
			terms = append(terms, Scored{Item: p.Item, Score: term})
		}
	}

	return naiveBest(terms, limit)
}

func TestExplainingCountsEqualsNaive(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		preferences, limit, counts := drawPreferences(t, s.items), rapid.IntRange(1, s.items).Draw(t, "limit"), s.gram(0)
		for item, terms := range s.build(t).Explain(preferences, upTo(s.items), limit) {
			require.Equal(t, naiveTerms(counts, preferences, int32(item), limit), terms)
		}
	})
}

func TestExplainedTermsAddUpToTheScore(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		n, err := s.build(t).Neighbors(t.Context(), drawModel(t, s, rapid.SampledFrom(Measures()).Draw(t, "measure")).options())
		require.NoError(t, err)
		w := s.table(func(int, int) float64 { return 0 })
		for j := range w {
			for _, kept := range rowOf(n, j) {
				w[j][kept.Item] = kept.Score
			}
		}

		preferences, limit := drawPreferences(t, s.items), rapid.IntRange(1, s.items).Draw(t, "limit")
		for item, terms := range n.Explain(preferences, upTo(s.items), limit) {
			require.Equal(t, naiveTerms(w, preferences, int32(item), limit), terms)
		}
		all := n.Explain(preferences, upTo(s.items), s.items)
		for _, r := range n.Recommend(Query{Preferences: preferences, Limit: s.items}) {
			sum := 0.0
			for _, term := range all[r.Item] {
				sum += term.Score
			}
			require.InDelta(t, r.Score, sum, 1e-9*(1+all[r.Item][0].Score))
		}
	})
}

func TestExplainTakesOddRequests(t *testing.T) {
	t.Parallel()

	b := sample{items: 2, baskets: [][]int32{{0, 1}, {0, 1}}}.build(t)
	n, err := b.Neighbors(t.Context(), NeighborOptions{Keep: 1})
	require.NoError(t, err)
	preferences := []Scored{{0, 0.1}, {7, 1}}
	for _, explain := range []func([]Scored, []int32, int) [][]Scored{b.Explain, n.Explain} {
		assert.Equal(t, [][]Scored{nil, {{0, 0.2}}, {{0, 0.2}}, nil}, explain(preferences, []int32{-1, 1, 1, 2}, 3))
		assert.Equal(t, [][]Scored{nil}, explain(preferences, []int32{1}, 0))
	}
}
