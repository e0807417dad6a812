package trials

import (
	"context"
	"encoding/json"
	"time"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// evaluationResult is the result of an evaluation's job.
type evaluationResult struct {
	Holdout
	// Users counts those who were scored; Trained and HeldOut count ratings.
	Users   int `json:"users"`
	Trained int `json:"trained"`
	HeldOut int `json:"held_out"`
	candidate
	// Baseline is the accuracy of listing the most popular items.
	Baseline compute.Accuracy `json:"baseline"`
}

// Evaluate starts a job that scores the dataset's settings on held-out ratings.
func (s *Service) Evaluate(ctx context.Context, r TrialRequest) (store.Job, error) {
	return s.enqueue(ctx, r, store.TrialEvaluate, jobOptions{})
}

func (t *trial) evaluate(ctx context.Context) (json.RawMessage, error) {
	started := time.Now()

	evaluation, err := compute.Evaluate(ctx, t.ratings, compute.EvaluateOptions{
		Holdout:  t.holdout(),
		Recipe:   settings.Recipe(t.settings.Ratings),
		Progress: t.job.Progress,
		Reserve:  t.reservation.Reserver(ctx),
	})
	if err != nil {
		return nil, err // Its text is the job's error, and is written for the user.
	}

	return json.Marshal(evaluationResult{
		Holdout: t.holdoutAsUsed(evaluation.Holdout),
		Users:   evaluation.Users,
		Trained: evaluation.Trained,
		HeldOut: evaluation.HeldOut,
		candidate: candidate{
			Settings: settings.Effective(t.settings.Ratings),
			Accuracy: evaluation.Accuracy,
			Seconds:  time.Since(started).Seconds(),
		},
		Baseline: evaluation.Baseline,
	})
}
