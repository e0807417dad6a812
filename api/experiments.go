package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) PutExperiment(w http.ResponseWriter, r *http.Request, dataset, name string) {
	const example = `{"scenario": "home", "variants": {"a": "home", "b": "home-new"}, "control": "a", "metric": "ctr"}`

	definition, err := decodeBody[service.ExperimentDefinition](s.openJSON(w, r), example)
	if err != nil {
		fail(w, r, err)
		return
	}

	experiment, err := s.service.StartExperiment(r.Context(), dataset, name, definition)
	respond(w, r, experiment, err)
}

func (s *server) StopExperiment(w http.ResponseWriter, r *http.Request, dataset, name string) {
	experiment, err := s.service.StopExperiment(r.Context(), dataset, name)
	respond(w, r, experiment, err)
}

func (s *server) DeleteExperiment(w http.ResponseWriter, r *http.Request, dataset, name string) {
	respondEmpty(w, r, s.service.DeleteExperiment(r.Context(), dataset, name))
}

func (s *server) GetExperiment(w http.ResponseWriter, r *http.Request, dataset, name string) {
	experiment, err := s.service.Experiment(r.Context(), dataset, name)
	respond(w, r, experiment, err)
}

func (s *server) ListExperiments(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListExperimentsParams) {
	list, err := s.service.Experiments(r.Context(), dataset, page(p.Limit, p.Offset, defaultRecordLimit))
	respond(w, r, list, err)
}

func (s *server) GetExperimentReport(w http.ResponseWriter, r *http.Request, dataset, name string) {
	report, err := s.service.ExperimentReport(r.Context(), dataset, name)
	respond(w, r, report, err)
}
