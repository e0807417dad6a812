package store

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/covisit/covisit/store/internal/wire"
)

// CatalogItem is what is known of an item.
type CatalogItem struct {
	ID string
	// Title is empty where there is none.
	Title      string
	Categories []string
	Hidden     bool
}

// CatalogChange sets the fields of an item that it has, and keeps the others.
type CatalogChange struct {
	CatalogItem
	HasTitle, HasCategories, HasHidden bool
}

// After returns the one change that has the effect of making earlier first, and then c.
func (c CatalogChange) After(earlier CatalogChange) CatalogChange {
	if !c.HasTitle {
		c.Title, c.HasTitle = earlier.Title, earlier.HasTitle
	}
	if !c.HasCategories {
		c.Categories, c.HasCategories = earlier.Categories, earlier.HasCategories
	}
	if !c.HasHidden {
		c.Hidden, c.HasHidden = earlier.Hidden, earlier.HasHidden
	}
	return c
}

// catalogColumns are those that decodeCatalogItem reads.
const catalogColumns = `item, title, categories, hidden`

// PutCatalog stores changes to distinct items, all or none. The catalog itself needs no build.
func (s *Store) PutCatalog(ctx context.Context, u Upload, changes iter.Seq2[CatalogChange, error]) (Receipt, error) {
	// Each row records the version of the catalog that wrote it, so that a server can fetch only those that it lacks.
	var version int64

	rows := keyedRows[keyedChange]{
		table:   "catalog_items",
		columns: []string{"item", "title", "categories", "hidden", "surrogate_key", "version"},
		rows:    withSurrogateKeys(changes),
		key:     func(c keyedChange) string { return c.ID },
		size:    func(c keyedChange) (int, int) { return 1, len(c.Title) + 32*len(c.Categories) },
		encode: func(out *wire.Copy, c keyedChange) {
			out.Text(c.ID)
			out.Text(c.Title)
			wire.ArrayOf(out, pgtype.TextOID, c.Categories, func(category *string) { out.Text(*category) })
			out.Bool(c.Hidden)
			out.Int8(c.surrogateKey)
			out.Int8(version)
		},
		combine: func(stored [][]byte, c keyedChange) (keyedChange, int) {
			combined := c.After(CatalogChange{CatalogItem: decodeCatalogItem(stored)})
			return keyedChange{CatalogChange: combined, surrogateKey: wire.Int8(stored[4])}, 1
		},
	}

	l := rows.loader(KindItems)
	l.prepare = func(ctx context.Context, tx pgx.Tx, dataset int64) (err error) {
		version, err = nextCatalogVersion(ctx, tx, dataset)
		return err
	}
	return s.upload(ctx, u, l)
}

// A keyedChange is a change with the surrogate key of its item's row.
type keyedChange struct {
	CatalogChange
	surrogateKey int64
}

// withSurrogateKeys gives each change the key that its item gets if it is new.
func withSurrogateKeys(changes iter.Seq2[CatalogChange, error]) iter.Seq2[keyedChange, error] {
	return func(yield func(keyedChange, error) bool) {
		for change, err := range changes {
			if !yield(keyedChange{CatalogChange: change, surrogateKey: rand.Int64()}, err) {
				return
			}
		}
	}
}

// nextCatalogVersion returns the version that the transaction's change will give the catalog.
// The caller holds the catalog's data lock exclusively.
func nextCatalogVersion(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	var version int64
	err := tx.QueryRow(ctx, `
		SELECT coalesce(max(input_version), 0) + 1 FROM covisit.models WHERE dataset_id = $1 AND name = $2`,
		dataset, KindItems.model()).Scan(&version)
	if err != nil {
		return 0, fmt.Errorf("reading the catalog's version: %w", err)
	}
	return version, nil
}

func decodeCatalogItem(row [][]byte) CatalogItem {
	item := CatalogItem{ID: string(row[0]), Title: string(row[1]), Hidden: wire.Bool(row[3])}
	for category := range wire.Elements(row[2]) {
		item.Categories = append(item.Categories, string(category))
	}
	return item
}

// CatalogItem returns one item, or ErrNoDataset or ErrNoRecord.
func (s *Store) CatalogItem(ctx context.Context, dataset, id string) (CatalogItem, error) {
	const query = `SELECT ` + catalogColumns + ` FROM covisit.catalog_items WHERE dataset_id = d.id AND item = $2`
	return findRecord(ctx, s, dataset, id, query, decodeCatalogItem)
}

