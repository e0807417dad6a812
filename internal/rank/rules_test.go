package rank_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/rank"
)

// A shop has items 0 to n-1, with every stage's inputs.
type shop struct {
	scores   [][]float64 // by source and item; NaN where the source lacks the item
	fallback []bool
	dropped  []bool
	boosts   []float64 // nil for no boost
	maxBoost float64
	groups   [][]int // by cap and item; below 0 for none
	most     []int
	pins     []rank.Pin[int]
}

func drawShop(t *rapid.T) shop {
	items := rapid.IntRange(0, 150).Draw(t, "items")
	each := func(name string, values ...float64) []float64 {
		return rapid.SliceOfN(rapid.SampledFrom(values), items, items).Draw(t, name)
	}

	var s shop
	for range rapid.IntRange(1, 3).Draw(t, "sources") {
		// The two scores around 0.7 are neighbors, which some boosts round to one product.
		s.scores = append(s.scores, each("scores", math.NaN(), -1, 0, 0.7, math.Nextafter(0.7, 0), 1, 2, 3, 4, 6, 100))
		s.fallback = append(s.fallback, rapid.Bool().Draw(t, "fallback"))
	}

	for _, chance := range each("dropped", 0, 0, 0, 1) {
		s.dropped = append(s.dropped, chance == 1)
	}

	if rapid.Bool().Draw(t, "boosted") {
		s.boosts = each("boosts", 0, 0.5, 1, 1, 1, 1.5)
		s.maxBoost = rapid.SampledFrom([]float64{1.5, 2, math.Inf(1)}).Draw(t, "maxBoost")
	}

	for range rapid.IntRange(0, 2).Draw(t, "caps") {
		s.groups = append(s.groups, rapid.SliceOfN(rapid.IntRange(-1, 5), items, items).Draw(t, "groups"))
		s.most = append(s.most, rapid.IntRange(1, 4).Draw(t, "most"))
	}

	for range rapid.IntRange(0, min(items, 4)).Draw(t, "pins") {
		s.pins = append(s.pins, rank.Pin[int]{
			Item: rapid.IntRange(0, items-1).Draw(t, "pinned"), Position: rapid.IntRange(1, 30).Draw(t, "position"),
		})
	}

	return s
}

func byScore(a, b rank.Candidate[int]) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item))
}

func (s shop) candidates(source int) []rank.Candidate[int] {
	var all []rank.Candidate[int]
	for item, score := range s.scores[source] {
		if !math.IsNaN(score) {
			all = append(all, rank.Candidate[int]{Item: item, Score: score})
		}
	}
	slices.SortFunc(all, byScore)

	return all
}

type groupCap struct {
	shop
	counts map[[2]int]int
}

func (c groupCap) IsFull(item int) bool {
	for i, groups := range c.groups {
		if groups[item] >= 0 && c.counts[[2]int{i, groups[item]}] == c.most[i] {
			return true
		}
	}

	return false
}

func (c groupCap) Add(item int) {
	for i, groups := range c.groups {
		c.counts[[2]int{i, groups[item]}]++
	}
}

func (s shop) pipeline(offset, limit int) rank.Pipeline[int] {
	p := rank.Pipeline[int]{Drop: func(item int) bool { return s.dropped[item] }, Pins: s.pins, Offset: offset, Limit: limit}

	for i := range s.scores {
		all := s.candidates(i)
		best := func(q rank.Query[int]) []rank.Candidate[int] { return q.First(slices.Values(all)) }

		// The first source ranks without the filter.
		if i == 0 {
			best = (&rank.Prefix[int, rank.Candidate[int]]{
				Top:    func(limit int) []rank.Candidate[int] { return all[:min(limit, len(all))] },
				ItemOf: func(c rank.Candidate[int]) int { return c.Item },
			}).Best
		}

		p.Sources = append(p.Sources, rank.Source[int]{Name: string(rune('a' + i)), Best: best, Fallback: s.fallback[i]})
	}

	if s.boosts != nil {
		p.Boost = &rank.Boost[int]{Of: func(item int) float64 { return s.boosts[item] }, Max: func() float64 { return s.maxBoost }}
	}
	if s.groups != nil {
		p.Cap = groupCap{shop: s, counts: map[[2]int]int{}}
	}

	return p
}

