package foryou

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/purchases"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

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

// A dueItem is a purchases.Due with its item's ID.
type dueItem struct {
	purchases.Due
	id string
}

func (d dueItem) candidate() itemlist.Candidate {
	return itemlist.Candidate{Item: d.id, Score: d.Score}
}

// due returns all that the user has bought, the most due first.
func (v *visit) due(ctx context.Context) ([]dueItem, error) {
	// A short history needs no reservation, so that an ordinary request never waits for memory.
	const unreservedEvents = 1000

	if events := int64(len(v.history.events)); events > unreservedEvents {
		if err := v.reserve(ctx, events*(eventBytes+2*purchases.AgainBytesPerEvent)); err != nil {
			return nil, err
		}
	}

	// Before the first training there is no model, and every item is added.
	var bought *purchases.Model
	items := numbering{trained: &ids.Table{}, added: &ids.Table{}}
	if v.model != nil {
		bought = v.model.purchases
		items.trained = v.model.items
	}

	types := newTypeTable(v.history.meaning)
	events := v.history.numbered(items.numberOrAdd, types.number)

	all := sliceutil.Map(bought.Again(events, types.types, v.history.meaning.sessionGap), func(d purchases.Due) dueItem {
		return dueItem{Due: d, id: items.name(d.Item)}
	})

	// Those numbers are not all in order of ID, by which ties must go.
	slices.SortFunc(all, func(a, b dueItem) int { return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.id, b.id)) })

	return all, nil
}

// firstDue returns the first items that a query lets through.
func firstDue(all []dueItem, q itemlist.SourceQuery) []dueItem {
	return itemlist.FirstRecords(q, all, func(d dueItem) string { return d.id })
}

func (v *view) againSource(ctx context.Context) (itemlist.Source, itemlist.Explainer, error) {
	all, err := v.visit.due(ctx)
	if err != nil {
		return itemlist.Source{}, nil, err
	}

	best := func(q itemlist.SourceQuery) []itemlist.Candidate {
		return sliceutil.Map(firstDue(all, q), dueItem.candidate)
	}

	return itemlist.Source{Best: best}, nil, nil
}
