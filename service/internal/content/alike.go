package content

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/textindex"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

const (
	// Scoring one given item takes about as long as searching the index does for this many of the catalog's.
	itemsPerScore = 200
	// fewItems can be scored one by one in about the time of any search.
	fewItems = 16
)

// Alike lists the items that resemble an item in title, categories and properties.
func (s *Service) Alike(ctx context.Context, q itemlist.ItemQuery, item string) (itemlist.ScoredPage, error) {
	if err := cmp.Or(itemlist.Check(q), check.ID("item", item)); err != nil {
		return itemlist.ScoredPage{}, err
	}

	return s.answer(ctx, itemlist.Request{ItemQuery: q, Anchor: item}, sourceAlike)
}

// alikeScorer returns the scorer for a list of the items that resemble some distinct anchor items. An item's score is the
// sum of its cosines with them. No anchor is listed, and one that the catalog lacks counts for nothing. The versions may
// be those of any of the dataset's models. If there is nothing to list, the list is told why.
func (s *Service) alikeScorer(
	ctx context.Context, versions store.Versions, list *itemlist.List, anchors []string,
) (*alikeScorer, error) {
	var (
		index termIndex
		items = &catalog.Snapshot{}
		err   error
	)

	// An unknown item is no reason to make the index.
	if slices.ContainsFunc(anchors, func(id string) bool { return list.Catalog().Record(id).Exists() }) {
		index, items, err = s.terms.get(ctx, s, versions, list.Catalog())
		if err != nil {
			return nil, err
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

	return scorer, nil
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

	skip := func(record catalog.Record) bool { return a.skips(q, record) }

	if q.Among != nil && q.Among.Size <= max(a.items.Len()/itemsPerScore, fewItems) {
		score := func(record catalog.Record) float64 { return a.alike.Score(placeOf(record)) }

		return itemlist.Candidates(bestAmong(q, a.items, 0, score, skip))
	}

	return itemlist.Candidates(a.alike.Best(q.Limit, func(place textindex.Place) bool {
		return skip(a.parts[place.Segment].Record(place.Row))
	}))
}

func (a *alikeScorer) skips(q itemlist.SourceQuery, record catalog.Record) bool {
	id := record.ID()
	if a.isAnchor[id] || q.Skip(id) {
		return true
	}

	// The list could not tell whether an item that has been added since is hidden, or give it its title.
	return a.items != a.list.Catalog() && !a.list.Catalog().Record(id).Exists()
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

	return slices.Clone(terms[:min(len(terms), itemlist.MaxReasons)])
}
