package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Events are appended to a dataset's stream in numbered batches, each one row of event_batches. This file has
// the appending, event_batches.go the rows, event_streams.go the reading, event_removal.go the removal, and
// event_previews.go the dry runs.

// A batch is written, read and rewritten whole, so these bound the memory that each of those takes.
const (
	// batchEvents is the most events that a batch holds. A server keeps reads waiting while it counts one.
	batchEvents = 4096
	// batchBytes is about the most that the texts of a batch's events take together.
	batchBytes = 512 << 10
)

// eventTables hold a dataset's events.
var eventTables = append([]string{string(eventBatches), string(impressionBatches), "event_ids", "user_histories"}, feedbackTables...)

// idHash is what event_ids holds of an event's ID.
type idHash = [16]byte

func (e Event) idHash() idHash {
	hash := sha256.Sum256([]byte(e.ID))
	return idHash(hash[:])
}

// EventBounds are the times at which a dataset's events stop mattering.
type EventBounds struct {
	// Counted is the start of the horizon.
	Counted time.Time
	// Kept is the time of the oldest event to keep; zero keeps all.
	Kept time.Time
	// Horizon is the least time for which an ID is remembered after it came.
	Horizon time.Duration
	// Attribution is nil if the reports are to count no purchases.
	Attribution *Attribution
}

// BoundsFunc gives the bounds under a dataset's settings, where its newest event is at that time.
type BoundsFunc func(overrides json.RawMessage, newest time.Time) (EventBounds, error)

// EventsUpload is events to be stored.
type EventsUpload struct {
	Upload
	Events iter.Seq2[Event, error]
	// NeedsNoJob says that the receipt may lack one. Impressions alone then cause no build.
	NeedsNoJob bool
	// Token is nil unless the events are to be stored only while their user's tokens have not been ended.
	Token *TokenCheck
	// Observer may add notes to the receipt.
	Observer EventsObserver
}

// An EventsObserver says what an upload does to the events that a dataset has. Either function may be nil.
type EventsObserver struct {
	// Begin is called before the upload's events are read. It is told what the dataset's settings override, and the time
	// of its newest event, which is zero if it has none or the upload replaces them. It returns where the horizon will
	// start once they are stored.
	Begin func(overrides json.RawMessage, newest time.Time) (horizonStart time.Time, err error)
	// Notes is called once they are stored, with the number of those before that time, impressions aside.
	Notes func(outside int64) []string
}

// begin calls Begin. Without one it returns the zero time, which no event is before.
func (o EventsObserver) begin(overrides json.RawMessage, newest *time.Time) (horizonStart time.Time, _ error) {
	if o.Begin == nil {
		return time.Time{}, nil
	}
	return o.Begin(overrides, *cmp.Or(newest, &time.Time{}))
}

func (o EventsObserver) notes(outside int64) []string {
	if o.Notes == nil {
		return nil
	}
	return o.Notes(outside)
}

// isOutside reports whether a horizon leaves the event out. None applies to impressions.
func (e Event) isOutside(horizonStart time.Time) bool {
	return e.Type != EventImpression && e.Time.Before(horizonStart)
}

// EventsCommit is uploads to one dataset that share a transaction. Their idempotency keys differ,
// and one that replaces comes alone.
type EventsCommit struct {
	Uploads []EventsUpload
	Bounds  BoundsFunc
}

// EventsReceipt is the outcome of one upload of events.
type EventsReceipt struct {
	Receipt
	// Late counts the stored events that were before the horizon when they came.
	Late int64
	// KeyReused says that this upload was refused, as for ErrKeyReused.
	KeyReused bool
	// TokenEnded says that it was refused, as for ErrTokenEnded.
	TokenEnded bool
}

