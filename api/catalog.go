package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
)

func (s *server) UploadItems(w http.ResponseWriter, r *http.Request, dataset string, p oapi.UploadItemsParams) {
	s.upload(w, r, dataset, p, s.service.UploadItems)
}

func (s *server) GetItem(w http.ResponseWriter, r *http.Request, dataset, item string, _ oapi.GetItemParams) {
	record, err := s.service.Item(r.Context(), dataset, item)
	respond(w, r, record, err)
}
