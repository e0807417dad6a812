//go:build !race

package format_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

var rowShapes = []struct{ name, start, row, end string }{
	{name: "pairs", row: "%d,%d\n"},
	{name: "movielens", start: "userId,movieId,rating,timestamp\r\n", row: "%d,%d,3.5,964982703\r\n"},
	{name: "quoted", row: `"%d";"a ""%d""";"4";"2024-03-01 12:00:00"` + "\n"},
	{name: "jsonl", row: `{"user":"u%d","item":%d,"rating":4.5}` + "\n"},
	{name: "array", start: "[", row: `{"user":"u%d","item":%d,"rating":4.5},`, end: object + "]"},
}

func madeUpFile(start, row, end string, count int) []byte {
	file := []byte(start)
	for i := range count {
		file = fmt.Appendf(file, row, i/34, i*7919%40981)
	}
	return append(file, end...)
}

func drain(tb testing.TB, file []byte) {
	tb.Helper()
	_, err := format.ReadRatings(bytes.NewReader(file), format.Options{}, format.Sink[format.Rating]{
		Record: func(int, *format.Rating) error { return nil },
		Bad:    func(e format.RowError) error { return fmt.Errorf("bad row: %v", e) },
	})
	require.NoError(tb, err)
}

// Not under the race detector, where sync.Pool drops items on purpose.
func TestRowsDoNotAllocate(t *testing.T) { //nolint:paralleltest // Allocations are counted for the whole process.
	const count = 20_000
	for _, shape := range rowShapes {
		t.Run(shape.name, func(t *testing.T) {
			allocations := func(count int) float64 {
				file := madeUpFile(shape.start, shape.row, shape.end, count)
				return testing.AllocsPerRun(1, func() { drain(t, file) })
			}
			assert.InDelta(t, allocations(count), allocations(2*count), count/20, shape.name)
		})
	}
}

func BenchmarkMillionRatings(b *testing.B) {
	for _, shape := range rowShapes {
		b.Run(shape.name, func(b *testing.B) {
			file := madeUpFile(shape.start, shape.row, shape.end, 1_000_000)
			b.SetBytes(int64(len(file)))
			b.ReportAllocs()
			for b.Loop() {
				drain(b, file)
			}
		})
	}
}
