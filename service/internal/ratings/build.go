package ratings

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/service/internal/cluster"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// itemBytes is what a build takes for each item outside package compute: a row in the queue, the number of its raters,
// and its place among the popular items.
const itemBytes = int64(unsafe.Sizeof(store.RatedItem{})) + 4 + popularBytesPerItem

// build finds and stores each item's neighbors.
//
// Where the settings keep the whole matrix, it also stores each item's raters. Scores then come from those, without
// the matrix ever being held, and the neighbors serve SQL alone.
func (s *Service) build(ctx context.Context, b *store.Build, all settings.Settings) (store.Outcome, error) {
	current := settings.Effective(all.Ratings)
	wholeMatrix := current.Neighbors == nil

	reservation := s.budget.NewReservation("Reading the ratings", "")
	defer reservation.Release()

	items, baskets, err := readBaskets(ctx, b.Ratings(), current, reservation, progress.Stage(b.Progress, 0, 0.1))
	if err != nil {
		return store.Outcome{}, fmt.Errorf("read the ratings: %w", err)
	}

	// From here on the settings decide the size.
	recipe := storedRecipe(current)
	reservation.Describe("Building the results for ratings", Remedy(recipe))

	reserve := reservation.Reserver(ctx)
	if err := reserve(itemBytes * int64(items.Len())); err != nil {
		return store.Outcome{}, err
	}

	var ratings int64
	raters := make([]int32, items.Len())
	complete := func(item *store.RatedItem) {
		holders := baskets.Holders(item.Number)
		raters[item.Number] = int32(len(holders))
		ratings += int64(len(holders))

		item.ID = items.Name(item.Number)
		item.Users = int32(len(holders))
		if wholeMatrix {
			item.Raters = holders
		}
	}

	neighbors, err := countAndWrite(ctx, b, baskets, recipe, reserve, complete)
	if err != nil {
		return store.Outcome{}, err
	}

	outcome, err := models.NewOutcome(current, map[string]int64{
		"users":   int64(baskets.Len()),
		"items":   int64(items.Len()),
		"ratings": ratings,
	})
	if err != nil {
		return store.Outcome{}, err
	}

	m := s.newModel(current, items, raters)
	m.inMemory = neighbors
	if wholeMatrix {
		m.inMemory = s.newExactMatrix(b.DatasetID, m, baskets)
	}

	// Neighbors that are too large to hold are let go. The first read then loads the model as any other server does.
	if wholeMatrix || int64(neighbors.Bytes()) <= s.maxNeighborBytes {
		outcome.Serving = s.loader.CacheOnCommit(b, m)
	}

	return outcome, nil
}

// storedRecipe describes the neighbors that a build stores. Some are stored even where scores come from the whole
// matrix.
func storedRecipe(current settings.Ratings) compute.Recipe {
	recipe := settings.Recipe(current)
	recipe.Keep = cmp.Or(recipe.Keep, settings.DefaultNeighbors)

	return recipe
}

// countAndWrite finds the neighbors and stores them, calling complete to fill in the rest of each item's row.
//
// A first build writes each row as soon as it is counted. A later one counts them all first, because writing locks
// the old rows, and others would wait on that lock for as long as the counting took.
func countAndWrite(
	ctx context.Context, b *store.Build, baskets *compute.Baskets, recipe compute.Recipe,
	reserve func(bytes int64) error, complete func(*store.RatedItem),
) (*compute.Neighbors, error) {
	countingCtx, stopCounting := context.WithCancel(ctx)
	defer stopCounting()

	var (
		counting  errgroup.Group
		neighbors *compute.Neighbors
		counted   = newRowQueue(baskets.Items())
	)
	counting.Go(func() error {
		defer counted.close()

		return panics.Catch(func() (err error) {
			neighbors, err = baskets.Neighbors(countingCtx, compute.NeighborOptions{
				Measure:    recipe.Measure,
				Parameters: &recipe.Parameters,
				Keep:       recipe.Keep,
				MinSupport: recipe.MinSupport,
				Progress:   progress.Stage(b.Progress, 0.1, 0.95),
				Ready:      counted.add,
				Reserve:    reserve,
			})

			return err
		})
	})

	if !b.First {
		if err := counting.Wait(); err != nil {
			return nil, fmt.Errorf("count pairs: %w", err)
		}
	}

	// Some measures work for a long time before they give a row. No statement should stay open through that.
	chunk := <-counted.chunks

	err := b.PutRatedItems(ctx, func(yield func(store.RatedItem) bool) {
		for more := true; more; chunk, more = <-counted.chunks {
			for i := range chunk {
				complete(&chunk[i])
				if !yield(chunk[i]) {
					return
				}
			}
		}
	})
	if err != nil {
		stopCounting()
		_ = counting.Wait() // Its error would only say that it was stopped.

		return nil, fmt.Errorf("write the results: %w", err)
	}

	if err := counting.Wait(); err != nil {
		return nil, fmt.Errorf("count pairs: %w", err)
	}

	return neighbors, nil
}

// rowsPerChunk is how many rows go to the writer at once. Waking it for each would cost more than writing the row.
const rowsPerChunk = 256

// rowQueue passes rows from the goroutines that count them to the one that writes them. It has room for them all,
// so counting never waits for writing.
type rowQueue struct {
	chunks chan []store.RatedItem

	mu      sync.Mutex
	filling []store.RatedItem
}

func newRowQueue(rows int) *rowQueue {
	return &rowQueue{chunks: make(chan []store.RatedItem, rows/rowsPerChunk+1)}
}

func (q *rowQueue) add(item int32, neighbors []int32, weights []float64) {
	q.mu.Lock()
	defer q.mu.Unlock()

	q.filling = append(q.filling, store.RatedItem{Number: item, Neighbors: neighbors, Weights: weights})
	if len(q.filling) == rowsPerChunk {
		q.chunks <- q.filling
		q.filling = make([]store.RatedItem, 0, rowsPerChunk)
	}
}

// close sends the last rows. Nothing may be added after it.
func (q *rowQueue) close() {
	q.chunks <- q.filling
	close(q.chunks)
}

// buildOnSpark stores the same results as build.
func buildOnSpark(ctx context.Context, b *cluster.Build, all settings.Settings) (store.Outcome, error) {
	current := settings.Effective(all.Ratings)
	step := cluster.Step{Recipe: storedRecipe(current)}

	if err := b.Staged.StageRatings(ctx, current.MinRating); err != nil {
		return store.Outcome{}, fmt.Errorf("stage the ratings: %w", err)
	}

	if err := b.Fill(ctx, step, "items", 0.05, 0.15); err != nil {
		return store.Outcome{}, err
	}

	// Scores from the whole matrix need each item's raters.
	if current.Neighbors == nil {
		if err := b.Fill(ctx, step, "raters", 0.15, 0.25); err != nil {
			return store.Outcome{}, err
		}
	}

	if err := b.Fill(ctx, step, "neighbors", 0.25, 0.95); err != nil {
		return store.Outcome{}, err
	}

	ratings, err := b.Staged.PutRatedItems(ctx)
	if err != nil {
		return store.Outcome{}, fmt.Errorf("write the results: %w", err)
	}

	return models.NewOutcome(current, map[string]int64{
		"users":   b.StagedRows("baskets"),
		"items":   b.StagedRows("items"),
		"ratings": ratings,
	})
}
