package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

const defaultHops = 2

func (s *server) UploadEvents(w http.ResponseWriter, r *http.Request, dataset string, p oapi.UploadEventsParams) {
	token := caller(r).Token
	if token != nil {
		s.uploadBrowserEvents(w, r, token, p)
		return
	}

	respondToUpload(s, w, r, dataset, p, s.service.UploadEvents)
}

func (s *server) ListRelatedItems(
	w http.ResponseWriter, r *http.Request, dataset, item string, p oapi.ListRelatedItemsParams,
) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.RelatedItem], error) {
		return s.service.Related(r.Context(), service.RelatedQuery{ItemQuery: q, Sort: valueOr(p.Sort, "")}, item)
	})
}

func (s *server) ListTrendingItems(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListTrendingItemsParams) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.TrendingItem], error) {
		query := service.TrendingQuery{ItemQuery: q, WithinSeconds: p.WithinSeconds, Sort: valueOr(p.Sort, "")}

		return s.service.TrendingWithin(r.Context(), query)
	})
}

func (s *server) ListUpNext(w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.ListUpNextParams) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		query := service.UpNextQuery{ItemQuery: q, Hops: valueOr(p.Hops, defaultHops), NoFallback: !valueOr(p.Fallback, true)}

		return s.service.UpNext(r.Context(), query, user)
	})
}

func (s *server) ListBadMessages(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListBadMessagesParams) {
	list, err := s.service.BadMessages(r.Context(), dataset, page(p.Limit, p.Offset, defaultRecordLimit))
	respond(w, r, list, err)
}
