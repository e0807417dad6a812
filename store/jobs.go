package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
)

// JobState is where a job stands.
type JobState string

// The states of a job. A failed job may be tried again, and is then running once more.
const (
	JobQueued    JobState = "queued"
	JobRunning   JobState = "running"
	JobDone      JobState = "done"
	JobFailed    JobState = "failed"
	JobCancelled JobState = "cancelled"
)

// Ended reports whether there is nothing more to wait for.
func (s JobState) Ended() bool { return s != JobQueued && s != JobRunning }

// Job is a piece of durable background work.
type Job struct {
	ID      int64    `json:"id,string"`
	Dataset string   `json:"dataset"`
	Type    string   `json:"type"`
	Kind    Kind     `json:"kind"`
	State   JobState `json:"state"`
	// Progress runs from 0 to 1.
	Progress   float64         `json:"progress"`
	Result     json.RawMessage `json:"result"`
	Error      *string         `json:"error"`
	CreatedAt  time.Time       `json:"created_at"`
	FinishedAt *time.Time      `json:"finished_at"`
	// RetryAt is when a failed job will be tried again.
	RetryAt *time.Time `json:"retry_at"`
}

func convertJob(j jobs.Job) Job {
	return Job{
		ID:         j.ID,
		Dataset:    j.Dataset,
		Type:       j.Type,
		Kind:       Kind(j.Kind),
		State:      JobState(j.State),
		Progress:   j.Progress,
		Result:     j.Result,
		Error:      j.Error,
		CreatedAt:  j.CreatedAt,
		FinishedAt: j.FinishedAt,
		RetryAt:    j.RetryAt,
	}
}

// jobArgs are the arguments that jobs of every type have.
type jobArgs struct {
	DatasetID int64  `json:"dataset_id"`
	Dataset   string `json:"dataset"`
	DataKind  Kind   `json:"kind"`
}

func newJobArgs(dataset datasetRef, kind Kind) jobArgs {
	return jobArgs{DatasetID: dataset.ID, Dataset: dataset.Name, DataKind: kind}
}

// Job returns one job, or ErrNoJob.
func (s *Store) Job(ctx context.Context, id int64) (Job, error) {
	return jobByID(ctx, s.pool, id)
}

func jobByID(ctx context.Context, db pg.DB, id int64) (Job, error) {
	job, err := jobs.Get(ctx, db, id)
	return convertJob(job), err
}

// JobFilter selects jobs.
type JobFilter struct {
	// Datasets, unless nil, keeps only theirs.
	Datasets []string
	Page     Page
}

// Jobs lists jobs, newest first.
func (s *Store) Jobs(ctx context.Context, f JobFilter) ([]Job, error) {
	listed, err := jobs.List(ctx, s.pool, f.Datasets, f.Page.Limit, f.Page.Offset)
	if err != nil {
		return nil, err
	}

	converted := make([]Job, len(listed))
	for i, job := range listed {
		converted[i] = convertJob(job)
	}
	return converted, nil
}

// CancelJob stops a job, on whichever server it runs, and returns it. A finished job stays as it is.
// An erasure or a merge gives ErrNotCancellable.
func (s *Store) CancelJob(ctx context.Context, id int64) (Job, error) {
	job, err := s.Job(ctx, id)
	if err != nil {
		return Job{}, err
	}
	if (job.Type == erasureJob || job.Type == mergeJob) && job.FinishedAt == nil {
		return Job{}, ErrNotCancellable
	}

	if err := s.queue.Cancel(ctx, id); err != nil {
		return Job{}, err
	}
	return s.Job(ctx, id)
}
