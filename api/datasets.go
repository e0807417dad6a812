package api

import (
	"fmt"
	"io"
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) ListDatasets(w http.ResponseWriter, r *http.Request, p oapi.ListDatasetsParams) {
	list, err := s.service.Datasets(r.Context(), caller(r), page(p.Limit, p.Offset, defaultRecordLimit))
	respond(w, r, list, err)
}

func (s *server) GetDataset(w http.ResponseWriter, r *http.Request, dataset string) {
	described, err := s.service.Dataset(r.Context(), dataset)
	respond(w, r, described, err)
}

func (s *server) DeleteDataset(w http.ResponseWriter, r *http.Request, dataset string) {
	respondEmpty(w, r, s.service.DeleteDataset(r.Context(), dataset))
}

func (s *server) GetSettings(w http.ResponseWriter, r *http.Request, dataset string) {
	settings, err := s.service.Settings(r.Context(), dataset)
	respond(w, r, settings, err)
}

func (s *server) PatchSettings(w http.ResponseWriter, r *http.Request, dataset string, p oapi.PatchSettingsParams) {
	wait, err := waitDuration(p.Wait, p.Timeout)
	if err != nil {
		fail(w, r, err)
		return
	}
	patch, err := io.ReadAll(s.openJSON(w, r))
	if err != nil {
		fail(w, r, err)
		return
	}

	patched, err := s.service.PatchSettings(r.Context(), service.SettingsPatch{Dataset: dataset, Patch: patch, Wait: wait})

	// The body holds only the settings, so the builds that they started are named in headers.
	for _, job := range patched.Jobs {
		w.Header().Add("Link", fmt.Sprintf(`<%s/%d>; rel="monitor"`, publicPath(r, "/v1/jobs"), job.ID))
	}
	respondOrAccept(w, r, patched.Settings, patched.Pending, err)
}

func (s *server) PreviewSettings(w http.ResponseWriter, r *http.Request, dataset string) {
	patch, err := io.ReadAll(s.openJSON(w, r))
	if err != nil {
		fail(w, r, err)
		return
	}

	preview, err := s.service.PreviewSettings(r.Context(), dataset, patch)
	respond(w, r, preview, err)
}
