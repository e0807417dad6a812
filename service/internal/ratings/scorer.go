package ratings

import (
	"cmp"
	"context"
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// A scorer scores items for some preferences, in one list. It takes its turn at the matrix anew for each call, so
// that a list with two scorers never holds one turn while it waits for another.
type scorer struct {
	model *model
	list  *itemlist.List
	// acquire is model.acquire under the request's context.
	acquire func(scoring) (_ matrix, release func(), _ error)

	preferences []compute.Scored
	// leaveOut holds numbers in ascending order. Scoring asks about many more items than it lists, and comparing their
	// IDs instead would take a twentieth of a whole request's time.
	leaveOut []int32
}

func (m *model) newScorer(ctx context.Context, list *itemlist.List, preferences []compute.Scored, leaveOut []int32) scorer {
	acquire := func(need scoring) (matrix, func(), error) { return m.acquire(ctx, need) }

	return scorer{model: m, list: list, acquire: acquire, preferences: preferences, leaveOut: leaveOut}
}

// userScorer scores for somebody with these ratings, which must be in order of item.
func (m *model) userScorer(ctx context.Context, list *itemlist.List, rated []store.Rating, includeSeen bool) scorer {
	user := m.history(rated, history{})
	if includeSeen {
		return m.newScorer(ctx, list, user.preferences, nil)
	}

	return m.newScorer(ctx, list, user.preferences, user.rated)
}

// similarScorer sums some distinct items' rows of the matrix, which is what a user would get who liked just those.
func (m *model) similarScorer(ctx context.Context, list *itemlist.List, items []string) scorer {
	var preferences []compute.Scored
	for _, item := range items {
		if number, rated := m.items.Number(item); rated {
			preferences = append(preferences, compute.Scored{Item: number, Score: 1})
		}
	}
	slices.SortFunc(preferences, func(a, b compute.Scored) int { return cmp.Compare(a.Item, b.Item) })

	return m.newScorer(ctx, list, preferences, sliceutil.Map(preferences, func(p compute.Scored) int32 { return p.Item }))
}

// source lists the items that score above 0, best first.
func (s scorer) source() itemlist.Source {
	// Scoring asks the filter about many more items than it lists, and in a large catalog each costs several misses of the
	// processor's cache. Kept neighbors are so quick to score that it pays to do without the filter, and to score again if
	// need be.
	_, isQuick := s.model.inMemory.(*compute.Neighbors)
	filtersAfter := isQuick && s.list.HasFilter()

	unfiltered := &itemlist.Prefix[itemlist.Candidate]{
		Top:    s.unfilteredBest,
		ItemOf: func(candidate itemlist.Candidate) string { return candidate.Item },
	}

	best := func(q itemlist.SourceQuery) []itemlist.Candidate {
		if filtersAfter && q.Among == nil && q.Limit <= paging.MaxLimit {
			return unfiltered.Best(q)
		}

		isOutside := s.model.outsideOf(q.Among)
		skip := func(item int32) bool { return isOutside(item) || s.isLeftOut(item) || q.Skip(s.model.items.Name(item)) }

		return sliceutil.Map(s.best(compute.Query{Limit: q.Limit, Skip: skip, Among: s.model.fewNumbersOf(q.Among)}), s.model.candidate)
	}

	return itemlist.Source{Name: sourceModel, Best: best}
}

// unfilteredBest returns the best candidates, the first of which the list is about to look up in the catalog.
func (s scorer) unfilteredBest(limit int) []itemlist.Candidate {
	const prefetched = 96

	best := sliceutil.Map(s.best(compute.Query{Limit: limit, Skip: s.isLeftOut}), s.model.candidate)

	ids := make([]string, 0, prefetched)
	for _, candidate := range best[:min(len(best), prefetched)] {
		ids = append(ids, candidate.Item)
	}
	s.list.Catalog().Prefetch(ids)

	return best
}

func (s scorer) isLeftOut(item int32) bool {
	_, leftOut := slices.BinarySearch(s.leaveOut, item)

	return leftOut
}

// best answers a query that still lacks its preferences.
func (s scorer) best(q compute.Query) []compute.Scored {
	if len(s.preferences) == 0 {
		return nil
	}

	weights, release, err := s.acquire(scoring{preferences: s.preferences})
	if err != nil {
		s.list.Fail(err)
		return nil
	}
	defer release()

	q.Preferences = s.preferences
	q.Limit = min(q.Limit, s.model.items.Len())

	return weights.Recommend(q)
}

// fewNumbersOf returns the numbers of a subset's items, if they are few, have been looked up before, and could spare the
// whole matrix its second pass. Otherwise it returns nil.
func (m *model) fewNumbersOf(subset *itemlist.Subset) []int32 {
	const most = 8192

	_, isWhole := m.inMemory.(*exactMatrix)
	if !isWhole || subset == nil || subset.Parts == nil || subset.Size > most {
		return nil
	}

	numbers := make([]int32, 0, subset.Size)
	for position := range m.byPopularity().PositionsOf(subset) {
		numbers = append(numbers, m.popular[position].Item)
	}

	return numbers
}

// outsideOf returns a function that reports of some items that they are not in a subset, which may be nil.
//
// Under a filter that few items pass, scoring asks about nearly every item that has a score. A set of the subset's numbers
// answers many times as fast as the catalog, and is made once the asking has cost about as much as making it will.
func (m *model) outsideOf(subset *itemlist.Subset) func(item int32) bool {
	if subset == nil {
		return func(int32) bool { return false }
	}

	// The items of parts have been looked up before.
	untilWorthIt := subset.Size / 2
	if subset.Parts != nil {
		untilWorthIt = subset.Size / 64
	}

	var inside []uint64

	return func(item int32) bool {
		if inside != nil {
			return inside[item/64]&(1<<(item%64)) == 0
		}

		untilWorthIt--
		if untilWorthIt < 0 {
			inside = m.bitsOf(subset)
		}

		return false
	}
}

// bitsOf returns a bit for each of the model's items, which is set for those of the subset.
func (m *model) bitsOf(subset *itemlist.Subset) []uint64 {
	bits := make([]uint64, m.items.Len()/64+1)
	for position := range m.byPopularity().PositionsOf(subset) {
		item := m.popular[position].Item
		bits[item/64] |= 1 << (item % 64)
	}

	return bits
}

// explain is an itemlist.Explainer.
func (s scorer) explain(items []string) ([][]itemlist.Candidate, error) {
	m := s.model

	weights, release, err := s.acquire(scoring{preferences: s.preferences, explain: true})
	if err != nil {
		return nil, err
	}
	defer release()

	// A hidden item is never named. Leaving it out beforehand lets the next largest term have its place.
	visible := slices.DeleteFunc(slices.Clone(s.preferences), func(p compute.Scored) bool {
		return s.list.Catalog().Record(m.items.Name(p.Item)).Hidden()
	})

	numbers := sliceutil.Map(items, func(item string) int32 {
		number, _ := m.items.Number(item)

		return number
	})

	return sliceutil.Map(weights.Explain(visible, numbers, itemlist.MaxReasons), func(terms []compute.Scored) []itemlist.Candidate {
		return sliceutil.Map(terms, m.candidate)
	}), nil
}
