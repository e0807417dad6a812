package cli

import (
	"context"
	"strings"

	"github.com/covisit/covisit/client"
)

// rankingFlags say how restaurants are ranked, for their list and for its export.
type rankingFlags struct {
	RankBy    string   `group:"Ranking restaurants" help:"mean (the default), sales_weighted or bayesian." placeholder:"MEAN"`
	Prior     *float64 `group:"Ranking restaurants" help:"How many imaginary dishes bayesian adds. The default is 5." placeholder:"N"`
	MinDishes *int64   `group:"Ranking restaurants" help:"Leave out restaurants with fewer dishes that count." placeholder:"N"`
	GroupBy   string   `group:"Ranking restaurants" help:"Rank those of each value of a property apart. --limit is then for each." placeholder:"PROPERTY"`
}

type restaurantFlags struct {
	Filter string   `help:"Keep the restaurants for which this is true, such as 'restaurant.city == \"Lyon\"'." placeholder:"EXPRESSION"`
	Fields []string `help:"The properties to show." placeholder:"PROPERTY"`
}

type topRestaurantsCommand struct {
	Dataset string `arg:""`
	pageFlags
	rankingFlags
	restaurantFlags
	serverFlags
}

func (topRestaurantsCommand) Help() string {
	return `Examples:

	covisit top-restaurants city
	covisit top-restaurants city --rank-by bayesian --min-dishes 3
	covisit top-restaurants city --group-by cuisine -n 3 --filter 'restaurant.delivery_fee < 5'`
}

func (c topRestaurantsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListTopRestaurantsWithResponse(ctx, c.Dataset, &client.ListTopRestaurantsParams{
			Limit:     c.Limit,
			Offset:    c.Offset,
			RankBy:    nilIfZero(c.RankBy),
			Prior:     c.Prior,
			MinDishes: c.MinDishes,
			GroupBy:   nilIfZero(c.GroupBy),
			Filter:    nilIfZero(c.Filter),
			Fields:    nilIfZero(strings.Join(c.Fields, ",")),
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(top client.TopRestaurants) { c.print(s, top) })
	})
}

func (c topRestaurantsCommand) print(s session, top client.TopRestaurants) {
	type row = client.RankedRestaurant
	table := propertyTable[row]{
		ifEmpty:    c.whyEmpty("No such restaurant has a dish that counts."),
		fields:     c.Fields,
		properties: func(r row) *client.Properties { return r.Properties },
		before: []column[row]{
			textColumn(c.GroupBy, func(r row) string { return formatProperty(zeroIfNil(r.Group)) }),
			numberColumn("rank", func(r row) int { return r.Rank }),
			textColumn("id", func(r row) string { return r.RestaurantID }),
			numberColumn("rating", func(r row) float64 { return r.Rating }),
			numberColumn("dishes", func(r row) int64 { return r.Dishes }),
			numberColumn("sales", func(r row) int64 { return r.Sales }),
			textColumn("name", func(r row) string { return r.Name }),
		},
	}
	table.print(s, top.Results, top.Notes)

	s.notef("Dishes left out: %d of excluded restaurants, %d unrated, %d with too few sales. `covisit dishes %s --filtered any` lists them.",
		top.Filtered.Excluded, top.Filtered.ZeroRating, top.Filtered.LowSales, c.Dataset)
}

type restaurantsCommand struct {
	Dataset string `arg:""`
	Query   string `help:"Find names by their words, or the beginnings of those." placeholder:"WORDS" short:"q"`
	pageFlags
	restaurantFlags
	serverFlags
}

func (restaurantsCommand) Help() string {
	return `Restaurants without a dish that counts are listed too.

Example:

	covisit restaurants city -q 面馆`
}

func (c restaurantsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListRestaurantsWithResponse(ctx, c.Dataset, &client.ListRestaurantsParams{
			Q:      nilIfZero(c.Query),
			Limit:  c.Limit,
			Offset: c.Offset,
			Filter: nilIfZero(c.Filter),
			Fields: nilIfZero(strings.Join(c.Fields, ",")),
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(found client.FoundRestaurants) { c.print(s, found) })
	})
}

func (c restaurantsCommand) print(s session, found client.FoundRestaurants) {
	type row = client.FoundRestaurant
	table := propertyTable[row]{
		ifEmpty:    c.whyEmpty("There are no such restaurants."),
		fields:     c.Fields,
		properties: func(r row) *client.Properties { return &r.Properties },
		before: []column[row]{
			textColumn("restaurant_id", func(r row) string { return r.RestaurantID }),
			optionalNumberColumn("rating", func(r row) *float64 { return r.Rating }),
			numberColumn("dishes", func(r row) int64 { return r.Dishes }),
			numberColumn("sales", func(r row) int64 { return r.Sales }),
			textColumn("name", func(r row) string { return r.Name }),
		},
	}
	table.print(s, found.Results, nil)

	s.noteOtherPages(len(found.Results), int64(found.Total), "restaurants")
}

type filteredFlag struct {
	Filtered string `help:"Only the dishes that do not count, for excluded, zero_rating, low_sales or any." placeholder:"REASON"`
}

type dishesCommand struct {
	Dataset string `arg:""`
	filteredFlag
	pageFlags
	serverFlags
}

func (dishesCommand) Help() string {
	return `Example:

	covisit dishes city --filtered low_sales`
}

func (c dishesCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListDishesParams{Filtered: nilIfZero(c.Filtered), Limit: c.Limit, Offset: c.Offset}
		answer, err := s.api.ListDishesWithResponse(ctx, c.Dataset, &params)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(dishes client.Dishes) { c.print(s, dishes) })
	})
}

func (c dishesCommand) print(s session, dishes client.Dishes) {
	type row = client.ListedDish
	printTable(s, dishes.Results, c.whyEmpty("There are no such dishes."),
		textColumn("restaurant_id", func(r row) string { return r.RestaurantID }),
		textColumn("dish_id", func(r row) string { return r.DishID }),
		exactColumn("price", func(r row) *float64 { return r.Price }),
		numberColumn("rating", func(r row) float64 { return r.Rating }),
		numberColumn("sales", func(r row) int64 { return r.Sales }),
		textColumn("reason", func(r row) string { return zeroIfNil(r.Reason) }),
		textColumn("dish_name", func(r row) string { return r.DishName }),
		textColumn("restaurant_name", func(r row) string { return r.RestaurantName }),
	)

	s.noteOtherPages(len(dishes.Results), int64(dishes.Total), "dishes")
}
