package fields

import (
	"encoding/json"
	"slices"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/rule"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/export"
)

// Columns are the last columns of an export, each of which has one field of the records.
type Columns struct {
	export *export.Export
	fields []Field
	// lists is by column.
	lists []format.ListSpeller
}

var columnTypes = map[property.Type]tabular.Type{
	property.Number:  tabular.Float,
	property.Text:    tabular.Prose,
	property.Boolean: tabular.Bool,
	property.Time:    tabular.Time,
	property.List:    tabular.List,
}

// AddColumns adds a column to an export for each field, under the field's name.
func AddColumns(e *export.Export, fields []Field) *Columns {
	added := make([]tabular.Column, len(fields))
	for i, field := range fields {
		added[i] = tabular.Column{Name: field.Name, Type: columnTypes[field.Type], Optional: true}
	}
	e.AddColumns(added)

	return &Columns{export: e, fields: fields, lists: make([]format.ListSpeller, len(fields))}
}

// Write writes a row's cells.
func (c *Columns) Write(record rule.Record) {
	out := c.export.Out

	for i, field := range c.fields {
		switch value := record.Value(field.Number); value.Type() {
		case property.Number:
			out.Float(value.Number())
		case property.Text:
			out.Text(value.Text())
		case property.Boolean:
			out.Bool(value.Boolean())
		case property.Time:
			out.Time(value.Time())
		case property.List:
			c.writeList(i, slices.Collect(value.Elements()))
		default:
			out.Null()
		}
	}
}

func (c *Columns) writeList(column int, elements []string) {
	// Nothing but its cells tells an upload that a column of a CSV file holds lists.
	if c.export.IsCSV() {
		c.export.Out.Text(c.lists[column].Spell(elements))
	} else {
		c.export.Out.List(elements)
	}
}

// StoredColumns are the last columns of an export of stored records, one for each of their properties.
type StoredColumns struct {
	Export  *export.Export
	Subject Subject

	columns *Columns
	packer  Packer
}

// Begin adds the columns, given the overrides of the dataset's settings.
func (c *StoredColumns) Begin(overrides json.RawMessage) error {
	schema, err := ResolveSchema(c.Subject, overrides)
	if err != nil {
		return err
	}

	c.packer.Schema = schema
	c.columns = AddColumns(c.Export, schema.Properties())

	return nil
}

// Write writes a row's cells from its stored properties, which are a JSON object or empty.
func (c *StoredColumns) Write(object []byte) error {
	packed, err := c.packer.Pack(object)
	if err != nil {
		return err
	}

	c.columns.Write(property.Packed(packed))

	return nil
}
