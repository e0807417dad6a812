package foryou

import (
	"slices"
	"strings"
	"time"

	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/internal/purchases"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// A meaning says what events mean under a dataset's settings. Training and serving both read events through it.
type meaning struct {
	// goals is nil if an event of any type is one.
	goals                []string
	purchases, negatives []string
	// minRating is the least rating that is no dislike.
	minRating  float64
	sessionGap time.Duration
	pairLimits purchases.Limits
}

func meaningOf(current settings.Settings) *meaning {
	m := &meaning{
		purchases:  current.Events.PurchaseTypes.All(),
		negatives:  current.Events.NegativeTypes.All(),
		sessionGap: time.Duration(current.Events.SessionSeconds) * time.Second,
		pairLimits: purchases.Limits{MinSupport: current.Events.MinSupport, MaxBasket: current.Events.MaxBasket},
	}

	if goal := current.ForYou.Goal; goal != nil {
		m.goals = goal.All()
	}
	if least := current.Ratings.MinRating; least != nil {
		m.minRating = max(*least, 0)
	}

	return m
}

func (m *meaning) isGoal(eventType string) bool {
	return m.goals == nil || slices.Contains(m.goals, eventType)
}

func (m *meaning) describe(eventType string) nextitem.Type {
	return nextitem.Type{Name: eventType, Goal: m.isGoal(eventType), Purchase: slices.Contains(m.purchases, eventType)}
}

func (m *meaning) isNegative(e *store.HistoryEvent) bool {
	// An event without a value has NaN, which is below nothing.
	isDislike := e.Type == store.EventRating && e.Value < m.minRating

	return e.Value < 0 || isDislike || slices.Contains(m.negatives, e.Type)
}

// numbered returns an event as the mathematics takes it, given the numbers of its item and its type.
func (m *meaning) numbered(e *store.HistoryEvent, item int32, eventType uint8) nextitem.Event {
	return nextitem.Event{
		Time:     e.Micros,
		Item:     item,
		Session:  e.Session,
		Order:    e.Order,
		Value:    float32(e.Value),
		Type:     eventType,
		Negative: m.isNegative(e),
	}
}

// dateUntimed gives a time to the ratings without one, with which a user's events start. They take the user's earliest,
// or else the fallback. They also become one order, since their sequence is that of their IDs and says nothing.
func dateUntimed(events []nextitem.Event, fallback int64) {
	untimed := 0
	for untimed < len(events) && events[untimed].Time == store.NoTime {
		untimed++
	}

	at := fallback
	if untimed < len(events) {
		at = events[untimed].Time
	}

	for i := range untimed {
		events[i].Time = at
		events[i].Order = 1
	}
}

// maxNamedTypes is how many types get a number of their own. It leaves room for the four that the others share.
const maxNamedTypes = 250

// A typeTable numbers the types of event that it is shown.
type typeTable struct {
	meaning *meaning
	types   []nextitem.Type
	numbers map[nextitem.Type]uint8
	byName  map[string]uint8
}

func newTypeTable(m *meaning) *typeTable {
	return &typeTable{meaning: m, numbers: map[nextitem.Type]uint8{}, byName: map[string]uint8{}}
}

// number returns a type's number. Once there are too many, those that mean the same share one, which has no name.
func (t *typeTable) number(name string) uint8 {
	if number, known := t.byName[name]; known {
		return number
	}

	described := t.meaning.describe(strings.Clone(name))
	isNamed := len(t.types) < maxNamedTypes
	if !isNamed {
		described.Name = ""
	}

	number, known := t.numbers[described]
	if !known {
		number = uint8(len(t.types))
		t.types = append(t.types, described)
		t.numbers[described] = number
	}

	if isNamed {
		t.byName[described.Name] = number
	}

	return number
}
