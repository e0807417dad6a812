package ratings

import (
	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/itemlist"
)

// What a row's source is called in an answer.
const (
	sourceModel    = "model"
	sourceCategory = "category"
	sourcePopular  = "popular"
)

func (m *model) byPopularity() itemlist.Ordering {
	return itemlist.Ordering{
		ID:         m.popularID,
		Len:        len(m.popular),
		At:         func(position int) itemlist.Candidate { return m.candidate(m.popular[position]) },
		PositionOf: m.popularPosition,
	}
}

// popularSource lists items by the number of users who rated them. It has no name, since it is the whole list.
func (m *model) popularSource() itemlist.Source {
	return itemlist.Source{Best: func(q itemlist.SourceQuery) []itemlist.Candidate { return q.FirstOf(m.byPopularity()) }}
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
		wanted := categories()
		if len(wanted) == 0 {
			return nil
		}

		return itemlist.InCategories(m.popularSource(), items, wanted).Best(q)
	}

	return itemlist.Source{Name: sourceCategory, Best: best, Fallback: true}
}

// popularPosition returns an item's position among the popular items, if anybody rated it.
func (m *model) popularPosition(id string) (position int, rated bool) {
	item, rated := m.items.Number(id)
	if !rated {
		return 0, false
	}

	return int(m.popularPositions[item]), true
}

// candidate names a scored item by its ID.
func (m *model) candidate(scored compute.Scored) itemlist.Candidate {
	return itemlist.Candidate{Item: m.items.Name(scored.Item), Score: scored.Score}
}
