package service

import (
	"context"
	"time"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/trials"
)

// DefaultBudgetSeconds is the usual TuneRequest.BudgetSeconds.
const DefaultBudgetSeconds = float64(compute.DefaultBudget / time.Second)

type (
	// Holdout says which ratings a trial hides from its models, to score their lists on.
	Holdout = trials.Holdout
	// TrialRequest asks for settings to be tried on a dataset's ratings.
	TrialRequest = trials.TrialRequest
	// TuneRequest asks for a search for the best settings.
	TuneRequest = trials.TuneRequest
)

// Evaluate starts a job that scores the dataset's settings on held-out ratings.
func (s *Service) Evaluate(ctx context.Context, r TrialRequest) (Job, error) {
	return s.trials.Evaluate(ctx, r)
}

// Tune starts a job that compares measures and parameters on held-out ratings.
func (s *Service) Tune(ctx context.Context, r TuneRequest) (Job, error) {
	return s.trials.Tune(ctx, r)
}
