package foryou

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/internal/storelimits"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

const (
	maxRequestEvents = storelimits.HistoryLength

	// untimedGap is how long after the event before it a request's event without a time took place, in microseconds.
	// The clock would not do: a list must be the same from an old log as from a live one.
	untimedGap = int64(time.Minute / time.Microsecond)
)

// Event is one that a request brings, and that is not stored.
type Event struct {
	Item string
	// Type is empty for a view.
	Type string
	// Time is zero for a minute after the event before.
	Time time.Time
	// Value is nil for none.
	Value          *float64
	Session, Order string
}

// checkEvents refuses a request's events if any cannot be used. It returns them but for the impressions, with
// store.NoTime where they have no time.
func checkEvents(events []Event) ([]store.HistoryEvent, error) {
	if len(events) > maxRequestEvents {
		return nil, problem.Errorf(problem.TooLarge, "too_many_events",
			"The request has %d events, but may have %d at most. Send the newest.", len(events), maxRequestEvents)
	}

	checked := make([]store.HistoryEvent, 0, len(events))
	for i, e := range events {
		// The field's name is formatted only for an ID that is refused.
		if format.CheckID(e.Item) != nil {
			return nil, check.ID(fmt.Sprintf("events[%d].item", i), e.Item)
		}

		eventType, err := format.ParseEventType(cmp.Or(e.Type, store.EventView))
		if err != nil {
			return nil, problem.BadParameter("events[%d].type cannot be used: %v.", i, err)
		}

		event := store.HistoryEvent{
			Item:    e.Item,
			Type:    eventType,
			Micros:  store.NoTime,
			Value:   math.NaN(),
			Session: store.HistoryID(e.Session),
			Order:   store.HistoryID(e.Order),
		}
		if !e.Time.IsZero() {
			event.Micros = e.Time.UnixMicro()
		}
		if e.Value != nil {
			event.Value = *e.Value
		}

		if event.Type != store.EventImpression {
			checked = append(checked, event)
		}
	}

	return checked, nil
}

// viewsOf returns a view without a time for each of some items.
func viewsOf(items []string) []store.HistoryEvent {
	views := make([]store.HistoryEvent, len(items))
	for i, item := range items {
		views[i] = store.HistoryEvent{Item: item, Type: store.EventView, Micros: store.NoTime, Value: math.NaN()}
	}

	return views
}

// A history is a user's events, oldest first, with what they mean.
type history struct {
	events  []store.HistoryEvent
	meaning *meaning
}

// newHistory puts a request's events after a user's own. They stay in their order, so none is given a time before that
// of the one that it follows.
func newHistory(own, sent []store.HistoryEvent, m *meaning) *history {
	previous := int64(store.NoTime)
	if len(own) > 0 {
		previous = own[len(own)-1].Micros
	}

	// nextTimes has, for each event that was sent, the first time that is known from it on.
	nextTimes := make([]int64, len(sent))
	next := int64(math.MaxInt64)
	for i, e := range slices.Backward(sent) {
		if e.Micros != store.NoTime {
			next = e.Micros
		}
		nextTimes[i] = next
	}

	events := slices.Grow(own, len(sent))
	for i, e := range sent {
		switch {
		case e.Micros != store.NoTime:
		case previous != store.NoTime:
			e.Micros = min(previous+untimedGap, nextTimes[i])
		case nextTimes[i] != math.MaxInt64:
			e.Micros = nextTimes[i] - untimedGap
		default:
			e.Micros = 0
		}

		e.Micros = max(e.Micros, previous)
		previous = e.Micros
		events = append(events, e)
	}

	return &history{events: events[max(len(events)-storelimits.HistoryLength, 0):], meaning: m}
}

// numbered returns the events as the mathematics takes them.
func (h *history) numbered(numberOfItem func(string) int32, numberOfType func(string) uint8) []nextitem.Event {
	events := make([]nextitem.Event, len(h.events))
	for i := range h.events {
		e := &h.events[i]
		events[i] = h.meaning.numbered(e, numberOfItem(e.Item), numberOfType(e.Type))
	}

	dateUntimed(events, 0)

	return events
}

// barred returns the items that a for-you list leaves out, each under the key that keyOf gives for an event's index.
// Those are the items whose last event is negative and, unless they are wanted, the items that have a goal event.
func barred[Key comparable](h *history, includeSeen bool, keyOf func(event int) Key) map[Key]struct{} {
	items := make(map[Key]struct{}, len(h.events))

	for i := range h.events {
		if h.meaning.isNegative(&h.events[i]) {
			items[keyOf(i)] = struct{}{}
		} else {
			delete(items, keyOf(i))
		}
	}

	if includeSeen {
		return items
	}

	for i := range h.events {
		e := &h.events[i]
		if h.meaning.isGoal(e.Type) && !h.meaning.isNegative(e) {
			items[keyOf(i)] = struct{}{}
		}
	}

	return items
}

// barredAmong returns the numbers of the barred items, given the result of numbered.
func (h *history) barredAmong(events []nextitem.Event, includeSeen bool) map[int32]struct{} {
	return barred(h, includeSeen, func(i int) int32 { return events[i].Item })
}

// isBarred returns a function that reports whether an item is among the barred.
func (h *history) isBarred(includeSeen bool) func(item string) bool {
	items := barred(h, includeSeen, func(i int) string { return h.events[i].Item })

	return func(item string) bool {
		_, found := items[item]

		return found
	}
}

// newestLiked returns up to so many distinct items whose last event is not negative, the newest first.
func (h *history) newestLiked(most int) []string {
	var liked []string
	met := map[string]bool{}

	for i := len(h.events) - 1; i >= 0 && len(liked) < most; i-- {
		e := &h.events[i]
		if !met[e.Item] && !h.meaning.isNegative(e) {
			liked = append(liked, e.Item)
		}
		met[e.Item] = true
	}

	return liked
}
