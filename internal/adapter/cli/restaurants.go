package cli

import (
	"context"

	"github.com/covisit/covisit/client"
)

type topRestaurantsCommand struct {
	Dataset string `arg:""`
	pageFlags
	RankBy    string   `help:"mean (the default), sales_weighted or bayesian." placeholder:"MEAN"`
	Prior     *float64 `help:"How many imaginary dishes bayesian adds. The default is 5." placeholder:"N"`
	MinDishes *int64   `help:"Leave out restaurants with fewer dishes that count." placeholder:"N"`
	serverFlags
}

func (topRestaurantsCommand) Help() string {
	return `Examples:

	covisit top-restaurants city
	covisit top-restaurants city --rank-by bayesian --min-dishes 3`
}

func (c topRestaurantsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListTopRestaurantsWithResponse(ctx, c.Dataset, &client.ListTopRestaurantsParams{
			Limit:     c.Limit,
			Offset:    c.Offset,
			RankBy:    nilIfZero(c.RankBy),
			Prior:     c.Prior,
			MinDishes: c.MinDishes,
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, s.printTopRestaurants)
	})
}

func (s session) printTopRestaurants(top client.TopRestaurants) {
	type row = client.RankedRestaurant
	printTable(s, top.Results, "No restaurant has a dish that counts.",
		numberColumn("rank", func(r row) int { return r.Rank }),
		textColumn("id", func(r row) string { return r.RestaurantID }),
		numberColumn("rating", func(r row) float64 { return r.Rating }),
		numberColumn("dishes", func(r row) int64 { return r.Dishes }),
		numberColumn("sales", func(r row) int64 { return r.Sales }),
		textColumn("name", func(r row) string { return r.Name }),
	)

	s.notef("Dishes left out: %d of excluded restaurants, %d unrated, %d with too few sales.",
		top.Filtered.Excluded, top.Filtered.ZeroRating, top.Filtered.LowSales)
}
