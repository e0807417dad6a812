package restaurants

import (
	"cmp"
	"context"
	"errors"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

const (
	defaultPrior = 5
	maxPrior     = 1e9
)

// meanKinds are what restaurants can be ranked by.
var meanKinds = map[string]compute.MeanKind{
	"mean":           compute.PlainMean,
	"sales_weighted": compute.WeightedMean,
	"bayesian":       compute.BayesianMean,
}

// Query asks for a page of the top restaurants.
type Query struct {
	Dataset string
	Page    paging.Page
	// RankBy is "mean" (the default), "sales_weighted" or "bayesian".
	RankBy string
	// Prior is how many imaginary dishes "bayesian" adds; nil means 5.
	Prior *float64
	// MinDishes leaves out restaurants with fewer dishes that count.
	MinDishes int64
}

func (q Query) prior() float64 {
	if q.Prior == nil {
		return defaultPrior
	}

	return *q.Prior
}

func (q Query) check() error {
	priorInRange := q.prior() >= 0 && q.prior() <= maxPrior // False for NaN too.
	if !priorInRange {
		return problem.BadParameter("prior is %v, but must be from 0 to %.0f.", q.prior(), maxPrior)
	}

	return cmp.Or(
		check.NotNegative("min_dishes", q.MinDishes),
		check.DatasetName(q.Dataset),
		paging.Check(q.Page),
		check.EmptyOrOneOf("rank_by", q.RankBy, "mean", "sales_weighted", "bayesian"),
	)
}

// RankedRestaurant is a row of the top restaurants. Its figures are over the dishes that count.
type RankedRestaurant struct {
	Rank int    `json:"rank"`
	ID   string `json:"restaurant_id"`
	Name string `json:"name"`
	// Rating is the mean that the list is ranked by.
	Rating float64 `json:"rating"`
	Dishes int64   `json:"dishes"`
	Sales  int64   `json:"sales"`
}

// Top is a page of the top restaurants.
type Top struct {
	paging.Ranking[RankedRestaurant]
	// Filtered counts the dishes that do not count, by reason.
	Filtered map[string]int64 `json:"filtered"`
}

// Top ranks restaurants by the ratings of their dishes.
func (s *Service) Top(ctx context.Context, q Query) (Top, error) {
	if err := q.check(); err != nil {
		return Top{}, err
	}

	// A deep page of a long list can take seconds.
	ctx, releaseResults := s.loader.Registry.Cache().Hold(ctx)
	defer releaseResults()

	m, built, err := s.loader.Current(ctx, q.Dataset)
	if err != nil {
		return Top{}, err
	}

	reservation := s.budget.NewReservation("Ranking the restaurants up to this page", "Lower offset")
	defer reservation.Release()

	best, err := m.best(ctx, compute.MeanQuery{
		Kind:     meanKinds[cmp.Or(q.RankBy, "mean")],
		Prior:    q.prior(),
		MinCount: q.MinDishes,
		Limit:    paging.End(q.Page),
	}, reservation)
	if err != nil {
		return Top{}, err
	}

	rows := []RankedRestaurant{}
	for i, restaurant := range paging.Cut(best, q.Page) {
		rows = append(rows, m.describe(restaurant, q.Page.Offset+i+1))
	}

	filtered := make(map[string]int64, len(reasons))
	for _, reason := range reasons {
		filtered[reason] = built.Counts[reason]
	}

	return Top{Ranking: paging.NewRanking(rows, built), Filtered: filtered}, nil
}

func (m *model) describe(restaurant compute.Scored, rank int) RankedRestaurant {
	tally := m.means.Tally(restaurant.Item)

	return RankedRestaurant{
		Rank:   rank,
		ID:     m.ids[restaurant.Item],
		Name:   m.names[restaurant.Item],
		Rating: restaurant.Score,
		Dishes: tally.Count,
		Sales:  tally.Weight,
	}
}

// TopTable exports the restaurants, ranked by plain mean.
func (s *Service) TopTable() export.Table {
	return export.Table{
		Name:  "top-restaurants",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "rank", Type: tabular.Int},
			{Name: "restaurant_id", Type: tabular.ID},
			{Name: "name", Type: tabular.Prose},
			{Name: "rating", Type: tabular.Float},
			{Name: "dishes", Type: tabular.Int},
			{Name: "sales", Type: tabular.Int},
		},
		Line:       tabular.Line{Pattern: "{restaurant_id},{name},{rating}", Separators: ",\r\n"},
		TakesLimit: true,
		Write:      s.exportTop,
	}
}

