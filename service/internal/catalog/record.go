package catalog

import (
	"slices"

	"github.com/covisit/covisit/internal/property"
)

// Record is an item's place in a snapshot, from which its fields are read without allocating. The zero value is the
// record of an item that the catalog lacks.
type Record struct {
	segment *segment
	// part is the segment's position in the snapshot.
	part int32
	row  int32
}

// Exists reports whether the catalog has the item.
func (r Record) Exists() bool { return r.segment != nil }

// Place returns the position of the record's part among the snapshot's Parts, and its row there.
func (r Record) Place() (part, row int32) { return r.part, r.row }

// ID returns the item's ID, or "" if the catalog lacks it.
func (r Record) ID() string {
	if r.segment == nil {
		return ""
	}

	return r.segment.id(r.row)
}

// AddedAt returns when an item that exists was first uploaded, in Unix microseconds. It is lowest where that is unknown.
func (r Record) AddedAt() int64 { return r.segment.addedAt[r.row] }

// Hidden reports whether the item is kept out of every list.
func (r Record) Hidden() bool { return r.segment != nil && r.segment.rows[r.row].hidden }

// Title returns the item's title, if it has one.
func (r Record) Title() string {
	if r.segment == nil {
		return ""
	}

	return r.segment.title(r.row)
}

// Categories yields the item's categories, in the order in which they were uploaded.
func (r Record) Categories(yield func(name string) bool) {
	if r.segment == nil {
		return
	}

	for _, category := range r.segment.categoriesOf(r.row) {
		if !yield(r.segment.categories.Name(category)) {
			return
		}
	}
}

// Properties returns the item's properties, under their numbers in the snapshot's Schema.
func (r Record) Properties() property.Packed {
	if r.segment == nil {
		return ""
	}

	return r.segment.properties(r.row)
}

// Value returns the field of that number in the snapshot's Schema. It allocates only for several categories.
func (r Record) Value(number int) property.Value {
	switch number {
	case FieldID:
		return property.NewText(r.ID())
	case FieldTitle:
		return property.NewText(r.Title())
	case FieldCategories:
		var few [8]string

		return property.NewList(slices.AppendSeq(few[:0], r.Categories))
	default:
		return r.Properties().Value(number)
	}
}

// Part is one of a snapshot's segments, for a caller that goes through all items, or keeps an index for each segment.
// Its rows are numbered from 0. Which are deleted depends on the snapshot, and what they hold does not.
type Part struct {
	*part
	position int32
}

// Parts returns the snapshot's parts, oldest first. An item is in one of them at most, besides deleted rows.
func (c *Snapshot) Parts() []Part {
	parts := make([]Part, len(c.parts))
	for i := range c.parts {
		parts[i] = Part{part: &c.parts[i], position: int32(i)}
	}

	return parts
}

// Serial tells the part's segment from every other in the process.
func (p Part) Serial() uint64 { return p.serial }

// Len returns the number of rows, with the deleted ones.
func (p Part) Len() int32 { return p.len() }

// IsDeleted reports whether a row's item has since been changed or removed.
func (p Part) IsDeleted(row int32) bool { return p.isDeleted(row) }

// Deleted has a bit for each deleted row, or is nil if there is none. The caller must not change it.
func (p Part) Deleted() []uint64 { return p.deleted }

// Record returns a row's record.
func (p Part) Record(row int32) Record { return Record{segment: p.segment, part: p.position, row: row} }
