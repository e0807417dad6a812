package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"iter"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/covisit/covisit/store/internal/wire"
)

// batchEvents is about how many events a batch holds. A server counts one without letting a read in.
const batchEvents = 4096

// An appender adds events to a dataset within one transaction. It holds the data's lock alone, so batches
// are numbered without gaps, in the order of their commits.
type appender struct {
	tx      pgx.Tx
	name    string
	dataset int64

	lastBatch int64
	newest    *time.Time
	// counted is the start of the horizon before this transaction.
	counted  time.Time
	pending  []Event
	added    int64
	replaced bool
}

func openAppender(ctx context.Context, tx pgx.Tx, name string, bounds BoundsFunc) (*appender, error) {
	if err := lockShared(ctx, tx, datasetLock(name)); err != nil {
		return nil, err
	}
	id, err := ensureDataset(ctx, tx, name)
	if err != nil {
		return nil, err
	}
	if err := lock(ctx, tx, dataLock(id, KindEvents)); err != nil {
		return nil, err
	}
	a := &appender{tx: tx, name: name, dataset: id}
	var overrides json.RawMessage
	err = tx.QueryRow(ctx, `
		SELECT d.settings, coalesce(s.last_batch, 0), s.newest
		FROM covisit.datasets d LEFT JOIN covisit.event_streams s ON s.dataset_id = d.id WHERE d.id = $1`, id).
		Scan(&overrides, &a.lastBatch, &a.newest)
	if err != nil || a.newest == nil {
		return a, err
	}
	b, err := bounds(overrides, *a.newest)
	a.counted = b.Counted
	return a, err
}

func (a *appender) append(ctx context.Context, events iter.Seq2[Event, error], replace bool) (stored, late int64, err error) {
	if replace {
		a.replaced, a.newest, a.counted = true, nil, time.Time{}
		for _, table := range [...]string{"event_batches", "event_ids"} {
			if err := clearTable(ctx, a.tx, table, a.dataset); err != nil {
				return 0, 0, err
			}
		}
	}
	// The pending events up to admitted are known to be no repeats.
	admitted := len(a.pending)
	admit := func() error {
		fresh, err := a.dropRepeats(ctx, a.pending[admitted:])
		for _, event := range fresh {
			if event.Time.Before(a.counted) {
				late++
			}
		}
		stored += int64(len(fresh))
		if a.pending = a.pending[:admitted+len(fresh)]; err == nil && len(a.pending) >= batchEvents/2 {
			err = a.flush(ctx)
		}
		admitted = len(a.pending)
		return err
	}
	for event, err := range events {
		if a.pending = append(a.pending, event); err == nil && len(a.pending) >= batchEvents {
			err = admit()
		}
		if err != nil {
			return 0, 0, err
		}
	}
	err = admit()
	return stored, late, err
}

// dropRepeats records the events' IDs, and removes in place the events whose ID was seen before.
func (a *appender) dropRepeats(ctx context.Context, events []Event) ([]Event, error) {
	var (
		hashes [][16]byte
		times  []time.Time
	)
	for _, event := range events {
		if event.ID != "" {
			hashes, times = append(hashes, event.idHash()), append(times, event.Time)
		}
	}
	if hashes == nil {
		return events, nil
	}
	unseen := make(map[[16]byte]bool, len(hashes))
	rows, _ := a.tx.Query(ctx, `
		INSERT INTO covisit.event_ids (dataset_id, hash, time) SELECT $1, * FROM unnest($2::uuid[], $3::timestamptz[])
		ON CONFLICT DO NOTHING RETURNING hash`, binaryResults, a.dataset, hashes, times)
	err := eachRaw(rows, func(row [][]byte) error {
		unseen[[16]byte(row[0])] = true
		return nil
	})
	kept := events[:0]
	for _, event := range events {
		if event.ID == "" || unseen[hashes[0]] {
			kept = append(kept, event)
		}
		if event.ID != "" {
			delete(unseen, hashes[0])
			hashes = hashes[1:]
		}
	}
	return kept, err
}

func (e Event) idHash() [16]byte {
	hash := sha256.Sum256([]byte(e.ID))
	return [16]byte(hash[:])
}

func (a *appender) flush(ctx context.Context) error {
	events := a.pending
	if len(events) == 0 {
		return nil
	}
	byTime := func(a, b Event) int { return a.Time.Compare(b.Time) }
	oldest, newest := slices.MinFunc(events, byTime).Time, slices.MaxFunc(events, byTime).Time
	if a.newest == nil || newest.After(*a.newest) {
		a.newest = &newest
	}
	a.lastBatch++
	a.added += int64(len(events))
	a.pending = a.pending[:0]

	columns := []string{"dataset_id", "number", "oldest", "newest", "size", "users", "items", "times", "ids"}
	return copyInto(ctx, a.tx, "event_batches", columns, func(out *wire.Copy) error {
		if err := out.Row(); err != nil {
			return err
		}
		out.Int8(a.dataset)
		out.Int8(a.lastBatch)
		out.Time(oldest)
		out.Time(newest)
		out.Int4(int32(len(events)))
		wire.ArrayOf(out, pgtype.TextOID, events, func(e *Event) { out.Text(e.User) })
		wire.ArrayOf(out, pgtype.TextOID, events, func(e *Event) { out.Text(e.Item) })
		wire.ArrayOf(out, pgtype.TimestamptzOID, events, func(e *Event) { out.Time(e.Time) })
		if slices.ContainsFunc(events, func(e Event) bool { return e.ID != "" }) {
			wire.ArrayOf(out, pgtype.TextOID, events, func(e *Event) { out.Text(e.ID) })
		} else {
			out.Null()
		}
		return nil
	})
}

// closeAppender writes what is pending, and returns the build that will include it.
func (s *Store) closeAppender(ctx context.Context, a *appender, hurry bool) (Job, error) {
	if err := a.flush(ctx); err != nil {
		return Job{}, err
	}
	_, err := a.tx.Exec(ctx, `
		INSERT INTO covisit.event_streams AS s (dataset_id, last_batch, newest) VALUES ($1, $2, $3)
		ON CONFLICT (dataset_id) DO UPDATE SET last_batch = $2, newest = $3, epoch = s.epoch + $4::boolean::integer, changed_at = now()`,
		a.dataset, a.lastBatch, a.newest, a.replaced)
	if err != nil {
		return Job{}, err
	}
	change := holdingChange{kind: KindEvents, rows: a.added, replaced: a.replaced}
	job, err := s.finishUpload(ctx, a.tx, datasetRef{a.dataset, a.name}, change, hurry)
	if job == nil {
		return Job{}, err
	}
	return *job, err
}
