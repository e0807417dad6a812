package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// Every list waits while its server reads a change to the catalog, and a shop changes its stock all day. So a few small
// changes are read in one round trip, where a transaction takes six.
const (
	fewChanges       = 32
	smallChangeBytes = 16 << 10
)

// fewChangesQuery gives a row for each of the first changes after version $2, or one with no item if there are none. It
// is one statement, and so sees one snapshot. A row that is large comes without its contents.
const fewChangesQuery = `
	SELECT m.built_version, m.built_at,
	       ARRAY(SELECT surrogate_key FROM covisit.catalog_removals WHERE dataset_id = $1 AND version > $2),
	       coalesce((SELECT row_count FROM covisit.holdings WHERE dataset_id = $1 AND kind = 'items'), 0),
	       (SELECT settings FROM covisit.datasets WHERE id = $1),
	       c.item, c.fits, c.hidden, c.surrogate_key, c.added_at,
	       CASE WHEN c.fits THEN c.title END, CASE WHEN c.fits THEN c.categories END, CASE WHEN c.fits THEN c.properties END
	FROM covisit.models m
	LEFT JOIN (
		SELECT *, octet_length(title) + octet_length(categories::text) + coalesce(octet_length(properties::text), 0) <= $4 AS fits
		FROM ` + writtenAfter + ` LIMIT $3
	) c ON true
	WHERE m.dataset_id = $1 AND m.name = 'items' AND m.built_version > 0`

// catalogChanges is all that ReadCatalog would pass on.
type catalogChanges struct {
	built Built
	delta CatalogDelta
	rows  []CatalogRow
}

// readFewChanges returns what has happened to a catalog after a version above 0, and whether that was little enough.
func (s *Store) readFewChanges(ctx context.Context, dataset, after int64) (changes catalogChanges, few bool, _ error) {
	// A batch is one transaction, at whose end the setting is undone. See preferIndexOrder for its purpose.
	batch := &pgx.Batch{}
	batch.Queue(`SELECT set_config('enable_sort', 'off', true)`)

	batch.Queue(fewChangesQuery, dataset, after, fewChanges+1, smallChangeBytes).Query(func(rows pgx.Rows) (err error) {
		few, err = changes.scan(rows)
		return err
	})

	if err := s.pool.SendBatch(ctx, batch).Close(); err != nil {
		return catalogChanges{}, false, fmt.Errorf("reading the catalog's changes: %w", err)
	}

	return changes, few, nil
}

// scan reads the rows of fewChangesQuery, and reports whether they are all the changes. Without a row there is no catalog.
func (c *catalogChanges) scan(rows pgx.Rows) (complete bool, _ error) {
	for rows.Next() {
		var (
			row          CatalogRow
			fits, hidden pgtype.Bool
			key          pgtype.Int8
			addedAt      pgtype.Timestamptz
		)

		err := rows.Scan(&c.built.Version, &c.built.At, &c.delta.Removed, &c.delta.Total, &c.delta.Settings,
			&row.ID, &fits, &hidden, &key, &addedAt, &row.Title, &row.Categories, &row.Properties)
		if err != nil {
			return false, err
		}

		if row.ID == nil {
			return true, nil
		}
		if !fits.Bool || len(c.rows) == fewChanges {
			return false, nil
		}

		row.Hidden, row.SurrogateKey, row.AddedAt = hidden.Bool, key.Int64, addedAt.Time
		c.add(row)
	}

	return len(c.rows) > 0, rows.Err()
}

func (c *catalogChanges) add(row CatalogRow) {
	c.rows = append(c.rows, row)

	c.delta.Rows++
	c.delta.TextBytes += len(row.ID) + len(row.Title)
	c.delta.Memberships += len(row.Categories)
	c.delta.PropertyBytes += len(row.Properties)
}

// passOn calls the functions that ReadCatalog was given.
func (c *catalogChanges) passOn(begin func(CatalogDelta) error, visit func(CatalogRow) error) error {
	if err := begin(c.delta); err != nil {
		return err
	}

	for _, row := range c.rows {
		if err := visit(row); err != nil {
			return err
		}
	}

	return nil
}
