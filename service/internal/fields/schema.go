// Package fields has what items, texts and restaurants share once they have properties: a schema that numbers their fields,
// and the parts of a request that name those.
//
//	schema.go       a dataset's fields, and stored properties in their packed form
//	expressions.go  compiling filters and boosts, and explaining their errors
//	export.go       properties as the columns of an export
package fields

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/rule"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// Field describes a property, or a field that every record has.
type Field struct {
	Name string
	// Number is what a record's method Value takes. It is negative for a field that is no property.
	Number  int
	Type    property.Type
	Private bool
}

// Subject describes a sort of record.
type Subject struct {
	// Name is what expressions call a record, such as "item".
	Name string
	// Section is the plural, and names the settings that have the properties' types.
	Section string
	// Types returns that setting.
	Types func(settings.Settings) map[string]string
	// BuiltIn are the fields that are no properties.
	BuiltIn []Field
}

// Schema has a number for each field of one dataset's records. It never changes.
type Schema struct {
	subject Subject
	// properties are in order of name.
	properties []Field
	byName     map[string]Field
	// numbers also has the properties that have since been removed, so that no number gets a second meaning.
	numbers map[string]int
	// isForOneRequest says that its expressions are not worth caching.
	isForOneRequest bool
}

// NewSchema returns the schema of the properties whose types a setting declares.
func NewSchema(subject Subject, types map[string]string) *Schema {
	s, _ := (&Schema{subject: subject}).Next(types, nil) // The settings allow fewer properties than there are numbers.

	return s
}

// ResolveSchema returns the schema under the overrides of a dataset's settings, for one request. None of its properties is private.
func ResolveSchema(subject Subject, overrides json.RawMessage) (*Schema, error) {
	all, err := settings.Resolve(overrides)
	if err != nil {
		return nil, err
	}

	s := NewSchema(subject, subject.Types(all))
	s.isForOneRequest = true

	return s, nil
}

// Next returns the schema for other settings, in which the properties keep their numbers. It reports whether there were
// enough numbers left for the new ones.
func (s *Schema) Next(types map[string]string, private []string) (_ *Schema, ok bool) {
	next := &Schema{subject: s.subject, byName: map[string]Field{}, numbers: map[string]int{}}
	maps.Copy(next.numbers, s.numbers)

	for _, name := range slices.Sorted(maps.Keys(types)) {
		// A later release may have stored a type that this one does not know.
		kind, known := property.ParseType(types[name])
		if !known {
			continue
		}

		if _, numbered := next.numbers[name]; !numbered {
			next.numbers[name] = len(next.numbers)
		}

		field := Field{Name: name, Number: next.numbers[name], Type: kind, Private: slices.Contains(private, name)}
		next.properties = append(next.properties, field)
	}

	for _, field := range slices.Concat(next.properties, s.subject.BuiltIn) {
		next.byName[field.Name] = field
	}

	return next, len(next.numbers) <= property.MaxPacked
}

// Properties returns the dataset's properties in order of name. The caller must not change them.
func (s *Schema) Properties() []Field { return s.properties }

// Fields returns the fields that every record has, and then the properties, with or without the private ones.
func (s *Schema) Fields(withPrivate bool) []Field {
	return slices.DeleteFunc(slices.Concat(s.subject.BuiltIn, s.properties), func(f Field) bool {
		return f.Private && !withPrivate
	})
}

// Field finds a field by its name. Unless withPrivate is set, a private property is not found.
func (s *Schema) Field(name string, withPrivate bool) (_ Field, found bool) {
	field, found := s.byName[name]
	if field.Private && !withPrivate {
		return Field{}, false
	}

	return field, found
}

// Find returns the field that a parameter names, or an error with the nearest names. For a caller who may not
// see a private property, it is as if there were none.
func (s *Schema) Find(parameter, name string, withPrivate bool) (Field, error) {
	if field, found := s.Field(name, withPrivate); found {
		return field, nil
	}

	remedy := fmt.Sprintf("The dataset's settings list its properties, under %s.properties.", s.subject.Section)

	names := sliceutil.Map(s.Fields(withPrivate), func(f Field) string { return f.Name })
	if nearest := rule.Nearest(name, names); len(nearest) > 0 {
		quoted := sliceutil.Map(nearest, func(name string) string { return fmt.Sprintf("%q", name) })
		remedy = "Did you mean " + strings.Join(quoted, " or ") + "?"
	}

	return Field{}, problem.Errorf(problem.BadRequest, "unknown_property",
		"%s names %.80q, which is no property of this dataset's %s. %s", parameter, name, s.subject.Section, remedy)
}

// allFields in place of a field's name stands for every property.
const allFields = "*"

// FindAll returns the fields that fields= names, which is nil if it names none.
func (s *Schema) FindAll(names []string, withPrivate bool) ([]Field, error) {
	var fields []Field
	if len(names) > 0 {
		fields = make([]Field, 0, min(len(names), len(s.properties)))
	}

	// Repeats are dropped first, or a long list of them would multiply the work for each row.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if name == allFields {
			fields = append(fields, s.properties...)
			continue
		}

		field, err := s.Find("fields", name, withPrivate)
		if err != nil {
			return nil, err
		}
		if field.Number < 0 || !slices.Contains(names, allFields) {
			fields = append(fields, field)
		}
	}

	return fields, nil
}

// Values returns those of some fields that a record has. It is never nil.
func Values[Record rule.Record](record Record, fields []Field) property.Values {
	values := make(property.Values, len(fields))
	for _, field := range fields {
		if value := record.Value(field.Number); value.IsSet() {
			values[field.Name] = value
		}
	}

	return values
}

// ValuesBytes returns the most memory that Values takes, which is 0 for nil. The values share their texts with the record.
func ValuesBytes(fields []Field) int64 {
	const mapBytes, fieldBytes = 480, 112

	if fields == nil {
		return 0
	}

	return mapBytes + fieldBytes*int64(len(fields))
}

// A Packer turns the stored properties of one record after another into their packed form.
type Packer struct {
	Schema *Schema

	reader property.ObjectReader
	packed []byte
}

// Pack takes a JSON object, or nothing. What it returns is valid until the next call.
func (p *Packer) Pack(stored []byte) ([]byte, error) {
	p.packed = p.packed[:0]

	for name := range p.reader.Names(stored) {
		// A name that the schema lacks has no type, so its value is read as unset.
		field := p.Schema.byName[string(name)]

		value := p.reader.Value(field.Type)
		if value.IsSet() && field.Number >= 0 {
			p.packed = property.AppendPacked(p.packed, field.Number, value)
		}
	}

	if err := p.reader.Err(); err != nil {
		return nil, fmt.Errorf("read the properties of one of the %s: %w", p.Schema.subject.Section, err)
	}

	return p.packed, nil
}
