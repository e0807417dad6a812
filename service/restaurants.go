package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/restaurants"
)

type (
	// RestaurantQuery asks for a page of the top restaurants.
	RestaurantQuery = restaurants.Query
	// TopRestaurants is a page of the top restaurants.
	TopRestaurants = restaurants.Top
	// RankedRestaurant is a row of the top restaurants. Its figures are over the dishes that count.
	RankedRestaurant = restaurants.RankedRestaurant
	// Restaurant is one restaurant with all its dishes.
	Restaurant = restaurants.Restaurant
	// Dish is a dish, and whether it counts.
	Dish = restaurants.Dish
	// RestaurantSearch asks for a page of all restaurants, ranked or not.
	RestaurantSearch = restaurants.SearchQuery
	// FoundRestaurants is a page of those.
	FoundRestaurants = restaurants.Found
	// FoundRestaurant is a restaurant without its dishes.
	FoundRestaurant = restaurants.FoundRestaurant
	// DishQuery asks for a page of the dishes.
	DishQuery = restaurants.DishQuery
	// Dishes is a page of dishes.
	Dishes = restaurants.Dishes
	// ListedDish is a dish with its restaurant.
	ListedDish = restaurants.ListedDish
)

// UploadDishes stores restaurants' dishes and has the ranking rebuilt.
func (s *Service) UploadDishes(ctx context.Context, u Upload) (Report, error) {
	return s.restaurants.Upload(ctx, u)
}

// TopRestaurants ranks restaurants by the ratings of their dishes.
func (s *Service) TopRestaurants(ctx context.Context, q RestaurantQuery) (TopRestaurants, error) {
	return s.restaurants.Top(ctx, q)
}

// Restaurant returns a restaurant as of now, under the settings as of now.
func (s *Service) Restaurant(ctx context.Context, dataset, id string) (Restaurant, error) {
	return s.restaurants.Restaurant(ctx, dataset, id)
}

// UploadShops stores restaurants' names and properties, which apply to the next answer.
func (s *Service) UploadShops(ctx context.Context, u Upload) (Report, error) {
	return s.restaurants.UploadShops(ctx, u)
}

// SearchRestaurants lists restaurants, or finds them by name.
func (s *Service) SearchRestaurants(ctx context.Context, q RestaurantSearch) (FoundRestaurants, error) {
	return s.restaurants.Search(ctx, q)
}

// Dishes lists dishes as of now, such as those that the cleaning removes.
func (s *Service) Dishes(ctx context.Context, q DishQuery) (Dishes, error) {
	return s.restaurants.Dishes(ctx, q)
}
