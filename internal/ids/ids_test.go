package ids_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/ids"
)

func TestTableNumbersByAppearanceAndThenByBytes(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var (
			table    ids.Table
			distinct []string
			buffer   []byte // Reused, as a file's reader does.
		)
		for _, id := range rapid.SliceOf(rapid.StringOfN(rapid.SampledFrom([]rune("aB0宫")), 0, 2, -1)).Draw(t, "ids") {
			if !slices.Contains(distinct, id) {
				distinct = append(distinct, id)
			}
			table.Grow(rapid.IntRange(0, 40).Draw(t, "room"))
			buffer = append(buffer[:0], id...)
			require.EqualValues(t, slices.Index(distinct, id), table.Add(buffer))
		}
		require.Equal(t, len(distinct), table.Len())

		sorted := slices.Sorted(slices.Values(distinct))
		renumbered := table.Sort()
		for old, id := range distinct {
			number, known := table.Number(id)
			require.True(t, known)
			require.EqualValues(t, slices.Index(sorted, id), number)
			require.Equal(t, number, renumbered[old])
			require.Equal(t, id, table.Name(number))
		}

		_, known := table.Number("absent")
		require.False(t, known)
	})
}
