package content

import (
	"context"
	"fmt"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/store"
)

// What scenarios call the sources.
const (
	sourceAlike  = "alike"
	sourceNewest = "newest"
)

// candidateBytes is what an item takes in a selection, which holds up to twice its limit and grows by doubling, and then
// as a candidate and a row.
const candidateBytes = 4*32 + 24 + 64

// Product offers the items that are alike and the newest to scenarios.
func (s *Service) Product() itemlist.Product {
	return itemlist.Product{
		Model:   catalog.Model,
		Kind:    store.KindItems,
		Sources: map[string]itemlist.Start{sourceAlike: itemlist.FromItems, sourceNewest: itemlist.FromNothing},
		Open:    s.open,
	}
}

// answer makes a route's page from one source, which starts from the request's anchor if there is one.
func (s *Service) answer(ctx context.Context, r itemlist.Request, sourceName string) (itemlist.ScoredPage, error) {
	versions, items, err := s.currentCatalog(ctx, r.Dataset)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	list, err := itemlist.New(r, items)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	if items.Len() == 0 {
		list.NoteMissingData(ctx, s.store, store.KindItems)
	}

	v := s.open(itemlist.Subject{Dataset: r.Dataset, Versions: versions, Items: []string{r.Anchor}}, list)
	defer v.Close(ctx)

	source, _, err := v.Source(ctx, sourceName)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	rows, err := list.RankScored(ctx, source)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	// NewRanking adds the catalog's version, which is the only one here.
	return itemlist.NewRanking(list, rows, paging.AsOf(0, versions.BuiltAt)), nil
}

// view implements itemlist.View.
type view struct {
	service     *Service
	subject     itemlist.Subject
	list        *itemlist.List
	reservation *memory.Reservation
}

func (s *Service) open(subject itemlist.Subject, list *itemlist.List) itemlist.View {
	reservation := s.budget.NewReservation("Ranking the catalog's items", "Lower offset")

	return &view{service: s, subject: subject, list: list, reservation: reservation}
}

func (v *view) Source(ctx context.Context, name string) (itemlist.Source, itemlist.Explainer, error) {
	if name == sourceNewest {
		return v.withMemory(ctx, newestBest(v.list.Catalog())), nil, nil
	}

	scorer, err := v.service.alikeScorer(ctx, v.subject.Versions, v.list, v.subject.Items)
	if err != nil {
		return itemlist.Source{}, nil, err
	}

	return v.withMemory(ctx, scorer.best), scorer.explain, nil
}

// withMemory returns a source that reserves the memory of its candidates before it finds them.
func (v *view) withMemory(ctx context.Context, best func(itemlist.SourceQuery) []itemlist.Candidate) itemlist.Source {
	return itemlist.Source{Best: func(q itemlist.SourceQuery) []itemlist.Candidate {
		q.Limit = min(q.Limit, max(v.list.Catalog().Len(), 1))

		// An ordinary page never waits for memory.
		if q.Limit > paging.MaxLimit {
			if err := v.reservation.Resize(ctx, max(v.reservation.Bytes(), candidateBytes*int64(q.Limit))); err != nil {
				v.list.Fail(fmt.Errorf("make room for %d items of the catalog: %w", q.Limit, err))
				return nil
			}
		}

		return best(q)
	}}
}

// History has no items, since the catalog knows nothing of users.
func (v *view) History(context.Context) (itemlist.History, error) { return itemlist.History{}, nil }

// Exposure is 0 for every item, for the same reason.
func (v *view) Exposure(_ context.Context, items []string) ([]int64, error) {
	return make([]int64, len(items)), nil
}

func (v *view) Close(context.Context) { v.reservation.Release() }

// bestAmong scores each item of the query's subset, and returns the best of those above a floor that skip lets through.
func bestAmong(
	q itemlist.SourceQuery, items *catalog.Snapshot, floor float64,
	score func(catalog.Record) float64, skip func(catalog.Record) bool,
) []rank.Entry[string] {
	var top rank.Top[string]
	top.Reset(q.Limit, floor)

	// A subset may repeat an item. Few are ever added, so those are remembered rather than all that are tried.
	added := map[string]bool{}

	for id := range q.Among.All {
		record := items.Record(id)
		if !record.Exists() {
			continue
		}

		entry := rank.Entry[string]{Item: id, Score: score(record)}
		if top.Admits(id, entry.Score) && !added[id] && !skip(record) {
			top.Add(entry)
			added[id] = true
		}
	}

	return top.Best()
}
