package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// Expiring is what a dataset holds that is past a retention.
type Expiring struct {
	// Before is the time from which events are kept.
	Before      time.Time `json:"before"`
	Events      int64     `json:"events"`
	Impressions int64     `json:"impressions"`
}

// CountExpiring counts what a retention would remove. keptFrom is given the time of the dataset's newest event, and
// returns the time from which events are kept, or the zero time for all. The result is the zero value if all are kept
// whatever their age, or if the dataset has no event.
func (s *Store) CountExpiring(
	ctx context.Context, dataset string, keptFrom func(newest time.Time) (time.Time, error),
) (Expiring, error) {
	var expiring Expiring
	err := pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		var (
			id     int64
			newest *time.Time
		)
		err := tx.QueryRow(ctx, `
			SELECT d.id, s.newest FROM covisit.datasets d LEFT JOIN covisit.event_streams s ON s.dataset_id = d.id
			WHERE d.name = $1`, dataset).Scan(&id, &newest)
		if err != nil {
			return ifNoRows(ErrNoDataset, fmt.Errorf("reading the time of the newest event of %s: %w", dataset, err))
		}
		if newest == nil {
			return nil
		}

		expiring.Before, err = keptFrom(*newest)
		if err != nil || expiring.Before.IsZero() {
			return err
		}

		expiring.Events, err = countBefore(ctx, tx, eventBatches, id, expiring.Before)
		if err != nil {
			return err
		}

		expiring.Impressions, err = countBefore(ctx, tx, impressionBatches, id, expiring.Before)
		return err
	})

	return expiring, err
}

// countBefore counts the events that are older than a time. It opens only the batches that lie on both sides of it.
func countBefore(ctx context.Context, tx pgx.Tx, table batchTable, dataset int64, before time.Time) (int64, error) {
	var events int64
	err := tx.QueryRow(ctx, `
		SELECT coalesce(sum(CASE WHEN newest < $2 THEN size ELSE (SELECT count(*) FROM unnest(times) t WHERE t < $2) END), 0)
		FROM covisit.`+string(table)+` WHERE dataset_id = $1 AND oldest < $2`, dataset, before).Scan(&events)
	if err != nil {
		return 0, fmt.Errorf("counting the old rows of %s: %w", table, err)
	}

	return events, nil
}
