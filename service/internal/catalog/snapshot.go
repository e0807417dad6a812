package catalog

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/store"
)

// Snapshot is a dataset's catalog as of one version. It never changes. The zero value is an empty catalog.
//
// Successive versions share their segments. A changed item is marked as deleted in the segment that had it, and its
// new record is in a later one. So hiding or erasing one item of a million costs each server a read of one row.
type Snapshot struct {
	version int64
	// schema is nil in the zero value.
	schema *Schema
	// parts are oldest first, and so mostly largest first. An item is live in one of them at most.
	parts []part
}

// A part is a segment as one snapshot sees it.
type part struct {
	*segment
	// deleted has a bit for each row that has been changed or removed since the segment was built. It is nil while
	// there is none, and is shared among snapshots until one of them deletes a row.
	deleted     []uint64
	deletedRows int
}

func (p *part) isDeleted(row int32) bool {
	return p.deleted != nil && p.deleted[row/64]&(1<<(row%64)) != 0
}

func (p *part) liveRows() int { return int(p.len()) - p.deletedRows }

// live yields the rows that are not deleted.
func (p *part) live(yield func(row int32) bool) {
	for row := range p.len() {
		if !p.isDeleted(row) && !yield(row) {
			return
		}
	}
}

// deletedSince yields the rows that are deleted in p, but were not in an earlier view of its segment.
func (p *part) deletedSince(earlier part) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range p.deleted {
			if earlier.deleted != nil {
				word &^= earlier.deleted[i]
			}

			for ; word != 0; word &= word - 1 {
				if !yield(int32(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Version rises with every change to the catalog. It is 0 where there is none.
func (c *Snapshot) Version() int64 { return c.version }

// Bytes returns the memory that the snapshot takes.
func (c *Snapshot) Bytes() int { return bytesOf(c.parts) }

// SharedBytes implements modelcache.Sharing.
func (c *Snapshot) SharedBytes(earlier modelcache.Results) int {
	bytes := 0
	for _, p := range earlier.(*Snapshot).parts {
		if indexOfSegment(c.parts, p.segment) >= 0 {
			bytes += p.bytes()
		}
	}

	return bytes
}

func bytesOf(parts []part) int {
	bytes := 0
	for _, p := range parts {
		bytes += p.bytes() + 8*len(p.deleted)
	}

	return bytes
}

// Schema describes the properties, and has the other settings for items.
func (c *Snapshot) Schema() *Schema { return cmp.Or(c.schema, emptySchema) }

// Len returns the number of items.
func (c *Snapshot) Len() int {
	items := 0
	for _, p := range c.parts {
		items += p.liveRows()
	}

	return items
}

// Range bounds the values of a number property, or the Unix microseconds of a time. If no item has the property, low
// is above high.
func (c *Snapshot) Range(number int) (low, high float64) {
	all := emptyRange
	for _, p := range c.parts {
		if number >= 0 && number < len(p.ranges) {
			all = all.union(p.ranges[number])
		}
	}

	return all.low, all.high
}

// Record looks an item up.
func (c *Snapshot) Record(id string) Record {
	if len(c.parts) == 0 {
		return Record{}
	}

	hash := hashID(id)
	for i := range c.parts {
		p := &c.parts[i]
		if row, found := p.find(id, hash); found && !p.isDeleted(row) {
			return Record{segment: p.segment, part: int32(i), row: row}
		}
	}

	return Record{}
}

// Find returns an item's title, categories and hiding, or a zero item if the catalog lacks it. Record is cheaper for
// one field.
func (c *Snapshot) Find(id string) store.CatalogItem {
	record := c.Record(id)

	return store.CatalogItem{
		ID: record.ID(), Title: record.Title(), Categories: slices.Collect(record.Categories), Hidden: record.Hidden(),
	}
}

// An edit makes a new snapshot from the parts of another, which it leaves as they are.
type edit struct {
	Snapshot
	// copied says of each part whether its deleted bits are the edit's own yet.
	copied []bool
}

func newEdit(parts []part) *edit {
	return &edit{Snapshot: Snapshot{parts: slices.Clone(parts)}, copied: make([]bool, len(parts))}
}

// deleteRow marks a live row as deleted.
func (e *edit) deleteRow(partIndex int, row int32) {
	p := &e.parts[partIndex]
	if !e.copied[partIndex] {
		own := make([]uint64, p.len()/64+1)
		copy(own, p.deleted)
		p.deleted = own
		e.copied[partIndex] = true
	}

	p.deleted[row/64] |= 1 << (row % 64)
	p.deletedRows++
}

// deleteItem deletes an item, if there is one of that ID.
func (e *edit) deleteItem(id string) {
	if record := e.Record(id); record.segment != nil {
		e.deleteRow(int(record.part), record.row)
	}
}

// deleteKeys deletes the items that have these surrogate keys. It passes over every row's key, which takes about a
// millisecond for a million and so needs no index.
func (e *edit) deleteKeys(keys []int64) {
	if len(keys) == 0 {
		return
	}

	// Keys are random, so their low bits rule out nearly all other rows without a search.
	var lowBits [1 << 16]bool
	for _, key := range keys {
		lowBits[uint16(key)] = true
	}
	sorted := slices.Sorted(slices.Values(keys))

	for i := range e.parts {
		for row, key := range e.parts[i].surrogateKeys {
			if !lowBits[uint16(key)] || e.parts[i].isDeleted(int32(row)) {
				continue
			}

			if _, found := slices.BinarySearch(sorted, key); found {
				e.deleteRow(i, int32(row))
			}
		}
	}
}

// add puts a segment's items in place of any of the same IDs.
func (e *edit) add(added *segment) {
	if len(e.parts) > 0 {
		for row := range added.len() {
			e.deleteItem(added.id(row))
		}
	}

	e.parts = append(e.parts, part{segment: added})
	e.copied = append(e.copied, false)
}

// finish returns the new snapshot, without the segments of which nothing is left.
func (e *edit) finish(version int64, schema *Schema) *Snapshot {
	parts := slices.DeleteFunc(e.parts, func(p part) bool { return p.liveRows() == 0 })

	return &Snapshot{version: version, schema: schema, parts: parts}
}
