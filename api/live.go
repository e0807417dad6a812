package api

import (
	"context"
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

	shared := uploadParams{
		Wait:           p.Wait,
		Timeout:        p.Timeout,
		DryRun:         p.DryRun,
		Mode:           p.Mode,
		OnError:        p.OnError,
		IdempotencyKey: p.IdempotencyKey,
		Columns:        p.Columns,
		Encoding:       p.Encoding,
		TimeFormat:     p.TimeFormat,
		Timezone:       p.Timezone,
		Separator:      p.Separator,
		Header:         p.Header,
		Sheet:          p.Sheet,
		Include:        p.Include,
		Missing:        p.Missing,
	}
	s.upload(w, r, dataset, shared, func(ctx context.Context, u service.Upload) (service.Report, error) {
		u.Reading.Format = valueOr(p.Format, "")
		u.Reading.LogFormat = valueOr(p.LogFormat, "")
		u.Reading.ItemPattern = valueOr(p.ItemPattern, "")
		u.Reading.UserField = valueOr(p.UserField, "")
		u.Reading.IDField = valueOr(p.IDField, "")
		u.Reading.Type = valueOr(p.Type, "")
		u.Reading.Layout = valueOr(p.Layout, "")
		u.Reading.IgnoreRobots = valueOr(p.IgnoreRobots, false)
		return s.service.UploadEvents(ctx, u)
	})
}

func (s *server) ListRelatedItems(
	w http.ResponseWriter, r *http.Request, dataset, item string, p oapi.ListRelatedItemsParams,
) {
	shared := listParams{p.Limit, p.Offset, p.Exclude, p.Category, p.Filter, p.Boost, p.MaxPer, p.Fields, p.Context}
	respondWithList(w, r, dataset, shared, func(q service.ItemQuery) (service.Ranking[service.RelatedItem], error) {
		return s.service.Related(r.Context(), service.RelatedQuery{ItemQuery: q, Sort: valueOr(p.Sort, "")}, item)
	})
}

func (s *server) ListTrendingItems(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListTrendingItemsParams) {
	shared := listParams{p.Limit, p.Offset, p.Exclude, p.Category, p.Filter, p.Boost, p.MaxPer, p.Fields, p.Context}
	respondWithList(w, r, dataset, shared, func(q service.ItemQuery) (service.Ranking[service.TrendingItem], error) {
		query := service.TrendingQuery{ItemQuery: q, WithinSeconds: p.WithinSeconds, Sort: valueOr(p.Sort, "")}

		return s.service.TrendingWithin(r.Context(), query)
	})
}

func (s *server) ListUpNext(w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.ListUpNextParams) {
	shared := listParams{p.Limit, p.Offset, p.Exclude, p.Category, p.Filter, p.Boost, p.MaxPer, p.Fields, p.Context}
	respondWithList(w, r, dataset, shared, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		query := service.UpNextQuery{ItemQuery: q, Hops: valueOr(p.Hops, defaultHops), NoFallback: !valueOr(p.Fallback, true)}

		return s.service.UpNext(r.Context(), query, user)
	})
}

func (s *server) ListBadMessages(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListBadMessagesParams) {
	list, err := s.service.BadMessages(r.Context(), dataset, page(p.Limit, p.Offset, defaultRecordLimit))
	respond(w, r, list, err)
}
