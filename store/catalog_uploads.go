package store

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

// PutCatalog stores changes to distinct items, all or none. The catalog itself needs no build.
// It declares no properties, so use UploadCatalog for changes that have any.
func (s *Store) PutCatalog(ctx context.Context, u Upload, changes iter.Seq2[CatalogChange, error]) (Receipt, error) {
	return s.UploadCatalog(ctx, PropertyUpload[CatalogChange]{Upload: u, Changes: changes}, func(Replacement) {})
}

// UploadCatalog is PutCatalog for an upload that may make properties.
//
// The changes of an upload that replaces the catalog must come in bytewise order of ID, or items may count as new.
// Once they have been read, and before Remark is called, replaced is told what they did.
func (s *Store) UploadCatalog(ctx context.Context, u PropertyUpload[CatalogChange], replaced func(Replacement)) (Receipt, error) {
	writer := &catalogWriter{reserve: u.Reserve}
	items := writer.newRows(u.Changes)

	l := writer.keyedRows(items).loader(KindItems)
	l.readLocked = writer.queueBegin

	if u.Replace {
		var old replacedCatalog
		l.beforeReplace = old.open

		l.fill = func(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
			// The old catalog is read over the same connection, which is free only between two chunks.
			stored, err := writer.keyedRows(old.join(ctx, tx, items)).fillInChunks(ctx, tx, dataset)
			if err != nil {
				return 0, err
			}

			replaced(old.effect)
			return stored, nil
		}
	}

	return s.upload(ctx, u.Upload, u.withProperties(catalogTable, l))
}

// PreviewReplacement returns what replacing a catalog through UploadCatalog would do. It stores nothing and takes no lock.
func (s *Store) PreviewReplacement(ctx context.Context, dataset string, changes iter.Seq2[CatalogChange, error]) (Replacement, error) {
	var old replacedCatalog
	err := pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		id, err := findDatasetForPreview(ctx, tx, dataset)
		if err != nil {
			return err
		}

		if err := old.open(ctx, tx, id); err != nil {
			return err
		}

		for _, err := range old.join(ctx, tx, new(catalogWriter).newRows(changes)) {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Replacement{}, err
	}

	return old.effect, nil
}

// A writtenItem is a change with what its item's row has besides.
type writtenItem struct {
	CatalogChange
	surrogateKey int64
	addedAt      time.Time
	// stored are the properties to which the change applies.
	stored storedProperties
}

// A catalogWriter writes rows of the catalog, in one transaction that holds the catalog's data lock exclusively.
type catalogWriter struct {
	// Each row records the version of the catalog that wrote it, so that a server can fetch only those that it lacks.
	version int64
	// now is when the items that are new were added.
	now time.Time

	properties propertyEncoder
	reserve    usage.Reserve
}

// queueBegin adds the query that takes the version and the time of the change. It follows the lock, so that a later
// upload has a later time.
func (w *catalogWriter) queueBegin(batch *pgx.Batch, dataset int64) {
	read := batch.Queue(`SELECT (`+nextCatalogVersionSQL+`), clock_timestamp()`, dataset)
	read.QueryRow(func(row pgx.Row) error { return row.Scan(&w.version, &w.now) })
}

// newRows gives each change what its item gets if it is new.
func (w *catalogWriter) newRows(changes iter.Seq2[CatalogChange, error]) iter.Seq2[writtenItem, error] {
	return func(yield func(writtenItem, error) bool) {
		for change, err := range changes {
			if !yield(writtenItem{CatalogChange: change, surrogateKey: rand.Int64(), addedAt: w.now}, err) {
				return
			}
		}
	}
}

func (w *catalogWriter) keyedRows(rows iter.Seq2[writtenItem, error]) keyedRows[writtenItem] {
	return keyedRows[writtenItem]{
		table: catalogTable.name,
		columns: []string{
			"item", "title", "categories", "hidden", "surrogate_key", "added_at", "properties", "set_aside", "version",
		},
		rows:    rows,
		key:     func(item writtenItem) string { return item.ID },
		size:    func(item writtenItem) (int, int) { return 1, item.bytes() },
		encode:  w.encode,
		combine: w.combine,
		reserve: w.reserve,
	}
}

func (c CatalogChange) bytes() int {
	const categoryBytes = 32

	return len(c.Title) + categoryBytes*len(c.Categories) + bytesOf(c.Properties)
}

func (w *catalogWriter) encode(out *wire.Copy, item writtenItem) {
	out.Text(item.ID)
	out.Text(item.Title)
	wire.ArrayOf(out, pgtype.TextOID, item.Categories, func(category *string) { out.Text(*category) })
	out.Bool(item.Hidden)
	out.Int8(item.surrogateKey)
	out.Time(item.addedAt)
	w.properties.encode(out, item.stored, item.Properties)
	out.Int8(w.version)
}

func (w *catalogWriter) combine(stored [][]byte, item writtenItem) (writtenItem, int) {
	return writtenItem{
		CatalogChange: item.After(CatalogChange{CatalogItem: decodeCatalogItem(stored)}),
		surrogateKey:  wire.Int8(stored[4]),
		addedAt:       wire.Time(stored[5]),
		stored:        storedProperties{values: string(stored[6]), setAside: string(stored[7])},
	}, 1
}

// nextCatalogVersionSQL is a query for the version that the transaction's change will give the catalog of dataset $1.
const nextCatalogVersionSQL = `
	SELECT coalesce(max(input_version), 0) + 1 FROM covisit.models WHERE dataset_id = $1 AND name = 'items'`

// nextCatalogVersion returns the version that the transaction's change will give the catalog.
// The caller holds the catalog's data lock exclusively.
func nextCatalogVersion(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	var version int64
	if err := tx.QueryRow(ctx, nextCatalogVersionSQL, dataset).Scan(&version); err != nil {
		return 0, fmt.Errorf("reading the catalog's version: %w", err)
	}
	return version, nil
}
