package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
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

// StreamVersion tells whether a dataset's live lists may have changed. Its fields are those of Versions.
type StreamVersion struct{ Data, Catalog int64 }

// StreamVersions returns, by dataset, the versions of these datasets or, for nil, of all that hold events. It costs a
// small part of what Streams does, and so suits polling.
func (s *Store) StreamVersions(ctx context.Context, datasets []int64) (map[int64]StreamVersion, error) {
	query := `SELECT dataset_id, input_version, name = 'events' FROM covisit.models WHERE name IN ('events', 'items')`

	var rows pgx.Rows
	if datasets == nil {
		rows, _ = s.pool.Query(ctx, query, binaryResults)
	} else {
		rows, _ = s.pool.Query(ctx, query+` AND dataset_id = ANY ($1)`, binaryResults, datasets)
	}

	versions := make(map[int64]StreamVersion, len(datasets))
	err := eachRawRow(rows, "reading the versions of the event streams", func(row [][]byte) error {
		dataset := wire.Int8(row[0])
		isEvents := wire.Bool(row[2])

		version := versions[dataset]
		if isEvents {
			version.Data = wire.Int8(row[1])
		} else {
			version.Catalog = wire.Int8(row[1])
		}
		versions[dataset] = version
		return nil
	})
	if err != nil {
		return nil, err
	}

	maps.DeleteFunc(versions, func(_ int64, version StreamVersion) bool { return version.Data == 0 })
	return versions, nil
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

// EventBatch is the plays of a batch of events, as parallel slices.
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
	// Batch is called with each batch in order, which is valid only during the call. To stop the replay, it ends
	// the context.
	Batch func(*EventBatch)
	// NegativeTypes are the types of event that are no plays. Nor is an event whose value is below 0, or a click in a list.
	NegativeTypes []string
}

// keepPlays removes from a batch the events that are no plays, given three more of its arrays.
func (r Replay) keepPlays(batch *EventBatch, types, values, listIDs []byte) {
	isNegative := func(eventType string) bool { return slices.Contains(r.NegativeTypes, cmp.Or(eventType, EventView)) }
	if types == nil && values == nil && !isNegative(EventView) {
		return
	}

	type traits struct {
		eventType              []byte
		isBelowZero, hasListID bool
	}
	events := make([]traits, len(batch.Seconds))
	wire.Fill(events, types, func(e *traits, eventType []byte) { e.eventType = eventType })
	wire.Fill(events, values, func(e *traits, value []byte) { e.isBelowZero = value != nil && wire.Float8(value) < 0 })
	wire.Fill(events, listIDs, func(e *traits, id []byte) { e.hasListID = len(id) > 0 })

	kept := 0
	for i, e := range events {
		isListClick := e.hasListID && string(e.eventType) == EventClick
		if e.isBelowZero || isListClick || isNegative(string(e.eventType)) {
			continue
		}

		batch.Users[kept] = batch.Users[i]
		batch.Items[kept] = batch.Items[i]
		batch.Seconds[kept] = batch.Seconds[i]
		kept++
	}

	batch.Users = batch.Users[:kept]
	batch.Items = batch.Items[:kept]
	batch.Seconds = batch.Seconds[:kept]
}

// CountReplay returns how many events a replay of all of a dataset's batches reads, given its Since.
func (s *Store) CountReplay(ctx context.Context, dataset int64, since time.Time) (int64, error) {
	var events int64
	err := s.pool.QueryRow(ctx, `
		SELECT coalesce(sum(size), 0) FROM covisit.event_batches WHERE dataset_id = $1 AND newest >= $2`,
		dataset, since).Scan(&events)
	if err != nil {
		return 0, fmt.Errorf("counting the events to replay: %w", err)
	}
	return events, nil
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
			SELECT number, users, items, times, types, amounts, list_ids FROM covisit.event_batches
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

			replay.keepPlays(&batch, row[4], row[5], row[6])

			replay.Batch(&batch)
			return ctx.Err()
		})
	})
}

