package events

import (
	"context"
	"errors"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

const rangeRequestsNote = "The log has range requests (status 206), and each counts as a play. " +
	"To count a user's requests for one item once, set events.repeat_seconds: " +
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

// countsEveryRepeat reports whether a dataset is known to count a user's repeated plays of an item each time. It
// only decides on a note for an upload that has succeeded, so it returns no error.
func (s *Service) countsEveryRepeat(ctx context.Context, dataset string) bool {
	current, err := settings.Read(ctx, s.store, dataset)
	if errors.Is(err, store.ErrNoDataset) { // After a dry run. A new dataset would count them.
		return true
	}

	return err == nil && current.Events.RepeatSeconds == 0
}
