package catalog

import (
	"reflect"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/settings"
)

// The numbers by which Record.Value gives the fields that are no properties.
const (
	FieldID = -1 - iota
	FieldTitle
	FieldCategories
)

var subject = fields.Subject{
	Name:    "item",
	Section: "items",
	Types:   func(all settings.Settings) map[string]string { return all.Items.Properties },
	BuiltIn: []fields.Field{
		{Name: "id", Number: FieldID, Type: property.Text},
		{Name: "title", Number: FieldTitle, Type: property.Text},
		{Name: "categories", Number: FieldCategories, Type: property.List},
	},
}

// Schema is a dataset's settings for items, with a number for each property. It never changes, and successive
// snapshots share it for as long as those settings stay the same. A field's number holds only for those snapshots.
type Schema struct {
	*fields.Schema
	serial   uint64
	settings settings.Items
}

var emptySchema = &Schema{Schema: fields.NewSchema(subject, nil), serial: lastSerial.Add(1)}

// next returns the schema for a dataset's present settings, or errReadAll if the properties must be numbered afresh.
// They otherwise keep their numbers, since segments hold them.
func (s *Schema) next(overrides []byte) (*Schema, error) {
	all, err := settings.Resolve(overrides)
	if err != nil {
		return nil, err
	}

	if reflect.DeepEqual(all.Items, s.settings) {
		return s, nil
	}

	next, ok := s.Next(all.Items.Properties, all.Items.Private)
	if !ok {
		return nil, errReadAll
	}

	return &Schema{Schema: next, serial: lastSerial.Add(1), settings: all.Items}, nil
}

// Serial tells the schema from every other in the process.
func (s *Schema) Serial() uint64 { return s.serial }

// OnlyCatalog reports whether lists must leave out the items that the catalog lacks.
func (s *Schema) OnlyCatalog() bool { return s.settings.OnlyCatalog }
