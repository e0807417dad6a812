package catalog

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/settings"
)

// The numbers by which Record.Value gives the fields that are no properties.
const (
	FieldID = -1 - iota
	FieldTitle
	FieldCategories
)

// Field describes a property, or one of the three fields that every item has.
type Field struct {
	Name string
	// Number is what Record.Value takes. It holds only for the snapshots that have this field's Schema.
	Number  int
	Type    property.Type
	Private bool
}

var builtInFields = []Field{
	{Name: "id", Number: FieldID, Type: property.Text},
	{Name: "title", Number: FieldTitle, Type: property.Text},
	{Name: "categories", Number: FieldCategories, Type: property.List},
}

// Schema is a dataset's settings for items, with a number for each property. It never changes, and successive
// snapshots share it for as long as those settings stay the same.
type Schema struct {
	serial   uint64
	settings settings.Items
	// properties are in order of name.
	properties []Field
	byName     map[string]Field
	// numbers also has the properties that have since been removed, so that no number gets a second meaning.
	numbers map[string]int
}

var emptySchema, _ = newSchema(settings.Items{}, nil)

// newSchema keeps the numbers that properties already have, since segments hold them. It reports whether there were
// enough numbers left for the others.
func newSchema(items settings.Items, earlierNumbers map[string]int) (_ *Schema, ok bool) {
	s := &Schema{serial: lastSerial.Add(1), settings: items, byName: map[string]Field{}, numbers: map[string]int{}}
	maps.Copy(s.numbers, earlierNumbers)

	for _, name := range slices.Sorted(maps.Keys(items.Properties)) {
		// A later release may have stored a type that this one does not know.
		kind, known := property.ParseType(items.Properties[name])
		if !known {
			continue
		}

		if _, numbered := s.numbers[name]; !numbered {
			s.numbers[name] = len(s.numbers)
		}

		field := Field{Name: name, Number: s.numbers[name], Type: kind, Private: slices.Contains(items.Private, name)}
		s.properties = append(s.properties, field)
	}

	for _, field := range slices.Concat(s.properties, builtInFields) {
		s.byName[field.Name] = field
	}

	return s, len(s.numbers) <= property.MaxPacked
}

// next returns the schema for a dataset's present settings, or errReadAll if the properties must be numbered afresh.
func (s *Schema) next(overrides []byte) (*Schema, error) {
	all, err := settings.Resolve(overrides)
	if err != nil {
		return nil, err
	}

	if reflect.DeepEqual(all.Items, s.settings) {
		return s, nil
	}

	next, ok := newSchema(all.Items, s.numbers)
	if !ok {
		return nil, errReadAll
	}

	return next, nil
}

// Serial tells the schema from every other in the process.
func (s *Schema) Serial() uint64 { return s.serial }

// Properties returns the dataset's properties in order of name. The caller must not change them.
func (s *Schema) Properties() []Field { return s.properties }

// Fields returns the fields that every item has, and then the properties, with or without the private ones.
func (s *Schema) Fields(withPrivate bool) []Field {
	return slices.DeleteFunc(slices.Concat(builtInFields, s.properties), func(f Field) bool {
		return f.Private && !withPrivate
	})
}

// Field finds a property, or id, title or categories. Unless withPrivate is set, a private property is not found.
func (s *Schema) Field(name string, withPrivate bool) (_ Field, found bool) {
	field, found := s.byName[name]
	if field.Private && !withPrivate {
		return Field{}, false
	}

	return field, found
}

// OnlyCatalog reports whether lists must leave out the items that the catalog lacks.
func (s *Schema) OnlyCatalog() bool { return s.settings.OnlyCatalog }

// A packer turns the stored properties of one item after another into their packed form.
type packer struct {
	schema *Schema
	reader property.ObjectReader
	packed []byte
}

// pack takes a JSON object, or nothing. What it returns is valid until the next call.
func (p *packer) pack(stored []byte) ([]byte, error) {
	p.packed = p.packed[:0]

	for name := range p.reader.Names(stored) {
		// A name that the schema lacks has no type, so its value is read as unset.
		field := p.schema.byName[string(name)]

		value := p.reader.Value(field.Type)
		if value.IsSet() && field.Number >= 0 {
			p.packed = property.AppendPacked(p.packed, field.Number, value)
		}
	}

	if err := p.reader.Err(); err != nil {
		return nil, fmt.Errorf("read an item's properties: %w", err)
	}

	return p.packed, nil
}