type shownRow struct {
	item   int
	score  float64
	source string
}

func shown(rows []rank.Row[int]) []shownRow {
	all := []shownRow{}
	for _, row := range rows {
		all = append(all, shownRow{row.Item, row.Score, row.Source})
	}

	return all
}

// naive applies one stage after the other to the whole list.
func (s shop) naive() []shownRow {
	list := []shownRow{}
	for source := range s.scores {
		all := s.candidates(source)
		for i, c := range all {
			if s.boosts != nil && c.Score > 0 {
				all[i].Score *= s.boosts[c.Item]
			}
		}
		slices.SortFunc(all, byScore)

		for _, c := range all {
			if s.fallback[source] {
				c.Score = 0
			}
			if !s.dropped[c.Item] && !slices.ContainsFunc(list, func(r shownRow) bool { return r.item == c.Item }) {
				list = append(list, shownRow{c.Item, c.Score, string(rune('a' + source))})
			}
		}
	}

	capped := groupCap{shop: s, counts: map[[2]int]int{}}
	list = slices.DeleteFunc(list, func(r shownRow) bool {
		full := capped.IsFull(r.item)
		if !full {
			capped.Add(r.item)
		}

		return full
	})

	pins := slices.DeleteFunc(slices.Clone(s.pins), func(p rank.Pin[int]) bool { return s.dropped[p.Item] })
	slices.SortStableFunc(pins, func(a, b rank.Pin[int]) int { return a.Position - b.Position })
	for _, pin := range pins {
		list = slices.DeleteFunc(list, func(r shownRow) bool { return r.item == pin.Item })
	}

	next := 0
	for _, pin := range pins {
		if row := (shownRow{pin.Item, 0, rank.SourcePin}); !slices.Contains(list, row) {
			at := min(max(pin.Position-1, next), len(list))
			list = slices.Insert(list, at, row)
			next = at + 1
		}
	}

	return list
}

func TestAnyMixOfStagesEqualsRankingTheWholeList(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s := drawShop(t)
		want := s.naive()

		// Small pages need many batches.
		limit := rapid.IntRange(1, 12).Draw(t, "limit")
		for offset := 0; offset <= len(want); offset += limit {
			page := shown(s.pipeline(offset, limit).Run())
			require.Equal(t, want[offset:min(offset+limit, len(want))], page, "offset %d", offset)
		}
	})
}

// drawing returns a function that draws the first 20 of these items that it may.
func drawing(items []int) func(rank.Query[int]) []int {
	return func(q rank.Query[int]) []int {
		allowed := slices.DeleteFunc(slices.Clone(items), q.Skip)

		return allowed[:min(len(allowed), 20)]
	}
}

func TestExplorationGoesOnWhenItsItemsGroupIsFull(t *testing.T) {
	t.Parallel()

	// The items 10 to 39 are of one group, of which the list may have one. No other has a group.
	groups := slices.Repeat([]int{-1}, 50)
	var toExplore []int
	for item := 10; item < 50; item++ {
		toExplore = append(toExplore, item)
		if item < 40 {
			groups[item] = 0
		}
	}

	rows := rank.Pipeline[int]{
		Sources: []rank.Source[int]{counting(10, func(int) float64 { return 1 }, new(int))},
		Cap:     groupCap{shop: shop{groups: [][]int{groups}, most: []int{1}}, counts: map[[2]int]int{}},
		Explore: &rank.Exploration[int]{Share: 0.5, Draw: drawing(toExplore)},
		Limit:   4,
	}.Run()

	assert.Equal(t, []shownRow{{0, 1, ""}, {10, 0, "explore"}, {1, 1, ""}, {40, 0, "explore"}}, shown(rows))
}

