package store

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/wire"
)

// Replacement is what replacing a catalog does that its uploader may not expect.
type Replacement struct {
	// Unhidden were hidden, and are in the new catalog without being so.
	Unhidden SomeItems
	// HiddenAndDropped were hidden, have ratings or events, and are not in the new catalog.
	HiddenAndDropped SomeItems
	// RatedOutside have ratings, and are not in the new catalog.
	RatedOutside SomeItems
}

// SomeItems is a number of items, with the IDs of the first few.
type SomeItems struct {
	Count    int
	Examples []string
}

func (s *SomeItems) add(item string) {
	const maxExamples = 3

	s.Count++
	if len(s.Examples) < maxExamples {
		s.Examples = append(s.Examples, item)
	}
}

// A replacedCatalog compares the catalog that an upload replaces with the upload. Both come in order of ID, so it holds
// only a page of the old one, which it reads through a cursor. That sees the rows as they were when it was opened.
type replacedCatalog struct {
	page   []formerItem
	atEnd  bool
	effect Replacement
}

// A formerItem was in the replaced catalog, or has ratings, or both.
type formerItem struct {
	id                               string
	addedAt                          time.Time
	inCatalog, hidden, rated, played bool
}

// maxScannedRows is the most ratings or events that are read to find their items, if the results are stale. Beyond it,
// the items of the last build stand in for them.
const maxScannedRows = 2_000_000

func (c *replacedCatalog) open(ctx context.Context, tx pgx.Tx, dataset int64) error {
	_, err := tx.Exec(ctx, `
		DECLARE replaced_catalog NO SCROLL CURSOR FOR
		WITH scanned AS (
			SELECT h.kind FROM covisit.holdings h JOIN covisit.models m ON m.dataset_id = h.dataset_id AND m.name = h.kind
			WHERE h.dataset_id = $1 AND h.row_count <= $2 AND (h.kind = 'events' OR m.input_version <> m.built_version)
		), rated AS (
			SELECT item FROM covisit.rated_items WHERE dataset_id = $1 AND 'ratings' NOT IN (TABLE scanned)
			UNION
			SELECT unnest(items) FROM covisit.user_ratings WHERE dataset_id = $1 AND 'ratings' IN (TABLE scanned)
		), played AS (
			SELECT item FROM covisit.related_lists WHERE dataset_id = $1
			UNION
			SELECT unnest(items) FROM covisit.event_batches WHERE dataset_id = $1 AND 'events' IN (TABLE scanned)
		)
		SELECT item, max(added_at), bool_or(part = 'catalog'), bool_or(hidden), bool_or(part = 'rated'), bool_or(part = 'played')
		FROM (
			SELECT item, added_at, hidden, 'catalog' AS part FROM covisit.catalog_items WHERE dataset_id = $1
			UNION ALL SELECT item COLLATE "C", NULL, false, 'rated' FROM rated
			UNION ALL SELECT item COLLATE "C", NULL, false, 'played' FROM played
		) parts
		GROUP BY item ORDER BY item`, dataset, maxScannedRows)
	if err != nil {
		return fmt.Errorf("opening the catalog that is replaced: %w", err)
	}
	return nil
}

// join yields the upload's rows, each with the time at which it was first added. It must be read to its end.
func (c *replacedCatalog) join(
	ctx context.Context, tx pgx.Tx, rows iter.Seq2[writtenItem, error],
) iter.Seq2[writtenItem, error] {
	return func(yield func(writtenItem, error) bool) {
		for row, err := range rows {
			if err == nil {
				err = c.match(ctx, tx, &row)
			}
			if !yield(row, err) {
				return
			}
		}

		if err := c.dropWhile(ctx, tx, func(string) bool { return true }); err != nil {
			yield(writtenItem{}, err)
		}
	}
}

// match passes the former items up to an uploaded one, and gives that what it keeps of its former row.
func (c *replacedCatalog) match(ctx context.Context, tx pgx.Tx, row *writtenItem) error {
	if err := c.dropWhile(ctx, tx, func(id string) bool { return id < row.ID }); err != nil {
		return err
	}
	if len(c.page) == 0 || c.page[0].id != row.ID {
		return nil
	}

	former := c.page[0]
	c.page = c.page[1:]

	if former.inCatalog {
		row.addedAt = former.addedAt
	}
	if former.hidden && !row.Hidden {
		c.effect.Unhidden.add(former.id)
	}
	return nil
}

// dropWhile passes the former items that the upload lacks. Afterwards the page is empty only if none are left.
func (c *replacedCatalog) dropWhile(ctx context.Context, tx pgx.Tx, isLacking func(id string) bool) error {
	for {
		if len(c.page) == 0 && !c.atEnd {
			if err := c.fetch(ctx, tx); err != nil {
				return err
			}
		}
		if len(c.page) == 0 || !isLacking(c.page[0].id) {
			return nil
		}

		former := c.page[0]
		c.page = c.page[1:]

		if former.hidden && (former.rated || former.played) {
			c.effect.HiddenAndDropped.add(former.id)
		}
		if former.rated {
			c.effect.RatedOutside.add(former.id)
		}
	}
}

func (c *replacedCatalog) fetch(ctx context.Context, tx pgx.Tx) error {
	rows, _ := tx.Query(ctx, fmt.Sprintf(`FETCH %d FROM replaced_catalog`, chunkRows), binaryResults)
	err := eachRawRow(rows, "reading the catalog that is replaced", func(row [][]byte) error {
		c.page = append(c.page, formerItem{
			id: string(row[0]), addedAt: wire.Time(row[1]),
			inCatalog: wire.Bool(row[2]), hidden: wire.Bool(row[3]), rated: wire.Bool(row[4]), played: wire.Bool(row[5]),
		})
		return nil
	})

	c.atEnd = len(c.page) < chunkRows
	return err
}
