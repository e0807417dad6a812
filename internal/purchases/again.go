package purchases

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/nextitem"
)

// Due is an item that a user has bought, and may buy again.
type Due struct {
	Item int32
	// Score is above 0 and at most 1. It is the user's loyalty to the item, times how well the time since its last
	// purchase fits the interval that is expected.
	Score float64
	// Orders is how many of the user's orders hold the item.
	Orders int
	// LastBought is when the last of those did, in Unix microseconds.
	LastBought int64
	// IntervalSeconds is the mean time between those orders. Without two at different times it is the item's typical
	// interval, or 0 if the model knows none.
	IntervalSeconds float64
}

// AgainBytesPerEvent is the most memory that [Model.Again] takes for each event of the history, its answer included.
const AgainBytesPerEvent = 112

const (
	// unknownIntervalSeconds is expected of an item that was bought once, until the model has seen any bought twice.
	unknownIntervalSeconds = 30 * 24 * 60 * 60

	// priorOrders is how many orders' worth of the item's share of repeating buyers is mixed into a user's loyalty.
	priorOrders = 1.0
	// priorSquares is the irregularity that a user's intervals are assumed to have besides what they show.
	priorSquares = 0.4

	// mostEarlyShare is the most that is left of a score just after a purchase.
	mostEarlyShare = 0.4
	// halfDueAt is the share of the interval by which half of the rest has come back.
	halfDueAt = 0.6
	// halfFadedAt is the number of intervals without a purchase after which a score has halved.
	halfFadedAt = 2.5
)

// Again returns all the items that a user has bought, the most due first, with ties to the lower number. It leaves
// out those whose last event is negative.
//
// The history is oldest first, and "now" is the time of its last event. Its events' types index types, which need not
// be those of the training. It may have items whose numbers are beyond the model's.
func (m *Model) Again(history []nextitem.Event, types []nextitem.Type, sessionGap time.Duration) []Due {
	lines := appendLines(make([]line, 0, len(history)), history, types, sessionGap)
	if len(lines) == 0 {
		return nil
	}

	now := history[len(history)-1].Time
	rejected := rejectedItems(history)

	due := make([]Due, 0, len(lines))
	for bought := range byItem(lines) {
		if item := bought[0].item; !rejected[item] {
			due = append(due, dueAt(now, bought, m.habitOf(item)))
		}
	}

	slices.SortFunc(due, func(a, b Due) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item))
	})

	return due
}

// rejectedItems returns the set of the items whose last event is negative.
func rejectedItems(history []nextitem.Event) map[int32]bool {
	rejected := map[int32]bool{}
	for _, e := range history {
		if e.Negative {
			rejected[e.Item] = true
		} else {
			delete(rejected, e.Item)
		}
	}

	return rejected
}

// dueAt scores an item by the user's lines of it, oldest first.
func dueAt(now int64, bought []line, h habit) Due {
	own := intervalsOf(bought)
	last := bought[len(bought)-1]
	intervalsPassed := secondsBetween(last.time, now) / expectedSeconds(own, h)

	due := Due{
		Item:            last.item,
		Score:           loyalty(own, h) * timeliness(intervalsPassed, own.irregularity()),
		Orders:          len(bought),
		LastBought:      last.time,
		IntervalSeconds: own.meanSeconds,
	}
	if own.count == 0 {
		due.IntervalSeconds = float64(h.seconds)
	}

	return due
}

// loyalty estimates the chance that the user buys the item again at all. It starts from the share of the item's buyers
// who do, and rises towards 1 each time that this user has.
func loyalty(own intervals, h habit) float64 {
	repeats := float64(own.count)

	return (repeats + priorOrders*float64(h.repeat)) / (repeats + priorOrders + 1)
}

// expectedSeconds is a weighted geometric mean of the user's own interval and the item's typical one. The more
// intervals the user has, and the more regular they are, the less the item's counts.
func expectedSeconds(own intervals, h habit) float64 {
	typical := float64(h.seconds)

	switch {
	case own.count == 0 && typical == 0:
		return unknownIntervalSeconds
	case own.count == 0:
		return typical
	case typical == 0:
		return own.meanSeconds
	}

	// This is the squared relative error of the user's mean. That of the item's interval, as a guess at any one user's,
	// is taken to be 1.
	uncertainty := own.irregularity() / float64(own.count)

	return own.meanSeconds * math.Pow(typical/own.meanSeconds, uncertainty/(1+uncertainty))
}

// irregularity estimates the squared coefficient of variation of the intervals. It tends to 0 for a user who buys by
// the calendar, and to 1 for one who buys at random moments.
func (own intervals) irregularity() float64 {
	return (own.squares + priorSquares) / float64(max(own.count, 1))
}

// timeliness is low just after a purchase, highest when about one interval has passed, and then falls slowly towards 0.
// The time since a purchase says less about an irregular buyer, whose score therefore starts higher.
func timeliness(intervalsPassed, irregularity float64) float64 {
	earlyShare := min(irregularity, mostEarlyShare)
	ripeness := math.Pow(intervalsPassed/halfDueAt, 4)
	rising := 1 - (1-earlyShare)/(1+ripeness)

	lateness := max(0, intervalsPassed-1) / (halfFadedAt - 1)
	fading := 1 / (1 + lateness*lateness)

	return rising * fading
}
