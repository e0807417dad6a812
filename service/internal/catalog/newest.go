package catalog

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/covisit/covisit/internal/property"
)

// byFirstUpload stands in for the number of a time property, where items go by when they were first uploaded.
const byFirstUpload = -1

// newestOrder is a segment's rows from the newest to the oldest, and at equal times by ID.
type newestOrder struct {
	mu sync.Mutex
	// by is the time that rows is in order of. The setting for that may change while the segment lasts.
	by   int
	rows []int32
}

// releaseField returns the number of the time property that items.released names, or byFirstUpload.
func (s *Schema) releaseField() int {
	if s.settings.Released == nil {
		return byFirstUpload
	}

	field, _ := s.Field(*s.settings.Released, true)
	if field.Type != property.Time {
		return byFirstUpload
	}

	return field.Number
}

// releasedAt returns a row's time in Unix microseconds, or noTime.
func (s *segment) releasedAt(row int32, by int) int64 {
	if by == byFirstUpload {
		return s.addedAt[row]
	}

	value := s.properties(row).Value(by)
	if value.Type() != property.Time {
		return noTime
	}

	return property.UnixMicro(value)
}

// newestRows returns the rows in their order. The first call sorts them, and other callers wait for it.
func (s *segment) newestRows(by int) []int32 {
	order := &s.newest
	order.mu.Lock()
	defer order.mu.Unlock()

	if order.rows != nil && order.by == by {
		return order.rows
	}

	rows := make([]int32, s.len())
	times := make([]int64, s.len())
	for row := range s.len() {
		rows[row] = row
		times[row] = s.releasedAt(row, by)
	}

	slices.SortFunc(rows, func(a, b int32) int {
		if times[a] != times[b] {
			return cmp.Compare(times[b], times[a])
		}

		return strings.Compare(s.id(a), s.id(b))
	})

	order.by = by
	order.rows = rows

	return rows
}

// ReleasedAt returns the time that an item is new from, in Unix microseconds, if it has one.
func (c *Snapshot) ReleasedAt(r Record) (micros int64, known bool) {
	if r.segment == nil {
		return 0, false
	}

	micros = r.segment.releasedAt(r.row, c.Schema().releaseField())

	return micros, micros != noTime
}

// Newest yields every item, from the newest to the oldest and then those without a time. Ties go by ID.
func (c *Snapshot) Newest() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		by := c.Schema().releaseField()

		var cursors []*newestCursor
		for _, p := range c.Parts() {
			cursor := &newestCursor{part: p, by: by, rest: p.newestRows(by)}
			if cursor.advance() {
				cursors = append(cursors, cursor)
			}
		}

		// There are too few parts for a heap to pay.
		for len(cursors) > 0 {
			first := slices.MinFunc(cursors, compareCursors)
			if !yield(first.record) {
				return
			}

			if !first.advance() {
				cursors = slices.DeleteFunc(cursors, func(c *newestCursor) bool { return c == first })
			}
		}
	}
}

// A newestCursor goes through one part's items, from the newest.
type newestCursor struct {
	part Part
	by   int
	rest []int32

	record Record
	time   int64
}

// advance moves to the next item, and reports whether there is one.
func (c *newestCursor) advance() bool {
	for len(c.rest) > 0 {
		row := c.rest[0]
		c.rest = c.rest[1:]

		if !c.part.isDeleted(row) {
			c.record = c.part.Record(row)
			c.time = c.part.releasedAt(row, c.by)

			return true
		}
	}

	return false
}

func compareCursors(a, b *newestCursor) int {
	if a.time != b.time {
		return cmp.Compare(b.time, a.time)
	}

	return strings.Compare(a.record.ID(), b.record.ID())
}
