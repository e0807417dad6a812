package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/store"
)

const someItems = 70 // More than one word of deleted bits.

// A naiveCatalog maps IDs, which are numbers here and serve as surrogate keys too, to records.
type naiveCatalog map[string]naiveItem

type naiveItem struct {
	store.CatalogItem
	// stock is the property of the number 0, and may be unset.
	stock   property.Value
	addedAt time.Time
}

// inStock is a Condition. It counts the records that it is asked about.
type inStock struct {
	asked *int
	err   error
}

var inStockKey = ConditionKey{1}

func (c inStock) Err() error { return c.err }

func (c inStock) matches(snapshot *Snapshot) *rank.Subset[string] {
	return snapshot.Matches(context.Background(), inStockKey, func() Condition { return c })
}

func (c inStock) Holds(r Record) bool {
	*c.asked++

	return r.Value(0).Number() > 0
}

func (n naiveCatalog) requireSameMatches(t *rapid.T, snapshot *Snapshot) {
	if len(n) == 0 {
		return
	}

	want := slices.DeleteFunc(slices.Collect(maps.Keys(n)), func(id string) bool { return n[id].stock.Number() <= 0 })
	condition := inStock{asked: new(int)}

	snapshot.CountRejections(inStockKey, someItems)
	require.ElementsMatch(t, want, slices.Collect(condition.matches(snapshot).All))

	*condition.asked = 0
	require.GreaterOrEqual(t, condition.matches(snapshot).Size, len(want))
	require.Zero(t, *condition.asked, "each segment is scanned once")
}

func (n naiveCatalog) requireSameNewest(t *rapid.T, snapshot *Snapshot) {
	want := slices.SortedFunc(maps.Keys(n), func(a, b string) int { return cmp.Or(n[b].addedAt.Compare(n[a].addedAt), cmp.Compare(a, b)) })

	var got []string
	for record := range snapshot.Newest() {
		got = append(got, record.ID())
	}
	require.Equal(t, want, got)
}

func (n naiveCatalog) requireSame(t *rapid.T, snapshot *Snapshot, categories []string) {
	require.Equal(t, len(n), snapshot.Len())

	n.requireSameMatches(t, snapshot)
	n.requireSameNewest(t, snapshot)
	low, high := snapshot.Range(0)

	selection := snapshot.InCategories(categories)
	listed := slices.Collect(selection.All)
	require.LessOrEqual(t, len(listed), selection.Size())

	for number := range someItems {
		id := strconv.Itoa(number)
		require.Equal(t, n[id].CatalogItem, snapshot.Find(id))
		require.Equal(t, n[id].stock, snapshot.Record(id).Value(0))
		require.True(t, !n[id].stock.IsSet() || low <= n[id].stock.Number() && n[id].stock.Number() <= high)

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

					if day := rapid.IntRange(0, 3).Draw(t, "day"); day > 0 {
						row.AddedAt = time.Unix(int64(day)*86400, 0)
					}

					var (
						stock  property.Value
						packed []byte
					)
					if count := rapid.IntRange(-1, 3).Draw(t, "stock"); count >= 0 {
						stock = property.NewNumber(float64(count))
						packed = property.AppendPacked(nil, 0, stock)
					}

					require.NoError(t, written.add(ctx, row, packed))
					naive[item.ID] = naiveItem{CatalogItem: item, stock: stock, addedAt: row.AddedAt}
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

func TestOnlyFewMatchesAreKeptAndOnlyOnceListsHavePaidForTheScan(t *testing.T) {
	t.Parallel()

	const items = 40_000
	catalogWith := func(oneIn int) *Snapshot {
		written, err := newBuilder(t.Context(), memory.NewBudget(1<<40).NewReservation("Testing", ""), segmentSize{})
		require.NoError(t, err)

		for number := range items {
			var packed []byte
			if number%oneIn == 0 {
				packed = property.AppendPacked(nil, 0, property.NewNumber(1))
			}
			require.NoError(t, written.add(t.Context(), store.CatalogRow{ID: fmt.Appendf(nil, "item-%d", number)}, packed))
		}

		return &Snapshot{parts: []part{{segment: written.finish()}}}
	}
	condition := inStock{asked: new(int)}

	rare := catalogWith(1000)
	require.Greater(t, len(rare.parts[0].chunks), 1)

	rare.CountRejections(inStockKey, items/scanSpeedup-1)
	require.Nil(t, condition.matches(rare))
	require.Zero(t, *condition.asked)

	rare.CountRejections(inStockKey, 1)
	require.Equal(t, 40, condition.matches(rare).Size)
	require.Contains(t, slices.Collect(condition.matches(rare).All), "item-39000")

	// Other conditions push it out of the cache, which so stays within the memory that is counted for it.
	for other := range items / entryRows {
		rare.CountRejections(ConditionKey{2, byte(other), byte(other >> 8)}, 1)
	}
	require.Nil(t, condition.matches(rare))
	require.LessOrEqual(t, rare.parts[0].matches.rows, items)

	// A scan that is stopped is not trusted, and not tried again.
	stopped := inStock{asked: new(int), err: errors.New("too costly")}
	rare.CountRejections(inStockKey, items)
	require.Nil(t, stopped.matches(rare))
	require.Nil(t, stopped.matches(rare))
	require.Equal(t, items, *stopped.asked)

	common := catalogWith(2)
	common.CountRejections(inStockKey, items)
	require.Nil(t, condition.matches(common))
}
