// Package jobs lists, cancels and waits for background jobs: builds, erasures, evaluations and tunings. The store
// queues and runs them.
package jobs

import (
	"cmp"
	"context"
	"strconv"

	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/broadcast"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

// Service gives access to a store's jobs. It is safe for concurrent use.
type Service struct {
	store    *store.Store
	draining <-chan struct{}
	ended    broadcast.Signal
}

// New returns a Service that stops waiting for jobs once draining is closed.
func New(st *store.Store, draining <-chan struct{}) *Service {
	return &Service{store: st, draining: draining}
}

// Query selects jobs.
type Query struct {
	// Dataset, if not empty, keeps only that dataset's.
	Dataset string
	Page    paging.Page
}

// List lists the jobs of the caller's datasets, newest first.
func (s *Service) List(ctx context.Context, by auth.Key, q Query) (paging.Listing[store.Job], error) {
	datasets := by.Datasets
	if q.Dataset != "" {
		if err := cmp.Or(by.CheckDataset(q.Dataset), check.DatasetName(q.Dataset)); err != nil {
			return paging.Listing[store.Job]{}, err
		}

		datasets = []string{q.Dataset}
	}

	if err := paging.Check(q.Page); err != nil {
		return paging.Listing[store.Job]{}, err
	}

	found, err := s.store.Jobs(ctx, store.JobFilter{Datasets: datasets, Page: store.Page(q.Page)})

	return paging.Listing[store.Job]{Results: found}, err
}

// Get returns one job, if it belongs to one of the caller's datasets.
func (s *Service) Get(ctx context.Context, by auth.Key, id string) (store.Job, error) {
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return store.Job{}, store.ErrNoJob
	}

	job, err := s.store.Job(ctx, number)
	if err != nil {
		return store.Job{}, err
	}

	if err := by.CheckDataset(job.Dataset); err != nil {
		return store.Job{}, err
	}

	return job, nil
}

// Cancel stops a job that has not finished. The previous results go on serving.
func (s *Service) Cancel(ctx context.Context, by auth.Key, id string) (store.Job, error) {
	job, err := s.Get(ctx, by, id)
	if err != nil {
		return store.Job{}, err
	}

	job, err = s.store.CancelJob(ctx, job.ID)
	if err != nil {
		return store.Job{}, err
	}

	if job.State != store.JobCancelled {
		return store.Job{}, problem.Errorf(problem.Conflict, "job_finished",
			"The job has finished (it is %s), so there is nothing to cancel.", job.State)
	}

	s.NotifyEnded()

	return job, nil
}
