package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/covisit/covisit/store/internal/wire"
)

// Batches have no index by user, so impressions and clicks are kept in exposures as well.

// maxFatigueEvents is how many of a user's newest impressions and clicks fatigue looks at.
const maxFatigueEvents = 20_000

var exposureColumns = []string{"dataset_id", "batch", "time", "clicked", "user_id", "items"}

// insertExposures stores the impressions and clicks of a batch. Some logs call every view a click, so those without
// a list are left out unless the dataset has impressions.
func insertExposures(ctx context.Context, tx pgx.Tx, dataset int64, batch eventBatch, hasImpressions bool) error {
	var rows [][]Event
	for i := 0; i < len(batch.events); {
		run := leadingRun(batch.events[i:])
		i += len(run)

		first := &run[0]
		if first.Type == EventImpression || (first.Type == EventClick && (hasImpressions || first.ListID != "")) {
			rows = append(rows, run)
		}
	}
	if len(rows) == 0 {
		return nil
	}

	return copyInto(ctx, tx, "exposures", exposureColumns, func(out *wire.Copy) error {
		for _, run := range rows {
			if err := out.Row(); err != nil {
				return err
			}

			out.Int8(dataset)
			out.Int8(batch.number)
			out.Time(run[0].Time)
			out.Bool(run[0].Type == EventClick)
			out.Text(run[0].User)
			wire.ArrayOf(out, pgtype.TextOID, run, func(e *Event) { out.Text(e.Item) })
		}
		return nil
	})
}

// leadingRun returns the first event, and those right after it that have its type, time, user and list.
func leadingRun(events []Event) []Event {
	first := &events[0]
	for i := 1; i < len(events); i++ {
		e := &events[i]
		if e.Type != first.Type || !e.Time.Equal(first.Time) || e.User != first.User || e.ListID != first.ListID {
			return events[:i]
		}
	}
	return events
}

// FatiguedItems returns the items that a user has been shown at least so often since a time, and has not clicked since then.
func (s *Store) FatiguedItems(ctx context.Context, dataset int64, user string, since time.Time, shown int) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT item FROM (
			SELECT clicked, unnest(items) AS item FROM covisit.exposures
			WHERE dataset_id = $1 AND user_id = $2 AND time >= $3 ORDER BY time DESC LIMIT $5) newest
		GROUP BY item HAVING count(*) >= $4 AND NOT bool_or(clicked)`, dataset, user, since, shown, maxFatigueEvents)
	items, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("reading what a user has been shown: %w", err)
	}
	return items, nil
}

// impressionBatchesOf returns the batches after a number in which any of the users has an impression.
func impressionBatchesOf(ctx context.Context, tx pgx.Tx, dataset int64, users userSet, after int64) ([]foundBatch, error) {
	return batchesWhere(ctx, tx, impressionBatches, dataset, after, `number = ANY (ARRAY(
		SELECT e.batch FROM unnest($3::text[]) u (id),
		LATERAL (SELECT batch FROM covisit.exposures WHERE dataset_id = $1 AND user_id = u.id AND NOT clicked OFFSET 0) e))`,
		users.sorted())
}

// moveExposures puts the exposures of merged IDs under the users whom they stand for.
func (m mergedIDs) moveExposures(ctx context.Context, tx pgx.Tx, dataset int64) error {
	batch := &pgx.Batch{}
	for id, into := range m {
		batch.Queue(`UPDATE covisit.exposures SET user_id = $3 WHERE dataset_id = $1 AND user_id = $2`, dataset, id, into)
	}

	if err := sendIfAny(ctx, tx, batch); err != nil {
		return fmt.Errorf("moving what merged users have been shown: %w", err)
	}
	return nil
}

// deleteExposuresWhere removes the rows that meet a condition, which is SQL and sees value as $2.
func deleteExposuresWhere[V time.Time | []string](ctx context.Context, tx pgx.Tx, dataset int64, condition string, value V) error {
	if _, err := tx.Exec(ctx, `DELETE FROM covisit.exposures WHERE dataset_id = $1 AND `+condition, dataset, value); err != nil {
		return fmt.Errorf("deleting from exposures: %w", err)
	}
	return nil
}

func deleteExposuresOfItem(ctx context.Context, tx pgx.Tx, dataset int64, item string) error {
	if err := deleteExposuresWhere(ctx, tx, dataset, `items <@ $2`, []string{item}); err != nil {
		return err
	}

	_, err := tx.Exec(ctx, `
		UPDATE covisit.exposures SET items = array_remove(items, $2) WHERE dataset_id = $1 AND $2 = ANY (items)`, dataset, item)
	if err != nil {
		return fmt.Errorf("removing an item from exposures: %w", err)
	}
	return nil
}
