package live

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
)

// Snapshot is a copy of the listed pairs: those that at least MinSupport baskets hold. It lets slow work,
// such as an export, go on without the Counter's lock. It is for one goroutine.
type Snapshot struct {
	baskets, playedItems int64
	items                []snapshotItem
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

// snapshotItemBytes is about what an item of a snapshot takes: its record, and its place in the caller's record of what
// has been written where.
const snapshotItemBytes = 200

// Snapshot copies the listed pairs, all as of one moment. It is quickest when Tidy has no more to do.
func (reader Reader) Snapshot(ctx context.Context) (*Snapshot, error) {
	r := &read{Reader: reader}
	defer r.unlock()
	if err := r.lock(ctx); err != nil {
		return nil, err
	}

	c := r.Counter

	// The counter may grow while reserve waits.
	size := c.snapshotSize()
	for reserved := 0; reserved < size.bytes(); size = c.snapshotSize() {
		wanted := size.bytes() + size.bytes()/16
		if err := r.reserve(ctx, wanted-reserved); err != nil {
			return nil, err
		}
		reserved = wanted
	}

	s := &Snapshot{
		baskets:     int64(c.basketCount),
		playedItems: int64(c.playedItemCount),
		items:       make([]snapshotItem, 0, size.items),
		// appendPartners appends an item's whole table before it drops the empty slots.
		partners: make([]partner, 0, size.partners+size.largestTable),
	}

	for itemID, item := range c.items.all() {
		if item.state.partners.used == 0 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}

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

	return s, nil
}

// snapshotSize is enough capacity that filling a snapshot allocates nothing.
type snapshotSize struct{ items, partners, largestTable, highestID int }

func (c *Counter) snapshotSize() snapshotSize {
	var size snapshotSize
	for itemID, item := range c.items.all() {
		if item.state.partners.used > 0 {
			size.items++
			size.partners += item.state.partners.used
			size.largestTable = max(size.largestTable, len(item.state.partners.slots))
			size.highestID = int(itemID)
		}
	}

	return size
}

// bytes includes the index that sorting makes, and the longest row that a reader is given.
func (s snapshotSize) bytes() int {
	return s.items*snapshotItemBytes + s.partners*sizeOf[partner]() + s.highestID*sizeOf[id]() + s.largestTable*rowBytes/2
}

// sort puts the items in bytewise order of name.
func (s *Snapshot) sort() {
	if len(s.items) == 0 {
		return
	}

	highestID := s.items[len(s.items)-1].id // The items were copied in order of id.
	slices.SortFunc(s.items, func(a, b snapshotItem) int { return strings.Compare(a.name, b.name) })

	indexByID := make([]id, highestID+1)
	for i, item := range s.items {
		indexByID[item.id] = id(i)
	}
	for i, p := range s.partners {
		s.partners[i].key = indexByID[p.key]
	}
}

// Baskets returns the number of baskets in the horizon.
func (s *Snapshot) Baskets() int64 { return s.baskets }

// Items returns the number of items that were played in the horizon, with a listed pair or not.
func (s *Snapshot) Items() int64 { return s.playedItems }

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
		for i := range s.items {
			item := &s.items[i]

			// A partner's key is the index of its item, so this sorts them by name. It is done a row at a time, so that
			// a caller who gives up has not waited for all of it.
			partners := s.partners[item.from:item.to]
			slices.SortFunc(partners, func(a, b partner) int { return cmp.Compare(a.key, b.key) })

			row = Row{
				Item:     item.name,
				Plays:    item.plays,
				Baskets:  int64(item.baskets),
				Others:   row.Others[:0],
				Together: row.Together[:0],
			}
			for _, p := range partners {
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

	for i := range partners {
		other, counts := pairAt(i)
		top.offer(other, counts.figure(ByRelatedness), int32(i))
	}

	// Only the selected pairs have all of their figures worked out.
	best := top.best()
	related := make([]Related, len(best))
	for i, selected := range best {
		other, counts := pairAt(int(selected.Ref))
		related[i] = counts.related(other)
	}

	return related
}