// writtenAfter is the rows of dataset $1 that were written after version $2. Without the order, a plan that was made
// for any version, or with old statistics, would often read the whole catalog to find them.
const writtenAfter = `covisit.catalog_items WHERE dataset_id = $1 AND version > $2 AND version > 0 ORDER BY version`

// EachCatalogItem calls visit with each item written after a version; 0 gives all. It does not tell of
// removed items, but Counts["items"] of what it returns is the size of the whole catalog.
func (s *Store) EachCatalogItem(ctx context.Context, dataset, after int64, visit func(CatalogItem)) (Built, error) {
	return s.loadResults(ctx, dataset, KindItems.model(), func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `SELECT `+catalogColumns+` FROM `+writtenAfter, binaryResults, dataset, after)
		return eachRawRow(rows, "reading the catalog", func(row [][]byte) error {
			visit(decodeCatalogItem(row))
			return nil
		})
	})
}

// CatalogDelta describes what has happened to a catalog since a version, before its rows are read.
type CatalogDelta struct {
	// Rows were written since then. TextBytes is the length of all their IDs and titles, and Memberships the number of
	// their categories, with repeats.
	Rows, TextBytes, Memberships int
	// PropertyBytes is the length of their properties, as JSON.
	PropertyBytes int
	// Removed has the surrogate keys of the items that were removed. It lacks those that an upload replaced, and those
	// of long ago, which show only in Total.
	Removed []int64
	// Total is the number of items in the whole catalog.
	Total int
	// Settings are the overrides of the dataset's settings, which give the properties their types.
	Settings json.RawMessage
}

// CatalogRow is a stored item. Its slices are valid only during the call that it is passed to.
type CatalogRow struct {
	// SurrogateKey is a random number by which CatalogDelta can name the item once its ID has been erased.
	SurrogateKey int64
	ID, Title    []byte
	Categories   [][]byte
	Hidden       bool
	// Properties is a JSON object, or empty for none.
	Properties []byte
	// AddedAt is when the item was first uploaded, or zero if that is not known.
	AddedAt time.Time
}

// ReadCatalog reads what has happened to a catalog after a version; 0 gives all of it. It calls begin, so that the
// caller can make room, and then visit with each row. An error of either ends the reading, and is returned.
func (s *Store) ReadCatalog(
	ctx context.Context, dataset, after int64, begin func(CatalogDelta) error, visit func(CatalogRow) error,
) (Built, error) {
	return s.loadResults(ctx, dataset, KindItems.model(), func(tx pgx.Tx) error {
		delta, err := catalogDelta(ctx, tx, dataset, after)
		if err != nil {
			return err
		}

		if err := begin(delta); err != nil || delta.Rows == 0 {
			return err
		}

		var categories [][]byte
		rows, _ := tx.Query(ctx, `
			SELECT item, title, categories, hidden, surrogate_key, properties, added_at FROM `+writtenAfter,
			binaryResults, dataset, after)
		return eachRawRow(rows, "reading the catalog", func(row [][]byte) error {
			categories = slices.AppendSeq(categories[:0], wire.Elements(row[2]))

			return visit(CatalogRow{
				SurrogateKey: wire.Int8(row[4]), ID: row[0], Title: row[1], Categories: categories, Hidden: wire.Bool(row[3]),
				Properties: row[5], AddedAt: wire.Time(row[6]),
			})
		})
	})
}

func catalogDelta(ctx context.Context, tx pgx.Tx, dataset, after int64) (CatalogDelta, error) {
	var delta CatalogDelta
	err := tx.QueryRow(ctx, `
		SELECT count(*), coalesce(sum(text_bytes), 0), coalesce(sum(memberships), 0), coalesce(sum(property_bytes), 0),
		       ARRAY(SELECT surrogate_key FROM covisit.catalog_removals WHERE dataset_id = $1 AND version > $2 AND $2 > 0),
		       coalesce((SELECT row_count FROM covisit.holdings WHERE dataset_id = $1 AND kind = $3), 0),
		       (SELECT settings FROM covisit.datasets WHERE id = $1)
		FROM (
			SELECT octet_length(item) + octet_length(title) AS text_bytes, cardinality(categories) AS memberships,
			       octet_length(properties::text) AS property_bytes
			FROM `+writtenAfter+`
		) written`, dataset, after, KindItems).
		Scan(&delta.Rows, &delta.TextBytes, &delta.Memberships, &delta.PropertyBytes, &delta.Removed, &delta.Total,
			&delta.Settings)
	if err != nil {
		return CatalogDelta{}, fmt.Errorf("measuring the catalog's changes: %w", err)
	}
	return delta, nil
}
