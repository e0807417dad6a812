package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/covisit/covisit/store/internal/wire"
)

// Events are removed by rewriting the batches that hold them. That is done here rather than in SQL, where taking a batch
// apart and putting it together again costs several times as much.

// rewriteEvents is the most events that several batches may hold and still be rewritten together. Events that come one at
// a time make a batch each, and round trips for each of those would keep uploads waiting for minutes.
const rewriteEvents = 512

// A foundBatch is a batch that has an event to remove.
type foundBatch struct {
	// Address is its row's ctid, which holds for as long as other writers are kept out. Its number would not do: for a
	// dataset that its statistics lack, Postgres finds a number by scanning all of the dataset's batches.
	Address string
	// Size counts all of its events.
	Size int
}

// A takenBatch is a batch that has been deleted, in order to be inserted again.
type takenBatch struct {
	number int64
	events []storedEvent
}

// storedEvent is an event of a batch, in Postgres's binary format. Its id is nil if the batch has no array of IDs.
type storedEvent struct {
	user, item, time, id []byte
}

// An eventFilter picks the events to remove.
type eventFilter struct {
	// findBatches returns the batches that have such an event.
	findBatches func(ctx context.Context, tx pgx.Tx, dataset int64) ([]foundBatch, error)
	// removes is called once for each event of those batches.
	removes func(storedEvent) bool
}

// eventsBefore picks the events that are older than a time.
func eventsBefore(before time.Time) eventFilter {
	before = before.Truncate(time.Microsecond) // Postgres compares times to the microsecond.

	return eventFilter{
		findBatches: func(ctx context.Context, tx pgx.Tx, dataset int64) ([]foundBatch, error) {
			return batchesWhere(ctx, tx, dataset, `oldest < $2`, before)
		},
		removes: func(e storedEvent) bool { return wire.Time(e.time).Before(before) },
	}
}

// eventsOfItem picks the plays of an item.
func eventsOfItem(item string) eventFilter {
	return eventFilter{
		findBatches: func(ctx context.Context, tx pgx.Tx, dataset int64) ([]foundBatch, error) {
			return batchesWhere(ctx, tx, dataset, `$2 = ANY (items)`, item)
		},
		removes: func(e storedEvent) bool { return string(e.item) == item },
	}
}

// eventsOfUsers picks the plays of some users, and marks those who have any as found.
func eventsOfUsers(users userSet) eventFilter {
	return eventFilter{
		findBatches: func(ctx context.Context, tx pgx.Tx, dataset int64) ([]foundBatch, error) {
			return batchesOfUsers(ctx, tx, dataset, users)
		},
		removes: func(e storedEvent) bool {
			if !users.has(e.user) {
				return false
			}

			users.markFound(string(e.user))
			return true
		},
	}
}

// batchesWhere returns the batches that meet a condition, which is SQL and sees value as $2.
func batchesWhere[V string | time.Time](
	ctx context.Context, tx pgx.Tx, dataset int64, condition string, value V,
) ([]foundBatch, error) {
	rows, _ := tx.Query(ctx, `
		SELECT ctid::text, size FROM covisit.event_batches WHERE dataset_id = $1 AND `+condition, dataset, value)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[foundBatch])
	if err != nil {
		return nil, fmt.Errorf("searching the batches of events: %w", err)
	}
	return found, nil
}

// batchesOfUsers returns the batches in which any of the users has an event.
func batchesOfUsers(ctx context.Context, tx pgx.Tx, dataset int64, users userSet) ([]foundBatch, error) {
	if len(users) == 1 {
		return batchesWhere(ctx, tx, dataset, `$2 = ANY (users)`, users.sorted()[0])
	}

	// Postgres's operator && would compare every event with every user. Here each event takes one look-up.
	var found []foundBatch
	rows, _ := tx.Query(ctx, `SELECT ctid::text, users FROM covisit.event_batches WHERE dataset_id = $1`, binaryResults, dataset)
	err := eachRawRow(rows, "searching the batches of events", func(row [][]byte) error {
		for user := range wire.Elements(row[1]) {
			if users.has(user) {
				found = append(found, foundBatch{Address: string(row[0]), Size: wire.Len(row[1])})
				break
			}
		}
		return nil
	})
	return found, err
}

