package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
)

// This file has the way from a change to the build that follows it. The change updates its holdings, then raises
// the input version of each model that reads them, and then makes sure that each of those has a job waiting.
// That is also the order in which the rows are locked.

// A holdingChange is what a write did to the number of rows of one kind of data.
type holdingChange struct {
	kind Kind
	// rows is how many were added, which may be negative. With replaced, it is the new total.
	rows     int64
	replaced bool
}

// A staleModel is a model that is owed a build, and whose row the transaction has locked.
type staleModel struct {
	Model
	inputVersion int64
	// unstartedJob is its newest job, or 0 if there is none or that has started.
	unstartedJob  int64
	cooldownUntil time.Time
	// engine is the dataset's setting of that name.
	engine string
}

// staleModelColumns are what scanStaleModels reads of a model m.
const staleModelColumns = `m.name, m.input_version, CASE WHEN m.job_started THEN 0 ELSE coalesce(m.job_id, 0) END,
	m.cooldown_until, (SELECT ` + engineSetting + ` FROM covisit.datasets d WHERE d.id = m.dataset_id)`

// scanStaleModels reads rows of staleModelColumns, which must be of models in the registry.
func (r *registry) scanStaleModels(rows pgx.Rows) ([]staleModel, error) {
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (staleModel, error) {
		var (
			name  ModelName
			stale staleModel
		)
		err := row.Scan(&name, &stale.inputVersion, &stale.unstartedJob, &stale.cooldownUntil, &stale.engine)
		stale.Model, _ = r.find(name)
		return stale, err
	})
}

// recordChanges updates the holdings after a write, and raises the input version of every model that reads them.
// It returns those models, for each of which the caller must call requestBuild. Their rows stay locked until the
// commit and every other write needs them, so this should come as late as it can.
func (s *Store) recordChanges(
	ctx context.Context, tx pgx.Tx, dataset int64, changes ...holdingChange,
) ([]staleModel, error) {
	batch := &pgx.Batch{}
	kinds := make([]Kind, len(changes))
	for i, change := range changes {
		kinds[i] = change.kind
		batch.Queue(`
			INSERT INTO covisit.holdings AS h (dataset_id, kind, row_count) VALUES ($1, $2, $3)
			ON CONFLICT (dataset_id, kind) DO UPDATE SET row_count = $3 + CASE WHEN $4 THEN 0 ELSE h.row_count END`,
			dataset, change.kind, change.rows, change.replaced)
	}

	models := s.models.Load()
	return models.raiseVersions(ctx, tx, batch, dataset, models.readersOf(kinds...))
}

// raiseVersions raises the input versions of some of the registry's models, whose names must be in order, and returns
// those models. It sends its statements after any that the batch already has.
func (r *registry) raiseVersions(
	ctx context.Context, tx pgx.Tx, batch *pgx.Batch, dataset int64, names []ModelName,
) ([]staleModel, error) {
	// A statement for each model makes the order of locking certain, and costs no further round trip.
	var stale []staleModel
	for _, name := range names {
		raise := batch.Queue(`
			INSERT INTO covisit.models AS m (dataset_id, name, input_version, stale_since)
			VALUES ($1, $2, 1, clock_timestamp())
			ON CONFLICT (dataset_id, name) DO UPDATE SET
				input_version = m.input_version + 1,
				stale_since = coalesce(m.stale_since, clock_timestamp())
			RETURNING `+staleModelColumns, dataset, name)
		raise.Query(func(rows pgx.Rows) error {
			raised, err := r.scanStaleModels(rows)
			stale = append(stale, raised...)
			return err
		})
	}

	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return nil, fmt.Errorf("raising the models' versions: %w", err)
	}
	return stale, nil
}

// finishUpload records an upload, and requests the builds that follow it. It returns the job of the kind's own model,
// or nil if that needs none. Urgent applies to that job alone, since it is the only one that the uploader waits for.
func (s *Store) finishUpload(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, change holdingChange, urgent bool,
) (*Job, error) {
	stale, err := s.recordChanges(ctx, tx, dataset.ID, change)
	if err != nil {
		return nil, err
	}

	var ownJob *Job
	for _, model := range stale {
		isOwn := model.Name == change.kind.model()
		job, err := s.requestBuild(ctx, tx, dataset, model, urgent && isOwn)
		if err != nil {
			return nil, err
		}
		if isOwn {
			ownJob = job
		}
	}
	return ownJob, nil
}

