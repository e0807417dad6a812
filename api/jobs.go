package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) ListJobs(w http.ResponseWriter, r *http.Request, p oapi.ListJobsParams) {
	query := service.JobQuery{Dataset: valueOr(p.Dataset, ""), Page: page(p.Limit, p.Offset, defaultRecordLimit)}
	list, err := s.service.Jobs(r.Context(), caller(r), query)
	respond(w, r, list, err)
}

func (s *server) GetJob(w http.ResponseWriter, r *http.Request, id string) {
	job, err := s.service.Job(r.Context(), caller(r), id)
	respond(w, r, job, err)
}

func (s *server) CancelJob(w http.ResponseWriter, r *http.Request, id string) {
	job, err := s.service.CancelJob(r.Context(), caller(r), id)
	respond(w, r, job, err)
}
