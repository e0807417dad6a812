package live

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"
)

// Snapshot is an immutable copy of the listed pairs. It needs no lock and is safe for concurrent use.
type Snapshot struct {
	baskets  int64
	items    []snapshotItem
	partners []partner
	// Sorting waits for the first reader, who does not hold the Counter's lock. It also turns the
	// partners' keys from the Counter's ids into indexes of items.
	sorted sync.Once
}

type snapshotItem struct {
	name     string
	id       id
	baskets  int32
	plays    int64
	from, to int // in Snapshot.partners
}

func (s *snapshotItem) totals() totals { return totals{float64(s.plays), float64(s.baskets)} }

// Snapshot copies the pairs that at least MinSupport baskets hold. It is quickest when Tidy has no more to do.
func (c *Counter) Snapshot() *Snapshot {
	var items, pairs, widest int
	for _, item := range c.items.all() {
		if t := &item.state.listed; t.used > 0 {
			items, pairs, widest = items+1, pairs+t.used, max(widest, len(t.slots))
		}
	}
	s := &Snapshot{
		baskets:  int64(c.basketCount),
		items:    make([]snapshotItem, 0, items),
		partners: make([]partner, 0, pairs+widest), // appendPartners works in the spare room
	}
	for itemID, item := range c.items.all() {
		from := len(s.partners)
		if s.partners = c.appendPartners(s.partners, itemID); len(s.partners) > from {
			s.items = append(s.items, snapshotItem{item.name, itemID, item.state.baskets, item.state.plays, from, len(s.partners)})
		}
	}
	return s
}

func (s *Snapshot) sort() {
	if len(s.items) == 0 {
		return
	}
	index := make([]id, s.items[len(s.items)-1].id+1) // the items are still in order of id
	slices.SortFunc(s.items, func(a, b snapshotItem) int { return strings.Compare(a.name, b.name) })
	for i, item := range s.items {
		index[item.id] = id(i)
	}
	for i, p := range s.partners {
		s.partners[i].key = index[p.key]
	}
	for _, item := range s.items {
		slices.SortFunc(s.partners[item.from:item.to], func(a, b partner) int { return cmp.Compare(a.key, b.key) })
	}
}

// Baskets returns the number of baskets in the windows that count.
func (s *Snapshot) Baskets() int64 { return s.baskets }

// Row is an item with its listed pairs.
type Row struct {
	Item           string
	Plays, Baskets int64
	// Others are the items that it is paired with, in bytewise order.
	Others []string
	// Together is, for each of Others, the number of baskets that hold both.
	Together []int32
}

// Rows yields the items that have a listed pair, in bytewise order. A row's slices are valid until the next.
func (s *Snapshot) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		s.sorted.Do(s.sort)
		var row Row
		for _, item := range s.items {
			row = Row{item.name, item.plays, int64(item.baskets), row.Others[:0], row.Together[:0]}
			for _, p := range s.partners[item.from:item.to] {
				row.Others = append(row.Others, s.items[p.key].name)
				row.Together = append(row.Together, int32(p.value))
			}
			if !yield(row) {
				return
			}
		}
	}
}

// EachRelated yields the same items as Rows, each with a function that ranks its related items by relatedness.
// The function is valid until the next item, and the caller may keep what it returns.
func (s *Snapshot) EachRelated() iter.Seq2[string, func(Query) []Related] {
	return func(yield func(string, func(Query) []Related) bool) {
		s.sorted.Do(s.sort)
		var best ranking
		for _, item := range s.items {
			partners := s.partners[item.from:item.to]
			related := func(q Query) []Related {
				best.Query = q
				return rankRelated(&best, ByRelatedness, len(partners), func(i int) (string, pairCounts) {
					other := &s.items[partners[i].key]
					return other.name, pairCounts{item.totals(), other.totals(), float64(partners[i].value), float64(s.baskets)}
				})
			}
			if !yield(item.name, related) {
				return
			}
		}
	}
}
