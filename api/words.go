package api

import (
	"context"
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) UploadTexts(w http.ResponseWriter, r *http.Request, dataset string, p oapi.UploadTextsParams) {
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
		Include:        p.Include,
	}
	s.upload(w, r, dataset, shared, func(ctx context.Context, u service.Upload) (service.Report, error) {
		u.Reading.Name = valueOr(p.Name, "")
		return s.service.UploadTexts(ctx, u)
	})
}

func (s *server) ListTexts(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListTextsParams) {
	list, err := s.service.Texts(r.Context(), dataset, page(p.Limit, p.Offset, defaultLimit))
	respond(w, r, list, err)
}

func (s *server) ListWords(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListWordsParams) {
	list, err := s.service.Words(r.Context(), dataset, valueOr(p.Prefix, ""), page(p.Limit, p.Offset, defaultLimit))
	respond(w, r, list, err)
}

func (s *server) ListWordNeighbors(
	w http.ResponseWriter, r *http.Request, dataset, word string, p oapi.ListWordNeighborsParams,
) {
	query := wordQuery(dataset, wordParams{Limit: p.Limit, Offset: p.Offset, Sort: p.Sort, MinCount: p.MinCount})
	list, err := s.service.WordNeighbors(r.Context(), query, word)
	respond(w, r, list, err)
}

func (s *server) GetWordPair(
	w http.ResponseWriter, r *http.Request, dataset, word, neighbor string, _ oapi.GetWordPairParams,
) {
	pair, err := s.service.WordPair(r.Context(), dataset, word, neighbor)
	respond(w, r, pair, err)
}

func (s *server) ListWordPairs(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListWordPairsParams) {
	list, err := s.service.WordPairs(r.Context(), wordQuery(dataset, p))
	respond(w, r, list, err)
}

// wordParams holds the parameters that the lists of neighbors and of pairs share.
type wordParams = oapi.ListWordPairsParams

func wordQuery(dataset string, p wordParams) service.WordQuery {
	return service.WordQuery{
		Dataset:  dataset,
		Page:     page(p.Limit, p.Offset, defaultLimit),
		Sort:     valueOr(p.Sort, ""),
		MinCount: valueOr(p.MinCount, 0),
	}
}
