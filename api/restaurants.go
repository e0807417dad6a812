package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

const defaultRestaurantLimit = 30

func (s *server) UploadDishes(w http.ResponseWriter, r *http.Request, dataset string, p oapi.UploadDishesParams) {
	s.upload(w, r, dataset, p, s.service.UploadDishes)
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
	})
	respond(w, r, top, err)
}

func (s *server) GetRestaurant(w http.ResponseWriter, r *http.Request, dataset, id string, _ oapi.GetRestaurantParams) {
	restaurant, err := s.service.Restaurant(r.Context(), dataset, id)
	respond(w, r, restaurant, err)
}
