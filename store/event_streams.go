package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

// Stream is where a dataset's events stand.
type Stream struct {
	Versions
	Dataset string
	// Settings are the overrides of the dataset's settings for events.
	Settings json.RawMessage
	// Epoch rises when events that may have been counted are removed.
	Epoch     int64
	LastBatch int64
	// Newest is the time of the newest event, or nil if there is none.
	Newest    *time.Time
	ChangedAt time.Time
}

// selectStreams reads the fields of Stream, in their order.
const selectStreams = `
	SELECT ` + versionColumns + `, d.name, jsonb_strip_nulls(jsonb_build_object('events', d.settings -> 'events')),
	       s.epoch, s.last_batch, s.newest, s.changed_at
	FROM covisit.event_streams s
	JOIN covisit.datasets d ON d.id = s.dataset_id
	JOIN covisit.models m ON m.dataset_id = d.id AND m.name = 'events' `

// Streams returns the streams of these datasets or, for nil, of all that hold events.
func (s *Store) Streams(ctx context.Context, datasets []int64) ([]Stream, error) {
	rows, _ := s.pool.Query(ctx, selectStreams+`WHERE $1::bigint[] IS NULL OR d.id = ANY ($1)`, datasets)
	streams, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Stream])
	if err != nil {
		return nil, fmt.Errorf("reading the event streams: %w", err)
	}
	return streams, nil
}

// streamOf returns ErrNoDataset also for a dataset that exists but has never had events.
func streamOf(ctx context.Context, tx pgx.Tx, dataset int64) (Stream, error) {
	rows, _ := tx.Query(ctx, selectStreams+`WHERE d.id = $1`, dataset)
	stream, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Stream])
	if err != nil {
		return Stream{}, ifNoRows(ErrNoDataset, fmt.Errorf("reading the event stream: %w", err))
	}
	return stream, nil
}

// EventBatch is a batch of events as parallel slices.
type EventBatch struct {
	Number       int64
	Users, Items [][]byte
	// Seconds are Unix times, rounded down.
	Seconds []int64
}

// Replay says what to read of a stream, and takes it.
type Replay struct {
	// After is the last batch not to read.
	After int64
	// Since leaves out the batches that hold only older events.
	Since time.Time
	// Batch is called with each batch in order, which is valid only during the call.
	Batch func(*EventBatch)
}

// ReplayEvents reads a dataset's stream, and then the batches that plan asks for, from one snapshot.
func (s *Store) ReplayEvents(ctx context.Context, dataset int64, plan func(Stream) (Replay, error)) error {
	return pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		stream, err := streamOf(ctx, tx, dataset)
		if err != nil {
			return err
		}
		replay, err := plan(stream)
		if err != nil {
			return err
		}
		if replay.After >= stream.LastBatch {
			return nil
		}

		// The mode has Postgres plan each call afresh, since either bound may be the one that leaves few batches.
		rows, _ := tx.Query(ctx, `
			SELECT number, users, items, times FROM covisit.event_batches
			WHERE dataset_id = $1 AND number > $2 AND newest >= $3 ORDER BY number`,
			pgx.QueryExecModeCacheDescribe, binaryResults, dataset, replay.After, replay.Since)

		var batch EventBatch
		return eachRawRow(rows, "reading event_batches", func(row [][]byte) error {
			batch.Number = wire.Int8(row[0])
			batch.Users = slices.AppendSeq(batch.Users[:0], wire.Elements(row[1]))
			batch.Items = slices.AppendSeq(batch.Items[:0], wire.Elements(row[2]))
			batch.Seconds = wire.Fill(batch.Seconds[:0], row[3], func(second *int64, value []byte) {
				*second = wire.Time(value).Unix()
			})

			replay.Batch(&batch)
			return nil
		})
	})
}

