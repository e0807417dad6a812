package foryou

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// An item that is added to the catalog should not wait an hour for its chance. So each server extends the model, in
// memory, with the catalog's latest items that the training has not met.

// maxNewItems is the most of those. It keeps an extension small and quick enough to need no reservation.
const maxNewItems = 1000

// newItems is a model's extension, as of the latest catalog that a request has brought.
type newItems struct {
	current atomic.Pointer[extension]

	// mu lets one request at a time make the next extension, and guards the rest.
	mu sync.Mutex
	// bySegment has the latest rows that the training lacks, for each of the catalog's segments by its serial. Segments
	// never change, so a change to the catalog costs only its own size here.
	bySegment map[uint64][]int32
}

// An extension is the ranking for one version of the catalog.
type extension struct {
	catalogVersion int64
	ranking        *ranking
	// rows are where the catalog has the ranking's added items.
	rows []segmentRow
}

// A segmentRow names one version of an item, without keeping its segment in memory.
type segmentRow struct {
	serial uint64
	row    int32
}

// rankingWith returns the ranking that has the new items of a catalog, or of a later version of it.
func (m *model) rankingWith(items *catalog.Snapshot) *ranking {
	if items.Len() == 0 {
		return m.trained
	}

	if current := m.newItems.current.Load(); current.covers(items) {
		return current.ranking
	}

	m.newItems.mu.Lock()
	defer m.newItems.mu.Unlock()

	current := m.newItems.current.Load()
	if !current.covers(items) {
		current = m.extend(current, items)
		m.newItems.current.Store(current)
	}

	return current.ranking
}

func (e *extension) covers(items *catalog.Snapshot) bool {
	return e != nil && e.catalogVersion >= items.Version()
}

// extend returns the extension for a catalog. The earlier one may be nil.
func (m *model) extend(earlier *extension, items *catalog.Snapshot) *extension {
	next := &extension{catalogVersion: items.Version(), ranking: m.trained}

	records := m.latestUnknown(items)
	if len(records) == 0 {
		return next
	}

	// In order of ID, the items get the same numbers on every server.
	slices.SortFunc(records, func(a, b catalog.Record) int { return strings.Compare(a.ID(), b.ID()) })

	parts := items.Parts()
	next.rows = sliceutil.Map(records, func(record catalog.Record) segmentRow {
		part, row := record.Place()

		return segmentRow{serial: parts[part].Serial(), row: row}
	})

	// Most changes are to the stock or the price of other items.
	if earlier != nil && slices.Equal(earlier.rows, next.rows) {
		next.ranking = earlier.ranking
		return next
	}

	added := &ids.Table{}
	for _, record := range records {
		added.Append(strings.Clone(record.ID())) // The ID itself would keep its whole segment in memory.
	}

	terms := sliceutil.Map(records, newTermReader(items))
	next.ranking = &ranking{numbering: numbering{trained: m.items, added: added}, model: m.trained.model.WithNewItems(terms)}

	return next
}

// latestUnknown returns the items that were last added to the catalog, of those that the training lacks.
func (m *model) latestUnknown(items *catalog.Snapshot) []catalog.Record {
	bySegment := map[uint64][]int32{}

	var records []catalog.Record
	for _, part := range items.Parts() {
		rows, isKnown := m.newItems.bySegment[part.Serial()]
		if !isKnown {
			rows = m.latestUnknownRows(part)
		}
		bySegment[part.Serial()] = rows

		for _, row := range rows {
			if !part.IsDeleted(row) {
				records = append(records, part.Record(row))
			}
		}
	}
	m.newItems.bySegment = bySegment

	return keepLatest(records)
}

func (m *model) latestUnknownRows(part catalog.Part) []int32 {
	var records []catalog.Record
	for row := range part.Len() {
		record := part.Record(row)
		if _, isTrained := m.items.Number(record.ID()); !isTrained && !record.Hidden() {
			records = append(records, record)
		}

		if len(records) == 2*maxNewItems {
			records = keepLatest(records)
		}
	}

	return sliceutil.Map(keepLatest(records), func(record catalog.Record) int32 {
		_, row := record.Place()

		return row
	})
}

// keepLatest returns the maxNewItems records that were added last, in the same memory.
func keepLatest(records []catalog.Record) []catalog.Record {
	if len(records) <= maxNewItems {
		return records
	}

	slices.SortFunc(records, func(a, b catalog.Record) int {
		return cmp.Or(cmp.Compare(b.AddedAt(), a.AddedAt()), strings.Compare(a.ID(), b.ID()))
	})

	return records[:maxNewItems]
}
