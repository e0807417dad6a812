package content

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/textindex"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/store"
)

// CatalogQuery asks for a page of the catalog. Of the rules, only the filter, its context and the fields apply, and
// without fields every row has all its properties. Exclude does not apply either.
type CatalogQuery struct {
	itemlist.ItemQuery
	// Search, unless blank, keeps the items whose titles have its words or words that begin with them, and the item
	// whose ID it is.
	Search string
	// Sort names a property, id or title, with - before it for descending. The default is the best match first, or else id.
	Sort string
	// Hidden, unless nil, keeps only the hidden items, or only the others.
	Hidden *bool
}

// Listing is a page of the catalog.
type Listing struct {
	paging.Ranking[catalog.Item]
	// Total is how many items match, on all pages.
	Total int `json:"total"`
}

// List lists or searches the catalog as it is now, with its hidden items.
func (s *Service) List(ctx context.Context, q CatalogQuery) (Listing, error) {
	if err := cmp.Or(itemlist.Check(q.ItemQuery), check.Search(q.Search)); err != nil {
		return Listing{}, err
	}

	versions, items, err := s.currentCatalog(ctx, q.Dataset)
	if err != nil {
		return Listing{}, err
	}

	// A mistake in the query is reported before any index is waited for.
	l, err := newLister(ctx, q, items)
	if err != nil {
		return Listing{}, err
	}

	if l.isSearch {
		l, err = s.search(ctx, l, versions)
	} else {
		err = l.offerAll(ctx)
	}
	if err != nil {
		return Listing{}, err
	}

	rows, err := l.page(ctx)
	if err != nil {
		return Listing{}, err
	}

	ranking := paging.Ranking[catalog.Item]{Results: rows, Version: l.items.Version(), BuiltAt: versions.BuiltAt}

	return Listing{Ranking: ranking, Total: l.total}, nil
}

func (s *Service) currentCatalog(ctx context.Context, dataset string) (store.Versions, *catalog.Snapshot, error) {
	versions, err := s.store.ModelVersions(ctx, dataset, catalog.Model)
	if err != nil {
		return store.Versions{}, nil, err
	}

	items, err := s.catalogs.Snapshot(ctx, versions)

	return versions, items, err
}

// search offers the matches to a lister, and returns it. That is a new one if the index is of a later snapshot.
func (s *Service) search(ctx context.Context, l *lister, versions store.Versions) (*lister, error) {
	indexes, items, err := s.titles.get(ctx, s, versions, l.items)
	if err != nil {
		return nil, err
	}

	if items != l.items {
		l, err = newLister(ctx, l.query, items)
		if err != nil {
			return nil, err
		}
	}

	return l, l.offerMatches(ctx, indexes)
}

// A lister makes one page from one snapshot.
type lister struct {
	query    CatalogQuery
	isSearch bool
	items    *catalog.Snapshot
	order    order
	fields   []fields.Field
	// selected and filter are nil where the query has no categories, or no filter.
	selected *catalog.Selection
	filter   *itemlist.Filter

	meter memory.Meter
	first *firstEntries
	total int
}

func newLister(ctx context.Context, q CatalogQuery, items *catalog.Snapshot) (*lister, error) {
	rules := q.Rules
	if len(rules.Fields) == 0 {
		rules.Fields = []string{"*"}
	}

	list, err := itemlist.New(itemlist.Request{ItemQuery: itemlist.ItemQuery{Rules: rules}}, items)
	if err != nil {
		return nil, err
	}

	l := &lister{
		query:    q,
		isSearch: strings.TrimSpace(q.Search) != "",
		items:    items,
		fields:   list.Fields(),
		filter:   list.Filter(ctx),
		meter:    memory.Meter{Purpose: "Listing the catalog", Remedy: "Lower offset or limit, or name fewer fields"},
	}
	if len(q.Categories) > 0 {
		l.selected = items.InCategories(q.Categories)
	}

	l.order, err = parseOrder(q.Sort, items.Schema(), l.isSearch, rules.SeesPrivate)

	return l, err
}

// start reserves the memory of the selection, and so many bytes more.
func (l *lister) start(ctx context.Context, moreBytes int64) error {
	// A page past the end has only the total to find.
	limit := paging.End(l.query.Page)
	if l.query.Page.Offset >= l.items.Len() {
		limit = 1
	}

	if err := l.meter.Add(ctx, entryBytes*int64(entriesHeld(limit, l.items.Len()))+moreBytes); err != nil {
		return fmt.Errorf("make room for the listing: %w", err)
	}

	l.first = newFirstEntries(l.order, l.items, limit)

	return nil
}

// passes reports whether the query's conditions let an item through.
func (l *lister) passes(record catalog.Record) bool {
	if l.query.Hidden != nil && record.Hidden() != *l.query.Hidden {
		return false
	}

	return (l.selected == nil || l.selected.Has(record)) && (l.filter == nil || l.filter.Holds(record))
}