// ExpireEvents removes the events that are past their retention, and forgets the IDs that need no remembering.
// Neither changes the live counts, so the events' own model stays fresh. Any other model that reads events is built
// again if some were removed, since no erasure could find them in order to take them out of its results. For a
// Trained model, that waits until its retraining is due.
func (s *Store) ExpireEvents(ctx context.Context, b *Build, bounds BoundsFunc) error {
	return s.writeEventsBeside(ctx, b, func(tx pgx.Tx) error {
		removed, err := expireEvents(ctx, tx, b.DatasetID, bounds)
		if err != nil || removed == 0 {
			return err
		}

		return s.rebuildAfterExpiry(ctx, tx, datasetRef{ID: b.DatasetID, Name: b.Dataset})
	})
}

// writeEventsBeside runs fn for a build, with all other writers of the dataset's events kept out. It commits apart from
// the build's transaction, so that uploads wait for fn alone.
func (s *Store) writeEventsBeside(ctx context.Context, b *Build, fn func(pgx.Tx) error) error {
	return pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
		if err := datasetLock(b.Dataset).Shared(ctx, tx); err != nil {
			return err
		}
		if err := dataLock(b.DatasetID, KindEvents).Exclusive(ctx, tx); err != nil {
			return err
		}

		return fn(tx)
	})
}

// rebuildAfterExpiry requests a build of each model whose results may hold expired events.
func (s *Store) rebuildAfterExpiry(ctx context.Context, tx pgx.Tx, dataset datasetRef) error {
	models := s.models.Load()
	names := models.staleAfterExpiry()
	if len(names) == 0 {
		return nil
	}

	stale, err := models.raiseVersions(ctx, tx, &pgx.Batch{}, dataset.ID, names)
	if err != nil {
		return err
	}

	for _, model := range stale {
		if _, err := s.requestBuild(ctx, tx, dataset, model, paced); err != nil {
			return err
		}
	}
	return nil
}

// expireEvents removes the expired events and IDs, and returns how many events that was. The caller keeps other writers
// out and, if any events were removed, makes stale the models that staleAfterExpiry names.
func expireEvents(ctx context.Context, tx pgx.Tx, dataset int64, boundsOf BoundsFunc) (int64, error) {
	stream, err := streamOf(ctx, tx, dataset)
	if err != nil {
		return 0, err
	}
	if stream.Newest == nil {
		return 0, nil
	}

	bounds, err := boundsOf(stream.Settings, *stream.Newest)
	if err != nil {
		return 0, err
	}

	// An ID is kept while its event counts, and for at least one horizon after it arrived.
	_, err = tx.Exec(ctx, `
		DELETE FROM covisit.event_ids WHERE dataset_id = $1 AND received_at < now() - $2::interval AND time < $3`,
		dataset, bounds.Horizon, bounds.Counted)
	if err != nil {
		return 0, fmt.Errorf("deleting old event IDs: %w", err)
	}

	if bounds.Kept.IsZero() {
		return 0, nil
	}

	removed, err := deleteEventsBefore(ctx, tx, dataset, bounds.Kept)
	if err != nil || removed == 0 {
		return 0, err
	}

	_, err = tx.Exec(ctx, `UPDATE covisit.holdings SET row_count = row_count - $3 WHERE dataset_id = $1 AND kind = $2`,
		dataset, KindEvents, removed)
	if err != nil {
		return 0, fmt.Errorf("lowering the number of events: %w", err)
	}
	return removed, nil
}

// deleteEventsBefore removes the events and impressions that are older than a time, and returns how many events that was.
func deleteEventsBefore(ctx context.Context, tx pgx.Tx, dataset int64, before time.Time) (int64, error) {
	removed, err := deleteEvents(ctx, tx, dataset, eventsBefore(before))
	if err != nil {
		return 0, err
	}

	_, err = deleteImpressions(ctx, tx, dataset, eventsBefore(before))
	return removed, err
}
