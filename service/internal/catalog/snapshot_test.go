package catalog

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/store"
)

const someItems = 70 // More than one word of deleted bits.

// A naiveCatalog maps IDs, which are numbers here and serve as surrogate keys too, to records.
type naiveCatalog map[string]store.CatalogItem

func (n naiveCatalog) requireSame(t *rapid.T, snapshot *Snapshot, categories []string) {
	require.Equal(t, len(n), snapshot.Len())

	selection := snapshot.InCategories(categories)
	listed := slices.Collect(selection.All)
	require.LessOrEqual(t, len(listed), selection.Size())

	for number := range someItems {
		id := strconv.Itoa(number)
		require.Equal(t, n[id], snapshot.Find(id))

		selected := slices.ContainsFunc(n[id].Categories, func(c string) bool { return slices.Contains(categories, c) })
		require.Equal(t, selected, selection.Has(snapshot.Record(id)), id)
		require.Equal(t, selected, slices.Contains(listed, id), id)
	}
}

func TestSnapshotsAgreeWithAMapThroughChangesAndLateMerges(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	numbers := rapid.IntRange(0, someItems-1)
	categories := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "a longer name"}), 0, 3)

	rapid.Check(t, func(t *rapid.T) {
		reservation := memory.NewBudget(1<<40).NewReservation("Testing", "")
		snapshot, naive := &Snapshot{}, naiveCatalog{}

		// A merge begins on one snapshot, and ends on a later one. The one that it began on must not change.
		var (
			sources       []part
			merged        *segment
			mergedFrom    = snapshot
			naiveOfMerged = naiveCatalog{}
		)

		t.Repeat(map[string]func(*rapid.T){
			"change": func(t *rapid.T) {
				var removed []int64
				for _, number := range rapid.SliceOfN(numbers, 0, 4).Draw(t, "removed") {
					removed = append(removed, int64(number))
					delete(naive, strconv.Itoa(number))
				}

				written, err := newBuilder(ctx, reservation, segmentSize{})
				require.NoError(t, err)

				for _, number := range rapid.SliceOfDistinct(numbers, rapid.ID).Draw(t, "written") {
					item := store.CatalogItem{
						ID: strconv.Itoa(number), Title: rapid.StringN(0, 3, -1).Draw(t, "title"), Hidden: rapid.Bool().Draw(t, "hidden"),
					}
					row := store.CatalogRow{SurrogateKey: int64(number), ID: []byte(item.ID), Title: []byte(item.Title), Hidden: item.Hidden}
					for _, category := range categories.Draw(t, "categories") {
						item.Categories = append(item.Categories, category)
						row.Categories = append(row.Categories, []byte(category))
					}

					require.NoError(t, written.add(ctx, row, nil))
					naive[item.ID] = item
				}

				next := newEdit(snapshot.parts)
				next.deleteKeys(removed)
				next.add(written.finish())
				snapshot = next.finish(snapshot.version+1, nil)
			},
			"merge the newest at once": func(t *rapid.T) {
				if len(snapshot.parts) == 0 {
					t.Skip()
				}

				snapshot = snapshot.withMerged(mergeSome(t, reservation, snapshot))
			},
			"begin a merge": func(t *rapid.T) {
				if len(snapshot.parts) == 0 {
					t.Skip()
				}

				sources, merged = mergeSome(t, reservation, snapshot)
				mergedFrom, naiveOfMerged = snapshot, maps.Clone(naive)
			},
			"end the merge": func(t *rapid.T) {
				if merged == nil {
					t.Skip()
				}

				snapshot = snapshot.withMerged(sources, merged)
				merged = nil
			},
			"": func(t *rapid.T) {
				wanted := categories.Draw(t, "wanted")
				naive.requireSame(t, snapshot, wanted)
				naiveOfMerged.requireSame(t, mergedFrom, wanted)
			},
		})
	})
}

func mergeSome(t *rapid.T, reservation *memory.Reservation, snapshot *Snapshot) (sources []part, merged *segment) {
	sources = snapshot.parts[rapid.IntRange(0, len(snapshot.parts)-1).Draw(t, "from"):]
	size := liveSize(sources)

	b, err := newBuilder(t.Context(), reservation, size)
	require.NoError(t, err)
	merged, err = b.merge(t.Context(), sources)
	require.NoError(t, err)

	filled := segmentSize{rows: int(merged.len()), textBytes: merged.textBytes, memberships: len(merged.memberships)}
	require.Equal(t, size, filled)

	return sources, merged
}
