package store

import (
	"cmp"
	"context"
	"encoding/json"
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

// CatalogUpload is an upload of items that may have properties.
type CatalogUpload struct {
	Upload
	// Changes are to distinct items. With Replace they must come in bytewise order of ID, or items may count as new.
	Changes iter.Seq2[CatalogChange, error]

	// The rest may be nil.

	// Declare is called before Changes is read, with the overrides of the dataset's settings. It returns the
	// types to add to the setting items.properties. Nobody else can change that setting until the upload ends.
	Declare func(overrides json.RawMessage) (map[string]string, error)
	// Remark is called once Changes has been read. The Replacement is zero for a merge.
	Remark func(Replacement) *Remarks
	// Reserve is told of the memory of large stored items, as they are merged with the changes.
	Reserve usage.Reserve
}

// PutCatalog stores changes to distinct items, all or none. The catalog itself needs no build.
// It declares no properties, so use UploadCatalog for changes that have any.
func (s *Store) PutCatalog(ctx context.Context, u Upload, changes iter.Seq2[CatalogChange, error]) (Receipt, error) {
	return s.UploadCatalog(ctx, CatalogUpload{Upload: u, Changes: changes})
}

// UploadCatalog is PutCatalog for an upload that may make properties.
func (s *Store) UploadCatalog(ctx context.Context, u CatalogUpload) (Receipt, error) {
	var (
		writer   = catalogWriter{memory: mergeMemory{meter: u.Reserve.NewMeter()}}
		replaced replacedCatalog
	)

	l := loader{kind: KindItems, table: "catalog_items", exclusive: true}

	l.prepare = func(ctx context.Context, tx pgx.Tx, dataset int64) error {
		overrides, err := writer.begin(ctx, tx, dataset)
		if err != nil {
			return err
		}

		if err := catalogTable.declare(ctx, tx, dataset, overrides, u.Declare); err != nil || !u.Replace {
			return err
		}
		return replaced.open(ctx, tx, dataset)
	}

	l.merge = func(ctx context.Context, tx pgx.Tx, dataset int64) (stored, added int64, err error) {
		return mergeWithin(ctx, tx, dataset, writer.keyedRows(writer.newRows(u.Changes)), &writer.memory)
	}

	l.fill = func(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
		rows := writer.newRows(u.Changes)
		if !u.Replace {
			return writer.keyedRows(rows).fill(ctx, tx, dataset)
		}

		// The old catalog is read over the same connection, which is free only between two chunks.
		return writer.keyedRows(replaced.join(ctx, tx, rows)).fillInChunks(ctx, tx, dataset)
	}

	if u.Remark != nil {
		l.finish = func(receipt *Receipt) { receipt.Remarks = u.Remark(replaced.effect) }
	}

	return s.upload(ctx, u.Upload, l)
}

// PreviewCatalog reads an upload as UploadCatalog would, and returns its remarks. It stores nothing and takes no lock.
func (s *Store) PreviewCatalog(ctx context.Context, u CatalogUpload) (*Remarks, error) {
	var replaced replacedCatalog
	err := pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		// No dataset has the ID 0, so one that does not exist yet is read as an empty one.
		var dataset int64
		overrides := json.RawMessage(`{}`)
		err := tx.QueryRow(ctx, `SELECT id, settings FROM covisit.datasets WHERE name = $1`, u.Dataset).
			Scan(&dataset, &overrides)
		if err := ifNoRows(nil, err); err != nil {
			return fmt.Errorf("reading the settings of %s: %w", u.Dataset, err)
		}

		if u.Declare != nil {
			if _, err := u.Declare(overrides); err != nil {
				return err
			}
		}

		rows := new(catalogWriter).newRows(u.Changes)
		if u.Replace {
			if err := replaced.open(ctx, tx, dataset); err != nil {
				return err
			}
			rows = replaced.join(ctx, tx, rows)
		}

		for _, err := range rows {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || u.Remark == nil {
		return nil, err
	}

	return u.Remark(replaced.effect), nil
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
	memory     mergeMemory
}

// begin takes the version and the time of the change, and returns the overrides of the dataset's settings.
func (w *catalogWriter) begin(ctx context.Context, tx pgx.Tx, dataset int64) (overrides json.RawMessage, err error) {
	// The clock is read under the lock, so a later upload has a later time.
	err = tx.QueryRow(ctx, `SELECT (`+nextCatalogVersionSQL+`), clock_timestamp(), settings FROM covisit.datasets WHERE id = $1`,
		dataset).Scan(&w.version, &w.now, &overrides)
	if err != nil {
		return nil, fmt.Errorf("reading the catalog's version: %w", err)
	}
	return overrides, nil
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
		table: "catalog_items",
		columns: []string{
			"item", "title", "categories", "hidden", "surrogate_key", "added_at", "properties", "set_aside", "version",
		},
		rows:    rows,
		key:     func(item writtenItem) string { return item.ID },
		size:    func(item writtenItem) (int, int) { return 1, item.bytes() },
		encode:  w.encode,
		combine: w.combine,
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
	if !w.memory.admits(len(stored[1]) + len(stored[2]) + len(stored[6]) + len(stored[7])) {
		return item, 1
	}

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
