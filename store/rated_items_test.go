package store_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

// madeUpItem has weights that are counts, all different, or in runs. Some rows are long enough for Postgres to store
// them apart.
func madeUpItem(random *rand.Rand, number, items int) store.RatedItem {
	item := store.RatedItem{Number: int32(number), ID: fmt.Sprintf("i%04d", number), Users: random.Int32N(100)}

	weight := []func() float64{
		func() float64 { return float64(random.IntN(300)) },
		random.Float64,
		func() float64 { return float64(random.IntN(4)) / 3 },
	}[random.IntN(3)]
	for range []int{0, 1, 40, 3000}[random.IntN(4)] {
		item.Neighbors = append(item.Neighbors, random.Int32N(int32(items)))
		item.Weights = append(item.Weights, weight())
	}

	slices.Sort(item.Weights)
	slices.Reverse(item.Weights)
	return item
}

func TestARebuildStoresTheSameAsAFirstBuildButWritesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	random := rand.New(rand.NewPCG(1, 2))
	results := make(chan []store.RatedItem, 1)
	s.workWith(func(ctx context.Context, b *store.Build) error {
		return b.PutRatedItems(ctx, slices.Values(<-results))
	})

	const fewest = 250
	var items []store.RatedItem
	for _, count := range []int{300, 320, fewest} {
		changed := 0
		items = items[:min(len(items), count)]
		for number := range count {
			switch {
			case number == len(items):
				items = append(items, madeUpItem(random, number, fewest))
			case number%10 == 0:
				users := items[number].Users
				items[number] = madeUpItem(random, number, fewest)
				items[number].Users = users + 1
			default:
				continue
			}
			changed++
		}

		shuffled := slices.Clone(items)
		random.Shuffle(count, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		results <- shuffled
		s.await(s.rate("a"), store.JobDone)

		assert.Equal(t, changed, value[int](s, `
			SELECT count(*) FROM covisit.rated_items GROUP BY xmin::text::bigint ORDER BY xmin::text::bigint DESC LIMIT 1`))
		s.requireRatedItems(items)
	}

	assert.Positive(t, value[int](s, `SELECT count(repeats) FROM covisit.rated_items`))
}

// requireRatedItems checks that a load, a paged read and the SQL view all give the items.
func (s *server) requireRatedItems(want []store.RatedItem) {
	s.t.Helper()
	versions := s.versions("ratings")

	loaded := 0
	_, err := s.EachRatedItem(s.t.Context(), versions.DatasetID, math.MaxInt64, func(item store.RatedItem) {
		require.Equal(s.t, want[loaded].Users, item.Users)
		require.True(s.t, slices.Equal(want[loaded].Neighbors, item.Neighbors), item.ID)
		require.True(s.t, slices.Equal(want[loaded].Weights, item.Weights), item.ID)
		loaded++
	})
	require.NoError(s.t, err)
	require.Len(s.t, want, loaded)

	for _, item := range want[:20] {
		var paged []float64
		require.NoError(s.t, s.WithNeighbors(s.t.Context(), versions.DatasetID, versions.Built, func(read store.NeighborReader) error {
			return read([]int32{item.Number}, func(_ int32, _ []int32, weights []float64) { paged = weights })
		}))
		require.True(s.t, slices.Equal(item.Weights, paged), item.ID)

		viewed := value[[]float64](s, `SELECT ARRAY(SELECT score FROM covisit.item_neighbors WHERE item = $1 ORDER BY rank)`, item.ID)
		require.True(s.t, slices.Equal(item.Weights, viewed), item.ID)
	}
}
