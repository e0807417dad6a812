package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) RecommendForUser(
	w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.RecommendForUserParams,
) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		return s.service.Recommend(r.Context(), recommendationQuery(q, p.IncludeSeen, p.Fallback, p.Explain), user)
	})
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
		items[i] = service.BasketItem{Item: string(item.Item), Rating: valueOr(item.Rating, 0), Unrated: item.Rating == nil}
	}

	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		return s.service.RecommendForBasket(r.Context(), recommendationQuery(q, p.IncludeSeen, p.Fallback, p.Explain), items)
	})
}

func (s *server) RecommendForUsers(w http.ResponseWriter, r *http.Request, dataset string, p oapi.RecommendForUsersParams) {
	users, err := decodeUsers(s.openJSON(w, r))
	if err != nil {
		fail(w, r, err)
		return
	}

	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.UserList], error) {
		return s.service.RecommendBatch(r.Context(), recommendationQuery(q, p.IncludeSeen, p.Fallback, p.Explain), users)
	})
}

func (s *server) ListSimilarItems(
	w http.ResponseWriter, r *http.Request, dataset, item string, p oapi.ListSimilarItemsParams,
) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		return s.service.Similar(r.Context(), service.SimilarQuery{ItemQuery: q, NoFallback: !valueOr(p.Fallback, true)}, item)
	})
}

func (s *server) ListPopularItems(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListPopularItemsParams) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		return s.service.Popular(r.Context(), q)
	})
}

func recommendationQuery(q service.ItemQuery, includeSeen, fallback, explain *bool) service.RecommendationQuery {
	return service.RecommendationQuery{
		ItemQuery:   q,
		IncludeSeen: valueOr(includeSeen, false),
		NoFallback:  !valueOr(fallback, true),
		Explain:     valueOr(explain, false),
	}
}
