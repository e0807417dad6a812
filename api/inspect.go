package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) InspectFile(w http.ResponseWriter, r *http.Request, p oapi.InspectFileParams) {
	content := s.openUpload(w, r)

	inspection, err := s.service.Inspect(r.Context(), service.InspectRequest{
		Files:   uploadedFiles(r.Header, &uploadBody{rest: content}),
		Kind:    valueOr(p.Kind, ""),
		Reading: readingOf(p),
	})

	content.drainUnlessTooLarge(err)
	respond(w, r, inspection, err)
}
