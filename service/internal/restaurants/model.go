package restaurants

import (
	"context"
	"fmt"
	"iter"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/cluster"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// model is the results of a build of restaurants. It has those with a dish that counts, numbered in order of ID.
type model struct {
	ids, names []string
	means      *compute.Means
	// textBytes is the size of the IDs and names themselves.
	textBytes int
}

func emptyModel() (*model, error) { return &model{means: compute.NewMeans(nil)}, nil }

func (m *model) Bytes() int {
	return m.means.Bytes() + stringBytes*(cap(m.ids)+cap(m.names)) + m.textBytes
}

// fewerRestaurants is the remedy for results that do not fit in memory.
const fewerRestaurants = "Spread the restaurants over several datasets"

// build sums each restaurant's dishes that count, and stores the sums with the ranking by plain mean.
func (s *Service) build(ctx context.Context, b *store.Build, all settings.Settings) (store.Outcome, error) {
	reservation := s.budget.NewReservation("Ranking the restaurants", fewerRestaurants)
	defer reservation.Release()

	m, counts, err := s.readDishes(ctx, b, newCleaningRules(all.Restaurants), reservation)
	if err != nil {
		return store.Outcome{}, fmt.Errorf("read the dishes: %w", err)
	}

	rows, err := m.storedRows(ctx, reservation, progress.Stage(b.Progress, 0.7, 0.99))
	if err != nil {
		return store.Outcome{}, fmt.Errorf("rank the restaurants: %w", err)
	}

	if err := b.PutRankedRestaurants(ctx, rows); err != nil {
		return store.Outcome{}, fmt.Errorf("write the results: %w", err)
	}

	outcome, err := models.NewOutcome(all.Restaurants, counts)
	if err != nil {
		return store.Outcome{}, err
	}

	outcome.Serving = s.loader.CacheOnCommit(b, m)

	return outcome, nil
}

// readDishes returns the results for a dataset's dishes, and the counts that describe them.
func (s *Service) readDishes(
	ctx context.Context, b *store.Build, rules cleaningRules, reservation *memory.Reservation,
) (*model, map[string]int64, error) {
	// A dish's rating and sales are held as Postgres sent them, and in a store.Dish.
	const bytesPerDish = 24 + dishBytes

	largest, err := s.store.LargestRestaurant(ctx, b.Dataset, "")
	if err != nil {
		return nil, nil, err
	}
	if err := reservation.Grow(ctx, bytesPerDish*largest.Dishes); err != nil {
		return nil, nil, err
	}

	counts := map[string]int64{"restaurants": 0, "dishes": 0, reasonExcluded: 0, reasonZeroRating: 0, reasonLowSales: 0}
	report := progress.Stage(b.Progress, 0, 0.6)

	m, err := collect(ctx, reservation, func(ctx context.Context, add addFunc) error {
		return b.EachRestaurant(ctx, func(restaurant store.Restaurant) {
			tally := rules.tally(restaurant, func(reason string) { counts[reason]++ })
			if tally.Count > 0 {
				add(restaurant.ID, restaurant.Name, tally)
			}

			counts["restaurants"]++
			counts["dishes"] += int64(len(restaurant.Dishes))
			report(progress.Share(counts["dishes"], b.Rows))
		})
	})

	return m, counts, err
}

// best ranks the restaurants, and adds the memory that this takes to a reservation.
func (m *model) best(ctx context.Context, q compute.MeanQuery, reservation *memory.Reservation) ([]compute.Scored, error) {
	return m.means.BestContext(ctx, q, reservation.Reserver(ctx))
}

// storedRows yields the rows to store, in order of ID. Each has its rank by plain mean, for those who read with SQL.
func (m *model) storedRows(
	ctx context.Context, reservation *memory.Reservation, report func(done float64),
) (iter.Seq[store.RankedRestaurant], error) {
	const rankAndRatingBytes = 4 + 8

	if err := reservation.Grow(ctx, rankAndRatingBytes*int64(len(m.ids))); err != nil {
		return nil, err
	}

	ranking, err := m.best(ctx, compute.MeanQuery{Limit: len(m.ids)}, reservation)
	if err != nil {
		return nil, err
	}

	ranks := make([]int32, len(m.ids))
	ratings := make([]float64, len(m.ids))
	for i, best := range ranking {
		ranks[best.Item] = int32(i + 1)
		ratings[best.Item] = best.Score
	}

	return progress.Rows(len(m.ids), report, func(number int32) store.RankedRestaurant {
		tally := m.means.Tally(number)

		return store.RankedRestaurant{
			ID:          m.ids[number],
			Name:        m.names[number],
			Dishes:      tally.Count,
			Sales:       tally.Weight,
			Rank:        ranks[number],
			Rating:      ratings[number],
			RatingSum:   tally.Sum,
			WeightedSum: tally.WeightedSum,
		}
	}), nil
}

// buildOnSpark stores the same results as build.
func buildOnSpark(ctx context.Context, b *cluster.Build, all settings.Settings) (store.Outcome, error) {
	current := all.Restaurants

	decimals, err := b.Staged.StageDishes(ctx, store.DishRules{MinSales: current.MinSales, Exclude: current.Exclude})
	if err != nil {
		return store.Outcome{}, fmt.Errorf("stage the dishes: %w", err)
	}

	if err := b.Fill(ctx, cluster.Step{MinSales: current.MinSales, Decimals: decimals}, "ranks", 0.2, 0.9); err != nil {
		return store.Outcome{}, err
	}

	totals, err := b.Staged.PutRankedRestaurants(ctx, decimals)
	if err != nil {
		return store.Outcome{}, fmt.Errorf("write the results: %w", err)
	}

	return models.NewOutcome(current, map[string]int64{
		"restaurants":    b.StagedRows("menus"),
		"dishes":         totals.Dishes,
		reasonExcluded:   totals.Excluded,
		reasonZeroRating: totals.ZeroRating,
		reasonLowSales:   totals.LowSales,
	})
}

// load reads a dataset's stored results.
func (s *Service) load(ctx context.Context, dataset int64) (*model, store.Built, error) {
	reservation := s.budget.NewReservation("Loading the ranking of restaurants", fewerRestaurants)
	defer reservation.Release()

	var built store.Built
	m, err := collect(ctx, reservation, func(ctx context.Context, add addFunc) (err error) {
		built, err = s.store.EachRankedRestaurant(ctx, dataset, func(r store.RankedRestaurant) {
			add(r.ID, r.Name, compute.Tally{Count: r.Dishes, Weight: r.Sales, Sum: r.RatingSum, WeightedSum: r.WeightedSum})
		})

		return err
	})

	return m, built, err
}
