package foryou

import (
	"cmp"
	"context"

	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// What a row's source is called in the answer of a route.
const (
	sourceModel   = "model"
	sourcePopular = "popular"
)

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

// score ranks all items for the history. The dataset must have been trained.
func (v *visit) score(ctx context.Context, list *itemlist.List, includeSeen bool) (err error) {
	if v.scored == nil {
		v.scored, err = v.model.score(ctx, v.service.budget, v.model.rankingWith(list.Catalog()), v.history, includeSeen)
	}

	return err
}

// personalSource lists the items that the history leads to. Those that are only popular are left to the scenario's
// later sources.
func (v *view) personalSource(ctx context.Context) (itemlist.Source, itemlist.Explainer, error) {
	if err := v.visit.score(ctx, v.list, v.subject.IncludeSeen); err != nil {
		return itemlist.Source{}, nil, err
	}
	scored := v.visit.scored

	best := func(q itemlist.SourceQuery) []itemlist.Candidate {
		const withPopular = false
		rows, err := scored.best(ctx, q, withPopular)
		v.list.Fail(err)

		return sliceutil.Map(rows, scored.candidate)
	}

	return itemlist.Source{Best: best}, scored.explain, nil
}
