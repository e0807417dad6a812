package foryou

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/covisit/covisit/compute/nextitem"
	"github.com/covisit/covisit/internal/purchases"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// What a row's source is called in the answer of a route.
const (
	sourceModel   = "model"
	sourcePopular = "popular"
)

// answer makes a route's page from the current model and catalog, and the history of a user, who may be "".
func answer[Row any](
	ctx context.Context, s *Service, r itemlist.Request, user string, sent []store.HistoryEvent,
	rows func(*visit, *itemlist.List) ([]Row, error),
) (paging.Ranking[Row], error) {
	v, err := s.newVisit(ctx, r.Dataset, user, sent)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}
	defer v.end()

	if err := v.loadModel(ctx); err != nil {
		return paging.Ranking[Row]{}, err
	}

	items, err := s.catalogs.Snapshot(ctx, v.versions)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	list, err := itemlist.New(r, items)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	page, err := rows(v, list)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	return itemlist.NewRanking(list, page, v.built), nil
}

// Query asks for a page of a for-you list.
type Query struct {
	itemlist.ItemQuery
	// IncludeSeen keeps the items for which the user has a goal event.
	IncludeSeen bool
	// NoFallback leaves out the items that are only popular.
	NoFallback bool
	// Explain gives each row the user's items that did most for it.
	Explain bool
}

// ForUser lists the items that are most likely to get a user's next goal event.
func (s *Service) ForUser(ctx context.Context, q Query, user string) (itemlist.ScoredPage, error) {
	if err := cmp.Or(itemlist.Check(q.ItemQuery), check.ID("user", user)); err != nil {
		return itemlist.ScoredPage{}, err
	}

	return s.forYou(ctx, q, user, nil)
}

// ForEvents is ForUser with some events, oldest first, after the user's own. The user is "" for none.
func (s *Service) ForEvents(ctx context.Context, q Query, user string, events []Event) (itemlist.ScoredPage, error) {
	if err := itemlist.Check(q.ItemQuery); err != nil {
		return itemlist.ScoredPage{}, err
	}

	if user != "" {
		if err := check.ID("user", user); err != nil {
			return itemlist.ScoredPage{}, problem.AsFaultOfBody(err)
		}
	}

	sent, err := checkEvents(events)
	if err != nil {
		return itemlist.ScoredPage{}, problem.AsFaultOfBody(err)
	}

	return s.forYou(ctx, q, user, sent)
}

func (s *Service) forYou(ctx context.Context, q Query, user string, sent []store.HistoryEvent) (itemlist.ScoredPage, error) {
	request := itemlist.Request{ItemQuery: q.ItemQuery}
	if len(sent) > 0 {
		request.Anchor = sent[0].Item
	}

	return answer(ctx, s, request, user, sent, func(v *visit, list *itemlist.List) ([]itemlist.ScoredItem, error) {
		if v.model == nil {
			return v.standInPage(ctx, list, q, user)
		}

		return v.forYouPage(ctx, list, q)
	})
}

func (v *visit) forYouPage(ctx context.Context, list *itemlist.List, q Query) ([]itemlist.ScoredItem, error) {
	if err := v.score(ctx, list, q.IncludeSeen); err != nil {
		return nil, err
	}

	switch {
	case v.model.items.Len() == 0:
		list.NoteIfEmpty("The dataset had no events when it was last trained. POST some to its /events, and then to its /train.")
	case q.NoFallback:
		list.NoteIfEmpty("These events lead to no item that can be listed, and fallback=false.")
	}

	best := func(query itemlist.SourceQuery) []nextitem.Scored {
		rows, err := v.scored.best(ctx, query, !q.NoFallback)
		list.Fail(err)

		return rows
	}

	ranked, err := itemlist.RankRecords(ctx, list, best, v.scored.candidate)
	if err != nil {
		return nil, err
	}

	page := list.ScoredItems(sliceutil.Map(ranked, func(r itemlist.Ranked[nextitem.Scored]) itemlist.Row {
		r.Row.Source = sourcePopular
		if r.Record.Personal {
			r.Row.Source = sourceModel
		}

		return r.Row
	}))
	if !q.Explain {
		return page, nil
	}

	return page, list.Explain(page, map[string]itemlist.Explainer{sourceModel: v.scored.explain})
}

// DueItem is an item that a user has bought, and may buy again.
type DueItem struct {
	Item  string  `json:"item"`
	Title string  `json:"title,omitempty"`
	Score float64 `json:"score"`
	// Orders is how many of the user's orders hold the item, and LastBought the time of the last.
	Orders     int       `json:"orders"`
	LastBought time.Time `json:"last_bought"`
	// IntervalSeconds is the user's mean time between those, or else an estimate from other buyers. It is nil if there is neither.
	IntervalSeconds *float64 `json:"interval_seconds"`
	itemlist.Details
}

// Again lists what a user has bought, the most due first.
func (s *Service) Again(ctx context.Context, q itemlist.ItemQuery, user string) (paging.Ranking[DueItem], error) {
	if err := cmp.Or(itemlist.Check(q), check.ID("user", user)); err != nil {
		return paging.Ranking[DueItem]{}, err
	}

	return answer(ctx, s, itemlist.Request{ItemQuery: q}, user, nil, func(v *visit, list *itemlist.List) ([]DueItem, error) {
		if v.model == nil {
			list.Note(v.untrainedNote("this list knows only the purchases among its most recent events"))
		}

		all, err := v.due(ctx)
		if err != nil {
			return nil, err
		}
		if len(all) == 0 {
			list.NoteIfEmpty("The user has bought nothing, or has returned it all. A purchase is an event of a type in events.purchase_types.")
		}

		best := func(query itemlist.SourceQuery) []dueItem { return firstDue(all, query) }
		page, err := itemlist.RankRecords(ctx, list, best, dueItem.candidate)

		return sliceutil.Map(page, func(ranked itemlist.Ranked[dueItem]) DueItem {
			d := ranked.Record
			row := DueItem{Item: d.id, Score: ranked.Row.Score, Orders: d.Orders, LastBought: time.UnixMicro(d.LastBought).UTC()}
			row.Title, row.Details = list.Describe(ranked.Row)

			if d.IntervalSeconds > 0 {
				row.IntervalSeconds = new(d.IntervalSeconds)
			}

			return row
		}), err
	})
}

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
