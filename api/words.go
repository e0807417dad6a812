package api

import (
	"context"
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) UploadTexts(w http.ResponseWriter, r *http.Request, dataset string, p oapi.UploadTextsParams) {
	respondToUpload(s, w, r, dataset, p, func(ctx context.Context, u service.Upload) (service.Report, error) {
		u.Reading.Name = valueOr(p.Name, "")
		if valueOr(p.PropertiesOnly, false) {
			return s.service.UploadTextProperties(ctx, u)
		}
		return s.service.UploadTexts(ctx, u)
	})
}

func (s *server) ListTexts(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListTextsParams) {
	list, err := s.service.ListTexts(r.Context(), service.TextQuery{
		Dataset: dataset,
		Page:    page(p.Limit, p.Offset, defaultLimit),
		Filter:  valueOr(p.Filter, ""),
	})
	respond(w, r, list, err)
}

func (s *server) ListWords(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListWordsParams) {
	list, err := s.service.ListWords(r.Context(), service.WordListQuery{
		Dataset: dataset,
		Page:    page(p.Limit, p.Offset, defaultLimit),
		Prefix:  valueOr(p.Prefix, ""),
		Filter:  valueOr(p.Filter, ""),
	})
	respond(w, r, list, err)
}

func (s *server) ListWordNeighbors(
	w http.ResponseWriter, r *http.Request, dataset, word string, p oapi.ListWordNeighborsParams,
) {
	list, err := s.service.WordNeighbors(r.Context(), service.WordQuery{
		Dataset:   dataset,
		Page:      page(p.Limit, p.Offset, defaultLimit),
		Sort:      valueOr(p.Sort, ""),
		MinCount:  valueOr(p.MinCount, 0),
		Filter:    valueOr(p.Filter, ""),
		Window:    p.Window,
		Direction: valueOr(p.Direction, ""),
	}, word)
	respond(w, r, list, err)
}

func (s *server) GetWordPair(
	w http.ResponseWriter, r *http.Request, dataset, word, neighbor string, p oapi.GetWordPairParams,
) {
	pair, err := s.service.WordPairUnder(r.Context(), service.WordQuery{
		Dataset:   dataset,
		Filter:    valueOr(p.Filter, ""),
		Window:    p.Window,
		Direction: valueOr(p.Direction, ""),
	}, word, neighbor)
	respond(w, r, pair, err)
}

func (s *server) ListWordPairs(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListWordPairsParams) {
	list, err := s.service.WordPairs(r.Context(), service.WordQuery{
		Dataset:        dataset,
		Page:           page(p.Limit, p.Offset, defaultLimit),
		Sort:           valueOr(p.Sort, ""),
		MinCount:       valueOr(p.MinCount, 0),
		WithoutMirrors: !valueOr(p.Mirrored, true),
	})
	respond(w, r, list, err)
}

func (s *server) ListConcordance(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListConcordanceParams) {
	list, err := s.service.Concordance(r.Context(), service.ConcordanceQuery{
		Dataset:   dataset,
		Page:      page(p.Limit, p.Offset, defaultLimit),
		Phrase:    p.Q,
		Width:     p.Width,
		Sort:      valueOr(p.Sort, ""),
		Filter:    valueOr(p.Filter, ""),
		Fields:    parseFields(valueOr(p.Fields, "")),
		Near:      valueOr(p.Near, ""),
		Window:    p.Window,
		Direction: valueOr(p.Direction, ""),
	})
	respond(w, r, list, err)
}

func (s *server) ListNGrams(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListNGramsParams) {
	list, err := s.service.NGrams(r.Context(), service.NGramQuery{
		Dataset:  dataset,
		Page:     page(p.Limit, p.Offset, defaultLimit),
		N:        p.N,
		Phrase:   valueOr(p.Q, ""),
		Filter:   valueOr(p.Filter, ""),
		MinCount: valueOr(p.MinCount, 0),
	})
	respond(w, r, list, err)
}

func (s *server) ListKeywords(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListKeywordsParams) {
	if err := checkReference(r, p.Reference); err != nil {
		fail(w, r, err)
		return
	}

	list, err := s.service.Keywords(r.Context(), service.KeywordQuery{
		Dataset:   dataset,
		Page:      page(p.Limit, p.Offset, defaultLimit),
		Reference: valueOr(p.Reference, ""),
		Filter:    valueOr(p.Filter, ""),
		Sort:      valueOr(p.Sort, ""),
		MinCount:  valueOr(p.MinCount, 0),
	})
	respond(w, r, list, err)
}

// checkReference refuses a key that is not for the second dataset of a comparison. The first is checked with its route.
func checkReference(r *http.Request, reference *string) error {
	if valueOr(reference, "") == "" {
		return nil
	}
	return caller(r).CheckDataset(*reference)
}
