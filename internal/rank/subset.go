package rank

import (
	"iter"
	"slices"
	"sync/atomic"
)

// Subset is some items that an index has found, such as those of a category.
type Subset[Item comparable] struct {
	// All yields them in no particular order, and may repeat some.
	All iter.Seq[Item]
	// Size is at least the number that All yields.
	Size int
	// Parts, unless nil, has the same items and perhaps others, in sets that outlive the request.
	Parts []Part[Item]
}

// Part is a set of items that never changes, so what is worked out for it can be kept.
type Part[Item comparable] struct {
	All iter.Seq[Item]
	// Positions is kept with the set by its owner.
	Positions *Positions
}

// Positions remembers where a Part's items are in one Ordering. It is safe for concurrent use.
type Positions struct {
	known atomic.Pointer[knownPositions]
}

type knownPositions struct {
	ordering  OrderingID
	ascending []int32
}

// OrderingID tells an Ordering from every other in the process.
type OrderingID uint64

var lastOrderingID atomic.Uint64

// NewOrderingID returns an ID that has not been used.
func NewOrderingID() OrderingID { return OrderingID(lastOrderingID.Add(1)) }

// Ordering is items in a fixed order, best first, in which an item's position can be looked up.
type Ordering[Item comparable] struct {
	ID         OrderingID
	Len        int
	At         func(position int) Candidate[Item]
	PositionOf func(Item) (position int, found bool)
}

// FirstOf is First for an Ordering. It takes about twice Among.Size steps at most, however many items there are.
func (q Query[Item]) FirstOf(o Ordering[Item]) []Candidate[Item] {
	// The items of a large subset soon fill the page, so the order is walked first, for as long as that can be cheaper.
	walked := o.Len
	if q.Among != nil {
		walked = min(walked, q.Among.Size)
	}
	if q.Among != nil && q.Among.Parts != nil {
		walked = 0
	}

	return q.First(func(yield func(Candidate[Item]) bool) {
		for position := range walked {
			if !yield(o.At(position)) {
				return
			}
		}
		if walked == o.Len {
			return
		}

		for position := range o.PositionsOf(q.Among) {
			if position >= walked && !yield(o.At(position)) {
				return
			}
		}
	})
}

// PositionsOf yields the distinct positions of a subset's items in ascending order, and perhaps others. Looking items up
// is most of the cost of a list from a rare subset, so that is done only once for each of its Parts.
func (o Ordering[Item]) PositionsOf(subset *Subset[Item]) iter.Seq[int] {
	if subset.Parts == nil {
		return merged([][]int32{o.lookUp(subset.All)})
	}

	lists := make([][]int32, len(subset.Parts))
	for i, part := range subset.Parts {
		known := part.Positions.known.Load()
		if known == nil || known.ordering != o.ID {
			known = &knownPositions{ordering: o.ID, ascending: o.lookUp(part.All)}
			part.Positions.known.Store(known)
		}

		lists[i] = known.ascending
	}

	return merged(lists)
}

func (o Ordering[Item]) lookUp(items iter.Seq[Item]) []int32 {
	var positions []int32
	for item := range items {
		if position, found := o.PositionOf(item); found {
			positions = append(positions, int32(position))
		}
	}
	slices.Sort(positions)

	return positions
}

// merged yields the distinct numbers of a few ascending lists, in ascending order. It uses the outer slice up.
func merged(lists [][]int32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for last := int32(-1); ; {
			lowest := -1
			for i, list := range lists {
				if len(list) > 0 && (lowest < 0 || list[0] < lists[lowest][0]) {
					lowest = i
				}
			}
			if lowest < 0 {
				return
			}

			next := lists[lowest][0]
			lists[lowest] = lists[lowest][1:]

			if next != last && !yield(int(next)) {
				return
			}
			last = next
		}
	}
}
