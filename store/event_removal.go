package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/internal/feedback"
	"github.com/covisit/covisit/store/internal/wire"
)

// Events are removed by rewriting the batches that hold them. That is done here rather than in SQL, where taking a batch
// apart and putting it together again costs several times as much.

// rewriteEvents is the most events that several batches may hold and still be rewritten together. Events that come one at
// a time make a batch each, and round trips for each of those would keep uploads waiting for minutes.
const rewriteEvents = 512

// A foundBatch is a batch that has an event to remove or change.
type foundBatch struct {
	// Address is its row's ctid, which holds for as long as other writers are kept out. Its number would not do: for a
	// dataset that its statistics lack, Postgres finds a number by scanning all of the dataset's batches.
	Address string
	Number  int64
	// Size counts all of its events.
	Size int
}

// An eventFilter picks the events to remove.
type eventFilter struct {
	// findBatches returns the batches that have such an event.
	findBatches func(ctx context.Context, tx pgx.Tx, table batchTable, dataset int64) ([]foundBatch, error)
	// removes is called for each event of those batches, and of the histories of the users who lose one. It may look
	// only at the user, the item and the time.
	removes func(Event) bool
	// forget takes the same clicks and purchases out of the record of a user who loses an event.
	forget func(*feedback.Record)
	// before is zero unless the filter picks all events that are older than it.
	before time.Time
	// deleteExposures removes the exposures of the same events. It comes last, since findBatches may read them.
	deleteExposures func(ctx context.Context, tx pgx.Tx, dataset int64) error
}

// eventsBefore picks the events that are older than a time.
func eventsBefore(before time.Time) eventFilter {
	before = before.Truncate(time.Microsecond) // Postgres compares times to the microsecond.

	return eventFilter{
		findBatches: func(ctx context.Context, tx pgx.Tx, table batchTable, dataset int64) ([]foundBatch, error) {
			return batchesWhere(ctx, tx, table, dataset, 0, `oldest < $3`, before)
		},
		removes: func(e Event) bool { return e.Time.Before(before) },
		forget:  func(record *feedback.Record) { record.ForgetBefore(before) },
		before:  before,
		deleteExposures: func(ctx context.Context, tx pgx.Tx, dataset int64) error {
			return deleteExposuresWhere(ctx, tx, dataset, `time < $2`, before)
		},
	}
}

// eventsOfItem picks the events of an item.
func eventsOfItem(item string) eventFilter {
	return eventFilter{
		findBatches: func(ctx context.Context, tx pgx.Tx, table batchTable, dataset int64) ([]foundBatch, error) {
			return batchesWhere(ctx, tx, table, dataset, 0, `$3 = ANY (items)`, item)
		},
		removes: func(e Event) bool { return e.Item == item },
		forget:  func(record *feedback.Record) { record.ForgetItem(item) },
		deleteExposures: func(ctx context.Context, tx pgx.Tx, dataset int64) error {
			return deleteExposuresOfItem(ctx, tx, dataset, item)
		},
	}
}

// eventsOfUsers picks the events of some users, and marks those who have any as found.
func eventsOfUsers(users userSet) eventFilter {
	return eventFilter{
		findBatches: func(ctx context.Context, tx pgx.Tx, table batchTable, dataset int64) ([]foundBatch, error) {
			return batchesOfUsers(ctx, tx, table, dataset, users, 0)
		},
		removes: func(e Event) bool {
			if _, isErased := users[e.User]; !isErased {
				return false
			}

			users.markFound(e.User)
			return true
		},
		forget: func(record *feedback.Record) { *record = feedback.Record{} },
		deleteExposures: func(ctx context.Context, tx pgx.Tx, dataset int64) error {
			return deleteExposuresWhere(ctx, tx, dataset, `user_id = ANY ($2)`, users.sorted())
		},
	}
}

// batchesWhere returns the batches after a number that meet a condition, which is SQL and sees value as $3.
func batchesWhere[V string | time.Time | []int64 | []string](
	ctx context.Context, tx pgx.Tx, table batchTable, dataset, after int64, condition string, value V,
) ([]foundBatch, error) {
	rows, _ := tx.Query(ctx, `
		SELECT ctid::text, number, size FROM covisit.`+string(table)+` WHERE dataset_id = $1 AND number > $2 AND `+condition,
		dataset, after, value)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[foundBatch])
	if err != nil {
		return nil, fmt.Errorf("searching %s: %w", table, err)
	}
	return found, nil
}

