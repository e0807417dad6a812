package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/internal/usage"
)

// A propertyTable is a table of records that have properties, with one row for each dataset and key.
type propertyTable struct {
	kind      Kind
	name, key string
	// section is that of the settings whose member "properties" has their types.
	section string
	// onChange is SQL for any further assignments to a row whose properties change, each after a comma.
	onChange string
}

var (
	catalogTable = propertyTable{
		kind: KindItems, name: "catalog_items", key: "item", section: "items",
		onChange: `, version = (` + nextCatalogVersionSQL + `)`,
	}
	textsTable = propertyTable{kind: KindTexts, name: "named_texts", key: "name", section: "texts"}
	shopsTable = propertyTable{kind: KindShops, name: "shop_records", key: "restaurant_id", section: "restaurants"}
)

// PropertyUpload is an upload of texts or shops, which may have properties. The fields are as in a CatalogUpload.
type PropertyUpload[Change any] struct {
	Upload
	Changes iter.Seq2[Change, error]

	// The rest may be nil.

	Declare func(overrides json.RawMessage) (map[string]string, error)
	Remark  func() *Remarks
	Reserve usage.Reserve
}

// run stores the upload by a loader of its rows.
func (u PropertyUpload[Change]) run(ctx context.Context, s *Store, t propertyTable, l loader) (Receipt, error) {
	l.prepare = func(ctx context.Context, tx pgx.Tx, dataset int64) error {
		var overrides json.RawMessage
		if err := tx.QueryRow(ctx, `SELECT settings FROM covisit.datasets WHERE id = $1`, dataset).Scan(&overrides); err != nil {
			return fmt.Errorf("reading the properties' types: %w", err)
		}

		return t.declare(ctx, tx, dataset, overrides, u.Declare)
	}

	if u.Remark != nil {
		l.finish = func(receipt *Receipt) { receipt.Remarks = u.Remark() }
	}

	return s.upload(ctx, u.Upload, l)
}

// declare records the types of the properties that an upload makes. decide may be nil.
//
// A change of settings holds the dataset's lock exclusively and other uploads of the kind wait for its data's, so
// nobody has written this section of the settings since it was read.
func (t propertyTable) declare(
	ctx context.Context, tx pgx.Tx, dataset int64, overrides json.RawMessage,
	decide func(json.RawMessage) (map[string]string, error),
) error {
	if decide == nil {
		return nil
	}

	types, err := decide(overrides)
	if err != nil || len(types) == 0 {
		return err
	}

	_, err = tx.Exec(ctx, `
		UPDATE covisit.datasets SET settings = settings || jsonb_build_object($3::text,
			coalesce(settings -> $3::text, '{}') || jsonb_build_object('properties',
				coalesce(settings -> $3::text -> 'properties', '{}') || $2::jsonb))
		WHERE id = $1`, dataset, types, t.section)
	if err != nil {
		return fmt.Errorf("recording the properties' types: %w", err)
	}
	return nil
}

// A mergeMemory counts the large stored rows that a chunk of a merge holds.
type mergeMemory struct {
	meter usage.Meter
	// err is kept until the chunk has been merged, since combining two rows can return no error.
	err error
}

// admits reports whether a stored row of that size may be held.
func (m *mergeMemory) admits(size int) bool {
	// Up to this size, a whole chunk of stored rows takes no more than the upload's own chunk may.
	const smallRowBytes = chunkBytes / chunkRows

	if size > smallRowBytes && m.err == nil {
		m.err = m.meter.Add(int64(size))
	}
	return m.err == nil
}

// mergeWithin is keyedRows.merge for rows whose function combine asks a mergeMemory.
func mergeWithin[Row any](
	ctx context.Context, tx pgx.Tx, dataset int64, k keyedRows[Row], memory *mergeMemory,
) (stored, added int64, err error) {
	defer memory.meter.Release()

	// A chunk has been written by the time that the next row is asked for.
	rows := k.rows
	k.rows = func(yield func(Row, error) bool) {
		for row, err := range rows {
			if !yield(row, cmp.Or(err, memory.err)) {
				return
			}
			memory.meter.Release()
		}
	}

	stored, added, err = k.merge(ctx, tx, dataset)
	return stored, added, cmp.Or(err, memory.err)
}

// loaderWithin is keyedRows.loader for such rows.
func loaderWithin[Row any](kind Kind, k keyedRows[Row], memory *mergeMemory) loader {
	l := k.loader(kind)
	l.merge = func(ctx context.Context, tx pgx.Tx, dataset int64) (stored, added int64, err error) {
		return mergeWithin(ctx, tx, dataset, k, memory)
	}
	return l
}

// changeProperties rewrites the properties of the records that have some keys, and leaves the rest of their rows as it is.
// changesOf is called once for each record that exists.
func (t propertyTable) changeProperties(
	ctx context.Context, tx pgx.Tx, dataset int64, keys []string, reserve usage.Reserve,
	changesOf func(key string, stored storedProperties) []PropertyChange,
) error {
	// The subquery is as in keyedRows.takeStored.
	chosen := `dataset_id = (SELECT $1::bigint) AND t.` + t.key + ` = ANY ($2::text[])`

	memory := mergeMemory{meter: reserve.NewMeter()}
	defer memory.meter.Release()

	var (
		encoder                 propertyEncoder
		found, values, setAside []string
	)
	rows, _ := tx.Query(ctx, `SELECT `+t.key+`, properties, set_aside FROM covisit.`+t.name+` t WHERE `+chosen,
		binaryResults, dataset, keys)
	err := eachRawRow(rows, "reading the properties in "+t.name, func(row [][]byte) error {
		// The new properties are held as strings, and again as they are sent.
		if !memory.admits(2 * (len(row[1]) + len(row[2]))) {
			return memory.err
		}

		key, stored := string(row[0]), storedProperties{values: string(row[1]), setAside: string(row[2])}
		changed := encoder.apply(stored, changesOf(key, stored))

		found = append(found, key)
		values = append(values, changed.values)
		setAside = append(setAside, changed.setAside)
		return nil
	})
	if err != nil {
		return err
	}

	// A look-up in an object takes logarithmic time. A join with the arrays might be planned as a loop over them for each row.
	_, err = tx.Exec(ctx, `
		UPDATE covisit.`+t.name+` t SET
			properties = nullif((SELECT jsonb_object($2::text[], $3::text[])) ->> t.`+t.key+`, '')::json,
			set_aside = nullif((SELECT jsonb_object($2::text[], $4::text[])) ->> t.`+t.key+`, '')::json`+t.onChange+`
		WHERE `+chosen, dataset, found, values, setAside)
	if err != nil {
		return fmt.Errorf("writing the properties in %s: %w", t.name, err)
	}
	return nil
}

// bytesOf returns about how much memory some changes occupy.
func bytesOf(changes []PropertyChange) (size int) {
	const changeBytes = 96

	for _, c := range changes {
		size += changeBytes + len(c.Value.Text()) + len(c.SetAside)
	}
	return size
}
