package store

import (
	"context"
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

// After returns the change that is earlier followed by c.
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

const catalogColumns = `item, title, categories, hidden`

// PutCatalog stores changes to distinct items, all or none. They need no build.
func (s *Store) PutCatalog(ctx context.Context, u Upload, changes iter.Seq2[CatalogChange, error]) (Receipt, error) {
	var version int64
	l := keyedRows[CatalogChange]{
		table: "catalog_items", columns: []string{"item", "title", "categories", "hidden", "version"}, rows: changes,
		key:  func(c CatalogChange) string { return c.ID },
		size: func(c CatalogChange) (int, int) { return 1, len(c.Title) + 32*len(c.Categories) },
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
	}.loader(KindItems)
	l.prepare = func(ctx context.Context, tx pgx.Tx, dataset int64) error {
		return tx.QueryRow(ctx, `SELECT coalesce(max(input_version), 0) + 1 FROM covisit.models WHERE dataset_id = $1 AND name = $2`,
			dataset, KindItems).Scan(&version)
	}
	return s.upload(ctx, u, l)
}

func decodeCatalogItem(row [][]byte) CatalogItem {
	item := CatalogItem{ID: string(row[0]), Title: string(row[1]), Hidden: row[3][0] != 0}
	for category := range wire.Elements(row[2]) {
		item.Categories = append(item.Categories, string(category))
	}
	return item
}

// CatalogItem returns one item, or ErrNoDataset or ErrNoRecord.
func (s *Store) CatalogItem(ctx context.Context, dataset, id string) (item CatalogItem, err error) {
	err = s.record(ctx, dataset, `SELECT `+catalogColumns+` FROM covisit.catalog_items WHERE dataset_id = d.id AND item = $2`, id,
		func(row [][]byte) { item = decodeCatalogItem(row) })
	return item, err
}

// EachCatalogItem calls visit with each item written after a version; 0 gives all. It does not tell of
// removed items, but Counts["items"] of what it returns is the size of the whole catalog.
func (s *Store) EachCatalogItem(ctx context.Context, dataset, after int64, visit func(CatalogItem)) (Built, error) {
	return s.loadResults(ctx, dataset, KindItems, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `SELECT `+catalogColumns+` FROM covisit.catalog_items WHERE dataset_id = $1 AND version > $2`,
			binaryResults, dataset, after)
		return eachRaw(rows, func(row [][]byte) error {
			visit(decodeCatalogItem(row))
			return nil
		})
	})
}
