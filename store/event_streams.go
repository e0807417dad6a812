package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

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

const selectStreams = `
	SELECT ` + versionColumns + `, d.name, jsonb_strip_nulls(jsonb_build_object('events', d.settings -> 'events')),
	       s.epoch, s.last_batch, s.newest, s.changed_at
	FROM covisit.event_streams s
	JOIN covisit.datasets d ON d.id = s.dataset_id
	JOIN covisit.models m ON m.dataset_id = d.id AND m.name = 'events' `

// Streams returns the streams of these datasets or, for nil, of all that hold events.
func (s *Store) Streams(ctx context.Context, datasets []int64) ([]Stream, error) {
	rows, _ := s.pool.Query(ctx, selectStreams+`WHERE $1::bigint[] IS NULL OR d.id = ANY ($1)`, datasets)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Stream])
}

func streamOf(ctx context.Context, tx pgx.Tx, dataset int64) (Stream, error) {
	rows, _ := tx.Query(ctx, selectStreams+`WHERE d.id = $1`, dataset)
	stream, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Stream])
	return stream, orMissing(err, ErrNoDataset)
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
	return s.read(ctx, func(tx pgx.Tx) error {
		stream, err := streamOf(ctx, tx, dataset)
		if err != nil {
			return err
		}
		replay, err := plan(stream)
		if err != nil || replay.After >= stream.LastBatch {
			return err
		}
		// Planned afresh, since either bound may be the narrow one.
		rows, _ := tx.Query(ctx, `
			SELECT number, users, items, times FROM covisit.event_batches
			WHERE dataset_id = $1 AND number > $2 AND newest >= $3 ORDER BY number`,
			pgx.QueryExecModeCacheDescribe, binaryResults, dataset, replay.After, replay.Since)
		var batch EventBatch
		return eachRaw(rows, func(row [][]byte) error {
			batch.Number = wire.Int8(row[0])
			batch.Users = slices.AppendSeq(batch.Users[:0], wire.Elements(row[1]))
			batch.Items = slices.AppendSeq(batch.Items[:0], wire.Elements(row[2]))
			batch.Seconds = wire.Fill(batch.Seconds[:0], row[3], func(second *int64, v []byte) { *second = wire.Time(v).Unix() })
			replay.Batch(&batch)
			return nil
		})
	})
}
