package events

import (
	"encoding/binary"
	"iter"
	"time"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// An eventSpool holds an upload's events, and gives them back roughly in order of time, whatever the file's order.
// Each stored batch then spans little time, so that a replay and the removal of old events can pass over whole
// batches. Events with equal times keep the file's order, in which the later is the newer.
type eventSpool struct {
	spool *spool.Spool
	// payload is reused for each event.
	payload spool.Payload

	count            int
	hasRangeRequests bool

	// timed counts the events that the horizon applies to, which are all but impressions. The times are theirs, in Unix
	// microseconds.
	timed          int
	oldest, newest int64
}

func (s *eventSpool) add(e *format.Event) error {
	group := timeGroup(e.Time, s.count)

	s.count++
	s.hasRangeRequests = s.hasRangeRequests || e.Partial

	if e.Type != store.EventImpression {
		s.addTime(e.Time.UnixMicro())
	}

	s.payload = packEvent(e, s.payload[:0])

	return s.spool.Add(group[:], nil, s.payload)
}

func (s *eventSpool) addTime(t int64) {
	if s.timed == 0 || t < s.oldest {
		s.oldest = t
	}
	if s.timed == 0 || t > s.newest {
		s.newest = t
	}

	s.timed++
}

// timeGroup returns the spool's group for an event: its minute, and then which run of 65,536 rows it is in. A group
// is held in memory whole, and the second part bounds that however many events a minute has.
func timeGroup(at time.Time, row int) (group [12]byte) {
	// Groups are sorted as bytes. With the sign bit flipped, times before 1970 sort before the others.
	const signBit = 1 << 63

	binary.BigEndian.PutUint64(group[:8], uint64(at.Unix()/60)^signBit)
	binary.BigEndian.PutUint32(group[8:], uint32(row>>16))

	return group
}

// events yields the events that are held.
func (s *eventSpool) events(yield func(store.Event, error) bool) {
	for group, err := range s.spool.Groups() {
		if err != nil {
			yield(store.Event{}, err)
			return
		}

		for _, record := range group.Records {
			if !yield(unpackEvent(record.Fields), nil) {
				return
			}
		}
	}
}

// forCommit returns the events that are held. Those of a small upload are taken from the spool first: that may wait for
// memory or fail, which must not happen in a commit that other uploads share.
func (s *eventSpool) forCommit() (iter.Seq2[store.Event, error], error) {
	if s.count > maxSmallEvents {
		return s.events, nil
	}

	events := make([]store.Event, 0, s.count)
	for event, err := range s.events {
		if err != nil {
			return nil, err
		}

		events = append(events, event)
	}

	return inMemory(events), nil
}

// inMemory returns events in the form that the store takes them.
func inMemory(events []store.Event) iter.Seq2[store.Event, error] {
	return func(yield func(store.Event, error) bool) {
		for _, event := range events {
			if !yield(event, nil) {
				return
			}
		}
	}
}

// packEvent appends an event's fields to a payload. unpackEvent reads them back in the same order.
func packEvent(e *format.Event, payload spool.Payload) spool.Payload {
	payload = payload.Text(e.User).Text(e.Item).Int(e.Time.UnixMicro()).Text(e.ID)

	// An event without details ends here, and takes no room for them.
	if e.Type == "" && !e.HasValue && len(e.Session)+len(e.Order)+len(e.ListID) == 0 {
		return payload
	}

	payload = payload.String(e.Type).Text(e.Session).Text(e.Order).Text(e.ListID).Bool(e.HasValue)
	if e.HasValue {
		payload = payload.Float(e.Value)
	}

	return payload
}

func unpackEvent(fields spool.Fields) store.Event {
	var event store.Event
	event.User = fields.Text()
	event.Item = fields.Text()
	event.Time = time.UnixMicro(fields.Int())
	event.ID = fields.Text()

	if len(fields) == 0 {
		return event
	}

	event.Type = fields.Text()
	event.Session = fields.Text()
	event.Order = fields.Text()
	event.ListID = fields.Text()
	if fields.Bool() {
		event.Value = new(fields.Float())
	}

	return event
}
