package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

const (
	// NewestImpressions reads whole batches, and stops at whichever of these it reaches first.
	maxNewestImpressions = 100_000
	maxNewestBatches     = 10_000
)

// An ImpressionMark says which of a dataset's impressions NewestImpressions reads. Equal marks mean equal impressions.
type ImpressionMark struct {
	// Through is the last batch to read. It rises in steps, so that what is counted from the batches stays valid for a while.
	Through int64
	// Stored is the number of impressions in all batches up to that one. Until Through rises, it can only fall, which it
	// does when impressions are erased, expire or are replaced.
	Stored int64
}

// selectImpressionMark rounds the last batch down to a multiple of a power of two. That step is 1 below 128 batches, and
// doubles with their number until it is 256.
const selectImpressionMark = `
	SELECT through, s.impressions - (
		SELECT coalesce(sum(size), 0) FROM covisit.impression_batches WHERE dataset_id = $1 AND number > through)
	FROM covisit.event_streams s,
	LATERAL (SELECT max(1 << bits) AS step FROM generate_series(0, 8) bits WHERE bits = 0 OR s.last_batch >= 64 << bits) steps,
	LATERAL (SELECT s.last_batch / step * step AS through) rounded
	WHERE s.dataset_id = $1`

// ImpressionMark returns a dataset's mark as of now. It is zero if the dataset has never had events.
func (s *Store) ImpressionMark(ctx context.Context, dataset int64) (ImpressionMark, error) {
	return scanImpressionMark(s.pool.QueryRow(ctx, selectImpressionMark, dataset))
}

func scanImpressionMark(row pgx.Row) (ImpressionMark, error) {
	var mark ImpressionMark

	err := row.Scan(&mark.Through, &mark.Stored)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return ImpressionMark{}, fmt.Errorf("reading where the impressions stand: %w", err)
	}
	return mark, nil
}

// NewestImpressions calls each with the item of each of the newest impressions up to the dataset's mark, and returns
// that mark. An item is valid only during the call.
func (s *Store) NewestImpressions(ctx context.Context, dataset int64, each func(item []byte)) (ImpressionMark, error) {
	var mark ImpressionMark

	err := pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		var err error
		mark, err = scanImpressionMark(tx.QueryRow(ctx, selectImpressionMark, dataset))
		if err != nil {
			return err
		}

		rows, _ := tx.Query(ctx, `
			SELECT items FROM (
				SELECT items, sum(size) OVER (ORDER BY number DESC ROWS UNBOUNDED PRECEDING) - size AS newer
				FROM covisit.impression_batches WHERE dataset_id = $1 AND number <= $2 ORDER BY number DESC LIMIT $3) newest
			WHERE newer < $4`, binaryResults, dataset, mark.Through, maxNewestBatches, maxNewestImpressions)

		return eachRawRow(rows, "reading the newest impressions", func(row [][]byte) error {
			for item := range wire.Elements(row[0]) {
				each(item)
			}
			return nil
		})
	})
	return mark, err
}
