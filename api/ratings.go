package api

import (
	"context"
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) UploadRatings(w http.ResponseWriter, r *http.Request, dataset string, p oapi.UploadRatingsParams) {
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
		u.Reading.Layout = valueOr(p.Layout, "")
		return s.service.UploadRatings(ctx, service.RatingsUpload{Upload: u, OnRepeat: valueOr(p.OnRepeat, "")})
	})
}

func (s *server) ListUserRatings(
	w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.ListUserRatingsParams,
) {
	shared := listParams{p.Limit, p.Offset, p.Exclude, p.Category, p.Filter, p.Boost, p.MaxPer, p.Fields, p.Context}
	respondWithList(w, r, dataset, shared, func(q service.ItemQuery) (service.Ranking[service.Rating], error) {
		return s.service.UserRatings(r.Context(), q, user)
	})
}
