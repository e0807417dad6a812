package api

import (
	"context"
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) UploadRatings(w http.ResponseWriter, r *http.Request, dataset string, p oapi.UploadRatingsParams) {
	respondToUpload(s, w, r, dataset, p, func(ctx context.Context, u service.Upload) (service.Report, error) {
		return s.service.UploadRatings(ctx, service.RatingsUpload{Upload: u, OnRepeat: valueOr(p.OnRepeat, "")})
	})
}

func (s *server) ListUserRatings(
	w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.ListUserRatingsParams,
) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.Rating], error) {
		return s.service.UserRatings(r.Context(), q, user)
	})
}
