package ratings

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/store"
)

// totalWithLargest returns a memory budget under which one reservation may take about that many bytes.
func totalWithLargest(bytes int64) int64 {
	total := bytes
	for memory.NewBudget(total).Largest() < bytes {
		total += 1 << 10
	}

	return total
}

// bytesAllocatedBy returns all that work allocates, starting with empty pools. A test that calls it cannot be parallel.
func bytesAllocatedBy(work func()) int64 {
	heapInUse()

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)

	return int64(after.TotalAlloc - before.TotalAlloc)
}

// requireCovers checks that a reservation covers what was measured, and is not much more.
func requireCovers(t *testing.T, reserved, measured int64) {
	t.Helper()

	require.GreaterOrEqual(t, float64(reserved), 0.97*float64(measured))
	require.LessOrEqual(t, float64(reserved), 1.5*float64(measured))
}

// consecutive returns n numbers from first on.
func consecutive(first, n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(first + i)
	}

	return numbers
}

func likes(items []int32) []compute.Scored {
	preferences := make([]compute.Scored, len(items))
	for i, item := range items {
		preferences[i] = compute.Scored{Item: item, Score: 1}
	}

	return preferences
}

func TestALoadReservesWhatItHolds(t *testing.T) {
	s := newShop(t, servicetest.Options{})

	for name, c := range map[string]struct {
		items    int
		item     store.RatedItem
		settings string
	}{
		"raters":    {2000, store.RatedItem{Raters: consecutive(0, 1000)}, `{}`},
		"neighbors": {2000, store.RatedItem{Neighbors: consecutive(0, 500), Weights: make([]float64, 500)}, `{"neighbors": 500}`},
	} {
		t.Run(name, func(t *testing.T) {
			reservation := s.Memory.NewReservation("Loading", "")
			defer reservation.Release()

			idle := heapInUse()
			l := newLoading(reservation)

			allocated := bytesAllocatedBy(func() {
				for i := range c.items {
					c.item.ID = strconv.Itoa(i)
					require.NoError(t, l.add(t.Context(), c.item))
				}
			})
			requireCovers(t, reservation.Bytes(), allocated)

			built := store.Built{Settings: []byte(c.settings), Counts: map[string]int64{"users": 1000}}
			m, err := s.assemble(t.Context(), 1, built, l)
			require.NoError(t, err)

			held := heapInUse() - idle
			assert.GreaterOrEqual(t, reservation.Bytes(), held)
			assert.Less(t, reservation.Bytes(), 2*held)
			requireCovers(t, int64(m.Bytes()), held)
			runtime.KeepAlive(l)
		})
	}
}

// sameRatings returns ratings of the same items by each of the users.
func sameRatings(users, items int) string {
	var file strings.Builder
	for user := range users {
		for item := range items {
			fmt.Fprintf(&file, "u%d,i%d,1\n", user, item)
		}
	}

	return file.String()
}

func TestALoadThatCannotFitIsRefused(t *testing.T) {
	t.Parallel()

	roomy := newShop(t, servicetest.Options{})
	roomy.Work()
	roomy.put(t, sameRatings(200, 200))

	for name, largest := range map[string]int64{"while reading": 100_000, "while assembling": 300_000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			tight := newShop(t, servicetest.Options{URL: roomy.URL, MemoryBytes: totalWithLargest(largest)})
			_, err := tight.Popular(t.Context(), servicetest.FirstPage(1))

			var shortage *memory.ShortageError
			require.ErrorAs(t, err, &shortage)
			assert.False(t, shortage.Temporary)
			assert.Contains(t, shortage.Error(), "ratings.neighbors")
			assert.Equal(t, tight.Models.Cache().Bytes(), tight.Memory.Reserved())
		})
	}
}

