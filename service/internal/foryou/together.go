package foryou

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/covisit/covisit/internal/purchases"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// A figure is what the items that are bought together can be sorted by.
type figure struct {
	sortBy purchases.Figure
	value  func(purchases.Pair) float64
}

const defaultFigure = "score"

var figures = map[string]figure{
	"score":      {purchases.ByScore, func(p purchases.Pair) float64 { return p.Score }},
	"together":   {purchases.ByTogether, func(p purchases.Pair) float64 { return float64(p.Together) }},
	"confidence": {purchases.ByConfidence, func(p purchases.Pair) float64 { return p.Confidence }},
	"lift":       {purchases.ByLift, func(p purchases.Pair) float64 { return p.Lift }},
}

var figureNames = slices.Sorted(maps.Keys(figures))

// TogetherQuery asks for a page of the items that are bought with one.
type TogetherQuery struct {
	itemlist.ItemQuery
	// Sort names a figure; the default is "score".
	Sort string
}

// TogetherItem is an item that shares orders with another.
type TogetherItem struct {
	Item  string `json:"item"`
	Title string `json:"title,omitempty"`
	// Score is the G² of the two items' orders, and negative below chance. Where the list is sorted by it, it has any boost.
	Score      float64 `json:"score"`
	Together   int64   `json:"together"`
	Confidence float64 `json:"confidence"`
	Lift       float64 `json:"lift"`
	itemlist.Details
}

// BoughtTogether lists the items that share orders with an item.
func (s *Service) BoughtTogether(ctx context.Context, q TogetherQuery, item string) (paging.Ranking[TogetherItem], error) {
	err := cmp.Or(itemlist.Check(q.ItemQuery), check.ID("item", item), check.EmptyOrOneOf("sort", q.Sort, figureNames...))
	if err != nil {
		return paging.Ranking[TogetherItem]{}, err
	}

	request := itemlist.Request{ItemQuery: q.ItemQuery, Anchor: item}

	return answer(ctx, s, request, "", nil, func(v *visit, list *itemlist.List) ([]TogetherItem, error) {
		if v.model == nil {
			list.Note(v.untrainedNote("no orders have been counted. `related` lists what is played with an item"))

			return []TogetherItem{}, nil
		}

		return v.togetherPage(ctx, list, item, figures[cmp.Or(q.Sort, defaultFigure)])
	})
}

func (v *visit) togetherPage(ctx context.Context, list *itemlist.List, item string, by figure) ([]TogetherItem, error) {
	m := v.model

	if m.purchases.Orders() == 0 {
		list.NoteIfEmpty("The last training met no purchase, which is an event of a type in events.purchase_types. " +
			"Upload orders with type=purchase.")
	}
	list.NoteIfEmpty("As of the last training, no item that can be listed shares as many orders with this one as events.min_support asks.")

	reserve := func(bytes int64) error { return v.reserve(ctx, bytes) }
	pairs, err := m.purchases.Row(ctx, m.trained.number(item), v.history.meaning.pairLimits, reserve)
	if err != nil {
		return nil, fmt.Errorf("count the item's orders: %w", err)
	}

	best := func(q itemlist.SourceQuery) []purchases.Pair {
		return pairs.Best(by.sortBy, q.Limit, m.skipByNumber(q))
	}
	asCandidate := func(p purchases.Pair) itemlist.Candidate {
		return itemlist.Candidate{Item: m.items.Name(p.Item), Score: by.value(p)}
	}

	page, err := itemlist.RankRecords(ctx, list, best, asCandidate)

	return sliceutil.Map(page, func(ranked itemlist.Ranked[purchases.Pair]) TogetherItem {
		p := ranked.Record
		row := TogetherItem{Item: ranked.Row.Item, Score: p.Score, Together: p.Together, Confidence: p.Confidence, Lift: p.Lift}
		row.Title, row.Details = list.Describe(ranked.Row)

		if by.sortBy == purchases.ByScore {
			row.Score = ranked.Row.Score
		}

		return row
	}), err
}

func (v *view) togetherSource(ctx context.Context) (itemlist.Source, itemlist.Explainer, error) {
	m := v.visit.model

	var anchors []int32
	for _, item := range v.subject.Items {
		if number, known := m.items.Number(item); known {
			anchors = append(anchors, number)
		}
	}

	reserve := func(bytes int64) error { return v.visit.reserve(ctx, bytes) }
	sum, err := m.purchases.Sum(ctx, anchors, v.visit.history.meaning.pairLimits, reserve)
	if err != nil {
		return itemlist.Source{}, nil, fmt.Errorf("count the orders of %d items: %w", len(anchors), err)
	}

	candidate := func(s purchases.Scored) itemlist.Candidate {
		return itemlist.Candidate{Item: m.items.Name(s.Item), Score: s.Score}
	}

	best := func(q itemlist.SourceQuery) []itemlist.Candidate {
		return sliceutil.Map(sum.Best(q.Limit, m.skipByNumber(q)), candidate)
	}

	explain := func(items []string) ([][]itemlist.Candidate, error) {
		return sliceutil.Map(items, func(item string) []itemlist.Candidate {
			terms := sum.Terms(m.trained.number(item))

			return sliceutil.Map(terms[:min(len(terms), itemlist.MaxReasons)], candidate)
		}), nil
	}

	return itemlist.Source{Best: best}, explain, nil
}

// skipByNumber returns a query's filter for the numbers of the trained items.
func (m *model) skipByNumber(q itemlist.SourceQuery) func(item int32) bool {
	return func(item int32) bool { return q.Skip(m.items.Name(item)) }
}
