package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
)

// A running build is of no use once its settings have changed or its data has been replaced. It is then cancelled in
// favor of the model's next job, which takes its place in the queue.

// unfinishedBuilds returns a model's jobs that are running or will yet run, oldest first.
func unfinishedBuilds(ctx context.Context, tx pgx.Tx, dataset int64, model ModelName) ([]jobs.Unfinished, error) {
	all, err := jobs.ListUnfinished(ctx, tx, buildJob, dataset)
	if err != nil {
		return nil, err
	}

	var builds []jobs.Unfinished
	for _, job := range all {
		var args buildArgs
		if err := json.Unmarshal(job.Args, &args); err != nil {
			return nil, fmt.Errorf("decoding the arguments of job %d: %w", job.ID, err)
		}
		if args.model() == model {
			builds = append(builds, job)
		}
	}
	return builds, nil
}

// runningBuilds returns the model's jobs that have started and are running, oldest first.
func (m staleModel) runningBuilds(ctx context.Context, tx pgx.Tx, dataset int64) ([]jobs.Unfinished, error) {
	builds, err := unfinishedBuilds(ctx, tx, dataset, m.Name)
	return slices.DeleteFunc(builds, func(job jobs.Unfinished) bool { return !job.Running || job.ID == m.unstartedJob }), err
}

// replaceBuilds cancels some running builds of a model, and returns the job that takes over. That job is urgent, since
// the model's turn had come, and somebody may be waiting for it.
func (s *Store) replaceBuilds(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, model staleModel, running []jobs.Unfinished,
) (*Job, error) {
	successor, err := s.requestBuild(ctx, tx, dataset, model, urgent)
	if err != nil {
		return nil, err
	}

	for _, job := range running {
		if err := s.queue.Replace(ctx, tx, job.ID, successor.ID); err != nil {
			return nil, err
		}
	}

	if err := jobs.Schedule(ctx, tx, successor.ID, model.queueUnder(model.engine), running[0].CreatedAt); err != nil {
		return nil, err
	}
	return successor, nil
}

// requestBuildOfNewData is requestBuild for a model one of whose inputs has been replaced.
func (s *Store) requestBuildOfNewData(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, model staleModel, p priority,
) (*Job, error) {
	if model.Instant {
		return s.requestBuild(ctx, tx, dataset, model, p)
	}

	// The last build's duration says nothing of the new data.
	var overdueAt time.Time
	err := tx.QueryRow(ctx, `
		UPDATE covisit.models m SET build_duration = NULL WHERE dataset_id = $1 AND name = $2
		RETURNING stale_since + greatest(`+maxStale+`, '1 minute')`, dataset.ID, model.Name).Scan(&overdueAt)
	if err != nil {
		return nil, fmt.Errorf("forgetting the duration of the last build of %s: %w", model.Name, err)
	}

	running, err := model.runningBuilds(ctx, tx, dataset.ID)
	if err != nil {
		return nil, err
	}

	// If the data is replaced more often than it can be built, cancelling every build would leave the results stale
	// for ever. So one that was requested when they were already overdue runs to its end.
	running = slices.DeleteFunc(running, func(job jobs.Unfinished) bool { return job.CreatedAt.After(overdueAt) })
	if len(running) == 0 {
		return s.requestBuild(ctx, tx, dataset, model, p)
	}
	return s.replaceBuilds(ctx, tx, dataset, model, running)
}

// requestBuildUnderNewSettings is queueBuild for a model whose settings have changed.
func (s *Store) requestBuildUnderNewSettings(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, model staleModel, p priority,
) (*Job, error) {
	running, err := model.runningBuilds(ctx, tx, dataset.ID)
	if err != nil {
		return nil, err
	}

	// A build that belongs to the other engine is moved there, and so starts again under the new settings anyway.
	onSpark := model.queueUnder(model.engine) == jobs.SparkQueue
	running = slices.DeleteFunc(running, func(job jobs.Unfinished) bool { return (job.Queue == jobs.SparkQueue) != onSpark })
	if len(running) == 0 {
		return s.queueBuild(ctx, tx, dataset, model, p)
	}
	return s.replaceBuilds(ctx, tx, dataset, model, running)
}

// interruptBuilds cancels the running builds of some of a dataset's models, in a transaction of its own.
//
// A build shares the dataset's lock while it writes its results, which may take minutes. So whoever needs that lock
// exclusively, to make the build useless, calls this first. If the caller then fails, the successors do the work.
func (s *Store) interruptBuilds(ctx context.Context, name string, names []ModelName) error {
	err := s.writeTo(ctx, name, wholeDataset, func(tx pgx.Tx) error {
		dataset, err := lockDataset(ctx, tx, name)
		if err != nil {
			return err
		}

		owed, err := s.lockOwedModels(ctx, tx, dataset.ID)
		if err != nil {
			return err
		}

		for _, model := range owed {
			if !slices.Contains(names, model.Name) {
				continue
			}

			running, err := model.runningBuilds(ctx, tx, dataset.ID)
			if err != nil {
				return err
			}
			if len(running) == 0 {
				continue
			}

			if _, err := s.replaceBuilds(ctx, tx, dataset, model, running); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, ErrNoDataset) {
		return nil
	}
	return err
}

// replaceFailedBuilds cancels the model's earlier jobs that wait for a retry, which could be an hour away.
func (s *Store) replaceFailedBuilds(ctx context.Context, b *Build) error {
	builds, err := unfinishedBuilds(ctx, b.tx, b.DatasetID, b.Model)
	if err != nil {
		return err
	}

	for _, job := range builds {
		// This job itself can look failed: after an outage, River may record its last attempt's end only now.
		if !job.Failed || job.ID >= b.attempt.JobID {
			continue
		}

		// This commits apart from the build, which would keep the job's row locked.
		err := pg.Write(ctx, b.attempt.Pool, func(tx pgx.Tx) error {
			return s.queue.Replace(ctx, tx, job.ID, b.attempt.JobID)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
