package api

import (
	"context"
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) UploadItems(w http.ResponseWriter, r *http.Request, dataset string, p oapi.UploadItemsParams) {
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
		u.Reading.CategorySeparator = valueOr(p.CategorySeparator, "")
		return s.service.UploadItems(ctx, u)
	})
}

func (s *server) GetItem(w http.ResponseWriter, r *http.Request, dataset, item string, _ oapi.GetItemParams) {
	find := s.service.Item
	if seesPrivate(r) {
		find = s.service.ItemWithPrivate
	}

	record, err := find(r.Context(), dataset, item)
	respond(w, r, record, err)
}