// requestBuild returns a job that will build the model's current input version: the one that is waiting to start, or
// a new one. An urgent job skips the cooldown. An Instant model is up to date on return, and its job is nil.
//
// A job must update the model's row in order to start, so none can start while the caller holds that row. The queue's
// own unique jobs would not do here, because they drop a request that comes while the job is running.
func (s *Store) requestBuild(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, model staleModel, urgent bool,
) (*Job, error) {
	if model.Instant {
		return nil, publishInstantly(ctx, tx, dataset.ID, model.Model)
	}

	waiting, isWaiting, err := model.waitingJob(ctx, tx)
	if err != nil {
		return nil, err
	}
	if isWaiting && !urgent {
		return &waiting, nil
	}

	id := waiting.ID
	if !isWaiting {
		args := buildArgs{jobArgs: newJobArgs(dataset, model.Inputs[0]), Model: model.Name}
		id, err = s.queue.Insert(ctx, tx, args, jobs.InsertOptions{Queue: model.queueUnder(model.engine)})
		if err != nil {
			return nil, err
		}
	}

	if err := model.schedule(ctx, tx, dataset.ID, id, urgent); err != nil {
		return nil, err
	}

	job, err := jobByID(ctx, tx, id)
	return &job, err
}

// waitingJob returns the model's newest job if that has yet to start, and so will see the transaction's changes.
func (m staleModel) waitingJob(ctx context.Context, tx pgx.Tx) (_ Job, found bool, _ error) {
	if m.unstartedJob == 0 {
		return Job{}, false, nil
	}

	job, err := jobByID(ctx, tx, m.unstartedJob)
	if errors.Is(err, ErrNoJob) {
		return Job{}, false, nil
	}
	return job, job.State == JobQueued, err
}

// schedule makes a job the model's newest, to start after the cooldown or, if it is urgent, at once.
func (m staleModel) schedule(ctx context.Context, tx pgx.Tx, dataset, job int64, urgent bool) error {
	var startAt time.Time
	if !urgent {
		startAt = m.cooldownUntil
	}

	batch := &pgx.Batch{}
	batch.Queue(`
		UPDATE covisit.models SET job_id = $3, job_started = false, job_urgent = $4 WHERE dataset_id = $1 AND name = $2`,
		dataset, m.Name, job, urgent)
	jobs.Schedule(batch, job, m.queueUnder(m.engine), startAt)
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("scheduling the build of %s: %w", m.Name, err)
	}
	return nil
}

// publishInstantly marks an Instant model as built. Its counts are its inputs' numbers of rows, by kind.
func publishInstantly(ctx context.Context, tx pgx.Tx, dataset int64, model Model) error {
	_, err := tx.Exec(ctx, `
		UPDATE covisit.models SET
			built_version = input_version, built_at = now(), stale_since = NULL,
			built_counts = (
				SELECT jsonb_object_agg(kind, row_count) FROM covisit.holdings WHERE dataset_id = $1 AND kind = ANY ($3))
		WHERE dataset_id = $1 AND name = $2`, dataset, model.Name, model.Inputs)
	if err != nil {
		return fmt.Errorf("marking the model %s as built: %w", model.Name, err)
	}
	return nil
}

// adoptModels requests a first build of each model for the datasets that held its inputs before it was registered.
// It passes over a dataset that is locked, rather than hold up the sweep, and then reports false.
func (s *Store) adoptModels(ctx context.Context, models *registry) (complete bool, err error) {
	complete = true
	for _, model := range models.models {
		rows, _ := s.pool.Query(ctx, `
			SELECT d.id, d.name FROM covisit.datasets d
			WHERE EXISTS (SELECT FROM covisit.holdings WHERE dataset_id = d.id AND kind = ANY ($2))
			  AND NOT EXISTS (SELECT FROM covisit.models WHERE dataset_id = d.id AND name = $1)`, model.Name, model.Inputs)
		datasets, err := pgx.CollectRows(rows, pgx.RowToStructByPos[datasetRef])
		if err != nil {
			return false, fmt.Errorf("finding the datasets that lack the model %s: %w", model.Name, err)
		}

		for _, dataset := range datasets {
			err := pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
				return s.adoptModel(ctx, tx, dataset, models, model.Name)
			})
			if pg.IsLockTimeout(err) {
				complete = false
			} else if err != nil {
				return false, fmt.Errorf("adding the model %s to %s: %w", model.Name, dataset.Name, err)
			}
		}
	}
	return complete, nil
}

// adoptModel gives a dataset a model and requests its build, unless a write or another server has just done so.
func (s *Store) adoptModel(ctx context.Context, tx pgx.Tx, dataset datasetRef, models *registry, name ModelName) error {
	if err := pg.SetLockTimeout(ctx, tx, 100*time.Millisecond); err != nil {
		return err
	}
	if err := datasetLock(dataset.Name).Shared(ctx, tx); err != nil {
		return err
	}

	rows, _ := tx.Query(ctx, `
		INSERT INTO covisit.models AS m (dataset_id, name, input_version, stale_since)
		SELECT id, $2, 1, clock_timestamp() FROM covisit.datasets WHERE id = $1
		ON CONFLICT DO NOTHING
		RETURNING `+staleModelColumns, dataset.ID, name)
	added, err := models.scanStaleModels(rows)
	if err != nil || len(added) == 0 {
		return err
	}

	_, err = s.requestBuild(ctx, tx, dataset, added[0], false)
	return err
}