// deleteFromBatches removes the events that a filter picks, and returns how many they were. The caller keeps other writers
// out, and updates the holding.
//
// Each batch that has such an event is deleted and, unless it is left empty, inserted again with the events that it keeps.
// So a new column of event_batches must be added to takeBatches and writeKeptBatch, or it is lost.
func deleteFromBatches(ctx context.Context, tx pgx.Tx, dataset int64, filter eventFilter) (int64, error) {
	found, err := filter.findBatches(ctx, tx, dataset)
	if err != nil {
		return 0, err
	}

	var removed int64
	for _, addresses := range groupBatches(found) {
		batches, err := takeBatches(ctx, tx, addresses)
		if err != nil {
			return 0, err
		}

		var kept []takenBatch
		for _, batch := range batches {
			before := len(batch.events)
			batch.events = slices.DeleteFunc(batch.events, filter.removes)
			removed += int64(before - len(batch.events))

			if len(batch.events) > 0 {
				kept = append(kept, batch)
			}
		}

		if err := putBatches(ctx, tx, dataset, kept); err != nil {
			return 0, err
		}
	}
	return removed, nil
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

// takeBatches deletes the batches at some addresses, and returns them.
func takeBatches(ctx context.Context, tx pgx.Tx, addresses []string) ([]takenBatch, error) {
	rows, _ := tx.Query(ctx, `
		DELETE FROM covisit.event_batches WHERE ctid = ANY ($1::text[]::tid[])
		RETURNING number, users, items, times, ids`, binaryResults, addresses)

	var batches []takenBatch
	err := eachRawRow(rows, "deleting batches of events", func(row [][]byte) error {
		events := make([]storedEvent, 0, wire.Len(row[1]))
		events = wire.Fill(events, slices.Clone(row[1]), func(e *storedEvent, user []byte) { e.user = user })
		events = wire.Fill(events, slices.Clone(row[2]), func(e *storedEvent, item []byte) { e.item = item })
		events = wire.Fill(events, slices.Clone(row[3]), func(e *storedEvent, at []byte) { e.time = at })
		events = wire.Fill(events, slices.Clone(row[4]), func(e *storedEvent, id []byte) { e.id = id })

		batches = append(batches, takenBatch{number: wire.Int8(row[0]), events: events})
		return nil
	})
	return batches, err
}

// putBatches inserts batches that takeBatches returned. Each must have kept an event.
func putBatches(ctx context.Context, tx pgx.Tx, dataset int64, batches []takenBatch) error {
	if len(batches) == 0 {
		return nil
	}

	return copyInto(ctx, tx, "event_batches", batchColumns, func(out *wire.Copy) error {
		for _, batch := range batches {
			if err := writeKeptBatch(out, dataset, batch); err != nil {
				return err
			}
		}
		return nil
	})
}

// writeKeptBatch writes a batch as a row of batchColumns.
func writeKeptBatch(out *wire.Copy, dataset int64, batch takenBatch) error {
	events := batch.events

	// A time in the binary format is a count of microseconds, so it is compared and copied as a bigint.
	oldest := wire.Int8(events[0].time)
	newest := oldest
	for _, e := range events {
		oldest = min(oldest, wire.Int8(e.time))
		newest = max(newest, wire.Int8(e.time))
	}

	if err := out.Row(); err != nil {
		return err
	}

	out.Int8(dataset)
	out.Int8(batch.number)
	out.Int8(oldest)
	out.Int8(newest)
	out.Int4(int32(len(events)))
	wire.ArrayOf(out, pgtype.TextOID, events, func(e *storedEvent) { out.Text(string(e.user)) })
	wire.ArrayOf(out, pgtype.TextOID, events, func(e *storedEvent) { out.Text(string(e.item)) })
	wire.ArrayOf(out, pgtype.TimestamptzOID, events, func(e *storedEvent) { out.Int8(wire.Int8(e.time)) })

	if events[0].id == nil {
		out.Null()
	} else {
		wire.ArrayOf(out, pgtype.TextOID, events, func(e *storedEvent) { out.Text(string(e.id)) })
	}
	return nil
}
