package rank_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/rank"
)

// fixed is a source that lists these items in order, with falling scores.
func fixed(name string, items ...string) rank.Source[string] {
	candidates := make([]rank.Candidate[string], len(items))
	for i, item := range items {
		candidates[i] = rank.Candidate[string]{Item: item, Score: float64(len(items) - i)}
	}

	return rank.Source[string]{Name: name, Best: func(q rank.Query[string]) []rank.Candidate[string] {
		return q.First(slices.Values(candidates))
	}}
}

func Example() {
	popular := fixed("popular", "tea", "milk", "bread")
	popular.Fallback = true

	rows := rank.Pipeline[string]{
		Sources: []rank.Source[string]{fixed("model", "scones", "jam", "tea"), popular},
		Drop:    func(item string) bool { return item == "jam" },
		Limit:   3,
	}.Run()

	for _, row := range rows {
		fmt.Println(row.Item, row.Score, row.Source)
	}
	// Output:
	// scones 3 model
	// tea 1 model
	// milk 0 popular
}

func TestAPageIsThatOfTheWholeListMadeNaively(t *testing.T) {
	t.Parallel()
	items := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-l]`), 0, 12, rapid.ID)

	rapid.Check(t, func(t *rapid.T) {
		dropped := items.Draw(t, "dropped")
		p := rank.Pipeline[string]{Offset: rapid.IntRange(0, 14).Draw(t, "offset"), Limit: rapid.IntRange(0, 14).Draw(t, "limit")}
		if len(dropped) > 0 {
			p.Drop = func(item string) bool { return slices.Contains(dropped, item) }
		}

		var whole []rank.Row[string]
		for n, listed := range rapid.SliceOfN(items, 0, 4).Draw(t, "sources") {
			source := fixed(fmt.Sprint("source ", n), listed...)
			source.Fallback = rapid.Bool().Draw(t, "fallback")
			p.Sources = append(p.Sources, source)

			before := len(whole)
			for i, item := range listed {
				repeated := slices.ContainsFunc(whole, func(row rank.Row[string]) bool { return row.Item == item })
				if repeated || slices.Contains(dropped, item) {
					continue
				}

				row := rank.Row[string]{Item: item, Source: source.Name, Index: len(whole) - before, Boost: 1}
				if !source.Fallback {
					row.Score = float64(len(listed) - i)
				}
				whole = append(whole, row)
			}
		}

		want := whole[min(p.Offset, len(whole)):min(p.Offset+p.Limit, len(whole))]
		got := p.Run()
		require.True(t, slices.Equal(want, got), "want %v, got %v", want, got)

		// The page is the same with the caller's own set and a used buffer.
		p.Drop = func(item string) bool { return slices.Contains(dropped, item) }
		p.Exclude = func(item string) { dropped = append(dropped, item) }
		got = p.RunInto([]rank.Row[string]{{Item: "stale"}})
		require.True(t, slices.Equal(want, got), "want %v, got %v", want, got)
	})
}

func TestASourceIsAskedOnlyForTheRoomThatIsLeft(t *testing.T) {
	t.Parallel()
	var limits []int
	watched := func(source rank.Source[string]) rank.Source[string] {
		return rank.Source[string]{Best: func(q rank.Query[string]) []rank.Candidate[string] {
			limits = append(limits, q.Limit)
			return source.Best(q)
		}}
	}

	sources := []rank.Source[string]{watched(fixed("", "a", "b")), watched(fixed("", "c", "d", "e", "f")), watched(fixed("", "g"))}
	rank.Pipeline[string]{Sources: sources, Offset: 1, Limit: 4}.Run()

	assert.Equal(t, []int{5, 3}, limits)
}

func TestFirstStopsReadingAtTheLimit(t *testing.T) {
	t.Parallel()
	read := 0
	endless := func(yield func(rank.Candidate[int]) bool) {
		for yield(rank.Candidate[int]{Item: read}) {
			read++
		}
	}

	first := rank.Query[int]{Limit: 2, Skip: func(item int) bool { return item%2 == 0 }}.First(endless)

	assert.Equal(t, []rank.Candidate[int]{{Item: 1}, {Item: 3}}, first)
	assert.Equal(t, 3, read)
}

func TestASourcesOwnFilterAddsToTheListsAndSparesOtherSources(t *testing.T) {
	t.Parallel()

	unseen := fixed("first", "tea", "jam", "milk").Without(func(item string) bool { return item == "tea" })

	rows := rank.Pipeline[string]{
		Sources: []rank.Source[string]{unseen, fixed("second", "tea")},
		Drop:    func(item string) bool { return item == "jam" },
		Limit:   3,
	}.Run()

	assert.Equal(t, []rank.Row[string]{
		{Item: "milk", Score: 1, Source: "first", Boost: 1},
		{Item: "tea", Score: 1, Source: "second", Boost: 1},
	}, rows)
}
