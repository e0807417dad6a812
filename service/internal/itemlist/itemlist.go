// Package itemlist joins the ranking pipeline (internal/rank) to a request and a catalog. Every list of items that a
// route serves is made by List.Rank, so a rule that is added there holds for all of them. The export of
// recommendations and the trials run the pipeline on items' numbers, for speed: the first takes only List.Drops from
// here, and the second applies no catalog.
//
// A product's package supplies the sources, which are its ways of finding candidates. The List leaves out what the
// catalog hides or the request excludes, cuts the page, and gives the rows their titles.
package itemlist

import (
	"cmp"
	"slices"

	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// The pipeline's types, for items that are known by their IDs.
type (
	// Source is one way of finding items for a list.
	Source = rank.Source[string]
	// SourceQuery is what a list asks of a source.
	SourceQuery = rank.Query[string]
	// Candidate is an item with the score that a source gives it.
	Candidate = rank.Candidate[string]
	// Ordering is items in a fixed order, from which a source can answer without trying them all.
	Ordering = rank.Ordering[string]
	// Row is a row of a page, with the source that it came from.
	Row = rank.Row[string]
)

// ItemQuery asks for a page of a list of items. Its filters apply before the page is cut.
type ItemQuery struct {
	Dataset string
	Page    paging.Page
	// Exclude names items to leave out.
	Exclude []string
	// Categories, if there are any, keeps only the items that are in one of them.
	Categories []string
}

// Check refuses a query with a parameter that is wrong.
func Check(q ItemQuery) error {
	for _, item := range q.Exclude {
		if err := check.ID("exclude", item); err != nil {
			return err
		}
	}

	if slices.Contains(q.Categories, "") {
		return problem.BadParameter("category is empty; name one, or leave the parameter out.")
	}

	return cmp.Or(check.DatasetName(q.Dataset), paging.Check(q.Page))
}

// ScoredItem is a row of a ranked list of items.
type ScoredItem struct {
	Item  string  `json:"item"`
	Title string  `json:"title,omitempty"`
	Score float64 `json:"score"`
	// Source says where a recommendation comes from: "model", or what tops the list up where that ran out.
	Source string `json:"source,omitempty"`
	// Because holds the largest terms of the score. It is nil where no explanation was asked for.
	Because []Reason `json:"because,omitzero"`
}

// ScoredPage is the answer of a list whose rows have scores.
type ScoredPage = paging.Ranking[ScoredItem]

// Reason is the part of a score that one of the user's items gives.
type Reason struct {
	Item         string  `json:"item"`
	Title        string  `json:"title,omitempty"`
	Contribution float64 `json:"contribution"`
}

// List applies one query and one version of a catalog to any sources. It never changes, so a batch of users can
// share one.
type List struct {
	page     paging.Page
	catalog  *catalog.Snapshot
	excluded map[string]bool

	// selected is the items of the query's categories, or nil if it names none. If they are few, fewSelected has them too.
	selected    *catalog.Selection
	fewSelected map[string]bool
}

// maxFewSelected is the most selected items that a List copies into a set of its own. A source then asks in vain about
// nearly all of its items, and a small set answers faster than a large catalog, which is not in the processor's cache.
const maxFewSelected = 256

// New returns the List for a query.
func New(q ItemQuery, items *catalog.Snapshot) *List {
	l := &List{page: q.Page, catalog: items, excluded: sliceutil.Set(q.Exclude)}
	if len(q.Categories) == 0 {
		return l
	}

	l.selected = items.InCategories(q.Categories)
	if l.selected.Size() <= maxFewSelected {
		l.fewSelected = make(map[string]bool, l.selected.Size())
		for id := range l.selected.All {
			l.fewSelected[id] = true
		}
	}

	return l
}

// Catalog returns the catalog that the list is filtered by.
func (l *List) Catalog() *catalog.Snapshot { return l.catalog }

// Title returns an item's title, if the catalog has one.
func (l *List) Title(id string) string { return l.catalog.Record(id).Title() }

// Drops reports whether the catalog or the query keeps an item out of the list.
func (l *List) Drops(id string) bool {
	if l.fewSelected != nil && !l.fewSelected[id] {
		return true
	}

	record := l.catalog.Record(id)
	if record.Hidden() || l.excluded[id] {
		return true
	}

	return l.selected != nil && !l.selected.Has(record)
}

// Rank fills the list from each source in turn, and returns the page.
func (l *List) Rank(sources ...Source) []Row {
	pipeline := rank.Pipeline[string]{Sources: sources, Drop: l.Drops, Offset: l.page.Offset, Limit: l.page.Limit}
	if l.selected != nil {
		pipeline.Among = subsetOf(l.selected)
	}

	return pipeline.Run()
}

// InCategories returns a source that lists only the items of some categories.
func InCategories(source Source, items *catalog.Snapshot, categories []string) Source {
	selected := items.InCategories(categories)
	inNone := func(id string) bool { return !selected.Has(items.Record(id)) }

	return source.Without(inNone).Within(subsetOf(selected))
}

func subsetOf(selected *catalog.Selection) *rank.Subset[string] {
	return &rank.Subset[string]{All: selected.All, Size: selected.Size()}
}

// RankRecords is Rank for a single source that knows more of an item than one score, such as all the figures of a
// related item. The source returns its own records, and so does RankRecords. The function asCandidate says which
// item a record is for, and the score that it was ranked by.
func RankRecords[Record any](l *List, best func(SourceQuery) []Record, asCandidate func(Record) Candidate) []Record {
	var records []Record
	source := Source{Best: func(q SourceQuery) []Candidate {
		records = best(q)
		return sliceutil.Map(records, asCandidate)
	}}

	rows := l.Rank(source)

	return sliceutil.Map(rows, func(row Row) Record { return records[row.Index] })
}

// ScoredItems gives rows their titles.
func (l *List) ScoredItems(rows []Row) []ScoredItem {
	return sliceutil.Map(rows, func(row Row) ScoredItem {
		return ScoredItem{Item: row.Item, Title: l.Title(row.Item), Score: row.Score, Source: row.Source}
	})
}

// AppendReason appends one term of a row's score, unless that would name a hidden item.
func (l *List) AppendReason(reasons []Reason, id string, contribution float64) []Reason {
	record := l.catalog.Record(id)
	if record.Hidden() {
		return reasons
	}

	return append(reasons, Reason{Item: id, Title: record.Title(), Contribution: contribution})
}

// WithCatalogVersion returns what to label a page with, given the build that its sources come from. A list changes
// with the catalog too, so its version is the sum of both versions.
func (l *List) WithCatalogVersion(built store.Built) store.Built {
	built.Version += l.catalog.Version()

	return built
}
