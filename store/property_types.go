package store

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/internal/property"
)

// Converter gives the stored values of one property another type. It takes and returns the two parts of a PropertyChange.
type Converter struct {
	// Observe, unless nil, is called with all the values before any is converted, if the new type is number.
	Observe func(value property.Value, setAside string)
	// Convert is called with each value. If it is nil, the values are set aside.
	Convert func(value property.Value, setAside string) (property.Value, string)
}

// followPropertySettings brings all records into line with new settings, before those are written. It returns the models
// that are then stale. The caller holds the dataset's lock exclusively.
func (s *Store) followPropertySettings(
	ctx context.Context, tx pgx.Tx, dataset int64, before, after json.RawMessage, change SettingsChange,
) ([]ModelName, error) {
	stale, err := s.followItemSettings(ctx, tx, dataset, before, after, change)
	if err != nil {
		return nil, err
	}

	for _, table := range []propertyTable{textsTable, shopsTable} {
		retypings, err := table.findRetypings(before, after, change)
		if err != nil {
			return nil, err
		}
		if len(retypings) == 0 {
			continue
		}

		if _, err := table.convertProperties(ctx, tx, dataset, retypings, change); err != nil {
			return nil, err
		}
		stale = append(stale, table.kind.model())
	}
	return stale, nil
}

// followItemSettings is the catalog's part of that.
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

	retypings, err := catalogTable.findRetypings(before, after, change)
	if err != nil {
		return nil, err
	}

	converted, err := catalogTable.convertProperties(ctx, tx, dataset, retypings, change)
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

func (t propertyTable) findRetypings(before, after json.RawMessage, change SettingsChange) ([]retyping, error) {
	from, err := t.declaredTypes(before)
	if err != nil {
		return nil, err
	}
	to, err := t.declaredTypes(after)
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

// declaredTypes reads the table's setting from a dataset's overrides.
func (t propertyTable) declaredTypes(overrides json.RawMessage) (map[string]property.Type, error) {
	var sections map[string]json.RawMessage
	if err := json.Unmarshal(overrides, &sections); err != nil {
		return nil, fmt.Errorf("decoding the settings: %w", err)
	}

	var section struct {
		Properties map[string]string `json:"properties"`
	}
	if encoded, exists := sections[t.section]; exists {
		if err := json.Unmarshal(encoded, &section); err != nil {
			return nil, fmt.Errorf("decoding the properties' types: %w", err)
		}
	}

	types := map[string]property.Type{}
	for name, typeName := range section.Properties {
		types[name], _ = property.ParseType(typeName)
	}
	return types, nil
}

// convertProperties rewrites the records that have any of the properties, and returns how many those are.
func (t propertyTable) convertProperties(
	ctx context.Context, tx pgx.Tx, dataset int64, retypings []retyping, change SettingsChange,
) (int64, error) {
	if len(retypings) == 0 {
		return 0, nil
	}

	if err := t.observeNumbers(ctx, tx, dataset, retypings); err != nil {
		return 0, err
	}

	var (
		reader  propertyReader
		changes []PropertyChange
	)
	convert := func(_ string, stored storedProperties) []PropertyChange {
		changes = changes[:0]
		for _, r := range retypings {
			value, setAside := r.converter.Convert(reader.find(stored, r.name, r.from))
			changes = append(changes, PropertyChange{Name: r.name, Value: value, SetAside: setAside})
		}
		return changes
	}

	var converted int64
	err := t.eachChunkHaving(ctx, tx, dataset, retypings, func(keys []string) error {
		converted += int64(len(keys))
		return t.changeProperties(ctx, tx, dataset, keys, change.Reserve, convert)
	})
	return converted, err
}

// observeNumbers shows the stored values to the converters to numbers, whose reading of one depends on the others.
func (t propertyTable) observeNumbers(ctx context.Context, tx pgx.Tx, dataset int64, retypings []retyping) error {
	toNumbers := slices.DeleteFunc(slices.Clone(retypings), func(r retyping) bool { return r.to != property.Number })
	if len(toNumbers) == 0 {
		return nil
	}

	var reader propertyReader
	rows, _ := tx.Query(ctx, `SELECT properties, set_aside FROM `+t.rowsWithKeys(), binaryResults, dataset, keysOf(toNumbers))

	return eachRawRow(rows, "reading the values that become numbers", func(row [][]byte) error {
		stored := storedProperties{values: string(row[0]), setAside: string(row[1])}
		for _, r := range toNumbers {
			r.converter.Observe(reader.find(stored, r.name, r.from))
		}
		return nil
	})
}

// converterTo returns a Converter that has both of its functions.
func (c SettingsChange) converterTo(t property.Type) Converter {
	var converter Converter
	if c.ConverterTo != nil {
		converter = c.ConverterTo(t)
	}

	if converter.Observe == nil {
		converter.Observe = func(property.Value, string) {}
	}
	if converter.Convert == nil {
		converter.Convert = setValueAside
	}

	return converter
}

func setValueAside(value property.Value, setAside string) (property.Value, string) {
	switch {
	case setAside != "" || !value.IsSet():
		return property.Value{}, setAside
	case value.Type() == property.Text:
		return property.Value{}, value.Text()
	default:
		return property.Value{}, string(property.AppendJSON(nil, value))
	}
}

// rowsWithKeys is SQL for the records of dataset $1 that have a value or a text under any of the keys $2. It looks for
// those in the JSON without parsing it, so it may have a few records more.
func (t propertyTable) rowsWithKeys() string {
	return `covisit.` + t.name + ` WHERE dataset_id = $1 AND EXISTS (
		SELECT FROM unnest($2::text[]) key WHERE strpos(properties::text, key) > 0 OR strpos(set_aside::text, key) > 0)`
}

// keysOf returns the properties' names as the stored JSON spells them.
func keysOf(retypings []retyping) (keys []string) {
	for _, r := range retypings {
		keys = append(keys, string(appendQuotedName(nil, r.name))+":")
	}
	return keys
}

// eachChunkHaving calls visit with the keys of the records that may have any of the properties, some at a time.
func (t propertyTable) eachChunkHaving(
	ctx context.Context, tx pgx.Tx, dataset int64, retypings []retyping, visit func(keys []string) error,
) error {
	cursor := "converted_" + t.name

	_, err := tx.Exec(ctx, `DECLARE `+cursor+` NO SCROLL CURSOR FOR SELECT `+t.key+` FROM `+t.rowsWithKeys(),
		dataset, keysOf(retypings))
	if err != nil {
		return fmt.Errorf("finding the %s whose properties change type: %w", t.kind, err)
	}

	for {
		rows, _ := tx.Query(ctx, fmt.Sprintf(`FETCH %d FROM %s`, chunkRows, cursor))
		keys, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return fmt.Errorf("fetching the %s whose properties change type: %w", t.kind, err)
		}
		if len(keys) == 0 {
			return nil
		}

		if err := visit(keys); err != nil {
			return err
		}
	}
}
