package settings

import (
	"cmp"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/check"
)

// Restaurants say which dishes count, and what the shops' properties are.
type Restaurants struct {
	MinSales int64    `json:"min_sales"`
	Exclude  []string `json:"exclude"`
	// Properties has the name of each property's type.
	Properties map[string]string `json:"properties"`
}

func (r Restaurants) check() error {
	return cmp.Or(
		check.Between("restaurants.min_sales", r.MinSales, 0, maxSales),
		allIDs("restaurants.exclude", r.Exclude),
		checkProperties("restaurants.properties", r.Properties, format.CheckShopProperty),
	)
}
