package store

import (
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

// PropertyUpload is an upload of items, texts or shops, which may have properties.
type PropertyUpload[Change any] struct {
	Upload
	// Changes are to distinct records.
	Changes iter.Seq2[Change, error]

	// The rest may be nil.

	// Declare is called before Changes is read, with the overrides of the dataset's settings. It returns the types to add
	// to the kind's setting "properties". Nobody else can change that setting until the upload ends.
	Declare func(overrides json.RawMessage) (map[string]string, error)
	// Remark is called once Changes has been read, and gives the receipt's remarks.
	Remark func() *Remarks
	// Reserve is told of the memory of large stored records, as they are merged with the changes. A negative number of
	// bytes gives some back.
	Reserve func(bytes int64) error
}

// withProperties returns a loader of the upload's rows that also calls Declare and Remark.
func (u PropertyUpload[Change]) withProperties(t propertyTable, l loader) loader {
	if u.Declare != nil {
		l.prepare = func(ctx context.Context, tx pgx.Tx, dataset int64) error {
			return t.declare(ctx, tx, dataset, u.Declare)
		}
	}

	if u.Remark != nil {
		l.finish = func(receipt *Receipt) { receipt.Remarks = u.Remark() }
	}

	return l
}

// declare records the types of the properties that an upload makes.
//
// A change of settings holds the dataset's lock exclusively and other uploads of the kind wait for its data's, so
// nobody can write this section of the settings between the reading and the writing.
func (t propertyTable) declare(
	ctx context.Context, tx pgx.Tx, dataset int64, decide func(json.RawMessage) (map[string]string, error),
) error {
	overrides, err := readOverrides(ctx, tx, dataset)
	if err != nil {
		return err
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

// changeProperties rewrites the properties of the records that have some keys, and leaves the rest of their rows as it is.
// changesOf is called once for each record that exists.
func (t propertyTable) changeProperties(
	ctx context.Context, tx pgx.Tx, dataset int64, keys []string, reserve usage.Reserve,
	changesOf func(key string, stored storedProperties) []PropertyChange,
) error {
	// The subquery is as in keyedRows.takeStored.
	chosen := `dataset_id = (SELECT $1::bigint) AND t.` + t.key + ` = ANY ($2::text[])`

	meter := reserve.NewMeter()
	defer meter.Release()

	var (
		encoder                 propertyEncoder
		found, values, setAside []string
	)
	rows, _ := tx.Query(ctx, `SELECT `+t.key+`, properties, set_aside FROM covisit.`+t.name+` t WHERE `+chosen,
		binaryResults, dataset, keys)
	err := eachRawRow(rows, "reading the properties in "+t.name, func(row [][]byte) error {
		// The new properties are held as strings, and again as they are sent.
		if err := reserveIfLarge(&meter, 2*(len(row[1])+len(row[2]))); err != nil {
			return err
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
