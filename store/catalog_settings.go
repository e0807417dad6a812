package store

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/internal/property"
)

// Converter gives the stored values of one property another type. It takes and returns the two parts of a PropertyChange.
type Converter interface {
	// Observe is called with all the values before any is converted, if the new type is number.
	Observe(value property.Value, setAside string)
	Convert(value property.Value, setAside string) (property.Value, string)
}

// followItemSettings brings the catalog into line with new settings, before they are written. It returns the models
// that are then stale. The caller holds the dataset's lock exclusively.
//
// A server's copy of the catalog has the settings under items, so any change to those makes a new version of it.
func (s *Store) followItemSettings(
	ctx context.Context, tx pgx.Tx, dataset int64, before, after json.RawMessage, change SettingsChange,
) ([]ModelName, error) {
	var differ bool
	err := tx.QueryRow(ctx, `SELECT $1::jsonb -> 'items' IS DISTINCT FROM $2::jsonb -> 'items'`, before, after).Scan(&differ)
	if err != nil {
		return nil, fmt.Errorf("comparing the settings for items: %w", err)
	}
	if !differ {
		return nil, nil
	}

	// A dataset without a catalog gets the model but no holding, so it is still described as having no items.
	catalog := KindItems.model()
	_, err = tx.Exec(ctx, `INSERT INTO covisit.models (dataset_id, name) VALUES ($1, $2) ON CONFLICT DO NOTHING`, dataset, catalog)
	if err != nil {
		return nil, fmt.Errorf("giving the catalog a version: %w", err)
	}

	retypings, err := findRetypings(before, after, change)
	if err != nil {
		return nil, err
	}

	converted, err := convertProperties(ctx, tx, dataset, retypings, change)
	if err != nil {
		return nil, err
	}

	if converted == 0 {
		return []ModelName{catalog}, nil
	}
	return s.models.Load().readersOf(KindItems), nil
}

// A retyping is a change of one property's type. Either type is 0 where the property is not declared.
type retyping struct {
	name      string
	from, to  property.Type
	converter Converter
}

func findRetypings(before, after json.RawMessage, change SettingsChange) ([]retyping, error) {
	from, err := declaredTypes(before)
	if err != nil {
		return nil, err
	}
	to, err := declaredTypes(after)
	if err != nil {
		return nil, err
	}

	either := maps.Clone(from)
	maps.Copy(either, to)

	var retypings []retyping
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if from[name] != to[name] {
			retypings = append(retypings, retyping{
				name: name, from: from[name], to: to[name], converter: change.converterTo(to[name]),
			})
		}
	}
	return retypings, nil
}

// declaredTypes reads the setting items.properties from a dataset's overrides.
func declaredTypes(overrides json.RawMessage) (map[string]property.Type, error) {
	var settings struct {
		Items struct {
			Properties map[string]string `json:"properties"`
		} `json:"items"`
	}
	if err := json.Unmarshal(overrides, &settings); err != nil {
		return nil, fmt.Errorf("decoding the properties' types: %w", err)
	}

	types := map[string]property.Type{}
	for name, typeName := range settings.Items.Properties {
		types[name], _ = property.ParseType(typeName)
	}
	return types, nil
}

// convertProperties rewrites the items that have any of the properties, and returns how many those are.
func convertProperties(
	ctx context.Context, tx pgx.Tx, dataset int64, retypings []retyping, change SettingsChange,
) (int64, error) {
	if len(retypings) == 0 {
		return 0, nil
	}

	if err := observeNumbers(ctx, tx, dataset, retypings); err != nil {
		return 0, err
	}

	var (
		reader  propertyReader
		changes []PropertyChange
	)
	writer := catalogWriter{memory: change.Reserve.NewMeter()}
	writer.convert = func(stored storedProperties) []PropertyChange {
		changes = changes[:0]
		for _, r := range retypings {
			value, setAside := r.converter.Convert(reader.find(stored, r.name, r.from))
			changes = append(changes, PropertyChange{Name: r.name, Value: value, SetAside: setAside})
		}
		return changes
	}

	if _, err := writer.begin(ctx, tx, dataset); err != nil {
		return 0, err
	}

	converted, _, err := writer.merge(ctx, tx, dataset, writer.newRows(itemsHaving(ctx, tx, dataset, retypings)))
	return converted, err
}

// observeNumbers shows the stored values to the converters to numbers, whose reading of one depends on the others.
func observeNumbers(ctx context.Context, tx pgx.Tx, dataset int64, retypings []retyping) error {
	toNumbers := slices.DeleteFunc(slices.Clone(retypings), func(r retyping) bool { return r.to != property.Number })
	if len(toNumbers) == 0 {
		return nil
	}

	var reader propertyReader
	rows, _ := tx.Query(ctx, `SELECT properties, set_aside FROM `+itemsWithKeys, binaryResults, dataset, keysOf(toNumbers))

	return eachRawRow(rows, "reading the values that become numbers", func(row [][]byte) error {
		stored := storedProperties{values: string(row[0]), setAside: string(row[1])}
		for _, r := range toNumbers {
			r.converter.Observe(reader.find(stored, r.name, r.from))
		}
		return nil
	})
}

func (c SettingsChange) converterTo(t property.Type) Converter {
	if c.ConverterTo == nil {
		return settingAside{}
	}
	return c.ConverterTo(t)
}

// settingAside is the Converter that sets every value aside.
type settingAside struct{}

func (settingAside) Observe(property.Value, string) {}

func (settingAside) Convert(value property.Value, setAside string) (property.Value, string) {
	switch {
	case setAside != "" || !value.IsSet():
		return property.Value{}, setAside
	case value.Type() == property.Text:
		return property.Value{}, value.Text()
	default:
		return property.Value{}, string(value.AppendJSON(nil))
	}
}

// itemsWithKeys is the items of dataset $1 that have a value or a text under any of the keys $2. It looks for those in
// the JSON without parsing it, so it may have a few items more.
const itemsWithKeys = `covisit.catalog_items WHERE dataset_id = $1 AND EXISTS (
	SELECT FROM unnest($2::text[]) key WHERE strpos(properties::text, key) > 0 OR strpos(set_aside::text, key) > 0)`

// keysOf returns the properties' names as the stored JSON spells them.
func keysOf(retypings []retyping) (keys []string) {
	for _, r := range retypings {
		keys = append(keys, string(appendQuotedName(nil, r.name))+":")
	}
	return keys
}

// itemsHaving yields an empty change for each item that may have any of the properties.
func itemsHaving(ctx context.Context, tx pgx.Tx, dataset int64, retypings []retyping) iter.Seq2[CatalogChange, error] {
	return func(yield func(CatalogChange, error) bool) {
		_, err := tx.Exec(ctx, `DECLARE converted_items NO SCROLL CURSOR FOR SELECT item FROM `+itemsWithKeys,
			dataset, keysOf(retypings))

		for err == nil {
			var items []string
			rows, _ := tx.Query(ctx, fmt.Sprintf(`FETCH %d FROM converted_items`, chunkRows))
			items, err = pgx.CollectRows(rows, pgx.RowTo[string])

			for _, item := range items {
				if !yield(CatalogChange{CatalogItem: CatalogItem{ID: item}}, nil) {
					return
				}
			}
			if err == nil && len(items) < chunkRows {
				return
			}
		}

		yield(CatalogChange{}, fmt.Errorf("finding the items whose properties change type: %w", err))
	}
}
