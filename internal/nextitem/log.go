package nextitem

import (
	"errors"
	"fmt"
	"math"
)

// Event is one thing that a user did with an item.
type Event struct {
	Time     int64   // Unix microseconds
	Item     int32   // below 0 for an item that the model does not know, which only a [Scorer] accepts
	Session  uint32  // 0 for none; otherwise only compared with the same user's other events
	Order    uint32  // likewise
	Value    float32 // a rating's value for the type "rating", else revenue or the like; NaN for none
	Type     uint8   // an index into [Log.Types], or what [Model.Type] returns
	Negative bool    // a return or a dislike: no sign of interest, and never a goal
}

// Type describes the events of one type. The model predicts a user's next event of a Goal type.
type Type struct {
	Name           string
	Goal, Purchase bool
}

// Term is a hashed title word, category or property value. Its weight is that of its kind, about 1. The model applies
// the inverse document frequency.
type Term struct {
	ID     uint64
	Weight float32
}

// Log is what a model learns from. Training does not change it, and the model keeps no reference to it.
type Log struct {
	Items   int      // numbered from 0, with those that have no events; ties go to the lower number
	Types   []Type   // at most 255
	Events  []Event  // grouped by user, each user's oldest first, and equal times in order of arrival
	Starts  []int    // user u has Events[Starts[u]:Starts[u+1]]
	Content [][]Term // by item; may be nil
}

const (
	// otherType stands for every type that the log did not have.
	otherType = math.MaxUint8
	// maxItems leaves a bit of an item's number free for a flag.
	maxItems = 1 << 30
)

func (l *Log) users() int { return max(len(l.Starts)-1, 0) }

// history returns the events of a user that training reads: the newest, so that a robot costs no more than a keen user.
func (l *Log) history(user int) []Event {
	return newest(l.Events[l.Starts[user]:l.Starts[user+1]], maxTrainedEvents)
}

func newest(events []Event, most int) []Event { return events[max(len(events)-most, 0):] }

func (l *Log) terms() int {
	total := 0
	for _, terms := range l.Content {
		total += len(terms)
	}

	return total
}

// check reports the first way in which the log is not as its fields describe.
func (l *Log) check() error {
	switch {
	case l.Items < 0 || l.Items > maxItems:
		return fmt.Errorf("the log has %d items, and may have up to %d", l.Items, maxItems)
	case len(l.Types) > otherType:
		return fmt.Errorf("the log has %d types, and may have up to %d", len(l.Types), otherType)
	case len(l.Events) > math.MaxInt32:
		return fmt.Errorf("the log has %d events, and may have up to %d", len(l.Events), math.MaxInt32)
	case len(l.Content) > l.Items:
		return fmt.Errorf("the log has content for %d items, but only %d items", len(l.Content), l.Items)
	case len(l.Starts) == 0 && len(l.Events) == 0:
		return nil
	case len(l.Starts) == 0 || l.Starts[0] != 0 || l.Starts[l.users()] != len(l.Events):
		return errors.New("the log's starts must run from 0 to the number of events")
	}

	for user := range l.users() {
		if l.Starts[user] > l.Starts[user+1] {
			return fmt.Errorf("the events of user %d end before they start", user)
		}
	}

	for i, event := range l.Events {
		if event.Item < 0 || int(event.Item) >= l.Items {
			return fmt.Errorf("event %d has item %d, and the log has %d items", i, event.Item, l.Items)
		}
		if int(event.Type) >= len(l.Types) {
			return fmt.Errorf("event %d has type %d, and the log has %d types", i, event.Type, len(l.Types))
		}
	}

	return nil
}