// batchesOfUsers returns the batches after a number in which any of the users has an event.
func batchesOfUsers(
	ctx context.Context, tx pgx.Tx, table batchTable, dataset int64, users userSet, after int64,
) ([]foundBatch, error) {
	if table == impressionBatches {
		return impressionBatchesOf(ctx, tx, dataset, users, after)
	}

	if len(users) == 1 {
		return batchesWhere(ctx, tx, table, dataset, after, `$3 = ANY (users)`, users.sorted()[0])
	}

	// Postgres's operator && would compare every event with every user. Here each event takes one look-up.
	var found []foundBatch
	rows, _ := tx.Query(ctx, `
		SELECT ctid::text, users, number FROM covisit.`+string(table)+` WHERE dataset_id = $1 AND number > $2`,
		binaryResults, dataset, after)
	err := eachRawRow(rows, "searching "+string(table), func(row [][]byte) error {
		for user := range wire.Elements(row[1]) {
			if users.has(user) {
				found = append(found, foundBatch{Address: string(row[0]), Number: wire.Int8(row[2]), Size: wire.Len(row[1])})
				break
			}
		}
		return nil
	})
	return found, err
}

// deleteEvents removes the events that a filter picks, from the histories and the reports too, and returns how many they
// were. The caller keeps other writers out, updates the holding, and goes on to call deleteImpressions.
func deleteEvents(ctx context.Context, tx pgx.Tx, dataset int64, filter eventFilter) (int64, error) {
	return eventBatches.delete(ctx, tx, dataset, filter)
}

// deleteImpressions is deleteEvents for impressions, but lowers their number itself.
func deleteImpressions(ctx context.Context, tx pgx.Tx, dataset int64, filter eventFilter) (int64, error) {
	removed, err := impressionBatches.delete(ctx, tx, dataset, filter)
	if err != nil {
		return 0, err
	}

	if err := filter.deleteExposures(ctx, tx, dataset); err != nil {
		return 0, err
	}
	return removed, uncountImpressions(ctx, tx, dataset, removed)
}

func uncountImpressions(ctx context.Context, tx pgx.Tx, dataset, removed int64) error {
	if removed == 0 {
		return nil
	}

	_, err := tx.Exec(ctx, `UPDATE covisit.event_streams SET impressions = impressions - $2 WHERE dataset_id = $1`, dataset, removed)
	if err != nil {
		return fmt.Errorf("lowering the number of impressions: %w", err)
	}
	return nil
}

// delete removes the events that a filter picks, and returns how many they were.
func (t batchTable) delete(ctx context.Context, tx pgx.Tx, dataset int64, filter eventFilter) (int64, error) {
	pruners, err := t.newPruners(ctx, tx, dataset, filter)
	if err != nil {
		return 0, err
	}

	// Unless their events must be known, the batches that have expired whole go first, without a look at those.
	var removed int64
	if !filter.before.IsZero() && pruners.histories == nil && pruners.feedback == nil {
		removed, err = t.deleteWholeBatches(ctx, tx, dataset, filter.before)
		if err != nil {
			return 0, err
		}
	}

	found, err := filter.findBatches(ctx, tx, t, dataset)
	if err != nil {
		return 0, err
	}

	withoutRemoved := func(events []Event) []Event {
		return slices.DeleteFunc(events, func(e Event) bool {
			if !filter.removes(e) {
				return false
			}

			removed++
			pruners.histories.note(e.User)
			pruners.feedback.note(&e)
			return true
		})
	}

	for _, addresses := range groupBatches(found) {
		if err := t.rewriteGroup(ctx, tx, dataset, addresses, withoutRemoved); err != nil {
			return 0, err
		}
		if err := pruners.pruneIfAtLeast(ctx, maxNotedUsers, maxNotedEvents); err != nil {
			return 0, err
		}
	}
	return removed, pruners.pruneIfAtLeast(ctx, 1, 1)
}

