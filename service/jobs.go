package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/store"
)

type (
	// Job is a piece of durable background work.
	Job = store.Job
	// JobQuery selects jobs.
	JobQuery = jobs.Query
)

// Jobs lists the jobs of the caller's datasets, newest first.
func (s *Service) Jobs(ctx context.Context, by Key, q JobQuery) (Listing[Job], error) {
	return s.jobs.List(ctx, by, q)
}

// Job returns one job.
func (s *Service) Job(ctx context.Context, by Key, id string) (Job, error) {
	return s.jobs.Get(ctx, by, id)
}

// CancelJob stops a job that has not finished. The previous results go on serving.
func (s *Service) CancelJob(ctx context.Context, by Key, id string) (Job, error) {
	return s.jobs.Cancel(ctx, by, id)
}
