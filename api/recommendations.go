package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) RecommendForUser(
	w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.RecommendForUserParams,
) {
	query := recommendationQuery(dataset, recommendationParams{
		Limit:       p.Limit,
		Offset:      p.Offset,
		Exclude:     p.Exclude,
		Category:    p.Category,
		IncludeSeen: p.IncludeSeen,
		Fallback:    p.Fallback,
		Explain:     p.Explain,
	})
	list, err := s.service.Recommend(r.Context(), query, user)
	respond(w, r, list, err)
}

// cartBody holds the items of a visitor who is not a stored user.
type cartBody struct {
	Items []struct {
		Item   jsonID   `json:"item"`
		Rating *float64 `json:"rating"`
	} `json:"items"`
}

func (s *server) RecommendForBasket(
	w http.ResponseWriter, r *http.Request, dataset string, p oapi.RecommendForBasketParams,
) {
	const example = `{"items": [{"item": "i101", "rating": 4}]}`
	cart, err := decodeBody[cartBody](s.openJSON(w, r), example)
	if err != nil {
		fail(w, r, err)
		return
	}
	if cart.Items == nil {
		fail(w, r, badBody(`"items" is missing`, example))
		return
	}

	items := make([]service.BasketItem, len(cart.Items))
	for i, item := range cart.Items {
		items[i] = service.BasketItem{Item: string(item.Item), Rating: valueOr(item.Rating, 1)}
	}

	list, err := s.service.RecommendForBasket(r.Context(), recommendationQuery(dataset, p), items)
	respond(w, r, list, err)
}

type usersBody struct {
	Users []jsonID `json:"users"`
}

func (s *server) RecommendForUsers(w http.ResponseWriter, r *http.Request, dataset string, p oapi.RecommendForUsersParams) {
	const example = `{"users": ["u1", "u2"]}`
	batch, err := decodeBody[usersBody](s.openJSON(w, r), example)
	if err != nil {
		fail(w, r, err)
		return
	}
	if batch.Users == nil {
		fail(w, r, badBody(`"users" is missing`, example))
		return
	}

	users := make([]string, len(batch.Users))
	for i, user := range batch.Users {
		users[i] = string(user)
	}

	lists, err := s.service.RecommendBatch(r.Context(), recommendationQuery(dataset, recommendationParams(p)), users)
	respond(w, r, lists, err)
}

func (s *server) ListSimilarItems(
	w http.ResponseWriter, r *http.Request, dataset, item string, p oapi.ListSimilarItemsParams,
) {
	query := service.SimilarQuery{
		ItemQuery:  itemQuery(dataset, p.Limit, p.Offset, p.Exclude, p.Category),
		NoFallback: !valueOr(p.Fallback, true),
	}
	list, err := s.service.Similar(r.Context(), query, item)
	respond(w, r, list, err)
}

func (s *server) ListPopularItems(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListPopularItemsParams) {
	list, err := s.service.Popular(r.Context(), itemQuery(dataset, p.Limit, p.Offset, p.Exclude, p.Category))
	respond(w, r, list, err)
}

// recommendationParams holds the parameters that the three routes for recommendations share.
type recommendationParams = oapi.RecommendForBasketParams

func recommendationQuery(dataset string, p recommendationParams) service.RecommendationQuery {
	return service.RecommendationQuery{
		ItemQuery:   itemQuery(dataset, p.Limit, p.Offset, p.Exclude, p.Category),
		IncludeSeen: valueOr(p.IncludeSeen, false),
		NoFallback:  !valueOr(p.Fallback, true),
		Explain:     valueOr(p.Explain, false),
	}
}
