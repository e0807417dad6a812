package rank_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/rank"
)

func TestASubsetChangesTheCostOfAListButNotItsRows(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		items := rapid.IntRange(0, 60)
		order := rapid.SliceOfDistinct(items, rapid.ID).Draw(t, "order")
		ofList := rapid.SliceOf(items).Draw(t, "the list's subset")
		ofSource := rapid.SliceOf(items).Draw(t, "the source's subset")
		hidden := rapid.SliceOfN(items, 0, 5).Draw(t, "hidden")

		tried := 0
		ordering := rank.Ordering[int]{
			Len: len(order),
			At: func(position int) rank.Candidate[int] {
				tried++
				return rank.Candidate[int]{Item: order[position], Score: -float64(position)}
			},
			PositionOf: func(item int) (int, bool) { return slices.Index(order, item), slices.Contains(order, item) },
		}
		source := rank.Source[int]{Best: func(q rank.Query[int]) []rank.Candidate[int] { return q.FirstOf(ordering) }}.
			Without(func(item int) bool { return !slices.Contains(ofSource, item) }).
			Within(&rank.Subset[int]{All: slices.Values(ofSource), Size: len(ofSource)})

		pipeline := rank.Pipeline[int]{
			Sources: []rank.Source[int]{source},
			Drop:    func(item int) bool { return slices.Contains(hidden, item) || !slices.Contains(ofList, item) },
			Among:   &rank.Subset[int]{All: slices.Values(ofList), Size: len(ofList)},
			Limit:   rapid.IntRange(1, 10).Draw(t, "limit"),
		}

		var want, got []int
		for _, item := range order {
			if len(want) < pipeline.Limit && !pipeline.Drop(item) && slices.Contains(ofSource, item) {
				want = append(want, item)
			}
		}
		for _, row := range pipeline.Run() {
			got = append(got, row.Item)
		}

		require.Equal(t, want, got)
		require.LessOrEqual(t, tried, 2*min(len(ofList), len(ofSource)))
	})
}

func TestThePartsOfASubsetAreLookedUpOnceForEachOrdering(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		items := rapid.IntRange(0, 60)
		sets := rapid.SliceOfN(rapid.SliceOf(items), 1, 4).Draw(t, "parts")
		all := slices.Concat(sets...)

		subset := &rank.Subset[int]{All: slices.Values(all), Size: len(all)}
		for _, set := range sets {
			subset.Parts = append(subset.Parts, rank.Part[int]{All: slices.Values(set), Positions: &rank.Positions{}})
		}
		outside := func(item int) bool { return !slices.Contains(all, item) }

		for range 2 {
			order := rapid.SliceOfDistinct(items, rapid.ID).Draw(t, "order")
			lookUps := 0
			ordering := rank.Ordering[int]{
				ID:  rank.NewOrderingID(),
				Len: len(order),
				At:  func(position int) rank.Candidate[int] { return rank.Candidate[int]{Item: order[position]} },
				PositionOf: func(item int) (int, bool) {
					lookUps++
					return slices.Index(order, item), slices.Contains(order, item)
				},
			}

			for range 2 {
				var got []int
				for _, candidate := range (rank.Query[int]{Limit: 100, Skip: outside, Among: subset}).FirstOf(ordering) {
					got = append(got, candidate.Item)
				}

				require.True(t, slices.Equal(slices.DeleteFunc(slices.Clone(order), outside), got))
				require.LessOrEqual(t, lookUps, len(all))
			}
		}
	})
}
