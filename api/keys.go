package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

type keyBody struct {
	Role     service.Role `json:"role"`
	Datasets []string     `json:"datasets"`
	Name     string       `json:"name"`
}

func (s *server) CreateKey(w http.ResponseWriter, r *http.Request) {
	// The answer holds the key's secret.
	w.Header().Set("Cache-Control", "no-store")

	request, err := decodeBody[keyBody](s.openJSON(w, r), `{"role": "read", "datasets": ["shop"]}`)
	if err != nil {
		fail(w, r, err)
		return
	}

	wanted := service.Key{Role: request.Role, Datasets: request.Datasets, Name: request.Name}
	key, err := s.service.CreateKey(r.Context(), caller(r), wanted)
	respondWithStatus(w, r, http.StatusCreated, key, err)
}

func (s *server) ListKeys(w http.ResponseWriter, r *http.Request, p oapi.ListKeysParams) {
	list, err := s.service.Keys(r.Context(), page(p.Limit, p.Offset, defaultRecordLimit))
	respond(w, r, list, err)
}

func (s *server) RevokeKey(w http.ResponseWriter, r *http.Request, id string) {
	respondEmpty(w, r, s.service.RevokeKey(r.Context(), id))
}
