package live

import (
	"container/heap"
	"iter"
)

// windowNumber counts windows from the Unix epoch.
type windowNumber int64

func (n windowNumber) hash() uint64 { return mix(uint64(n)) }

// window records all that the events of one window added to the counts, so that it can be subtracted when the window
// expires. A window without events has no record.
type window struct {
	number windowNumber
	// entries holds the items of all of the window's baskets, in order of arrival.
	entries []entry
	// playKeys holds each key that has pointed to this window in Counter.playWindow.
	playKeys []playKey

	eventCount, basketCount int
	expired                 bool
}

// windowSlab is a slab that allocates each record by itself. Windows are large and few, so a page of them would be a
// quarter of a small counter.
type windowSlab struct {
	pointers slab[*window]
	count    int
}

func (s *windowSlab) at(i id) *window { return *s.pointers.at(i) }

func (s *windowSlab) alloc() (id, *window) {
	i, pointer := s.pointers.alloc()
	*pointer = new(window)
	s.count++

	return i, *pointer
}

func (s *windowSlab) free(i id) {
	s.pointers.free(i)
	s.count--
}

func (s *windowSlab) bytes() int { return s.pointers.bytes() + s.count*sizeOf[window]() }

// entry is one item of one basket. The entries of a basket form a linked list, from the newest to the oldest.
type entry struct {
	item, basket id
	previous     position // the entry that was added to the basket before this one
	plays        uint32   // how many of the item's plays end when this entry's window expires
	nextExpired  id       // the next basket in the list that itemState.firstExpired starts
}

// position is an index into a window's entries, plus one, so that zero can end a list.
type position uint32

func (w *window) entry(p position) *entry { return &w.entries[p-1] }

// entriesFrom yields the entry at a position, and then the older entries of its basket.
func (w *window) entriesFrom(start position) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for p := start; p != 0; p = w.entry(p).previous {
			if !yield(w.entry(p)) {
				return
			}
		}
	}
}

// openWindow returns the id of the window with this number, adding the window if it is new.
func (c *Counter) openWindow(number windowNumber) id {
	if found := id(c.windowByNumber.get(number)); found != 0 {
		return found
	}

	windowID, w := c.windows.alloc()
	w.number = number
	c.windowByNumber.set(number, uint32(windowID))
	heap.Push(&c.horizon, number)

	return windowID
}

// windowHeap is a min-heap, so the next window to expire is at index 0. A queue would not do, because late events
// open windows out of order.
type windowHeap []windowNumber

func (h *windowHeap) Len() int           { return len(*h) }
func (h *windowHeap) Less(i, j int) bool { return (*h)[i] < (*h)[j] }
func (h *windowHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *windowHeap) Push(n any)         { *h = append(*h, n.(windowNumber)) }

func (h *windowHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]

	return last
}