// deleteWholeBatches removes the batches that hold only events before a time, and returns how many events that was.
func (t batchTable) deleteWholeBatches(ctx context.Context, tx pgx.Tx, dataset int64, before time.Time) (int64, error) {
	var removed int64
	err := tx.QueryRow(ctx, `
		WITH gone AS (DELETE FROM covisit.`+string(t)+` WHERE dataset_id = $1 AND newest < $2 RETURNING size)
		SELECT coalesce(sum(size), 0) FROM gone`, dataset, before).Scan(&removed)
	if err != nil {
		return 0, fmt.Errorf("deleting expired batches: %w", err)
	}
	return removed, nil
}

// pruners take the events that are being removed out of what is kept for each user. Each is nil where nothing is.
type pruners struct {
	histories *historyPruner
	feedback  *feedbackPruner
}

func (t batchTable) newPruners(ctx context.Context, tx pgx.Tx, dataset int64, filter eventFilter) (p pruners, err error) {
	if t == eventBatches {
		p.histories, err = newHistoryPruner(ctx, tx, dataset, filter.removes)
		if err != nil {
			return pruners{}, err
		}
	}

	p.feedback, err = newFeedbackPruner(ctx, tx, dataset, filter.forget)
	return p, err
}

// pruneIfAtLeast prunes the histories if so many users have been noted, and the feedback if so many events have.
func (p pruners) pruneIfAtLeast(ctx context.Context, users, events int) error {
	if err := p.histories.pruneIfAtLeast(ctx, users); err != nil {
		return err
	}
	return p.feedback.pruneIfAtLeast(ctx, events)
}

// rewrite deletes each of some batches and, unless edit leaves it empty, inserts it again with the events that edit returns.
func (t batchTable) rewrite(ctx context.Context, tx pgx.Tx, dataset int64, found []foundBatch, edit func([]Event) []Event) error {
	for _, addresses := range groupBatches(found) {
		if err := t.rewriteGroup(ctx, tx, dataset, addresses, edit); err != nil {
			return err
		}
	}
	return nil
}

func (t batchTable) rewriteGroup(ctx context.Context, tx pgx.Tx, dataset int64, addresses []string, edit func([]Event) []Event) error {
	batches, err := t.take(ctx, tx, addresses)
	if err != nil {
		return err
	}

	var kept []eventBatch
	for _, batch := range batches {
		batch.events = edit(batch.events)
		if len(batch.events) > 0 {
			kept = append(kept, batch)
		}
	}

	return t.insert(ctx, tx, dataset, kept...)
}

// groupBatches returns the batches' addresses in groups, each of up to rewriteEvents events or else of one batch.
func groupBatches(batches []foundBatch) [][]string {
	var (
		groups [][]string
		room   int
	)
	for _, batch := range batches {
		if len(groups) == 0 || batch.Size > room {
			groups = append(groups, nil)
			room = rewriteEvents
		}

		last := len(groups) - 1
		groups[last] = append(groups[last], batch.Address)
		room -= batch.Size
	}
	return groups
}

// take deletes the batches at some addresses, and returns them.
func (t batchTable) take(ctx context.Context, tx pgx.Tx, addresses []string) ([]eventBatch, error) {
	rows, _ := tx.Query(ctx, `
		DELETE FROM covisit.`+string(t)+` WHERE ctid = ANY ($1::text[]::tid[])
		RETURNING number, `+batchArrays, binaryResults, addresses)
	return scanBatches(rows, "deleting from "+string(t))
}

// read returns the batches at some addresses.
func (t batchTable) read(ctx context.Context, tx pgx.Tx, addresses []string) ([]eventBatch, error) {
	rows, _ := tx.Query(ctx, `
		SELECT number, `+batchArrays+` FROM covisit.`+string(t)+` WHERE ctid = ANY ($1::text[]::tid[])`, binaryResults, addresses)
	return scanBatches(rows, "reading "+string(t))
}

// scanBatches reads rows of a number and the batchArrays.
func scanBatches(rows pgx.Rows, doing string) ([]eventBatch, error) {
	var batches []eventBatch
	err := eachRawRow(rows, doing, func(row [][]byte) error {
		events := decodeEvents(make([]Event, 0, wire.Len(row[1])), row[1:])
		batches = append(batches, eventBatch{number: wire.Int8(row[0]), events: events})
		return nil
	})
	return batches, err
}
