package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// PreviewEvents returns, for a dry run, how many of an upload's events PutEvents would store and what its observer
// would note. It changes nothing and does not take the data's lock.
func (s *Store) PreviewEvents(ctx context.Context, u EventsUpload) (Receipt, error) {
	leave, err := s.datasetWriters.Enter(ctx, u.Dataset)
	if err != nil {
		return Receipt{}, err
	}
	defer leave()

	var withoutID, withID previewCounts
	err = pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
		horizonStart, err := beginPreview(ctx, tx, u)
		if err != nil {
			return err
		}

		withoutID, err = saveDryRunIDs(ctx, tx, u.Events, horizonStart)
		if err != nil {
			return err
		}

		withID, err = countUnseenIDs(ctx, tx, u.Upload)
		return err
	})
	if err != nil {
		return Receipt{}, err
	}

	receipt := Receipt{Stored: withoutID.stored + withID.stored}
	receipt.addNotes(u.Observer.notes(withoutID.outside + withID.outside))

	return receipt, nil
}

// CountNewEvents tells how many of an upload's events would be stored, as PreviewEvents does.
func (s *Store) CountNewEvents(ctx context.Context, u EventsUpload) (int64, error) {
	receipt, err := s.PreviewEvents(ctx, u)

	return receipt.Stored, err
}

// previewCounts say how many events would be stored, and how many of those would be outside the horizon.
type previewCounts struct{ stored, outside int64 }

// beginPreview begins an upload's observer as PutEvents would.
func beginPreview(ctx context.Context, tx pgx.Tx, u EventsUpload) (horizonStart time.Time, _ error) {
	var (
		overrides = json.RawMessage("{}")
		newest    *time.Time
	)
	err := tx.QueryRow(ctx, `
		SELECT d.settings, CASE WHEN NOT $2 THEN s.newest END
		FROM covisit.datasets d LEFT JOIN covisit.event_streams s ON s.dataset_id = d.id
		WHERE d.name = $1`, u.Dataset, u.Replace).Scan(&overrides, &newest)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return time.Time{}, fmt.Errorf("reading the event stream of %s: %w", u.Dataset, err)
	}

	return u.Observer.begin(overrides, newest)
}

// saveDryRunIDs puts the hashes of the events' IDs in a temporary table, since they may not fit in memory.
// It counts the events that have no ID.
func saveDryRunIDs(
	ctx context.Context, tx pgx.Tx, events iter.Seq2[Event, error], horizonStart time.Time,
) (withoutID previewCounts, err error) {
	_, err = tx.Exec(ctx, `CREATE TEMPORARY TABLE dry_run_ids (hash uuid, outside boolean, position bigint) ON COMMIT DROP`)
	if err != nil {
		return previewCounts{}, fmt.Errorf("creating the table for a dry run: %w", err)
	}

	var (
		hashes  []idHash
		outside []bool
		saved   int64
	)
	flush := func() error {
		_, err := tx.Exec(ctx, `
			INSERT INTO pg_temp.dry_run_ids
			SELECT hash, outside, $3::bigint + position
			FROM unnest($1::uuid[], $2::boolean[]) WITH ORDINALITY ids (hash, outside, position)`, hashes, outside, saved)
		if err != nil {
			return fmt.Errorf("saving the IDs of a dry run: %w", err)
		}

		saved += int64(len(hashes))
		hashes, outside = hashes[:0], outside[:0]
		return nil
	}

	for event, err := range events {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return previewCounts{}, err
		}

		isOutside := event.isOutside(horizonStart)
		if event.ID == "" {
			withoutID.stored++
			if isOutside {
				withoutID.outside++
			}
			continue
		}

		hashes = append(hashes, event.idHash())
		outside = append(outside, isOutside)
		if len(hashes) == batchEvents {
			if err := flush(); err != nil {
				return previewCounts{}, err
			}
		}
	}
	return withoutID, flush()
}

// countUnseenIDs counts the first event of each saved ID that the dataset has not seen, which is the one that an upload
// stores. An upload that replaces the events would forget the stored IDs, so for it none counts as seen.
func countUnseenIDs(ctx context.Context, tx pgx.Tx, u Upload) (previewCounts, error) {
	var counts previewCounts
	err := tx.QueryRow(ctx, `
		SELECT count(*), count(*) FILTER (WHERE outside)
		FROM (SELECT DISTINCT ON (hash) hash, outside FROM pg_temp.dry_run_ids ORDER BY hash, position) new
		WHERE NOT EXISTS (
			SELECT FROM covisit.event_ids seen
			WHERE seen.dataset_id = (SELECT id FROM covisit.datasets WHERE name = $1 AND NOT $2) AND seen.hash = new.hash)`,
		u.Dataset, u.Replace).Scan(&counts.stored, &counts.outside)
	if err != nil {
		return previewCounts{}, fmt.Errorf("counting the new IDs of a dry run: %w", err)
	}
	return counts, nil
}
