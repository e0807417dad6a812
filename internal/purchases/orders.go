package purchases

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/nextitem"
)

// orderKey tells one user's orders apart. Its low half is the number of an order, a session or a run of events, and its
// high half says which.
type orderKey uint64

const (
	keyOfOrder orderKey = iota << 32
	keyOfSession
	keyOfRun
)

// line is one item of one order, as on an invoice.
type line struct {
	order orderKey
	time  int64 // of the item's first purchase in the order, in Unix microseconds
	item  int32
}

// isPurchase takes a type beyond those given for one that is no purchase.
func isPurchase(e nextitem.Event, types []nextitem.Type) bool {
	return int(e.Type) < len(types) && types[e.Type].Purchase && !e.Negative
}

// appendLines appends a line for each purchase in a user's history to an empty buffer, and returns the distinct ones,
// by order and then by item.
func appendLines(buffer []line, history []nextitem.Event, types []nextitem.Type, sessionGap time.Duration) []line {
	run := orderKey(0)
	for i, e := range history {
		if i > 0 && e.Time-history[i-1].Time >= sessionGap.Microseconds() {
			run++
		}
		if !isPurchase(e, types) {
			continue
		}

		order := keyOfRun | run
		if e.Order != 0 {
			order = keyOfOrder | orderKey(e.Order)
		} else if e.Session != 0 {
			order = keyOfSession | orderKey(e.Session)
		}
		buffer = append(buffer, line{order: order, time: e.Time, item: e.Item})
	}

	slices.SortFunc(buffer, func(a, b line) int {
		return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.item, b.item), cmp.Compare(a.time, b.time))
	})

	return slices.CompactFunc(buffer, func(a, b line) bool { return a.order == b.order && a.item == b.item })
}

// byOrder yields the lines of each order, from lines that are sorted by order.
func byOrder(lines []line) iter.Seq[[]line] {
	return groups(lines, func(a, b line) bool { return a.order == b.order })
}

// byItem sorts lines by item, and yields those of each item, oldest first.
func byItem(lines []line) iter.Seq[[]line] {
	slices.SortFunc(lines, func(a, b line) int {
		return cmp.Or(cmp.Compare(a.item, b.item), cmp.Compare(a.time, b.time))
	})

	return groups(lines, func(a, b line) bool { return a.item == b.item })
}

// groups yields each longest stretch of lines that are the same in some respect.
func groups(lines []line, same func(a, b line) bool) iter.Seq[[]line] {
	return func(yield func([]line) bool) {
		for start := 0; start < len(lines); {
			end := start + 1
			for end < len(lines) && same(lines[start], lines[end]) {
				end++
			}

			if !yield(lines[start:end]) {
				return
			}
			start = end
		}
	}
}
