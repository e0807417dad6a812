package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// A dataset is published when its lists are copied to a place outside Postgres, such as Redis. The table
// published_datasets remembers which ones have been, so that the copies can be removed after the dataset has gone.

// Publishing calls publish, unless another server is publishing that dataset. From then on the dataset
// is among the Unpublishable once it has no events, until publish returns true for having removed it.
func (s *Store) Publishing(ctx context.Context, dataset string, publish func() (removed bool, err error)) error {
	// This commits first, because an attempt that fails may have published a part.
	_, err := s.pool.Exec(ctx, `INSERT INTO covisit.published_datasets VALUES ($1) ON CONFLICT DO NOTHING`, dataset)
	if err != nil {
		return fmt.Errorf("marking %s as published: %w", dataset, err)
	}

	// The transaction holds the dataset's row, and is idle, for as long as publish runs.
	return pg.LongWrite(ctx, s.pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `SELECT FROM covisit.published_datasets WHERE name = $1 FOR UPDATE SKIP LOCKED`, dataset)
		if err != nil {
			return fmt.Errorf("locking %s for publishing: %w", dataset, err)
		}
		if tag.RowsAffected() == 0 {
			return nil // Another server has the row.
		}

		removed, err := publish()
		if err != nil || !removed {
			return err
		}

		if _, err := tx.Exec(ctx, `DELETE FROM covisit.published_datasets WHERE name = $1`, dataset); err != nil {
			return fmt.Errorf("marking %s as no longer published: %w", dataset, err)
		}
		return nil
	})
}

// Unpublishable returns the datasets that were published and have since been deleted.
func (s *Store) Unpublishable(ctx context.Context) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT name FROM covisit.published_datasets
		EXCEPT SELECT d.name FROM covisit.datasets d JOIN covisit.event_streams s ON s.dataset_id = d.id`)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("listing the published datasets that have been deleted: %w", err)
	}
	return names, nil
}
