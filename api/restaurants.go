package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

const defaultRestaurantLimit = 30

func (s *server) UploadDishes(w http.ResponseWriter, r *http.Request, dataset string, p oapi.UploadDishesParams) {
	respondToUpload(s, w, r, dataset, p, s.service.UploadDishes)
}

func (s *server) UploadShops(w http.ResponseWriter, r *http.Request, dataset string, p oapi.UploadShopsParams) {
	respondToUpload(s, w, r, dataset, p, s.service.UploadShops)
}

func (s *server) ListTopRestaurants(
	w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListTopRestaurantsParams,
) {
	top, err := s.service.TopRestaurants(r.Context(), service.RestaurantQuery{
		Dataset:   dataset,
		Page:      page(p.Limit, p.Offset, defaultRestaurantLimit),
		RankBy:    valueOr(p.RankBy, ""),
		Prior:     p.Prior,
		MinDishes: valueOr(p.MinDishes, 0),
		Filter:    valueOr(p.Filter, ""),
		Fields:    new(parseFields(valueOr(p.Fields, ""))),
		GroupBy:   valueOr(p.GroupBy, ""),
	})
	respond(w, r, top, err)
}

func (s *server) GetRestaurant(w http.ResponseWriter, r *http.Request, dataset, id string, _ oapi.GetRestaurantParams) {
	restaurant, err := s.service.Restaurant(r.Context(), dataset, id)
	respond(w, r, restaurant, err)
}

func (s *server) ListRestaurants(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListRestaurantsParams) {
	found, err := s.service.SearchRestaurants(r.Context(), service.RestaurantSearch{
		Dataset: dataset,
		Page:    page(p.Limit, p.Offset, defaultLimit),
		Search:  valueOr(p.Q, ""),
		Filter:  valueOr(p.Filter, ""),
		Fields:  parseFields(valueOr(p.Fields, "")),
	})
	respond(w, r, found, err)
}

func (s *server) ListDishes(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListDishesParams) {
	dishes, err := s.service.Dishes(r.Context(), service.DishQuery{
		Dataset:  dataset,
		Page:     page(p.Limit, p.Offset, defaultLimit),
		Filtered: valueOr(p.Filtered, ""),
	})
	respond(w, r, dishes, err)
}
