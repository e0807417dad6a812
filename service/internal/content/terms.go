package content

import (
	"context"
	"slices"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/textindex"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// A termIndex has the TF-IDF vectors of a snapshot's items.
type termIndex struct {
	corpus textindex.Corpus
	schema *catalog.Schema
	// fields has the properties that count, by their numbers. A private one does not, or scores would tell of it.
	fields *[property.MaxPacked]*textindex.Field
}

func (t termIndex) Bytes() int { return t.corpus.Bytes() }

func (t termIndex) update(ctx context.Context, items *catalog.Snapshot, reserve usage.Reserve) (termIndex, error) {
	next := t
	if items.Schema() != t.schema {
		next = t.withSchema(items.Schema())
	}

	corpus, err := next.corpus.Update(ctx, next.segments(items), reserve)
	if err != nil {
		return termIndex{}, err
	}
	next.corpus = *corpus

	return next, nil
}

// withSchema keeps the corpus if the schema only has more properties, which none of the indexed segments can have.
func (t termIndex) withSchema(schema *catalog.Schema) termIndex {
	next := termIndex{schema: schema, fields: new([property.MaxPacked]*textindex.Field)}
	for _, field := range schema.Properties() {
		if !field.Private {
			next.fields[field.Number] = new(textindex.NewField(field.Name))
		}
	}

	hasChanged := func(f catalog.Field) bool { return !slices.Contains(schema.Properties(), f) }
	if t.schema != nil && !slices.ContainsFunc(t.schema.Properties(), hasChanged) {
		next.corpus = t.corpus
	}

	return next
}

func (t termIndex) segments(items *catalog.Snapshot) []textindex.Segment {
	return sliceutil.Map(items.Parts(), func(part catalog.Part) textindex.Segment {
		return &segment{Part: part, fields: t.fields}
	})
}

// segment implements textindex.Segment.
type segment struct {
	catalog.Part
	fields *[property.MaxPacked]*textindex.Field
}

func (s *segment) ID(row int32) string { return s.Record(row).ID() }

func (s *segment) Describe(row int32, to *textindex.Analyzer) {
	record := s.Record(row)

	to.AddTitle(record.Title())
	for name := range record.Categories {
		to.AddCategory(name)
	}

	for number, value := range record.Properties().All {
		if field := s.fields[number]; field != nil {
			to.AddProperty(*field, value)
		}
	}
}
