package foryou

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/purchases"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// What scenarios call the sources.
const (
	sourceForYou   = "for-you"
	sourceAgain    = "again"
	sourceTogether = "bought-together"
)

// Product offers the three lists to scenarios.
func (s *Service) Product() itemlist.Product {
	return itemlist.Product{
		Model: Model,
		Kind:  store.KindEvents,
		Sources: map[string]itemlist.Start{
			sourceForYou:   itemlist.FromUser,
			sourceAgain:    itemlist.FromUser,
			sourceTogether: itemlist.FromItems,
		},
		NoteUntilBuilt: "This dataset has not been trained, so `for-you`, `again` and `bought-together` list nothing. POST to its /train.",
		Open: func(subject itemlist.Subject, list *itemlist.List) itemlist.View {
			return &view{service: s, subject: subject, list: list}
		},
	}
}

// A visit is what one request reads: the model, and one user's history.
type visit struct {
	service  *Service
	versions store.Versions
	dataset  string
	history  *history

	// model is nil until loadModel has been called, and for a dataset that has not been trained.
	model *model
	built store.Built

	// These are nil until they are needed.
	scored      *scoredHistory
	reservation *memory.Reservation
}

// newVisit reads the history of a user, who may be "", and puts a request's events after it. The caller must call end.
func (s *Service) newVisit(ctx context.Context, dataset, user string, sent []store.HistoryEvent) (_ *visit, err error) {
	v := &visit{service: s, dataset: dataset}
	defer func() {
		if err != nil {
			v.end()
		}
	}()

	own, err := s.store.UserHistory(ctx, dataset, user, func(bytes int64) error { return v.reserve(ctx, bytes) })
	if err != nil {
		return nil, err
	}
	v.versions = own.Versions

	cached, _, _ := modelcache.Get[*model](s.cache, modelcache.Key{Dataset: own.Versions.DatasetID, Model: Model})

	m, err := cached.meaningUnder(own.Settings)
	if err != nil {
		return nil, err
	}
	v.history = newHistory(own.Events, sent, m)

	return v, nil
}

// loadModel gets the dataset's model, if it has one. A scenario that only asks what the user has seen does without.
func (v *visit) loadModel(ctx context.Context) (err error) {
	if v.model == nil && v.versions.Built > 0 {
		v.model, v.built, err = v.service.loader.At(ctx, v.dataset, v.versions)
	}

	return err
}

// reserve takes memory until the visit ends.
func (v *visit) reserve(ctx context.Context, bytes int64) error {
	if v.reservation == nil {
		v.reservation = v.service.budget.NewReservation("Reading the user's history and the items' orders", "")
	}

	return v.reservation.Grow(ctx, bytes)
}

func (v *visit) end() {
	if v.scored != nil {
		v.scored.release()
	}
	if v.reservation != nil {
		v.reservation.Release()
	}
}

// score ranks all items for the history. The dataset must have been trained.
func (v *visit) score(ctx context.Context, list *itemlist.List, includeSeen bool) (err error) {
	if v.scored == nil {
		v.scored, err = v.model.score(ctx, v.service.budget, v.model.rankingWith(list.Catalog()), v.history, includeSeen)
	}

	return err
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

	known, bought := &ids.Table{}, (*purchases.Model)(nil)
	if v.model != nil {
		known, bought = v.model.items, v.model.purchases
	}

	// The items that training has not met are numbered after those that it has.
	var others ids.Table
	number := func(id string) int32 {
		if number, isKnown := known.Number(id); isKnown {
			return number
		}

		return int32(known.Len()) + others.Add([]byte(id))
	}
	numbering := ranking{items: known, added: &others}

	types := newTypeTable(v.history.meaning)
	events := v.history.numbered(number, types.number)

	all := sliceutil.Map(bought.Again(events, types.types, v.history.meaning.sessionGap), func(d purchases.Due) dueItem {
		return dueItem{Due: d, id: numbering.name(d.Item)}
	})

	// Those numbers are not all in order of ID, by which ties must go.
	slices.SortFunc(all, func(a, b dueItem) int { return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.id, b.id)) })

	return all, nil
}

// firstDue returns the first items that a query lets through.
func firstDue(all []dueItem, q itemlist.SourceQuery) []dueItem {
	var first []dueItem
	for _, d := range all {
		if len(first) == q.Limit {
			break
		}
		if !q.Skip(d.id) {
			first = append(first, d)
		}
	}

	return first
}

// skipByNumber returns a query's filter for the numbers of the trained items.
func (m *model) skipByNumber(q itemlist.SourceQuery) func(item int32) bool {
	return func(item int32) bool { return q.Skip(m.items.Name(item)) }
}

// view implements itemlist.View. Scenarios open it only for a dataset that has been trained.
type view struct {
	service *Service
	subject itemlist.Subject
	list    *itemlist.List

	// visit is nil until it is needed.
	visit *visit
}

func (v *view) open(ctx context.Context) error {
	if v.visit != nil {
		return nil
	}

	opened, err := v.service.newVisit(ctx, v.subject.Dataset, v.subject.User, viewsOf(v.subject.ItemsAsGiven))
	if err != nil {
		return err
	}

	if opened.versions.DatasetID != v.subject.Versions.DatasetID {
		opened.end()
		return store.ErrNoDataset // It has been deleted, and another has its name.
	}
	v.visit = opened

	return nil
}

func (v *view) openWithModel(ctx context.Context) error {
	if err := v.open(ctx); err != nil {
		return err
	}

	return v.visit.loadModel(ctx)
}

func (v *view) Source(ctx context.Context, name string) (itemlist.Source, itemlist.Explainer, error) {
	if err := v.openWithModel(ctx); err != nil {
		return itemlist.Source{}, nil, err
	}

	switch name {
	case sourceAgain:
		all, err := v.visit.due(ctx)
		best := func(q itemlist.SourceQuery) []itemlist.Candidate {
			return sliceutil.Map(firstDue(all, q), dueItem.candidate)
		}

		return itemlist.Source{Best: best}, nil, err

	case sourceTogether:
		return v.togetherSource(ctx)

	default:
		return v.personalSource(ctx)
	}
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

func (v *view) History(ctx context.Context) (itemlist.History, error) {
	if err := v.open(ctx); err != nil {
		return itemlist.History{}, err
	}

	const includeSeen = false

	return itemlist.History{Has: v.visit.history.isBarred(includeSeen), Liked: v.visit.history.newestLiked}, nil
}

func (v *view) Exposure(ctx context.Context, items []string) ([]int64, error) {
	if err := v.openWithModel(ctx); err != nil {
		return nil, err
	}
	trained := v.visit.model.trained

	return sliceutil.Map(items, func(item string) int64 {
		if number := trained.number(item); number != unknownItem {
			return trained.model.Count(number)
		}

		return 0
	}), nil
}

func (v *view) Close(context.Context) {
	if v.visit != nil {
		v.visit.end()
	}
}
