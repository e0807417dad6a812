package compute

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func drawScored(t *rapid.T) []Scored {
	score := rapid.OneOf(rapid.SampledFrom([]float64{-2, 0, 1, 2, math.Inf(1)}), rapid.Float64())
	var all []Scored
	for _, item := range rapid.Permutation(upTo(rapid.IntRange(0, 300).Draw(t, "items"))).Draw(t, "order") {
		all = append(all, Scored{item, score.Draw(t, "score")})
	}

	return all
}

func scoredOf(keys []sortKey) []Scored {
	all := make([]Scored, len(keys))
	for i, key := range keys {
		all[i] = key.scored()
	}

	return all
}

func TestTopEqualsSorting(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		all, limit := drawScored(t), rapid.IntRange(1, 200).Draw(t, "limit")
		var selection top
		selection.reset(limit, math.Inf(-1))
		for _, s := range all {
			if selection.admits(s.Item, s.Score) {
				selection.add(s.Item, s.Score)
			}
		}

		require.False(t, selection.admits(0, math.NaN()))
		require.Equal(t, naiveBest(all, limit), scoredOf(selection.best()))
	})
}

func TestSelectorEqualsSorting(t *testing.T) {
	t.Parallel()

	var choice selector
	rapid.Check(t, func(t *rapid.T) {
		all, limit := drawScored(t), rapid.IntRange(1, 300).Draw(t, "limit")
		nearTies := rapid.Bool().Draw(t, "near ties")
		var (
			items    []int32
			weights  []float64
			positive []Scored
		)
		for _, s := range all {
			s.Item *= 1000
			if nearTies {
				s.Score = 1 + float64(math.Float64bits(s.Score)%7)*1e-15
			}
			items = append(items, s.Item)
			weights = append(weights, s.Score)
			if s.Score > 0 {
				positive = append(positive, s)
			}
		}

		require.Equal(t, naiveBest(positive, limit), scoredOf(choice.best(items, weights, nil, limit)))
	})
}

func TestIntrosortThatRunsOutOfDepthStillSorts(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		all := drawScored(t)
		var keys []sortKey
		for _, s := range all {
			keys = append(keys, newSortKey(s.Item, s.Score))
		}
		introsort(keys, 0, len(keys), rapid.IntRange(0, 2).Draw(t, "depth"))
		require.Equal(t, naiveBest(all, len(all)), scoredOf(keys))
	})
}