func TestPagesWithExplorationNeitherRepeatNorSkip(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s := drawShop(t)
		if len(s.dropped) == 0 {
			return
		}

		toExplore := rapid.SliceOfN(rapid.IntRange(0, len(s.dropped)-1), 0, 20).Draw(t, "toExplore")
		explore := &rank.Exploration[int]{
			Share: rapid.SampledFrom([]float64{0.1, 0.5, 1}).Draw(t, "share"),
			Phase: rapid.Float64Range(0, 0.999).Draw(t, "phase"),
			Draw:  drawing(toExplore),
		}
		run := func(offset, limit int) []shownRow {
			p := s.pipeline(offset, limit)
			p.Explore = explore

			return shown(p.Run())
		}

		whole := run(0, 1000)
		capped := groupCap{shop: s, counts: map[[2]int]int{}}
		listed := map[int]bool{}
		for _, row := range whole {
			require.False(t, listed[row.item] || s.dropped[row.item], "item %d", row.item)
			listed[row.item] = true

			if row.source != rank.SourcePin {
				require.False(t, capped.IsFull(row.item), "item %d", row.item)
				capped.Add(row.item)
			}
		}

		limit := rapid.IntRange(1, 12).Draw(t, "limit")
		for offset := 0; offset <= len(whole); offset += limit {
			require.Equal(t, whole[offset:min(offset+limit, len(whole))], run(offset, limit), "offset %d", offset)
		}
	})
}

// counting returns a source of the items 0 to n-1, and counts the candidates that it gives.
func counting(n int, score func(item int) float64, given *int) rank.Source[int] {
	all := func(yield func(rank.Candidate[int]) bool) {
		for item := range n {
			if !yield(rank.Candidate[int]{Item: item, Score: score(item)}) {
				return
			}
		}
	}

	return rank.Source[int]{Best: func(q rank.Query[int]) []rank.Candidate[int] {
		best := q.First(all)
		*given += len(best)

		return best
	}}
}

func TestExplorationGetsItsShareButNotTheFirstPlace(t *testing.T) {
	t.Parallel()

	for _, phase := range []float64{0, 0.5, math.Nextafter(1, 0)} {
		for percent := 1; percent < 100; percent++ {
			toExplore := make([]int, 100)
			for i := range toExplore {
				toExplore[i] = 1000 + i
			}

			rows := rank.Pipeline[int]{
				Sources: []rank.Source[int]{counting(100, func(int) float64 { return 1 }, new(int))},
				Explore: &rank.Exploration[int]{Share: float64(percent) / 100, Phase: phase, Draw: drawing(toExplore)},
				Limit:   100,
			}.Run()

			require.NotEqual(t, rank.SourceExplore, rows[0].Source, "%d%% at phase %v", percent, phase)
			explored := slices.DeleteFunc(rows, func(row rank.Row[int]) bool { return row.Source != rank.SourceExplore })
			require.Len(t, explored, percent, "phase %v", phase)
		}
	}
}

func TestABoundedBoostNeedsFewCandidates(t *testing.T) {
	t.Parallel()

	for name, score := range map[string]func(item int) float64{
		"falling scores": func(item int) float64 { return 1 / float64(1+item) },
		"all tied":       func(int) float64 { return 1 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			given := 0
			everyTenth := func(item int) float64 {
				if item%10 == 0 {
					return 1.5
				}

				return 1
			}

			rows := rank.Pipeline[int]{
				Sources: []rank.Source[int]{counting(100_000, score, &given)},
				Boost:   &rank.Boost[int]{Of: everyTenth, Max: func() float64 { return 1.5 }},
				Limit:   10,
			}.Run()

			assert.Len(t, rows, 10)
			assert.Less(t, given, 1000)
		})
	}
}

func TestASourceIsAskedForNoMoreThanCanBeReserved(t *testing.T) {
	t.Parallel()

	given := 0
	rank.Pipeline[int]{
		Sources: []rank.Source[int]{counting(100_000, func(int) float64 { return 1 }, &given)},
		Boost:   &rank.Boost[int]{Of: func(int) float64 { return 1 }, Max: func() float64 { return math.Inf(1) }},
		Reserve: func(candidates int) bool { return candidates <= 5000 },
		Limit:   10,
	}.Run()

	assert.Positive(t, given)
	assert.LessOrEqual(t, given, 5000)
}
