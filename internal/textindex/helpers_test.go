package textindex

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/property"
)

type item struct {
	id, title  string
	categories []string
	properties []namedValue
}

type namedValue struct {
	field Field
	value property.Value
}

func (i item) with(name string, value property.Value) item {
	i.properties = append(slices.Clone(i.properties), namedValue{NewField(name), value})

	return i
}

type testSegment struct {
	serial  uint64
	items   []item
	deleted []uint64
}

var serials atomic.Uint64

func newSegment(items ...item) testSegment { return testSegment{serial: serials.Add(1), items: items} }

func (s testSegment) Serial() uint64         { return s.serial }
func (s testSegment) Len() int32             { return int32(len(s.items)) }
func (s testSegment) Deleted() []uint64      { return s.deleted }
func (s testSegment) ID(row int32) string    { return s.items[row].id }
func (s testSegment) title(row int32) string { return s.items[row].title }

func (s testSegment) Describe(row int32, to *Analyzer) {
	described := &s.items[row]

	to.AddTitle(described.title)
	for _, name := range described.categories {
		to.AddCategory(name)
	}
	for _, p := range described.properties {
		to.AddProperty(p.field, p.value)
	}
}

// without returns the segment with one more row deleted.
func (s testSegment) without(row int32) testSegment {
	deleted := make([]uint64, bitmapWords(s.Len()))
	copy(deleted, s.deleted)
	deleted[row/64] |= 1 << (row % 64)
	s.deleted = deleted

	return s
}

func asSegments(segments ...testSegment) []Segment {
	converted := make([]Segment, len(segments))
	for i, s := range segments {
		converted[i] = s
	}

	return converted
}

func updated(tb testing.TB, earlier *Corpus, segments []Segment) *Corpus {
	tb.Helper()

	corpus, err := earlier.Update(tb.Context(), segments, nil)
	require.NoError(tb, err)

	return corpus
}
