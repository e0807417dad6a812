package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
)

// A training is a build of a Trained model, and differs only in when it starts. A write makes the model stale but queues
// no job. That takes a request, an erasure, a change of the model's settings, or the sweep once retraining is due.

// trainingJob is the type that a training's job shows. To the queue it is a build.
const trainingJob = "train"

// TrainingRequest asks for a model to be trained.
type TrainingRequest struct {
	Dataset string
	// Model must have been registered as Trained.
	Model ModelName
	// Options are passed to this training and to every later one, until another request. They are a JSON object.
	Options json.RawMessage
	// Force sets the training's MustReplace.
	Force bool
}

// RequestTraining gives a dataset a Trained model if it lacks it, and returns the job that trains it on the present data.
func (s *Store) RequestTraining(ctx context.Context, r TrainingRequest) (Job, error) {
	models := s.models.Load()
	if !models.isTrained(r.Model) {
		return Job{}, fmt.Errorf("%q is no model that is trained", r.Model)
	}

	var job *Job
	err := s.writeTo(ctx, r.Dataset, wholeDataset, func(tx pgx.Tx) error {
		dataset, err := lockDataset(ctx, tx, r.Dataset)
		if err != nil {
			return err
		}

		rows, _ := tx.Query(ctx, `
			INSERT INTO covisit.models AS m (dataset_id, name, input_version, stale_since, training_options, requested_version)
			VALUES ($1, $2, 1, clock_timestamp(), $3, 1)
			ON CONFLICT (dataset_id, name) DO UPDATE SET `+raiseVersion+`, training_options = $3,
				requested_version = m.input_version + 1,
				replace_before = CASE WHEN $4 THEN m.input_version + 1 ELSE m.replace_before END
			RETURNING `+staleModelColumns, dataset.ID, r.Model, r.Options, r.Force)
		requested, err := models.scanStaleModels(rows)
		if err != nil {
			return fmt.Errorf("requesting the training of %s: %w", r.Model, err)
		}

		job, err = s.queueBuild(ctx, tx, dataset, requested[0], urgent)
		return err
	})
	if err != nil {
		return Job{}, err
	}
	return *job, nil
}

// requireReplacement records that the present results of a Trained model hold something that has been erased.
func (m staleModel) requireReplacement(ctx context.Context, tx pgx.Tx, dataset int64) error {
	_, err := tx.Exec(ctx, `UPDATE covisit.models SET replace_before = input_version WHERE dataset_id = $1 AND name = $2`,
		dataset, m.Name)
	if err != nil {
		return fmt.Errorf("recording that the results of %s must be replaced: %w", m.Name, err)
	}
	return nil
}

// These fragments of SQL are about a model m.
const (
	// awaitsBuild holds if it is stale, and not merely a Trained one whose retraining is yet to be due.
	awaitsBuild = `(m.input_version <> m.built_version AND (m.training_options IS NULL OR m.replace_before > m.built_version))`

	// retrainInterval is the setting for_you.retrain_seconds, and NULL if that is null. Package settings has the same default.
	retrainInterval = `(
		SELECT make_interval(secs => nullif(coalesce(settings #> '{for_you,retrain_seconds}', '3600'), 'null')::float8)
		FROM covisit.datasets WHERE id = m.dataset_id)`

	// retrainingDueAt counts from the last request too, so that a training which failed or was cancelled is not repeated at once.
	retrainingDueAt = `greatest(m.built_at, m.job_queued_at) + ` + retrainInterval

	// retrainingIsDue holds if it is Trained, has new data, and has waited both for that time and for its cooldown.
	retrainingIsDue = `m.training_options IS NOT NULL AND m.input_version <> m.built_version
		AND ` + retrainingDueAt + ` <= now() AND greatest(m.cooldown_until, m.backoff_until) <= now()`

	// trainingsUnderWay are those of any dataset that run, or wait only for a worker.
	trainingsUnderWay = `
		SELECT FROM (SELECT args FROM ` + jobs.RunningSQL + ` job UNION ALL SELECT args FROM ` + jobs.DueSQL + ` job) job
		WHERE job.args ->> 'type' = '` + trainingJob + `'`
)

// queueDueRetraining queues the retraining that is most overdue, unless any training is under way. So however many datasets
// are trained, those trainings that nobody asked for take one worker among all servers.
func (s *Store) queueDueRetraining(ctx context.Context) error {
	models := s.models.Load()
	names := models.trained()
	if len(names) == 0 {
		return nil
	}

	var (
		dataset datasetRef
		name    ModelName
	)
	err := s.pool.QueryRow(ctx, `
		SELECT d.id, d.name, m.name FROM covisit.models m JOIN covisit.datasets d ON d.id = m.dataset_id
		WHERE m.name = ANY ($1) AND `+retrainingIsDue+` AND NOT EXISTS (`+trainingsUnderWay+`)
		ORDER BY `+retrainingDueAt+` LIMIT 1`, names).Scan(&dataset.ID, &dataset.Name, &name)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("finding a model that is due for retraining: %w", err)
	}

	err = pg.Write(ctx, s.pool, func(tx pgx.Tx) error { return s.queueRetraining(ctx, tx, dataset, models, name) })
	if err != nil && !pg.IsLockTimeout(err) { // The next sweep tries a locked dataset again.
		return fmt.Errorf("queueing the retraining of %s: %w", dataset.Name, err)
	}
	return nil
}

// queueRetraining queues a training, unless a request or another server has just done so.
func (s *Store) queueRetraining(ctx context.Context, tx pgx.Tx, dataset datasetRef, models *registry, name ModelName) error {
	if err := lockDatasetForSweep(ctx, tx, dataset); err != nil {
		return err
	}

	rows, _ := tx.Query(ctx, `
		SELECT `+staleModelColumns+` FROM covisit.models m
		WHERE m.dataset_id = $1 AND m.name = $2 AND `+retrainingIsDue+` FOR UPDATE`, dataset.ID, name)
	due, err := models.scanStaleModels(rows)
	if err != nil || len(due) == 0 {
		return err
	}

	_, err = s.queueBuild(ctx, tx, dataset, due[0], paced)
	return err
}
