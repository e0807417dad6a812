package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) ListItems(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListItemsParams) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.ItemListing, error) {
		query := service.CatalogQuery{ItemQuery: q, Search: valueOr(p.Q, ""), Sort: valueOr(p.Sort, ""), Hidden: p.Hidden}
		return s.service.ListItems(r.Context(), query)
	})
}

func (s *server) ListAlikeItems(w http.ResponseWriter, r *http.Request, dataset, item string, p oapi.ListAlikeItemsParams) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		return s.service.Alike(r.Context(), q, item)
	})
}

func (s *server) ListNewestItems(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListNewestItemsParams) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		return s.service.Newest(r.Context(), q)
	})
}
