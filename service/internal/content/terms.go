package content

import (
	"context"
	"slices"

	"github.com/covisit/covisit/internal/textindex"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// A termIndex has the TF-IDF vectors of a snapshot's items.
type termIndex struct {
	corpus    textindex.Corpus
	schema    *catalog.Schema
	describer *catalog.Describer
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
	next := termIndex{schema: schema, describer: catalog.NewDescriber(schema)}

	hasChanged := func(f fields.Field) bool { return !slices.Contains(schema.Properties(), f) }
	if t.schema != nil && !slices.ContainsFunc(t.schema.Properties(), hasChanged) {
		next.corpus = t.corpus
	}

	return next
}

func (t termIndex) segments(items *catalog.Snapshot) []textindex.Segment {
	return sliceutil.Map(items.Parts(), func(part catalog.Part) textindex.Segment {
		return &segment{Part: part, describer: t.describer}
	})
}

// segment implements textindex.Segment.
type segment struct {
	catalog.Part
	describer *catalog.Describer
}

func (s *segment) ID(row int32) string { return s.Record(row).ID() }

func (s *segment) Describe(row int32, to *textindex.Analyzer) {
	s.describer.Describe(s.Record(row), to)
}