func (s *Service) exportTop(ctx context.Context, e *export.Export) error {
	m, _, err := s.loader.At(ctx, e.Query.Dataset, e.Versions)
	if err != nil {
		return err
	}

	reservation := s.budget.NewReservation("Ranking the restaurants to export", "Lower limit")
	defer reservation.Release()

	best, err := m.best(ctx, compute.MeanQuery{Limit: e.Limit()}, reservation)
	if err != nil {
		return err
	}

	for _, restaurant := range best {
		if err := e.CheckID("restaurant_id", m.ids[restaurant.Item]); err != nil {
			return err
		}
	}

	for i, restaurant := range best {
		if err := ctx.Err(); err != nil {
			return err
		}

		row := m.describe(restaurant, i+1)

		e.Out.Int(int64(row.Rank))
		e.Out.Text(row.ID)
		e.Out.Text(row.Name)
		e.Out.Float(row.Rating)
		e.Out.Int(row.Dishes)
		e.Out.Int(row.Sales)

		if err := e.Out.EndRow(); err != nil {
			return err
		}
	}

	return nil
}

// Restaurant is one restaurant with all its dishes.
type Restaurant struct {
	ID   string `json:"restaurant_id"`
	Name string `json:"name"`
	// Rating and Sales are over the dishes that count. Rating is nil if none does.
	Rating *float64 `json:"rating"`
	Sales  int64    `json:"sales"`
	Dishes []Dish   `json:"dishes"`
}

// Dish is a dish, and whether it counts.
type Dish struct {
	ID     string   `json:"dish_id"`
	Name   string   `json:"dish_name"`
	Price  *float64 `json:"price"`
	Rating float64  `json:"rating"`
	Sales  int64    `json:"sales"`
	Counts bool     `json:"counts"`
	// Reason says why it does not count.
	Reason *string `json:"reason"`
}

// Restaurant returns a restaurant as of now, under the settings as of now. It needs no build.
func (s *Service) Restaurant(ctx context.Context, dataset, id string) (Restaurant, error) {
	if err := check.ID("id", id); err != nil {
		return Restaurant{}, err
	}

	current, err := settings.Read(ctx, s.store, dataset)
	if err != nil {
		return Restaurant{}, err
	}

	size, err := s.store.LargestRestaurant(ctx, dataset, id)
	if err != nil {
		return Restaurant{}, err
	}

	const describedDishBytes = 96 // a Dish, with what it points to

	reservation, err := s.budget.Reserve(ctx, readingBytes(size)+describedDishBytes*size.Dishes,
		"Listing this restaurant's dishes", "")
	if err != nil {
		return Restaurant{}, err
	}
	defer reservation.ReleaseAfterRequest(ctx)

	stored, err := s.store.Restaurant(ctx, dataset, id)
	if errors.Is(err, store.ErrNoRecord) {
		return Restaurant{}, problem.Errorf(problem.NotFound, "restaurant_not_found",
			"No dish of this dataset has the restaurant_id %.80q.", id)
	}
	if err != nil {
		return Restaurant{}, err
	}

	restaurant := Restaurant{ID: stored.ID, Name: stored.Name, Dishes: sliceutil.Map(stored.Dishes, describeDish)}

	tally := newCleaningRules(current.Restaurants).tally(stored, func(dish int, reason string) {
		restaurant.Dishes[dish].Counts = false
		restaurant.Dishes[dish].Reason = &reason
	})
	if tally.Count > 0 {
		rating, _ := tally.Mean().Float64()
		restaurant.Rating = &rating
		restaurant.Sales = tally.Weight
	}

	return restaurant, nil
}

// describeDish describes a dish as one that counts.
func describeDish(stored store.Dish) Dish {
	dish := Dish{ID: stored.ID, Name: stored.Name, Rating: stored.Rating, Sales: stored.Sales, Counts: true}
	if stored.HasPrice {
		dish.Price = new(stored.Price)
	}

	return dish
}
