package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
)

func (s *server) UploadItems(w http.ResponseWriter, r *http.Request, dataset string, p oapi.UploadItemsParams) {
	respondToUpload(s, w, r, dataset, p, s.service.UploadItems)
}

func (s *server) GetItem(w http.ResponseWriter, r *http.Request, dataset, item string, _ oapi.GetItemParams) {
	find := s.service.Item
	if seesPrivate(r) {
		find = s.service.ItemWithPrivate
	}

	record, err := find(r.Context(), dataset, item)
	respond(w, r, record, err)
}