// offer counts an item, and keeps it if it is among the first. Its relevance matters only where the order goes by that.
func (l *lister) offer(ctx context.Context, record catalog.Record, relevance float64) error {
	l.total++

	e := entry{key: relevanceKey(relevance)}
	e.part, e.row = record.Place()

	if !l.order.byRelevance {
		e.key = l.order.keyOf(record)
	}

	return l.first.offer(ctx, e)
}

// offerAll offers every item that passes.
//
// It takes blocks of rows in a scattered order. Rows are often in order of ID or of time, and against that order each
// would be the first so far, which takes ten times as long as being refused.
func (l *lister) offerAll(ctx context.Context) error {
	const blockRows = 1024

	if err := l.start(ctx, 0); err != nil {
		return err
	}

	for _, part := range l.items.Parts() {
		blockBits := bits.Len32(uint32(part.Len() / blockRows))

		for i := range uint32(1) << blockBits {
			first := int(bits.Reverse32(i)>>(32-blockBits)) * blockRows
			if err := l.offerRows(ctx, part, first, min(first+blockRows, int(part.Len()))); err != nil {
				return err
			}
		}
	}

	return nil
}

func (l *lister) offerRows(ctx context.Context, part catalog.Part, from, to int) error {
	for row := from; row < to; row++ {
		record := part.Record(int32(row))
		if part.IsDeleted(int32(row)) || !l.passes(record) {
			continue
		}

		if err := l.offer(ctx, record, 0); err != nil {
			return err
		}
	}

	return ctx.Err()
}

// offerMatches offers the item whose ID is searched for, and those whose titles match, as far as they pass.
func (l *lister) offerMatches(ctx context.Context, indexes titleIndexes) error {
	searchBytes := int64(0)
	for _, part := range l.items.Parts() {
		searchBytes += textindex.SearchBytes(part.Len())
	}

	if err := l.start(ctx, searchBytes); err != nil {
		return err
	}

	search := textindex.NewSearch(l.query.Search)

	// Only a title that is the very query comes before this item. Where IDs are numbers, 300 is more likely the film.
	named := cmp.Or(l.items.Record(l.query.Search), l.items.Record(strings.TrimSpace(l.query.Search)))
	if named.Exists() && l.passes(named) {
		if err := l.offer(ctx, named, search.BelowExact()); err != nil {
			return err
		}
	}

	for _, part := range l.items.Parts() {
		for match := range search.Matches(indexes[part.Serial()], titlesOf(part)) {
			record := part.Record(match.Row)
			if part.IsDeleted(match.Row) || record == named || !l.passes(record) {
				continue
			}

			if err := l.offer(ctx, record, l.relevance(search, match, record)); err != nil {
				return err
			}
		}
	}

	return ctx.Err()
}

// relevance reads the title only if the item could be among the first. Otherwise the bound gets it refused just as well.
func (l *lister) relevance(search *textindex.Search, match textindex.Match, record catalog.Record) float64 {
	best := entry{key: relevanceKey(match.Bound)}
	best.part, best.row = record.Place()

	if l.order.byRelevance && l.first.admits(best) {
		return search.Relevance(match, record.Title())
	}

	return match.Bound
}

// page returns the rows, once all items have been offered.
func (l *lister) page(ctx context.Context) ([]catalog.Item, error) {
	if l.filter != nil && l.filter.Err() != nil {
		return nil, l.filter.Err()
	}

	if err := l.first.trim(ctx); err != nil {
		return nil, err
	}

	rows := []catalog.Item{}
	for _, e := range paging.Cut(l.first.entries, l.query.Page) {
		record := l.first.record(e)
		row := catalog.Item{
			Item:       record.ID(),
			Title:      record.Title(),
			Categories: slices.AppendSeq([]string{}, record.Categories), // Never null in JSON.
			Hidden:     record.Hidden(),
			Properties: fields.Values(record, l.fields),
		}

		if err := l.meter.Add(ctx, rowBytes(row, len(l.fields))); err != nil {
			return nil, fmt.Errorf("make room for the page: %w", err)
		}
		rows = append(rows, row)
	}

	return rows, nil
}

// rowBytes estimates the memory of a row with room for so many fields, and of its JSON in a buffer that grows by doubling.
func rowBytes(row catalog.Item, fields int) int64 {
	const bytesPerValue, copiesOfText = 100, 3

	text := len(row.Item) + len(row.Title)
	for _, category := range row.Categories {
		text += len(category)
	}
	for name, value := range row.Properties {
		text += len(name) + len(value.Text())
	}

	return int64(bytesPerValue*(1+fields+len(row.Categories)) + copiesOfText*text)
}
