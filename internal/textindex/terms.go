package textindex

import (
	"context"
	"math/bits"
	"slices"

	"github.com/covisit/covisit/internal/usage"
)

// Segment is some items as one version of a catalog has them. Only Deleted may differ for the same Serial.
type Segment interface {
	// Serial tells the segment from all others.
	Serial() uint64
	// Len returns the number of rows, with the deleted ones.
	Len() int32
	// Deleted has a bit for each row that is no longer in the catalog. It may be nil, and must never change.
	Deleted() []uint64
	// ID returns the ID of a row's item.
	ID(row int32) string
	// Describe adds a row's title, categories and properties to the analyzer, even if the row is deleted.
	Describe(row int32, to *Analyzer)
}

// A termIndex has the rows of each of a segment's terms, with the deleted ones. It never changes.
type termIndex struct {
	serial uint64
	termTable
	postings postings
}

func newTermIndex(ctx context.Context, segment Segment, reserve usage.Reserve) (*termIndex, error) {
	var (
		index      = &termIndex{serial: segment.Serial()}
		builder    = newPostingsBuilder(reserve)
		tableMeter = reserve.NewMeter()
		analyzer   Analyzer
	)

	for row := range segment.Len() {
		if row%rowsPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}

		for _, t := range analyzer.analyze(segment, row) {
			builder.add(index.add(t))
		}

		if err := builder.endRow(); err != nil {
			return nil, err
		}

		// The table is copied when it grows.
		if err := tableMeter.Raise(2 * int64(index.termTable.bytes())); err != nil {
			return nil, err
		}
	}

	index.terms = slices.Clone(index.terms) // It has no use for spare capacity.
	tableMeter.Lower(int64(index.termTable.bytes()))

	var err error
	index.postings, err = builder.finish(nil)

	return index, err
}

func (x *termIndex) bytes() int { return x.termTable.bytes() + x.postings.bytes() }

// A termTable numbers terms from 0. It takes under half the memory of a map. Its zero value is empty.
type termTable struct {
	terms []term
	// slots is a hash table that is probed linearly, and at most two thirds full. A slot holds a number plus 1, or 0.
	slots []int32
}

func (t *termTable) bytes() int { return 8*cap(t.terms) + 4*len(t.slots) }

// slotOf returns the term's slot, or the free one where it belongs.
func (t *termTable) slotOf(wanted term) *int32 {
	size := uint64(len(t.slots))
	i, _ := bits.Mul64(uint64(wanted), size)

	for t.slots[i] != 0 && t.terms[t.slots[i]-1] != wanted {
		i++
		if i == size {
			i = 0
		}
	}

	return &t.slots[i]
}

func (t *termTable) number(wanted term) (number int32, found bool) {
	if len(t.slots) == 0 {
		return 0, false
	}

	number = *t.slotOf(wanted) - 1

	return number, number >= 0
}

// add returns a term's number, giving it the next one if it has none.
func (t *termTable) add(added term) int32 {
	if 3*len(t.terms) >= 2*len(t.slots) {
		t.slots = make([]int32, max(64, 2*len(t.slots)))
		for number, known := range t.terms {
			*t.slotOf(known) = int32(number) + 1
		}
	}

	slot := t.slotOf(added)
	if *slot == 0 {
		t.terms = append(t.terms, added)
		*slot = int32(len(t.terms))
	}

	return *slot - 1
}