// PutEvents appends events, all or none, and asks for a build. It returns a receipt for each upload.
func (s *Store) PutEvents(ctx context.Context, c EventsCommit) ([]EventsReceipt, error) {
	dataset := c.Uploads[0].Dataset
	receipts := make([]EventsReceipt, len(c.Uploads))
	err := s.writeTo(ctx, dataset, KindEvents, func(tx pgx.Tx) error {
		a, err := s.openAppender(ctx, tx, dataset, c.Bounds)
		if err != nil {
			return err
		}

		tokenHasEnded, err := s.findEndedTokens(ctx, tx, c.Uploads)
		if err != nil {
			return err
		}

		var (
			appended         []int // These are indexes into c.Uploads.
			urgent, needsJob bool
		)
		for i, upload := range c.Uploads {
			if tokenHasEnded[i] {
				receipts[i].TokenEnded = true
				continue
			}

			var isNew bool
			receipts[i], isNew, err = a.appendUpload(ctx, upload)
			if err != nil {
				return err
			}
			if isNew {
				appended = append(appended, i)
				urgent = urgent || upload.Hurry
				needsJob = needsJob || !upload.NeedsNoJob
			}
		}
		if len(appended) == 0 {
			return nil
		}

		job, err := s.closeAppender(ctx, a, urgent, needsJob)
		if err != nil {
			return err
		}

		for _, i := range appended {
			if job != nil {
				receipts[i].Job = new(*job) // Each caller gets a copy of its own.
			}

			err := saveReceipt(ctx, tx, a.dataset.ID, KindEvents, c.Uploads[i].Upload, receipts[i].Receipt)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return receipts, err
}

// An appender adds events to a dataset within one transaction. It holds the data's lock exclusively, so batches
// are numbered without gaps, in the order of their commits.
type appender struct {
	tx      pgx.Tx
	dataset datasetRef

	// These are the stream's, including the batches that the appender has written.
	lastBatch, impressions int64
	newest                 *time.Time
	// horizonStart is as of before this transaction. An earlier event is late.
	horizonStart time.Time
	// overrides are the dataset's settings.
	overrides json.RawMessage

	// pending are the events of the next batch, and pendingBytes the size of their texts.
	pending      []Event
	pendingBytes int
	// change is what the batches written so far do to the holding.
	change holdingChange
	// histories is nil unless the dataset keeps them, and they have all the earlier batches.
	histories *historyWriter
	// hasMerges says that some of the dataset's IDs may stand for other users.
	hasMerges bool
	// isFirst says that the dataset has had no events.
	isFirst bool

	feedback feedbackWriter
}

// openAppender locks a dataset's events, creating the dataset if need be.
func (s *Store) openAppender(ctx context.Context, tx pgx.Tx, name string, boundsOf BoundsFunc) (*appender, error) {
	dataset, err := lockOrCreateDataset(ctx, tx, name)
	if err != nil {
		return nil, err
	}

	a := &appender{tx: tx, dataset: dataset, change: holdingChange{kind: KindEvents}}
	a.feedback = feedbackWriter{feedbackLedger: newFeedbackLedger(tx, dataset.ID), lists: listChecker{key: s.secret.listKey(dataset.ID)}}

	var writesHistories bool
	batch := &pgx.Batch{}
	dataLock(dataset.ID, KindEvents).QueueExclusive(batch)
	batch.Queue(`
		SELECT d.settings, coalesce(s.last_batch, 0), coalesce(s.impressions, 0), s.newest, s.feedback_since,
		       coalesce(s.histories_through = s.last_batch, false), `+hasMergesSQL+`,
		       EXISTS (SELECT FROM covisit.scenario_versions WHERE dataset_id = $1)
		FROM covisit.datasets d LEFT JOIN covisit.event_streams s ON s.dataset_id = d.id
		WHERE d.id = $1`, dataset.ID).QueryRow(func(row pgx.Row) error {
		return row.Scan(&a.overrides, &a.lastBatch, &a.impressions, &a.newest, &a.feedback.since,
			&writesHistories, &a.hasMerges, &a.feedback.hasLists)
	})
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return nil, fmt.Errorf("reading the event stream of %s: %w", name, err)
	}

	a.isFirst = a.lastBatch == 0

	if writesHistories {
		a.histories = newHistoryWriter(tx, dataset.ID)
	}

	return a, a.applySettings(boundsOf)
}

func (a *appender) applySettings(boundsOf BoundsFunc) error {
	// A caller may leave boundsOf out for a dataset's first events.
	if a.newest == nil && boundsOf == nil {
		return nil
	}

	bounds, err := boundsOf(a.overrides, *cmp.Or(a.newest, new(time.Now())))
	if err != nil {
		return err
	}

	a.feedback.attribution = bounds.Attribution
	if a.newest != nil {
		a.horizonStart = bounds.Counted
	}
	return nil
}

// appendUpload appends an upload's events, and returns its receipt without a job. If its idempotency key has been used,
// it appends nothing, and returns the earlier receipt or one that says KeyReused.
func (a *appender) appendUpload(ctx context.Context, u EventsUpload) (_ EventsReceipt, isNew bool, _ error) {
	earlier, isRepeat, err := findReceipt(ctx, a.tx, a.dataset.ID, KindEvents, u.Upload)
	switch {
	case errors.Is(err, ErrKeyReused):
		return EventsReceipt{KeyReused: true}, false, nil
	case err != nil:
		return EventsReceipt{}, false, err
	case isRepeat:
		return EventsReceipt{Receipt: earlier}, false, nil
	}

	if u.Replace {
		if err := a.clear(ctx); err != nil {
			return EventsReceipt{}, false, err
		}
	}

	var counts appendCounts
	counts.outsideBefore, err = u.Observer.begin(a.overrides, a.newest)
	if err != nil {
		return EventsReceipt{}, false, err
	}

	if err := a.append(ctx, u.Events, &counts); err != nil {
		return EventsReceipt{}, false, err
	}

	receipt := Receipt{Stored: counts.stored, Remarks: counts.lists.remarks()}
	receipt.addNotes(u.Observer.notes(counts.outside))

	return EventsReceipt{Receipt: receipt, Late: counts.late}, true, nil
}

// clear removes all of the dataset's events. Batches go on being numbered from the last.
func (a *appender) clear(ctx context.Context) error {
	a.change.replaced = true
	a.newest = nil
	a.impressions = 0
	a.horizonStart = time.Time{}
	a.feedback.since = nil

	for _, table := range eventTables {
		if err := clearTable(ctx, a.tx, table, a.dataset.ID); err != nil {
			return err
		}
	}
	return nil
}

// appendCounts say how many events were stored, and how many of those were late.
type appendCounts struct {
	stored, late int64
	lists        listFaults
	// outside counts those before outsideBefore, for an EventsObserver.
	outside       int64
	outsideBefore time.Time
}

// append adds events, but for those whose ID has been seen. The last of them may stay pending, to share a batch
// with the next call's.
func (a *appender) append(ctx context.Context, events iter.Seq2[Event, error], counts *appendCounts) error {
	// Repeats are looked for a batch at a time. a.pending[:checked] is already deduplicated.
	checked := len(a.pending)
	for event, err := range events {
		if err != nil {
			return err
		}

		a.pending = append(a.pending, event)
		a.pendingBytes += event.textBytes()
		if len(a.pending) >= batchEvents || a.pendingBytes >= batchBytes {
			if err := a.admit(ctx, checked, counts); err != nil {
				return err
			}
			checked = len(a.pending)
		}
	}

	return a.admit(ctx, checked, counts)
}

// admit drops the repeats among the pending events from an index on, and adds the rest to the counts.
// It then writes a batch, if at least half of one is left.
func (a *appender) admit(ctx context.Context, from int, counts *appendCounts) error {
	a.pendingBytes -= textBytesOf(a.pending[from:])

	admitted, err := a.dropRepeats(ctx, a.pending[from:])
	if err != nil {
		return err
	}
	a.pending = a.pending[:from+len(admitted)]

	if err := a.feedback.removeForeignLists(ctx, admitted, a.hasMerges, &counts.lists); err != nil {
		return err
	}

	counts.stored += int64(len(admitted))
	for i := range admitted {
		if admitted[i].isOutside(a.horizonStart) {
			counts.late++
		}
		if admitted[i].isOutside(counts.outsideBefore) {
			counts.outside++
		}
	}

	a.pendingBytes += textBytesOf(admitted)

	if len(a.pending) < batchEvents/2 && a.pendingBytes < batchBytes/2 {
		return nil
	}
	return a.flush(ctx)
}

// dropRepeats records the events' IDs, and removes in place the events whose ID was seen before.
func (a *appender) dropRepeats(ctx context.Context, events []Event) ([]Event, error) {
	var (
		hashes []idHash
		times  []time.Time
	)
	for _, event := range events {
		if event.ID != "" {
			hashes = append(hashes, event.idHash())
			times = append(times, event.Time)
		}
	}
	if len(hashes) == 0 {
		return events, nil
	}

	unseen := make(map[idHash]bool, len(hashes))
	rows, _ := a.tx.Query(ctx, `
		INSERT INTO covisit.event_ids (dataset_id, hash, time) SELECT $1, * FROM unnest($2::uuid[], $3::timestamptz[])
		ON CONFLICT DO NOTHING RETURNING hash`, binaryResults, a.dataset.ID, hashes, times)
	err := eachRawRow(rows, "recording the events' IDs", func(row [][]byte) error {
		unseen[idHash(row[0])] = true
		return nil
	})
	if err != nil {
		return nil, err
	}

	kept := events[:0]
	for _, event := range events {
		if event.ID == "" {
			kept = append(kept, event)
			continue
		}

		hash := hashes[0]
		hashes = hashes[1:]
		if unseen[hash] {
			kept = append(kept, event)
			delete(unseen, hash) // A second event with this ID, even among these, is a repeat.
		}
	}
	return kept, nil
}

// flush writes the pending events, if there are any, under the next number: the impressions as a batch of their table,
// and the others as a batch of theirs.
func (a *appender) flush(ctx context.Context) error {
	if len(a.pending) == 0 {
		return nil
	}

	if a.hasMerges {
		if err := renameMergedUsers(ctx, a.tx, a.dataset.ID, a.pending); err != nil {
			return err
		}
	}

	a.lastBatch++
	if err := a.addFeedback(ctx, eventBatch{number: a.lastBatch, events: a.pending}); err != nil {
		return err
	}

	var impressions []Event
	others := slices.DeleteFunc(a.pending, func(e Event) bool {
		if e.Type == EventImpression {
			impressions = append(impressions, e)
		}
		return e.Type == EventImpression
	})

	a.pending = a.pending[:0]
	a.pendingBytes = 0

	if len(impressions) > 0 {
		a.impressions += int64(len(impressions))

		err := impressionBatches.insert(ctx, a.tx, a.dataset.ID, eventBatch{number: a.lastBatch, events: impressions})
		if err != nil {
			return err
		}
	}

	if len(others) == 0 {
		return nil
	}
	return a.write(ctx, eventBatch{number: a.lastBatch, events: others})
}

// addFeedback counts a batch that has not been stored yet in the reports, and for fatigue.
func (a *appender) addFeedback(ctx context.Context, batch eventBatch) error {
	if err := a.feedback.add(ctx, batch.events); err != nil {
		return err
	}

	hasImpressions := a.impressions > 0 || slices.ContainsFunc(batch.events, func(e Event) bool { return e.Type == EventImpression })
	return insertExposures(ctx, a.tx, a.dataset.ID, batch, hasImpressions)
}

// write stores a batch of events that are no impressions.
func (a *appender) write(ctx context.Context, batch eventBatch) error {
	_, newest := batch.span()
	if a.newest == nil || newest.After(*a.newest) {
		a.newest = &newest
	}
	a.change.rows += int64(len(batch.events))

	if err := eventBatches.insert(ctx, a.tx, a.dataset.ID, batch); err != nil {
		return err
	}

	if a.histories == nil {
		return nil
	}
	return a.histories.add(ctx, batch)
}

// closeAppender writes what is pending, moves the stream on, and returns the build that will include the events.
// Without needsJob, that is nil if they were all impressions.
func (s *Store) closeAppender(ctx context.Context, a *appender, urgent, needsJob bool) (*Job, error) {
	if err := a.flush(ctx); err != nil {
		return nil, err
	}

	if a.histories != nil {
		if err := a.histories.flush(ctx); err != nil {
			return nil, err
		}
	}

	batch := &pgx.Batch{}
	a.feedback.queueTotals(batch)

	// Replacing the events raises the epoch, so that every server counts afresh.
	batch.Queue(`
		INSERT INTO covisit.event_streams AS s (dataset_id, last_batch, newest, impressions, feedback_since) VALUES ($1, $2, $3, $5, $7)
		ON CONFLICT (dataset_id) DO UPDATE SET
			last_batch = $2, newest = $3, epoch = s.epoch + $4::boolean::integer, changed_at = now(), impressions = $5,
			histories_through = CASE WHEN $6 THEN $2 ELSE s.histories_through END, feedback_since = $7`,
		a.dataset.ID, a.lastBatch, a.newest, a.change.replaced, a.impressions, a.histories != nil, a.feedback.since)
	if err := a.tx.SendBatch(ctx, batch).Close(); err != nil {
		return nil, fmt.Errorf("updating the event stream of %s: %w", a.dataset.Name, err)
	}

	a.change.teachesNothing = a.change.rows == 0 && !a.change.replaced
	if a.change.teachesNothing && !needsJob && !a.isFirst {
		return nil, nil //nolint:nilnil // No job is the answer.
	}

	return s.finishUpload(ctx, a.tx, a.dataset, a.change, urgent)
}
