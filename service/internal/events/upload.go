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
	observer := store.EventsObserver{Begin: horizon.begin, Notes: horizon.notes}

	put := func(ctx context.Context, to store.Upload) (store.Receipt, error) {
		events, err := held.forCommit()
		if err != nil {
			return store.Receipt{}, err
		}

		return s.committer.put(ctx, store.EventsUpload{Upload: to, Events: events, Observer: observer}, held.count)
	}

	preview := func(ctx context.Context, to store.Upload) (store.Receipt, error) {
		return s.store.PreviewEvents(ctx, store.EventsUpload{Upload: to, Events: held.events, Observer: observer})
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

// countsEveryRepeat reports whether a dataset is known to count a user's repeated plays of an item each time. It
// only decides on a note for an upload that has succeeded, so it returns no error.
func (s *Service) countsEveryRepeat(ctx context.Context, dataset string) bool {
	current, err := settings.Read(ctx, s.store, dataset)
	if errors.Is(err, store.ErrNoDataset) { // After a dry run. A new dataset would count them.
		return true
	}

	return err == nil && current.Events.RepeatSeconds == 0
}
