package catalog

import (
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/textindex"
)

// Describer tells an analyzer what items say of themselves: their titles, categories and properties.
type Describer struct {
	// fields has the properties that count, by their numbers. A private one does not, or scores would tell of it.
	fields [property.MaxPacked]*textindex.Field
}

// NewDescriber returns the Describer for the items of a schema.
func NewDescriber(schema *Schema) *Describer {
	d := &Describer{}
	for _, field := range schema.Properties() {
		if !field.Private {
			d.fields[field.Number] = new(textindex.NewField(field.Name))
		}
	}

	return d
}

// Describe adds an item to an analyzer.
func (d *Describer) Describe(record Record, to *textindex.Analyzer) {
	to.AddTitle(record.Title())
	for name := range record.Categories {
		to.AddCategory(name)
	}

	for number, value := range record.Properties().All {
		if field := d.fields[number]; field != nil {
			to.AddProperty(*field, value)
		}
	}
}
