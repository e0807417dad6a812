package restaurants

import (
	"context"
	"fmt"
	"iter"

	"github.com/covisit/covisit/compute"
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
}

func emptyModel() (*model, error) { return &model{means: compute.NewMeans(nil)}, nil }

func (m *model) Bytes() int {
	const bytesPerIDAndName = 96

	return m.means.Bytes() + bytesPerIDAndName*len(m.ids)
}

// build sums each restaurant's dishes that count, and stores the sums with the ranking by plain mean.
func (s *Service) build(ctx context.Context, b *store.Build, all settings.Settings) (store.Outcome, error) {
	var (
		m       = &model{}
		tallies []compute.Tally
		rules   = newCleaningRules(all.Restaurants)
		counts  = map[string]int64{"restaurants": 0, "dishes": 0, reasonExcluded: 0, reasonZeroRating: 0, reasonLowSales: 0}
	)

	reportReading := progress.Stage(b.Progress, 0, 0.6)
	err := b.EachRestaurant(ctx, func(restaurant store.Restaurant) {
		tally := rules.tally(restaurant, func(_ int, reason string) { counts[reason]++ })
		if tally.Count > 0 {
			m.ids = append(m.ids, restaurant.ID)
			m.names = append(m.names, restaurant.Name)
			tallies = append(tallies, tally)
		}

		counts["restaurants"]++
		counts["dishes"] += int64(len(restaurant.Dishes))
		reportReading(progress.Share(counts["dishes"], b.Rows))
	})
	if err != nil {
		return store.Outcome{}, fmt.Errorf("read the dishes: %w", err)
	}

	m.means = compute.NewMeans(tallies)

	if err := b.PutRankedRestaurants(ctx, m.storedRows(tallies, progress.Stage(b.Progress, 0.7, 0.99))); err != nil {
		return store.Outcome{}, fmt.Errorf("write the results: %w", err)
	}

	outcome, err := models.NewOutcome(all.Restaurants, counts)
	if err != nil {
		return store.Outcome{}, err
	}

	outcome.Serving = s.loader.CacheOnCommit(b, m)

	return outcome, nil
}

// storedRows yields the rows to store, in order of ID. Each has its rank by plain mean, for those who read with SQL.
func (m *model) storedRows(tallies []compute.Tally, report func(done float64)) iter.Seq[store.RankedRestaurant] {
	ranks := make([]int32, len(tallies))
	ratings := make([]float64, len(tallies))
	for i, best := range m.means.Best(compute.MeanQuery{Limit: len(tallies)}) {
		ranks[best.Item] = int32(i + 1)
		ratings[best.Item] = best.Score
	}

	return progress.Rows(len(tallies), report, func(number int32) store.RankedRestaurant {
		tally := tallies[number]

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
	})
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
	m := &model{}

	var tallies []compute.Tally
	built, err := s.store.EachRankedRestaurant(ctx, dataset, func(r store.RankedRestaurant) {
		m.ids = append(m.ids, r.ID)
		m.names = append(m.names, r.Name)
		tallies = append(tallies, compute.Tally{Count: r.Dishes, Weight: r.Sales, Sum: r.RatingSum, WeightedSum: r.WeightedSum})
	})
	if err != nil {
		return nil, store.Built{}, err
	}

	m.means = compute.NewMeans(tallies)

	return m, built, nil
}
