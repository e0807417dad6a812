package store

import (
	"context"
	"fmt"
	"iter"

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

	rows := keyedRows[CatalogChange]{
		table:   "catalog_items",
		columns: []string{"item", "title", "categories", "hidden", "version"},
		rows:    changes,
		key:     func(c CatalogChange) string { return c.ID },
		size:    func(c CatalogChange) (int, int) { return 1, len(c.Title) + 32*len(c.Categories) },
		encode: func(out *wire.Copy, c CatalogChange) {
			out.Text(c.ID)
			out.Text(c.Title)
			wire.ArrayOf(out, pgtype.TextOID, c.Categories, func(category *string) { out.Text(*category) })
			out.Bool(c.Hidden)
			out.Int8(version)
		},
		combine: func(stored [][]byte, c CatalogChange) (CatalogChange, int) {
			return c.After(CatalogChange{CatalogItem: decodeCatalogItem(stored)}), 1
		},
	}

	l := rows.loader(KindItems)
	l.prepare = func(ctx context.Context, tx pgx.Tx, dataset int64) (err error) {
		version, err = nextCatalogVersion(ctx, tx, dataset)
		return err
	}
	return s.upload(ctx, u, l)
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

// EachCatalogItem calls visit with each item written after a version; 0 gives all. It does not tell of
// removed items, but Counts["items"] of what it returns is the size of the whole catalog.
func (s *Store) EachCatalogItem(ctx context.Context, dataset, after int64, visit func(CatalogItem)) (Built, error) {
	return s.loadResults(ctx, dataset, KindItems.model(), func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			SELECT `+catalogColumns+` FROM covisit.catalog_items WHERE dataset_id = $1 AND version > $2`,
			binaryResults, dataset, after)
		return eachRawRow(rows, "reading the catalog", func(row [][]byte) error {
			visit(decodeCatalogItem(row))
			return nil
		})
	})
}
