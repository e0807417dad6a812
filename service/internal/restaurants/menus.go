package restaurants

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// Restaurant is one restaurant with all its dishes.
type Restaurant struct {
	ID   string `json:"restaurant_id"`
	Name string `json:"name"`
	// Rating and Sales are over the dishes that count. Rating is nil if none does.
	Rating *float64 `json:"rating"`
	Sales  int64    `json:"sales"`
	Dishes []Dish   `json:"dishes"`
	// Properties are those of its shop.
	Properties property.Values `json:"properties,omitempty"`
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

	shops, _, err := s.shops.Current(ctx, dataset)
	if err != nil {
		return Restaurant{}, err
	}

	stored, err := s.store.Restaurant(ctx, dataset, id)
	if err != nil && !errors.Is(err, store.ErrNoRecord) {
		return Restaurant{}, err
	}

	shop, hasShop := shops.find(id, stored.Name)
	if !hasShop && len(stored.Dishes) == 0 {
		return Restaurant{}, problem.Errorf(problem.NotFound, "restaurant_not_found",
			"No dish or shop of this dataset has the restaurant_id %.80q. To find one by name, ask /restaurants?q=", id)
	}

	rules := newCleaningRules(current.Restaurants)
	restaurant := Restaurant{ID: id, Name: shop.name, Dishes: make([]Dish, len(stored.Dishes))}
	if hasShop {
		restaurant.Properties = fields.Values(&shop, shops.schema.Properties())
	}
	for i, dish := range stored.Dishes {
		restaurant.Dishes[i] = describeDish(dish, rules.reason(id, dish))
	}

	tally := rules.tally(stored, func(string) {})
	if tally.Count > 0 {
		rating, _ := tally.Mean().Float64()
		restaurant.Rating = &rating
		restaurant.Sales = tally.Weight
	}

	return restaurant, nil
}

// describeDish takes the reason why a dish does not count, or "" if it does.
func describeDish(stored store.Dish, reason string) Dish {
	dish := Dish{ID: stored.ID, Name: stored.Name, Rating: stored.Rating, Sales: stored.Sales, Counts: reason == ""}
	if reason != "" {
		dish.Reason = new(reason)
	}
	if stored.HasPrice {
		dish.Price = new(stored.Price)
	}

	return dish
}

// DishQuery asks for a page of the dishes, by restaurant and then by ID.
type DishQuery struct {
	Dataset string
	Page    paging.Page
	// Filtered, unless empty, keeps only the dishes that do not count for this reason, or for "any".
	Filtered string
}

// ListedDish is a dish with its restaurant.
type ListedDish struct {
	RestaurantID   string `json:"restaurant_id"`
	RestaurantName string `json:"restaurant_name"`
	Dish
}

// Dishes is a page of dishes.
type Dishes struct {
	Results []ListedDish `json:"results"`
	// Total counts those of all pages.
	Total int `json:"total"`
}

// Dishes lists dishes as of now, under the settings as of now. It needs no build.
func (s *Service) Dishes(ctx context.Context, q DishQuery) (Dishes, error) {
	if err := cmp.Or(check.DatasetName(q.Dataset), paging.Check(q.Page), checkFiltered(q.Filtered)); err != nil {
		return Dishes{}, err
	}

	versions, err := s.store.ModelVersions(ctx, q.Dataset, ShopsModel)
	if err != nil {
		return Dishes{}, err
	}

	shops, _, err := s.shops.At(ctx, q.Dataset, versions)
	if err != nil {
		return Dishes{}, err
	}

	reservation, err := s.reserveLargest(ctx, q.Dataset, "Reading the restaurant with the most dishes")
	if err != nil {
		return Dishes{}, err
	}
	defer reservation.Release()

	l := dishLister{query: q, shops: shops, page: Dishes{Results: []ListedDish{}}, toSkip: q.Page.Offset}
	if err := s.store.SearchDishes(ctx, versions.DatasetID, l.begin, l.count, l.add); err != nil {
		return Dishes{}, err
	}

	return l.page, nil
}

// A dishLister counts the chosen dishes of all restaurants by their figures, and then gets the whole of those on the page.
type dishLister struct {
	query DishQuery
	shops *shopList
	rules cleaningRules

	page Dishes
	// toSkip is how many chosen dishes are before the page, in the restaurants that have yet to be added.
	toSkip int
}

func (l *dishLister) begin(overrides json.RawMessage) error {
	all, err := settings.Resolve(overrides)
	l.rules = newCleaningRules(all.Restaurants)

	return err
}

func (l *dishLister) count(restaurant store.Restaurant) (isOnPage bool) {
	before := l.page.Total
	for _, dish := range restaurant.Dishes {
		if isChosen(l.query.Filtered, l.rules.reason(restaurant.ID, dish)) {
			l.page.Total++
		}
	}

	if l.page.Total <= l.query.Page.Offset {
		l.toSkip -= l.page.Total - before
		return false
	}

	return l.page.Total > before && before < paging.End(l.query.Page)
}

func (l *dishLister) add(restaurant store.Restaurant) {
	shop, _ := l.shops.find(restaurant.ID, restaurant.Name)

	for _, dish := range restaurant.Dishes {
		reason := l.rules.reason(restaurant.ID, dish)

		switch {
		case !isChosen(l.query.Filtered, reason):
		case l.toSkip > 0:
			l.toSkip--
		case len(l.page.Results) < l.query.Page.Limit:
			row := ListedDish{RestaurantID: restaurant.ID, RestaurantName: shop.name, Dish: describeDish(dish, reason)}
			l.page.Results = append(l.page.Results, row)
		}
	}
}
