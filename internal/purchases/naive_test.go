package purchases_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/contingency"
	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/internal/purchases"
)

const sessionGap = 30 * time.Minute

const (
	purchase = iota
	view
	subscription
)

var types = []nextitem.Type{
	purchase:     {Name: "purchase", Purchase: true},
	view:         {Name: "view", Goal: true},
	subscription: {Name: "subscription", Purchase: true},
}

func logOf(items int, histories ...[]nextitem.Event) *nextitem.Log {
	log := &nextitem.Log{Items: items, Types: types, Starts: []int{0}}
	for _, history := range histories {
		log.Events = append(log.Events, history...)
		log.Starts = append(log.Starts, len(log.Events))
	}

	return log
}

// drawHistory makes up one user's events, with pauses on both sides of the session gap.
func drawHistory(t *rapid.T, items int) []nextitem.Event {
	pause := rapid.SampledFrom([]time.Duration{0, 0, time.Minute, sessionGap - time.Microsecond, sessionGap, 100 * time.Hour})
	number := rapid.SampledFrom([]uint32{0, 0, 0, 1, 2, math.MaxUint32})
	now := rapid.Int64Range(-1e9, 1e9).Draw(t, "start")

	history := make([]nextitem.Event, rapid.IntRange(0, 25).Draw(t, "events"))
	for i := range history {
		now += pause.Draw(t, "pause").Microseconds()
		history[i] = nextitem.Event{
			Time:     now,
			Item:     rapid.Int32Range(0, int32(items)-1).Draw(t, "item"),
			Session:  number.Draw(t, "session"),
			Order:    number.Draw(t, "order"),
			Type:     rapid.Uint8Range(purchase, subscription).Draw(t, "type"),
			Negative: rapid.IntRange(0, 7).Draw(t, "sign") == 7,
		}
	}

	return history
}

func drawHistories(t *rapid.T, items int) [][]nextitem.Event {
	histories := make([][]nextitem.Event, rapid.IntRange(0, 8).Draw(t, "users"))
	for user := range histories {
		histories[user] = drawHistory(t, items)
	}

	return histories
}

// naiveOrder has the time of each item's first purchase in an order.
type naiveOrder map[int32]int64

func naiveOrders(histories ...[]nextitem.Event) []naiveOrder {
	orders := map[string]naiveOrder{}
	for user, history := range histories {
		for i, e := range history {
			if e.Type == view || e.Negative {
				continue
			}

			runStart := i
			for runStart > 0 && history[runStart].Time-history[runStart-1].Time < sessionGap.Microseconds() {
				runStart--
			}

			name := fmt.Sprint(user, "run", runStart)
			if e.Session != 0 {
				name = fmt.Sprint(user, "session", e.Session)
			}
			if e.Order != 0 {
				name = fmt.Sprint(user, "order", e.Order)
			}

			if orders[name] == nil {
				orders[name] = naiveOrder{}
			}
			if _, found := orders[name][e.Item]; !found {
				orders[name][e.Item] = e.Time
			}
		}
	}

	return slices.Collect(maps.Values(orders))
}

// naivePair applies the definitions to two items, and reports whether their pair is listed.
func naivePair(orders []naiveOrder, a, b int32, limits purchases.Limits) (purchases.Pair, bool) {
	var table contingency.Table
	for _, order := range orders {
		if len(order) > limits.MaxBasket {
			continue
		}

		_, hasA := order[a]
		_, hasB := order[b]

		table.All++
		if hasA {
			table.Row++
		}
		if hasB {
			table.Column++
		}
		if hasA && hasB {
			table.Both++
		}
	}
	if a == b || table.Both < int64(limits.MinSupport) {
		return purchases.Pair{}, false
	}

	return purchases.Pair{
		Item:       b,
		Together:   table.Both,
		Confidence: float64(table.Both) / float64(table.Row),
		Lift:       float64(table.Both*table.All) / float64(table.Row*table.Column),
		Score:      table.LLR(),
	}, true
}

func figureOf(p purchases.Pair, by purchases.Figure) float64 {
	return [...]float64{
		purchases.ByScore:      p.Score,
		purchases.ByTogether:   float64(p.Together),
		purchases.ByConfidence: p.Confidence,
		purchases.ByLift:       p.Lift,
	}[by]
}

func byScoreThenItem(a, b purchases.Scored) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item))
}

// naiveTimes returns the times of one user's orders of an item, oldest first.
func naiveTimes(history []nextitem.Event, item int32) []int64 {
	var times []int64
	for _, order := range naiveOrders(history) {
		if at, found := order[item]; found {
			times = append(times, at)
		}
	}
	slices.Sort(times)

	return times
}

// naiveInterval returns the mean of the seconds between distinct times, or 0.
func naiveInterval(times []int64) float64 {
	times = slices.Compact(slices.Clone(times))
	if len(times) < 2 {
		return 0
	}

	return float64(times[len(times)-1]-times[0]) / 1e6 / float64(len(times)-1)
}

// naiveTypical returns the geometric mean of the intervals of an item's repeating buyers, and of one more who has the
// geometric mean of everybody's.
func naiveTypical(histories [][]nextitem.Event, items int, item int32) float64 {
	var all, own []float64
	for _, history := range histories {
		for other := range int32(items) {
			interval := naiveInterval(naiveTimes(history, other))
			if interval == 0 {
				continue
			}

			all = append(all, interval)
			if other == item {
				own = append(own, interval)
			}
		}
	}
	if len(all) == 0 {
		return 0
	}

	return geometricMean(append(own, geometricMean(all)))
}

func geometricMean(values []float64) float64 {
	mean := 1.0
	for _, value := range values {
		mean *= math.Pow(value, 1/float64(len(values)))
	}

	return mean
}
