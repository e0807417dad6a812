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
		writer   = catalogWriter{memory: u.Reserve.NewMeter()}
		replaced replacedCatalog
	)

	l := loader{kind: KindItems, table: "catalog_items", exclusive: true}

	l.prepare = func(ctx context.Context, tx pgx.Tx, dataset int64) error {
		overrides, err := writer.begin(ctx, tx, dataset)
		if err != nil {
			return err
		}

		if err := u.declareProperties(ctx, tx, dataset, overrides); err != nil || !u.Replace {
			return err
		}
		return replaced.open(ctx, tx, dataset)
	}

	l.merge = func(ctx context.Context, tx pgx.Tx, dataset int64) (stored, added int64, err error) {
		return writer.merge(ctx, tx, dataset, writer.newRows(u.Changes))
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

// declareProperties records the types of the properties that the upload makes.
//
// A change of settings holds the dataset's lock exclusively and other uploads of items wait for the catalog's, so
// nobody has written the settings since they were read.
func (u CatalogUpload) declareProperties(ctx context.Context, tx pgx.Tx, dataset int64, overrides json.RawMessage) error {
	if u.Declare == nil {
		return nil
	}

	types, err := u.Declare(overrides)
	if err != nil || len(types) == 0 {
		return err
	}

	_, err = tx.Exec(ctx, `
		UPDATE covisit.datasets SET settings = settings || jsonb_build_object('items',
			coalesce(settings -> 'items', '{}') || jsonb_build_object('properties',
				coalesce(settings #> '{items,properties}', '{}') || $2::jsonb))
		WHERE id = $1`, dataset, types)
	if err != nil {
		return fmt.Errorf("recording the properties' types: %w", err)
	}
	return nil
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
	// convert, unless nil, returns more changes to a stored item's properties.
	convert func(storedProperties) []PropertyChange

	properties propertyEncoder
	memory     usage.Meter
	// memoryErr is kept until the chunk has been merged, since combining two rows can return no error.
	memoryErr error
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

func (w *catalogWriter) merge(
	ctx context.Context, tx pgx.Tx, dataset int64, rows iter.Seq2[writtenItem, error],
) (stored, added int64, err error) {
	defer w.memory.Release()

	// A chunk has been written by the time that the next row is asked for.
	releasing := func(yield func(writtenItem, error) bool) {
		for row, err := range rows {
			if !yield(row, cmp.Or(err, w.memoryErr)) {
				return
			}
			w.memory.Release()
		}
	}

	stored, added, err = w.keyedRows(releasing).merge(ctx, tx, dataset)
	return stored, added, cmp.Or(err, w.memoryErr)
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
	const categoryBytes, propertyBytes = 32, 96

	size := len(c.Title) + categoryBytes*len(c.Categories)
	for _, p := range c.Properties {
		size += propertyBytes + len(p.Value.Text()) + len(p.SetAside)
	}
	return size
}

func (w *catalogWriter) encode(out *wire.Copy, item writtenItem) {
	out.Text(item.ID)
	out.Text(item.Title)
	wire.ArrayOf(out, pgtype.TextOID, item.Categories, func(category *string) { out.Text(*category) })
	out.Bool(item.Hidden)
	out.Int8(item.surrogateKey)
	out.Time(item.addedAt)

	changes := item.Properties
	if w.convert != nil {
		changes = w.convert(item.stored)
	}
	w.properties.encode(out, item.stored, changes)

	out.Int8(w.version)
}

func (w *catalogWriter) combine(stored [][]byte, item writtenItem) (writtenItem, int) {
	// Up to this size, a whole chunk of stored rows takes no more than the upload's own chunk may.
	const smallRowBytes = chunkBytes / chunkRows

	size := len(stored[1]) + len(stored[2]) + len(stored[6]) + len(stored[7])
	if size > smallRowBytes && w.memoryErr == nil {
		w.memoryErr = w.memory.Add(int64(size))
	}
	if w.memoryErr != nil {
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
