package events

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"time"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

const rangeRequestsNote = "The log has range requests (status 206), and each counts as a play. " +
	"To count a viewer's requests for one item once, set events.repeat_seconds: " +
	`PATCH the settings with {"events": {"repeat_seconds": 900}}.`

// Upload stores events. The plays among them show in the live lists at once.
func (s *Service) Upload(ctx context.Context, u ingest.Upload) (ingest.Report, error) {
	held := &eventSpool{spool: s.uploader.NewSpool()}

	horizon := &horizonWatch{held: held}

	put := func(ctx context.Context, to store.Upload) (store.Receipt, error) {
		events, err := held.forCommit()
		if err != nil {
			return store.Receipt{}, err
		}

		return s.committer.put(ctx, store.EventsUpload{Upload: to, Events: events, Observer: horizon}, held.count)
	}

	preview := func(ctx context.Context, to store.Upload) (store.Receipt, error) {
		return s.preview(ctx, store.EventsUpload{Upload: to, Observer: horizon}, held)
	}

	report, err := ingest.Run(ctx, s.uploader, u, ingest.Spec[format.Event]{
		Input: ingest.Input[format.Event]{
			Kind:        store.KindEvents,
			Read:        format.ReadEvents,
			SkipBadRows: true,
			OnRepeats:   "have an id that was seen before, and were dropped. If that column is not each event's own ID, leave it out of columns=.",
		},
		Spool:   held.spool,
		Hold:    held.add,
		Store:   put,
		Preview: preview,
	})
	if err != nil {
		return ingest.Report{}, err
	}

	if held.hasRangeRequests && s.countsEveryRepeat(ctx, u.Dataset) {
		report.Notes = append(report.Notes, rangeRequestsNote)
	}

	return report, nil
}

// preview returns the receipt that an upload would get, without a job.
func (s *Service) preview(ctx context.Context, u store.EventsUpload, held *eventSpool) (store.Receipt, error) {
	horizonStart, err := s.store.BeginEventsDryRun(ctx, u)
	if err != nil {
		return store.Receipt{}, err
	}

	var outside int64
	u.Events = func(yield func(store.Event, error) bool) {
		for event, err := range held.events {
			if err == nil && event.Type != store.EventImpression && event.Time.Before(horizonStart) {
				outside++
			}

			if !yield(event, err) {
				return
			}
		}
	}

	// Only an event with an ID can be a duplicate. Without those, the events are read only if some are outside the horizon.
	receipt := store.Receipt{Stored: int64(held.count)}
	if held.hasIDs {
		receipt.Stored, err = s.store.CountNewEvents(ctx, u)
	} else if held.timed > 0 && held.oldest < horizonStart.UnixMicro() {
		err = ingest.ReadThrough(ctx, u.Events)
	}
	if err != nil {
		return store.Receipt{}, err
	}

	receipt.Remarks = &store.Remarks{Notes: u.Observer.Notes(outside)}

	return receipt, nil
}

// countsEveryRepeat reports whether a dataset is known to count a viewer's repeated plays of an item each time. It
// only decides on a note for an upload that has succeeded, so it returns no error.
func (s *Service) countsEveryRepeat(ctx context.Context, dataset string) bool {
	current, err := settings.Read(ctx, s.store, dataset)
	if errors.Is(err, store.ErrNoDataset) { // After a dry run. A new dataset would count them.
		return true
	}

	return err == nil && current.Events.RepeatSeconds == 0
}

// An eventSpool holds an upload's events, and gives them back roughly in order of time, whatever the file's order.
// Each stored batch then spans little time, so that a replay and the removal of old events can pass over whole
// batches. Events with equal times keep the file's order, in which the later is the newer.
type eventSpool struct {
	spool *spool.Spool
	// payload is reused for each event.
	payload spool.Payload

	count                    int
	hasIDs, hasRangeRequests bool

	// timed counts the events that the horizon applies to, which are all but impressions. The times are theirs, in Unix
	// microseconds.
	timed          int
	oldest, newest int64
}

func (s *eventSpool) add(e *format.Event) error {
	group := timeGroup(e.Time, s.count)

	s.count++
	s.hasIDs = s.hasIDs || len(e.ID) > 0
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
