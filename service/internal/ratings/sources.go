package ratings

import (
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// What a row's source is called in an answer.
const (
	sourceModel    = "model"
	sourceCategory = "category"
	sourcePopular  = "popular"
)

// scoredSource lists the items that score above 0 for the preferences, best first, but for those in leaveOut.
//
// leaveOut holds numbers in ascending order. Scoring asks about many more items than it lists, and comparing their
// IDs instead would take a twentieth of a whole request's time.
func (m *model) scoredSource(weights matrix, preferences []compute.Scored, leaveOut []int32) itemlist.Source {
	best := func(q itemlist.SourceQuery) []itemlist.Candidate {
		skip := func(item int32) bool {
			_, leftOut := slices.BinarySearch(leaveOut, item)

			return leftOut || q.Skip(m.items.Name(item))
		}

		scored := weights.Recommend(compute.Query{Preferences: preferences, Limit: min(q.Limit, m.items.Len()), Skip: skip})

		return sliceutil.Map(scored, m.candidate)
	}

	return itemlist.Source{Name: sourceModel, Best: best}
}

// popularSource lists items by the number of users who rated them. It has no name, since it is the whole list.
func (m *model) popularSource() itemlist.Source {
	best := func(q itemlist.SourceQuery) []itemlist.Candidate { return q.First(m.mostPopular) }

	return itemlist.Source{Best: best}
}

// popularFallback tops a list up with the most popular items.
func (m *model) popularFallback() itemlist.Source {
	source := m.popularSource()
	source.Name = sourcePopular
	source.Fallback = true

	return source
}

// categoryFallback tops a list up with the most popular items of some categories. Most lists are full without it,
// so it asks for the categories only when it needs them.
func (m *model) categoryFallback(items *catalog.Snapshot, categories func() []string) itemlist.Source {
	best := func(q itemlist.SourceQuery) []itemlist.Candidate {
		wanted := sliceutil.Set(categories())
		if len(wanted) == 0 {
			return nil
		}

		inNone := func(id string) bool { return !itemlist.InAnyCategory(items.Find(id), wanted) }

		return m.popularSource().Without(inNone).Best(q)
	}

	return itemlist.Source{Name: sourceCategory, Best: best, Fallback: true}
}

// mostPopular yields every item, by the number of users who rated it.
func (m *model) mostPopular(yield func(itemlist.Candidate) bool) {
	for _, item := range m.popular {
		if !yield(m.candidate(item)) {
			return
		}
	}
}

// candidate names a scored item by its ID.
func (m *model) candidate(scored compute.Scored) itemlist.Candidate {
	return itemlist.Candidate{Item: m.items.Name(scored.Item), Score: scored.Score}
}