// ExpireEvents removes the events that are past their retention, and forgets the IDs that need no remembering.
// Neither changes the live counts, and neither makes any model stale.
func (s *Store) ExpireEvents(ctx context.Context, b *Build, bounds BoundsFunc) error {
	// This commits apart from the build's transaction, so that uploads wait for this alone.
	return pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
		if err := datasetLock(b.Dataset).Shared(ctx, tx); err != nil {
			return err
		}
		if err := dataLock(b.DatasetID, KindEvents).Exclusive(ctx, tx); err != nil {
			return err
		}
		return expireEvents(ctx, tx, b.DatasetID, bounds)
	})
}

// expireEvents is ExpireEvents for a caller that already keeps other writers out.
func expireEvents(ctx context.Context, tx pgx.Tx, dataset int64, boundsOf BoundsFunc) error {
	stream, err := streamOf(ctx, tx, dataset)
	if err != nil {
		return err
	}
	if stream.Newest == nil {
		return nil
	}
	bounds, err := boundsOf(stream.Settings, *stream.Newest)
	if err != nil {
		return err
	}

	// An ID is kept while its event counts, and for at least one horizon after it arrived.
	_, err = tx.Exec(ctx, `
		DELETE FROM covisit.event_ids WHERE dataset_id = $1 AND received_at < now() - $2::interval AND time < $3`,
		dataset, bounds.Horizon, bounds.Counted)
	if err != nil {
		return fmt.Errorf("deleting old event IDs: %w", err)
	}
	if bounds.Kept.IsZero() {
		return nil
	}

	// The batches that have expired whole go first, since that needs no look at their events.
	_, err = tx.Exec(ctx, `
		WITH gone AS (DELETE FROM covisit.event_batches WHERE dataset_id = $1 AND newest < $2 RETURNING size)
		UPDATE covisit.holdings SET row_count = row_count - (SELECT coalesce(sum(size), 0) FROM gone)
		WHERE dataset_id = $1 AND kind = 'events'`, dataset, bounds.Kept)
	if err != nil {
		return fmt.Errorf("deleting expired batches: %w", err)
	}

	_, err = deleteEvents(ctx, tx, dataset, `b.oldest < $2`, `e.time < $2`, bounds.Kept)
	return err
}

// deleteEvents removes some events from their batches, lowers the holding's number of rows, and returns by how many.
//
// The two conditions are SQL, and see value as $2. One picks the batches b to rewrite, and the other the events e to
// leave out of them. A batch that is left empty is deleted.
func deleteEvents[V string | time.Time](
	ctx context.Context, tx pgx.Tx, dataset int64, batchCondition, eventCondition string, value V,
) (int64, error) {
	var removed int64
	err := tx.QueryRow(ctx, `
		WITH old AS (
			DELETE FROM covisit.event_batches b WHERE dataset_id = $1 AND `+batchCondition+` RETURNING *
		), new AS (
			INSERT INTO covisit.event_batches (dataset_id, number, oldest, newest, size, users, items, times, ids)
			SELECT $1, b.number, kept.* FROM old b CROSS JOIN LATERAL (
				SELECT min(e.time), max(e.time), count(*), array_agg(e.user_id), array_agg(e.item), array_agg(e.time),
				       array_agg(e.id) FILTER (WHERE e.id IS NOT NULL)
				FROM unnest(b.users, b.items, b.times, b.ids) AS e (user_id, item, time, id)
				WHERE NOT (`+eventCondition+`) HAVING count(*) > 0) kept
			RETURNING size
		), change AS (
			SELECT (SELECT coalesce(sum(size), 0) FROM old) - (SELECT coalesce(sum(size), 0) FROM new) AS removed
		)
		UPDATE covisit.holdings SET row_count = row_count - removed FROM change
		WHERE dataset_id = $1 AND kind = 'events' RETURNING removed`, dataset, value).Scan(&removed)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil // The dataset has never had events.
	}
	if err != nil {
		return 0, fmt.Errorf("rewriting batches of events: %w", err)
	}
	return removed, nil
}
