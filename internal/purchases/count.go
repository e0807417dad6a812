package purchases

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/covisit/covisit/internal/interruptible"
	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/internal/usage"
)

// Model holds the orders of a training, and what they show of how items are bought again. It never changes, and is
// safe for concurrent use. A nil Model answers as one that has seen no purchases.
type Model struct {
	// orders has each order's items. The orders are sorted by size and then by their items, so that those within any
	// limit on the size come first.
	orders lists
	// holders has, for each item, the orders that hold it.
	holders lists

	// habits is by item, and usual stands in for the items that are not in it.
	habits []habit
	usual  habit

	// scratches holds values of the type *scratch.
	scratches sync.Pool
}

// lists is a sequence of ascending lists of numbers, in one array.
type lists struct {
	starts []int32 // one for each list, and one for the end
	values []int32
}

func (l lists) len() int { return len(l.starts) - 1 }

func (l lists) at(i int32) []int32 { return l.values[l.starts[i]:l.starts[i+1]] }

// transposed returns, for each value below width, the numbers of the lists that hold it.
func (l lists) transposed(width int) lists {
	t := lists{starts: make([]int32, width+1), values: make([]int32, len(l.values))}
	for _, value := range l.values {
		t.starts[value]++
	}
	for i := range width {
		t.starts[i+1] += t.starts[i]
	}

	// Each start is now its list's end, and moves to its place as the list is filled from the back.
	for i := int32(l.len()) - 1; i >= 0; i-- {
		for _, value := range l.at(i) {
			t.starts[value]--
			t.values[t.starts[value]] = i
		}
	}

	return t
}

// numberBytes is the size of an item's or an order's number, and of a count.
const numberBytes = 4

// Bytes returns the memory that the model holds, with scratch space for a question on each core.
func (m *Model) Bytes() int64 {
	if m == nil {
		return 0
	}

	return modelBytes(len(m.habits), m.orders.len(), len(m.orders.values))
}

func modelBytes(items, orders, lines int) int64 {
	const fixedBytes = 256

	itemBytes := int64(unsafe.Sizeof(habit{})) + numberBytes + scratchBytesPerItem*int64(runtime.GOMAXPROCS(0))

	return fixedBytes + int64(items)*itemBytes + numberBytes*(int64(orders)+2*int64(lines))
}

// Orders returns the number of orders, of any size.
func (m *Model) Orders() int {
	if m == nil {
		return 0
	}

	return m.orders.len()
}

// Count makes the model of a log. A pause of sessionGap ends a run of a user's events. It reserves memory before it
// allocates, and leaves the model's Bytes reserved, or nothing after an error.
func Count(ctx context.Context, log *nextitem.Log, sessionGap time.Duration, reserve usage.Reserve) (*Model, error) {
	total, mostOfOneUser := countPurchases(log)
	if total > math.MaxInt32 {
		return nil, fmt.Errorf("counting orders: %d purchases are more than the %d that a model holds", total, math.MaxInt32)
	}

	// A log without purchases needs nothing for each item.
	items := log.Items
	if total == 0 {
		items = 0
	}

	// Each purchase may be an order of its own. Until they are sorted, an order takes a start, an item and a place.
	working := 3*numberBytes*int64(total+1) +
		int64(mostOfOneUser)*int64(unsafe.Sizeof(line{})) +
		int64(items)*int64(unsafe.Sizeof(habitTally{}))

	meter := reserve.NewMeter()
	if err := meter.Set(working + modelBytes(items, total, total)); err != nil {
		return nil, fmt.Errorf("counting orders: %w", err)
	}

	c := counter{
		orders:  lists{starts: make([]int32, 1, total+1), values: make([]int32, 0, total)},
		tallies: make([]habitTally, items),
		buffer:  make([]line, 0, mostOfOneUser),
	}

	model, err := c.count(ctx, log, sessionGap)
	if err != nil {
		meter.Release()
		return nil, fmt.Errorf("counting orders: %w", err)
	}
	meter.Lower(model.Bytes())

	return model, nil
}

func countPurchases(log *nextitem.Log) (total, mostOfOneUser int) {
	for user := range len(log.Starts) - 1 {
		purchases := 0
		for _, e := range historyOf(log, user) {
			if isPurchase(e, log.Types) {
				purchases++
			}
		}

		total += purchases
		mostOfOneUser = max(mostOfOneUser, purchases)
	}

	return total, mostOfOneUser
}

func historyOf(log *nextitem.Log, user int) []nextitem.Event {
	return log.Events[log.Starts[user]:log.Starts[user+1]]
}

// counter is the working memory of one Count.
type counter struct {
	orders  lists        // by user
	tallies []habitTally // by item
	buffer  []line       // for one user
}

func (c *counter) count(ctx context.Context, log *nextitem.Log, sessionGap time.Duration) (*Model, error) {
	for user := range len(log.Starts) - 1 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}

		c.addUser(appendLines(c.buffer, historyOf(log, user), log.Types, sessionGap))
	}

	orders, err := sortedOrders(ctx, c.orders)
	if err != nil {
		return nil, err
	}

	model := &Model{orders: orders, holders: orders.transposed(len(c.tallies))}
	model.habits, model.usual = learnHabits(c.tallies)

	return model, nil
}

func (c *counter) addUser(lines []line) {
	for order := range byOrder(lines) {
		for _, l := range order {
			c.orders.values = append(c.orders.values, l.item)
		}
		c.orders.starts = append(c.orders.starts, int32(len(c.orders.values)))
	}

	for bought := range byItem(lines) {
		c.tallies[bought[0].item].addBuyer(intervalsOf(bought))
	}
}

// sortedOrders returns a copy of the orders, in the sequence that a model keeps.
func sortedOrders(ctx context.Context, orders lists) (lists, error) {
	places := make([]int32, orders.len())
	for i := range places {
		places[i] = int32(i)
	}

	err := interruptible.Sort(ctx, places, func(a, b int32) int { return compareOrders(orders.at(a), orders.at(b)) })
	if err != nil {
		return lists{}, err
	}

	sorted := lists{starts: make([]int32, 1, len(orders.starts)), values: make([]int32, 0, len(orders.values))}
	for _, order := range places {
		sorted.values = append(sorted.values, orders.at(order)...)
		sorted.starts = append(sorted.starts, int32(len(sorted.values)))
	}

	return sorted, nil
}

func compareOrders(a, b []int32) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}

	return slices.Compare(a, b)
}
