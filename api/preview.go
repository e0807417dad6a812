package api

import (
	"io"
	"net/http"
)

func (s *server) PreviewSettings(w http.ResponseWriter, r *http.Request, dataset string) {
	patch, err := io.ReadAll(s.openJSON(w, r))
	if err != nil {
		fail(w, r, err)
		return
	}

	preview, err := s.service.PreviewSettings(r.Context(), dataset, patch)
	respond(w, r, preview, err)
}