func TestAPagedModelRefusesOnlyTheUserWhoseRowsCannotFit(t *testing.T) {
	t.Parallel()

	roomy := newShop(t, servicetest.Options{})
	roomy.Work()
	roomy.Patch(`{"ratings": {"neighbors": 100000}}`)
	roomy.put(t, sameRatings(1, 600)+"light,i1,1\nlight,i2,2\n")

	tight := newShop(t, servicetest.Options{URL: roomy.URL, MemoryBytes: totalWithLargest(6 << 20)})
	q := RecommendationQuery{ItemQuery: servicetest.FirstPage(10), Explain: true}

	// More refusals than there are turns show that each gives its turn back.
	for range pagedScorersPerCore*runtime.GOMAXPROCS(0) + 1 {
		_, err := tight.Recommend(t.Context(), q, "u0")

		var shortage *memory.ShortageError
		require.ErrorAs(t, err, &shortage)
		require.Contains(t, shortage.Error(), "Lower ratings.neighbors")
	}

	want, err := roomy.Recommend(t.Context(), q, "light")
	require.NoError(t, err)
	got, err := tight.Recommend(t.Context(), q, "light")
	require.NoError(t, err)

	assert.Equal(t, want, got)
	assert.Equal(t, tight.Models.Cache().Bytes(), tight.Memory.Reserved())
}

func TestScoringReservesWhatItAllocates(t *testing.T) {
	s := newShop(t, servicetest.Options{})

	const users, items = 100_000, 20

	exact := &model{items: &ids.Table{}, scoring: newSemaphore(1), budget: s.Memory}
	starts, holders := []int{0}, []int32{}
	for item := range items {
		exact.items.Append(strconv.Itoa(item))
		holders = append(holders, consecutive(0, users)...)
		starts = append(starts, len(holders))
	}

	baskets, err := compute.NewBasketsByItem(users, starts, holders)
	require.NoError(t, err)
	exact.inMemory = s.newExactMatrix(1, exact, baskets)

	paged := func(longestRow int) *model {
		rows, err := newPagedNeighbors(s.store, 1, 1, 1<<30, longestRow)
		require.NoError(t, err)

		return &model{paged: rows, scoring: newSemaphore(1), budget: s.Memory}
	}
	rowsOf := func(length, apart int) store.NeighborReader {
		return func(items []int32, visit func(int32, []int32, []float64)) error {
			for _, item := range items {
				visit(item, consecutive(int(item)*apart, length), make([]float64, length))
			}

			return nil
		}
	}

	for name, c := range map[string]struct {
		model *model
		need  scoring
	}{
		"the whole matrix": {exact, scoring{preferences: likes(consecutive(0, items))}},
		"an explanation":   {exact, scoring{preferences: likes(consecutive(0, items)), explain: true}},
		"long rows":        {paged(100_000), scoring{preferences: likes(consecutive(0, 10)), read: rowsOf(100_000, 1)}},
		"scattered rows":   {paged(100), scoring{preferences: likes(consecutive(0, 1000)), read: rowsOf(100, 1000)}},
	} {
		t.Run(name, func(t *testing.T) {
			var reserved int64

			allocated := bytesAllocatedBy(func() {
				weights, release, err := c.model.acquire(t.Context(), c.need)
				require.NoError(t, err)
				defer release()

				reserved = s.Memory.Reserved()
				weights.Recommend(compute.Query{Preferences: c.need.preferences, Limit: 10, Skip: func(int32) bool { return false }})
				if c.need.explain {
					weights.Explain(c.need.preferences, []int32{0}, itemlist.MaxReasons)
				}
			})

			requireCovers(t, reserved, allocated)
			assert.Zero(t, s.Memory.Reserved())
		})
	}
}

func TestOnlyAFewRequestsScoreAtOnce(t *testing.T) {
	t.Parallel()

	s := smallShop(t)
	m, _, err := s.loader.Current(t.Context(), servicetest.Dataset)
	require.NoError(t, err)

	var releaseOne func()
	for range scorersPerCore * runtime.GOMAXPROCS(0) {
		_, releaseOne, err = m.acquire(t.Context(), scoring{})
		require.NoError(t, err)
	}

	q := RecommendationQuery{ItemQuery: servicetest.FirstPage(1)}

	impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()

	_, err = s.Recommend(impatient, q, "ann")
	require.ErrorIs(t, err, context.DeadlineExceeded)

	// With one turn free, requests can follow each other only if each gives it back.
	releaseOne()
	for range 2 {
		_, err = s.RecommendBatch(t.Context(), q, []string{"ann", "bob"})
		require.NoError(t, err)

		_, err = s.Similar(t.Context(), SimilarQuery{ItemQuery: q.ItemQuery}, "tea")
		require.NoError(t, err)
	}
}
