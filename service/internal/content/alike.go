package content

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/internal/textindex"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

const (
	// maxReasons is how many terms explain a score.
	maxReasons = 5

	// Scoring one given item takes about as long as searching the index does for this many of the catalog's.
	itemsPerScore = 200
	// fewItems can be scored one by one in about the time of any search.
	fewItems = 16

	// candidateBytes is what an item takes in a selection, which holds up to twice its limit and grows by doubling, and
	// then as a candidate and a row.
	candidateBytes = 4*32 + 24 + 64
)

// Alike lists the items that resemble an item in title, categories and properties.
func (s *Service) Alike(ctx context.Context, q itemlist.ItemQuery, item string) (itemlist.ScoredPage, error) {
	if err := cmp.Or(itemlist.Check(q), check.ID("item", item)); err != nil {
		return itemlist.ScoredPage{}, err
	}

	versions, items, err := s.currentCatalog(ctx, q.Dataset)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	list, err := itemlist.New(itemlist.Request{ItemQuery: q, Anchor: item}, items)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	if items.Len() == 0 {
		list.NoteMissingData(ctx, s.store, store.KindItems)
	}

	reservation := s.newAlikeReservation()
	defer reservation.ReleaseAfterRequest(ctx)

	source, _, err := s.alikeSource(ctx, versions, list, []string{item}, reservation)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	rows, err := list.RankScored(ctx, source)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	ranking := itemlist.NewRanking(list, rows, store.Built{})
	ranking.BuiltAt = versions.BuiltAt

	return ranking, nil
}

func (s *Service) newAlikeReservation() *memory.Reservation {
	return s.budget.NewReservation("Ranking the items that are alike", "Lower offset")
}

// alikeSource returns a source for a list, of the items that resemble some distinct anchor items. An item's score is the
// sum of its cosines with them, and the explainer gives the largest of those. No anchor is listed, and one that the
// catalog lacks counts for nothing. The versions may be those of any of the dataset's models.
//
// The source is for one goroutine, and grows the reservation. If it has nothing to list, the list is told why.
func (s *Service) alikeSource(
	ctx context.Context, versions store.Versions, list *itemlist.List, anchors []string, reservation *memory.Reservation,
) (itemlist.Source, itemlist.Explainer, error) {
	var (
		index termIndex
		items = &catalog.Snapshot{}
		err   error
	)

	// An unknown item is no reason to make the index.
	if slices.ContainsFunc(anchors, func(id string) bool { return list.Catalog().Record(id).Exists() }) {
		index, items, err = s.terms.get(ctx, s, versions, list.Catalog())
		if err != nil {
			return itemlist.Source{}, nil, err
		}
	}

	scorer := newAlikeScorer(index, items, list, anchors)

	switch {
	case len(anchors) == 0:
	case len(scorer.anchors) == 0:
		list.NoteIfEmpty(fmt.Sprintf("The catalog has no item %.80q, so nothing is known of what it is like. "+
			"POST its record to the dataset's /items.", anchors[0]))
	case !scorer.alike.HasTerms():
		list.NoteIfEmpty("The item has no title, nor any category or property that another item has too.")
	default:
		list.NoteIfEmpty("No other item that can be listed shares a word of its title, a category or a property with this one.")
	}

	best := func(q itemlist.SourceQuery) []itemlist.Candidate {
		q.Limit = min(q.Limit, items.Len())

		// An ordinary page never waits for memory.
		if q.Limit > paging.MaxLimit {
			if err := reservation.Resize(ctx, max(reservation.Bytes(), candidateBytes*int64(q.Limit))); err != nil {
				list.Fail(fmt.Errorf("make room for %d items that are alike: %w", q.Limit, err))
				return nil
			}
		}

		return scorer.best(q)
	}

	return itemlist.Source{Best: best}, scorer.explain, nil
}

// An alikeScorer scores items for one list.
type alikeScorer struct {
	list *itemlist.List
	// items is the snapshot of the index, which may be later than the list's.
	items *catalog.Snapshot
	parts []catalog.Part
	alike *textindex.Alike

	// anchors are those that the catalog has.
	anchors  []string
	isAnchor map[string]bool
}

func newAlikeScorer(index termIndex, items *catalog.Snapshot, list *itemlist.List, anchors []string) *alikeScorer {
	scorer := &alikeScorer{
		list:     list,
		items:    items,
		parts:    items.Parts(),
		isAnchor: sliceutil.Set(anchors),
	}

	var places []textindex.Place
	for _, id := range anchors {
		if record := items.Record(id); record.Exists() {
			scorer.anchors = append(scorer.anchors, id)
			places = append(places, placeOf(record))
		}
	}

	scorer.alike = index.corpus.Alike(index.segments(items), places)

	return scorer
}

func placeOf(record catalog.Record) textindex.Place {
	part, row := record.Place()

	return textindex.Place{Segment: part, Row: row}
}

func (a *alikeScorer) best(q itemlist.SourceQuery) []itemlist.Candidate {
	if !a.alike.HasTerms() {
		return nil
	}

	var best []rank.Entry[string]
	if q.Among != nil && q.Among.Size <= max(a.items.Len()/itemsPerScore, fewItems) {
		best = a.bestAmong(q)
	} else {
		best = a.alike.Best(q.Limit, func(place textindex.Place) bool {
			return a.skips(q, a.parts[place.Segment].Record(place.Row))
		})
	}

	return sliceutil.Map(best, func(e rank.Entry[string]) itemlist.Candidate {
		return itemlist.Candidate{Item: e.Item, Score: e.Score}
	})
}

func (a *alikeScorer) skips(q itemlist.SourceQuery, record catalog.Record) bool {
	id := record.ID()
	if a.isAnchor[id] || q.Skip(id) {
		return true
	}

	// The list could not tell whether an item that has been added since is hidden, or give it its title.
	return a.items != a.list.Catalog() && !a.list.Catalog().Record(id).Exists()
}

// bestAmong scores each item of the query's subset.
func (a *alikeScorer) bestAmong(q itemlist.SourceQuery) []rank.Entry[string] {
	var top rank.Top[string]
	top.Reset(q.Limit, 0)

	seen := make(map[string]bool, q.Among.Size)
	for id := range q.Among.All {
		record := a.items.Record(id)
		if !record.Exists() || seen[id] {
			continue
		}
		seen[id] = true

		score := a.alike.Score(placeOf(record))
		if top.Admits(id, score) && !a.skips(q, record) {
			top.Add(rank.Entry[string]{Item: id, Score: score})
		}
	}

	return top.Best()
}

// explain implements itemlist.Explainer.
func (a *alikeScorer) explain(items []string) ([][]itemlist.Candidate, error) {
	return sliceutil.Map(items, a.largestTerms), nil
}

func (a *alikeScorer) largestTerms(id string) []itemlist.Candidate {
	record := a.items.Record(id)
	if !record.Exists() {
		return nil
	}

	var terms []itemlist.Candidate
	for i, cosine := range a.alike.Cosines(placeOf(record)) {
		if cosine > 0 {
			terms = append(terms, itemlist.Candidate{Item: a.anchors[i], Score: cosine})
		}
	}

	slices.SortFunc(terms, func(x, y itemlist.Candidate) int {
		return cmp.Or(cmp.Compare(y.Score, x.Score), strings.Compare(x.Item, y.Item))
	})

	return slices.Clone(terms[:min(len(terms), maxReasons)])
}
