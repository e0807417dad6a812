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
// apart and putting it together again costs several times as much. Only one batch is in memory at a time.

// storedEvent is an event of a batch, in Postgres's binary format. Its id is nil if the batch has no array of IDs.
type storedEvent struct {
	user, item, time, id []byte
}

// An eventFilter picks the events to remove.
type eventFilter struct {
	// findBatches returns the numbers of the batches that have such an event.
	findBatches func(ctx context.Context, tx pgx.Tx, dataset int64) ([]int64, error)
	// removes is called once for each event of those batches.
	removes func(storedEvent) bool
}

// eventsBefore picks the events that are older than a time.
func eventsBefore(before time.Time) eventFilter {
	before = before.Truncate(time.Microsecond) // Postgres compares times to the microsecond.

	return eventFilter{
		findBatches: func(ctx context.Context, tx pgx.Tx, dataset int64) ([]int64, error) {
			return batchesWhere(ctx, tx, dataset, `oldest < $2`, before)
		},
		removes: func(e storedEvent) bool { return wire.Time(e.time).Before(before) },
	}
}

// eventsOfItem picks the plays of an item.
func eventsOfItem(item string) eventFilter {
	return eventFilter{
		findBatches: func(ctx context.Context, tx pgx.Tx, dataset int64) ([]int64, error) {
			return batchesWhere(ctx, tx, dataset, `$2 = ANY (items)`, item)
		},
		removes: func(e storedEvent) bool { return string(e.item) == item },
	}
}

// eventsOfUsers picks the plays of some users, and marks those who have any as found.
func eventsOfUsers(users userSet) eventFilter {
	return eventFilter{
		findBatches: func(ctx context.Context, tx pgx.Tx, dataset int64) ([]int64, error) {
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

// batchesWhere returns the numbers of the batches that meet a condition, which is SQL and sees value as $2.
func batchesWhere[V string | time.Time](
	ctx context.Context, tx pgx.Tx, dataset int64, condition string, value V,
) ([]int64, error) {
	rows, _ := tx.Query(ctx, `SELECT number FROM covisit.event_batches WHERE dataset_id = $1 AND `+condition, dataset, value)
	numbers, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return nil, fmt.Errorf("searching the batches of events: %w", err)
	}
	return numbers, nil
}

// batchesOfUsers returns the numbers of the batches in which any of the users has an event.
func batchesOfUsers(ctx context.Context, tx pgx.Tx, dataset int64, users userSet) ([]int64, error) {
	if len(users) == 1 {
		return batchesWhere(ctx, tx, dataset, `$2 = ANY (users)`, users.sorted()[0])
	}

	// Postgres's operator && would compare every event with every user. Here each event takes one look-up.
	var numbers []int64
	rows, _ := tx.Query(ctx, `SELECT number, users FROM covisit.event_batches WHERE dataset_id = $1`, binaryResults, dataset)
	err := eachRawRow(rows, "searching the batches of events", func(row [][]byte) error {
		for user := range wire.Elements(row[1]) {
			if users.has(user) {
				numbers = append(numbers, wire.Int8(row[0]))
				break
			}
		}
		return nil
	})
	return numbers, err
}

// deleteFromBatches removes the events that a filter picks, and returns how many they were. The caller keeps other writers
// out, and updates the holding.
//
// Each batch that has such an event is deleted and, unless it is left empty, inserted again with the events that it keeps.
// So a new column of event_batches must be added to takeBatch and putBatch, or it is lost.
func deleteFromBatches(ctx context.Context, tx pgx.Tx, dataset int64, filter eventFilter) (int64, error) {
	numbers, err := filter.findBatches(ctx, tx, dataset)
	if err != nil {
		return 0, err
	}

	var (
		removed int64
		events  []storedEvent
	)
	for _, number := range numbers {
		events, err = takeBatch(ctx, tx, dataset, number, events[:0])
		if err != nil {
			return 0, err
		}

		kept := slices.DeleteFunc(events, filter.removes)
		removed += int64(len(events) - len(kept))
		if len(kept) == 0 {
			continue
		}

		if err := putBatch(ctx, tx, dataset, number, kept); err != nil {
			return 0, err
		}
	}
	return removed, nil
}

// takeBatch deletes a batch and returns its events. It uses the capacity of events, which must be empty.
func takeBatch(ctx context.Context, tx pgx.Tx, dataset, number int64, events []storedEvent) ([]storedEvent, error) {
	rows, _ := tx.Query(ctx, `
		DELETE FROM covisit.event_batches WHERE dataset_id = $1 AND number = $2
		RETURNING users, items, times, ids`, binaryResults, dataset, number)
	err := eachRawRow(rows, "deleting a batch of events", func(row [][]byte) error {
		events = wire.Fill(events, slices.Clone(row[0]), func(e *storedEvent, user []byte) { e.user = user })
		events = wire.Fill(events, slices.Clone(row[1]), func(e *storedEvent, item []byte) { e.item = item })
		events = wire.Fill(events, slices.Clone(row[2]), func(e *storedEvent, at []byte) { e.time = at })
		events = wire.Fill(events, slices.Clone(row[3]), func(e *storedEvent, id []byte) { e.id = id })
		return nil
	})
	return events, err
}

// putBatch inserts some of the events that takeBatch returned, at least one, as the batch of that number.
func putBatch(ctx context.Context, tx pgx.Tx, dataset, number int64, events []storedEvent) error {
	// A time in the binary format is a count of microseconds, so it is compared and copied as a bigint.
	oldest := wire.Int8(events[0].time)
	newest := oldest
	for _, e := range events {
		oldest = min(oldest, wire.Int8(e.time))
		newest = max(newest, wire.Int8(e.time))
	}

	return copyInto(ctx, tx, "event_batches", batchColumns, func(out *wire.Copy) error {
		if err := out.Row(); err != nil {
			return err
		}

		out.Int8(dataset)
		out.Int8(number)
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
	})
}
