package spool_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/service/internal/spool"
)

type row struct {
	Group, Key, Text string
	Int              int64
	Float            float64
	Bool             bool
	Arrival          int
}

func TestGroupsEqualANaiveSort(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	id := rapid.StringOfN(rapid.SampledFrom([]rune("a0é宫")), 0, 4, -1)
	anyRow := rapid.Custom(func(t *rapid.T) row {
		return row{
			Group: rapid.SampledFrom([]string{"a", "B", "aa", "宫", "a long group's ID"}).
				Draw(t, "group"),
			Key:   id.Draw(t, "key"),
			Text:  rapid.String().Draw(t, "text"),
			Int:   rapid.Int64().Draw(t, "int"),
			Float: rapid.Float64().Draw(t, "float"),
			Bool:  rapid.Bool().Draw(t, "bool"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(anyRow, rapid.IntRange(1, 80).Draw(t, "at least"), 100).Draw(t, "rows")
		s := spool.Spool{Dir: dir, RunBytes: rapid.SampledFrom([]int{1, 700, 2000, 0}).Draw(t, "run bytes")}
		defer s.Close()

		arrivals := map[string]int{}
		for i, r := range rows {
			payload := spool.Payload(nil).Text([]byte(r.Text)).Int(r.Int).Float(r.Float).Bool(r.Bool)
			require.NoError(t, s.Add([]byte(r.Group), []byte(r.Key), payload))
			rows[i].Arrival = arrivals[r.Group]
			arrivals[r.Group]++
		}
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Empty(t, left, "a killed server would leave these behind")

		var got []row
		groups := 0
		for group, err := range s.Groups() {
			require.NoError(t, err)
			groups++
			for _, r := range group.Records {
				got = append(
					got,
					row{group.ID, r.Key, r.Fields.Text(), r.Fields.Int(), r.Fields.Float(), r.Fields.Bool(), r.Arrival},
				)
			}
		}

		slices.SortStableFunc(
			rows,
			func(a, b row) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Key, b.Key)) },
		)
		require.Equal(t, rows, got)
		require.Len(t, arrivals, groups)
	})
}

func TestOnlyALargeUploadNeedsTheFolder(t *testing.T) {
	t.Parallel()
	missing := filepath.Join(t.TempDir(), "missing")

	small := spool.Spool{Dir: missing}
	require.NoError(t, small.Add([]byte("u"), []byte("i"), nil))
	require.NoError(t, small.Add([]byte("u"), []byte("j"), nil))

	large := spool.Spool{Dir: missing, RunBytes: 1}
	require.NoError(t, large.Add([]byte("u"), []byte("i"), nil))
	assert.ErrorIs(t, large.Add([]byte("u"), []byte("j"), nil), os.ErrNotExist)
}
