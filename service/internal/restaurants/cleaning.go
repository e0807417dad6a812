package restaurants

import (
	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// The reasons why a dish does not count, in the order in which they are tried.
const (
	reasonExcluded   = "excluded"
	reasonZeroRating = "zero_rating"
	reasonLowSales   = "low_sales"
)

var reasons = []string{reasonExcluded, reasonZeroRating, reasonLowSales}

// cleaningRules say which dishes count.
type cleaningRules struct {
	minSales            int64
	excludedRestaurants map[string]bool
}

func newCleaningRules(current settings.Restaurants) cleaningRules {
	return cleaningRules{minSales: current.MinSales, excludedRestaurants: sliceutil.Set(current.Exclude)}
}

// tally sums a restaurant's dishes that count. For each of the others, it calls dropped with the dish's position and
// the first reason that fits.
func (c cleaningRules) tally(restaurant store.Restaurant, dropped func(dish int, reason string)) compute.Tally {
	var counted compute.Tallier
	excluded := c.excludedRestaurants[restaurant.ID]

	for i, dish := range restaurant.Dishes {
		switch {
		case excluded:
			dropped(i, reasonExcluded)
		case dish.Rating == 0:
			dropped(i, reasonZeroRating)
		case dish.Sales < c.minSales:
			dropped(i, reasonLowSales)
		default:
			counted.Add(dish.Rating, dish.Sales)
		}
	}

	return counted.Tally()
}
