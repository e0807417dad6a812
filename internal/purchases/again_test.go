package purchases_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/internal/purchases"
)

const day = 24 * time.Hour

// daysAgo has, for each item, how many days before now a user bought it.
type daysAgo [][]int

// history returns those purchases, and a view of another item now.
func (d daysAgo) history() []nextitem.Event {
	var history []nextitem.Event
	for item, days := range d {
		for _, ago := range days {
			history = append(history, nextitem.Event{Time: -int64(ago) * day.Microseconds(), Item: int32(item)})
		}
	}
	slices.SortStableFunc(history, func(a, b nextitem.Event) int { return cmp.Compare(a.Time, b.Time) })

	return append(history, nextitem.Event{Item: 99, Type: view})
}

// every returns the days of regular purchases, of which the last was so many days ago.
func every(interval, times, last int) []int {
	days := make([]int, times)
	for i := range days {
		days[i] = last + i*interval
	}

	return days
}

func TestTheMoreDueOfTwoItemsComesFirst(t *testing.T) {
	t.Parallel()

	weekly := every(7, 5, 7)

	for name, c := range map[string]struct{ first, second []int }{
		"due before not yet due":                   {weekly, every(30, 5, 2)},
		"due before bought once, lately":           {weekly, []int{7}},
		"due before bought once, a month ago":      {weekly, []int{30}},
		"due before just bought":                   {weekly, every(7, 20, 0)},
		"due before half way":                      {weekly, every(14, 5, 7)},
		"a rarer item that is due before a daily":  {every(30, 3, 30), every(1, 60, 0)},
		"bought twice and due before just bought":  {every(30, 2, 30), every(7, 10, 0)},
		"a little overdue before half way":         {every(7, 5, 10), every(14, 5, 7)},
		"twice overdue before bought once":         {every(7, 5, 14), []int{10}},
		"due before abandoned":                     {every(30, 2, 30), every(7, 20, 200)},
		"not yet due before abandoned":             {every(30, 5, 10), every(7, 20, 200)},
		"bought often before seldom, if both due":  {every(7, 10, 7), every(7, 2, 7)},
		"an order in two parts does not mislead":   {[]int{30, 31, 60, 90, 120}, every(30, 5, 5)},
		"abandoned lately before abandoned longer": {every(7, 5, 50), every(7, 5, 300)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			// The item that should come first has the higher number, so that a tie would fail.
			history := daysAgo{c.second, c.first}.history()
			others := daysAgo{every(45, 3, 1), every(45, 3, 1)}.history()

			for name, model := range map[string]*purchases.Model{
				"no model":               nil,
				"trained on this user":   count(t, 100, history),
				"trained on other users": count(t, 100, others, others),
			} {
				due := model.Again(history, types, sessionGap)
				require.Len(t, due, 2, name)
				assert.Equal(t, int32(1), due[0].Item, "%s: %+v", name, due)
			}
		})
	}
}

func TestOtherBuyersDecideAmongItemsBoughtOnce(t *testing.T) {
	t.Parallel()

	const kettle, filters, tea, unknown = 0, 1, 2, 500

	others := daysAgo{kettle: {100}, filters: every(90, 3, 0), tea: every(10, 3, 0)}.history()
	model := count(t, 100, slices.Repeat([][]nextitem.Event{others}, 20)...)

	order := func(ago int) (items []int32) {
		bought := make(daysAgo, unknown+1)
		for _, item := range []int{kettle, filters, tea, unknown} {
			bought[item] = []int{ago}
		}

		for _, due := range model.Again(bought.history(), types, sessionGap) {
			items = append(items, due.Item)
		}

		return items
	}

	assert.Equal(t, []int32{tea, filters, unknown, kettle}, order(10))
	assert.Equal(t, []int32{filters, unknown, kettle, tea}, order(90))
}

func TestDueItemsEqualANaiveCount(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		const trainedItems, items = 4, 6

		histories := drawHistories(t, trainedItems)
		history := drawHistory(t, items)
		model := count(t, trainedItems, histories...)
		got := model.Again(history, types, sessionGap)

		rejected := map[int32]bool{}
		for _, e := range history {
			rejected[e.Item] = e.Negative
		}

		listed := 0
		for item := range int32(items) {
			times := naiveTimes(history, item)
			if len(times) == 0 || rejected[item] {
				continue
			}
			listed++

			i := slices.IndexFunc(got, func(due purchases.Due) bool { return due.Item == item })
			require.NotEqual(t, -1, i, "item %d is listed", item)

			interval := naiveInterval(times)
			if interval == 0 {
				interval = naiveTypical(histories, trainedItems, item)
			}

			require.Equal(t, len(times), got[i].Orders)
			require.Equal(t, times[len(times)-1], got[i].LastBought)
			require.InDelta(t, interval, got[i].IntervalSeconds, 1e-5*interval)
			require.Positive(t, got[i].Score)
			require.LessOrEqual(t, got[i].Score, 1.0)
		}

		require.Len(t, got, listed)
		require.True(t, slices.IsSortedFunc(got, func(a, b purchases.Due) int {
			return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item))
		}))

		// An old log gives the same scores as a live one.
		for i := range history {
			history[i].Time += 1e15
		}
		for i, due := range model.Again(history, types, sessionGap) {
			require.Equal(t, got[i].Score, due.Score)
		}
	})
}
