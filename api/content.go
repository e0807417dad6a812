package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) ListItems(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListItemsParams) {
	shared := listParams{limit: p.Limit, offset: p.Offset, category: p.Category, filter: p.Filter, fields: p.Fields, context: p.Context}
	respondWithList(w, r, dataset, shared, func(q service.ItemQuery) (service.ItemListing, error) {
		return s.service.ListItems(r.Context(), service.ListingQuery{ItemQuery: q, Search: valueOr(p.Q, ""), Sort: valueOr(p.Sort, "")})
	})
}

func (s *server) ListAlikeItems(w http.ResponseWriter, r *http.Request, dataset, item string, p oapi.ListAlikeItemsParams) {
	shared := listParams{p.Limit, p.Offset, p.Exclude, p.Category, p.Filter, p.Boost, p.MaxPer, p.Fields, p.Context}
	respondWithList(w, r, dataset, shared, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		return s.service.Alike(r.Context(), q, item)
	})
}

func (s *server) ListNewestItems(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListNewestItemsParams) {
	shared := listParams{p.Limit, p.Offset, p.Exclude, p.Category, p.Filter, p.Boost, p.MaxPer, p.Fields, p.Context}
	respondWithList(w, r, dataset, shared, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		return s.service.Newest(r.Context(), q)
	})
}
