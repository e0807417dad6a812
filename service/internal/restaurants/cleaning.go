package restaurants

import (
	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/check"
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

// reason returns the first reason that fits why a restaurant's dish does not count, or "" if it does.
func (c cleaningRules) reason(restaurant string, dish store.Dish) string {
	switch {
	case c.excludedRestaurants[restaurant]:
		return reasonExcluded
	case dish.Rating == 0:
		return reasonZeroRating
	case dish.Sales < c.minSales:
		return reasonLowSales
	default:
		return ""
	}
}

// tally sums a restaurant's dishes that count. For each of the others, it calls dropped with the reason.
func (c cleaningRules) tally(restaurant store.Restaurant, dropped func(reason string)) compute.Tally {
	var counted compute.Tallier

	for _, dish := range restaurant.Dishes {
		if reason := c.reason(restaurant.ID, dish); reason != "" {
			dropped(reason)
		} else {
			counted.Add(dish.Rating, dish.Sales)
		}
	}

	return counted.Tally()
}

// anyReason in filtered= stands for all the reasons.
const anyReason = "any"

func checkFiltered(filtered string) error {
	return check.EmptyOrOneOf("filtered", filtered, reasonExcluded, reasonZeroRating, reasonLowSales, anyReason)
}

// isChosen reports whether filtered= keeps a dish with that reason.
func isChosen(filtered, reason string) bool {
	return filtered == "" || filtered == reason || (filtered == anyReason && reason != "")
}
