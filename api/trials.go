package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

const (
	defaultK       = 20
	defaultHoldout = 0.2
)

// A trial is a job that measures recommendations against held-out ratings: an evaluation, or a tuning.

// trialParams holds the parameters that both kinds of trial take.
type trialParams = oapi.EvaluateParams

func (s *server) Evaluate(w http.ResponseWriter, r *http.Request, dataset string, p oapi.EvaluateParams) {
	request, err := s.trialRequest(w, r, dataset, p)
	if err != nil {
		fail(w, r, err)
		return
	}

	job, err := s.service.Evaluate(r.Context(), request)
	respondOrAccept(w, r, job, !job.State.Ended(), err)
}

func (s *server) Tune(w http.ResponseWriter, r *http.Request, dataset string, p oapi.TuneParams) {
	request, err := s.trialRequest(w, r, dataset, sharedParams[trialParams](p))
	if err != nil {
		fail(w, r, err)
		return
	}

	job, err := s.service.Tune(r.Context(), service.TuneRequest{
		TrialRequest:  request,
		Apply:         valueOr(p.Apply, true),
		BudgetSeconds: valueOr(p.Budget, service.DefaultBudgetSeconds),
		Measures:      valueOr(p.Measure, nil),
	})
	respondOrAccept(w, r, job, !job.State.Ended(), err)
}

func (s *server) trialRequest(
	w http.ResponseWriter, r *http.Request, dataset string, p trialParams,
) (service.TrialRequest, error) {
	if err := refuseBody(s.openJSON(w, r), "k=10"); err != nil {
		return service.TrialRequest{}, err
	}
	wait, err := waitDuration(p.Wait, p.Timeout)
	if err != nil {
		return service.TrialRequest{}, err
	}

	return service.TrialRequest{
		Dataset: dataset,
		Wait:    wait,
		Holdout: service.Holdout{
			K:     valueOr(p.K, defaultK),
			Share: valueOr(p.Holdout, defaultHoldout),
			Split: valueOr(p.Split, ""),
			Seed:  valueOr(p.Seed, 0),
		},
	}, nil
}
