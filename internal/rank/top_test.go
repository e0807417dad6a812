package rank

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// drawEntries returns distinct items in any order, with scores of which many tie.
func drawEntries[Item cmp.Ordered](t *rapid.T, item func(int) Item) []Entry[Item] {
	score := rapid.OneOf(rapid.SampledFrom([]float64{-2, 0, 1, 2, math.Inf(1)}), rapid.Float64())

	entries := make([]Entry[Item], rapid.IntRange(0, 300).Draw(t, "items"))
	for i := range entries {
		entries[i] = Entry[Item]{Item: item(i), Ref: int32(i), Score: score.Draw(t, "score")}
	}

	return rapid.Permutation(entries).Draw(t, "order")
}

func signedNumber(i int) int32 { return int32(i - 100) }

func bestBySorting[Item cmp.Ordered](entries []Entry[Item], limit int, floor float64) []Entry[Item] {
	best := slices.DeleteFunc(slices.Clone(entries), func(e Entry[Item]) bool { return e.Score <= floor })
	slices.SortFunc(best, func(a, b Entry[Item]) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item))
	})

	return best[:min(limit, len(best))]
}

func requireSameEntries[Item cmp.Ordered](t *rapid.T, want, got []Entry[Item]) {
	require.Equal(t, append([]Entry[Item]{}, want...), append([]Entry[Item]{}, got...))
}

// checkTop uses one Top throughout, so that whatever a selection left behind would show in the next.
func checkTop[Item cmp.Ordered](t *testing.T, item func(int) Item) {
	t.Helper()

	var top Top[Item]
	rapid.Check(t, func(t *rapid.T) {
		entries := drawEntries(t, item)
		limit := rapid.OneOf(rapid.IntRange(1, 200), rapid.Just(math.MaxInt)).Draw(t, "limit")
		floor := rapid.SampledFrom([]float64{math.Inf(-1), 0}).Draw(t, "floor")

		top.Reset(limit, floor)
		for _, entry := range entries {
			top.Offer(entry)
		}

		require.False(t, top.Admits(item(0), math.NaN()))
		requireSameEntries(t, bestBySorting(entries, limit, floor), top.Best())
	})
}

func TestTopEqualsSorting(t *testing.T) {
	t.Parallel()

	t.Run("numbers", func(t *testing.T) {
		t.Parallel()
		checkTop(t, signedNumber)
	})
	t.Run("strings", func(t *testing.T) {
		t.Parallel()
		checkTop(t, strconv.Itoa)
	})
}

func TestTopWithoutRoomAdmitsNothing(t *testing.T) {
	t.Parallel()

	for _, limit := range []int{0, -1} {
		t.Run(strconv.Itoa(limit), func(t *testing.T) {
			t.Parallel()

			var top Top[string]
			top.Reset(limit, math.Inf(-1))
			top.Offer(Entry[string]{Item: "a", Score: math.Inf(1)})

			require.Empty(t, top.Best())
		})
	}
}

func TestIntrosortThatRunsOutOfDepthStillSorts(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		entries := drawEntries(t, signedNumber)
		want := bestBySorting(entries, len(entries), math.Inf(-1))

		introsort(entries, 0, len(entries), rapid.IntRange(0, 2).Draw(t, "depth"))

		requireSameEntries(t, want, entries)
	})
}
