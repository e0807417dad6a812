package live

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"
)

// Snapshot is an immutable copy of the listed pairs: those that at least MinSupport baskets hold. It lets slow work,
// such as an export, go on without the Counter's lock. It is safe for concurrent use.
type Snapshot struct {
	baskets int64
	items   []snapshotItem
	// partners holds each item's partners, one item after another. Their keys are the Counter's ids until the snapshot
	// is sorted, and indexes into items afterwards.
	partners []partner
	// sorted leaves the sorting to the first reader, so that it does not happen under the Counter's lock.
	sorted sync.Once
}

type snapshotItem struct {
	name     string
	id       id
	baskets  int32
	plays    int64
	from, to int // the item's part of Snapshot.partners
}

func (s *snapshotItem) totals() totals {
	return totals{plays: float64(s.plays), baskets: float64(s.baskets)}
}

// Snapshot copies the listed pairs. It is quickest when Tidy has no more to do.
func (c *Counter) Snapshot() *Snapshot {
	s := c.emptySnapshot()

	for itemID, item := range c.items.all() {
		from := len(s.partners)
		s.partners = c.appendPartners(s.partners, itemID)
		if len(s.partners) == from {
			continue
		}

		s.items = append(s.items, snapshotItem{
			name:    item.name,
			id:      itemID,
			baskets: item.state.baskets,
			plays:   item.state.plays,
			from:    from,
			to:      len(s.partners),
		})
	}

	return s
}

// emptySnapshot returns a snapshot with enough capacity that filling it allocates nothing.
func (c *Counter) emptySnapshot() *Snapshot {
	var items, partners, largestTable int
	for _, item := range c.items.all() {
		if item.state.partners.used > 0 {
			items++
			partners += item.state.partners.used
			largestTable = max(largestTable, len(item.state.partners.slots))
		}
	}

	return &Snapshot{
		baskets: int64(c.basketCount),
		items:   make([]snapshotItem, 0, items),
		// appendPartners appends an item's whole table before it drops the empty slots.
		partners: make([]partner, 0, partners+largestTable),
	}
}

// sort puts the items, and each item's partners, in bytewise order of name.
func (s *Snapshot) sort() {
	if len(s.items) == 0 {
		return
	}

	highestID := s.items[len(s.items)-1].id // The items were copied in order of id.
	slices.SortFunc(s.items, func(a, b snapshotItem) int { return strings.Compare(a.name, b.name) })

	// Once partners are keyed by the index of their item, sorting them by key sorts them by name.
	indexByID := make([]id, highestID+1)
	for i, item := range s.items {
		indexByID[item.id] = id(i)
	}
	for i, p := range s.partners {
		s.partners[i].key = indexByID[p.key]
	}

	for _, item := range s.items {
		slices.SortFunc(s.partners[item.from:item.to], func(a, b partner) int { return cmp.Compare(a.key, b.key) })
	}
}

// Baskets returns the number of baskets in the horizon.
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

		var row Row // Each row reuses the slices of the one before.
		for _, item := range s.items {
			row = Row{
				Item:     item.name,
				Plays:    item.plays,
				Baskets:  int64(item.baskets),
				Others:   row.Others[:0],
				Together: row.Together[:0],
			}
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

		var top selection // One serves all the items, to save allocations.
		for i := range s.items {
			item := &s.items[i]
			related := func(q Query) []Related {
				top.reset(q)
				return s.related(item, &top)
			}

			if !yield(item.name, related) {
				return
			}
		}
	}
}

// related ranks an item's partners by relatedness. The snapshot must be sorted.
func (s *Snapshot) related(item *snapshotItem, top *selection) []Related {
	partners := s.partners[item.from:item.to]
	pairAt := func(i int) (string, pairCounts) {
		other := &s.items[partners[i].key]

		return other.name, pairCounts{
			a:          item.totals(),
			b:          other.totals(),
			together:   float64(partners[i].value),
			allBaskets: float64(s.baskets),
		}
	}

	return rankRelated(top, ByRelatedness, len(partners), pairAt)
}
