package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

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
	// Properties have distinct names.
	Properties []PropertyChange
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

	for _, p := range earlier.Properties {
		if !slices.ContainsFunc(c.Properties, func(later PropertyChange) bool { return later.Name == p.Name }) {
			c.Properties = append(slices.Clip(c.Properties), p)
		}
	}
	return c
}

// catalogColumns are those that decodeCatalogItem reads.
const catalogColumns = `item, title, categories, hidden`

func decodeCatalogItem(row [][]byte) CatalogItem {
	item := CatalogItem{ID: string(row[0]), Title: string(row[1]), Hidden: wire.Bool(row[3])}
	for category := range wire.Elements(row[2]) {
		item.Categories = append(item.Categories, string(category))
	}
	return item
}

// CatalogItem returns one item, or ErrNoDataset or ErrNoRecord. For its properties too, use DescribedItem.
func (s *Store) CatalogItem(ctx context.Context, dataset, id string) (CatalogItem, error) {
	const query = `SELECT ` + catalogColumns + ` FROM covisit.catalog_items WHERE dataset_id = d.id AND item = $2`
	return findRecord(ctx, s, dataset, id, query, decodeCatalogItem)
}

// DescribedItem is an item with its properties, and the settings that give those their types.
type DescribedItem struct {
	CatalogItem
	// Properties is a JSON object, or empty for none. Settings are the dataset's overrides.
	Properties, Settings json.RawMessage
}

// DescribedItem is CatalogItem with the properties.
func (s *Store) DescribedItem(ctx context.Context, dataset, id string) (DescribedItem, error) {
	const query = `
		SELECT ` + catalogColumns + `, properties, d.settings::json FROM covisit.catalog_items
		WHERE dataset_id = d.id AND item = $2`

	return findRecord(ctx, s, dataset, id, query, func(row [][]byte) DescribedItem {
		return DescribedItem{CatalogItem: decodeCatalogItem(row), Properties: slices.Clone(row[4]), Settings: slices.Clone(row[5])}
	})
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
	if after > 0 {
		changes, few, err := s.readFewChanges(ctx, dataset, after)
		if err != nil {
			return Built{}, err
		}

		if few {
			return changes.built, changes.passOn(begin, visit)
		}
	}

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
