package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// ItemsTable exports the catalog. A column for each property follows those that it names.
func (s *Service) ItemsTable() export.Table {
	return export.Table{
		Name:  "items",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "item", Type: tabular.ID},
			{Name: "title", Type: tabular.Prose, Optional: true},
			{Name: "categories", Type: tabular.List},
			{Name: "hidden", Type: tabular.Bool},
		},
		Write: s.exportItems,
	}
}

func (s *Service) exportItems(ctx context.Context, e *export.Export) error {
	properties := propertyExporter{export: e}

	return s.store.ExportCatalogWithProperties(ctx, e.Versions.DatasetID, properties.begin,
		func(item store.CatalogItem, object []byte) error {
			e.Out.Text(item.ID)
			e.Out.Text(item.Title)
			e.Out.List(item.Categories)
			e.Out.Bool(item.Hidden)

			if err := properties.write(object); err != nil {
				return fmt.Errorf("decode the properties of %q: %w", item.ID, err)
			}

			return e.Out.EndRow()
		})
}

// A propertyExporter writes the cells of an export's properties.
type propertyExporter struct {
	export *export.Export
	// columns are in order of name, and byName has the same ones.
	columns []*exportedProperty
	byName  map[string]*exportedProperty
	reader  property.ObjectReader
}

type exportedProperty struct {
	declaredType property.Type
	// value is that of the current row.
	value property.Value
	lists format.ListSpeller
}

var columnTypes = map[property.Type]tabular.Type{
	property.Number:  tabular.Float,
	property.Text:    tabular.Prose,
	property.Boolean: tabular.Bool,
	property.Time:    tabular.Time,
	property.List:    tabular.List,
}

// begin adds a column to the export for each property that the settings declare.
func (p *propertyExporter) begin(overrides json.RawMessage) error {
	resolved, err := settings.Resolve(overrides)
	if err != nil {
		return err
	}

	var added []tabular.Column

	p.byName = map[string]*exportedProperty{}
	for _, name := range slices.Sorted(maps.Keys(resolved.Items.Properties)) {
		declaredType, known := property.ParseType(resolved.Items.Properties[name])
		if !known {
			continue
		}

		p.byName[name] = &exportedProperty{declaredType: declaredType}
		p.columns = append(p.columns, p.byName[name])
		added = append(added, tabular.Column{Name: name, Type: columnTypes[declaredType], Optional: true})
	}

	p.export.AddColumns(added)

	return nil
}

// write writes a cell for each column, from an item's JSON object, which may be empty.
func (p *propertyExporter) write(object []byte) error {
	if err := p.decode(object); err != nil {
		return err
	}

	out := p.export.Out
	for _, column := range p.columns {
		value := column.value
		column.value = property.Value{}

		switch value.Type() {
		case property.Number:
			out.Float(value.Number())
		case property.Text:
			out.Text(value.Text())
		case property.Boolean:
			out.Bool(value.Boolean())
		case property.Time:
			out.Time(value.Time())
		case property.List:
			p.writeList(column, slices.Collect(value.Elements()))
		default:
			out.Null()
		}
	}

	return nil
}

func (p *propertyExporter) writeList(column *exportedProperty, elements []string) {
	// Nothing but its cells tells an upload that a column of a CSV file holds lists.
	if p.export.IsCSV() {
		p.export.Out.Text(column.lists.Spell(elements))
	} else {
		p.export.Out.List(elements)
	}
}

func (p *propertyExporter) decode(object []byte) error {
	for name := range p.reader.Names(object) {
		if column, ok := p.byName[string(name)]; ok {
			column.value = p.reader.Value(column.declaredType)
		} else {
			p.reader.RawValue()
		}
	}

	return p.reader.Err()
}
