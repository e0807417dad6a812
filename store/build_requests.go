package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	// teachesNothing is for an upload of only impressions or repeats, which gives a Trained model no reason to be built.
	teachesNothing bool
}

// A staleModel is a model that is owed a build, and whose row the transaction has locked.
type staleModel struct {
	Model
	inputVersion int64
	// newestJob is 0 if it has none. unstartedJob is the same job, or 0 if that has started.
	newestJob, unstartedJob int64
	// wasFresh says that it is stale only because of the transaction's own change.
	wasFresh bool
	// awaitsBuild is false for a Trained model that can wait until its retraining is due.
	awaitsBuild bool
	// streak is as of the last write that nobody waited for, and sinceWrite the time since then.
	streak     streak
	sinceWrite time.Duration
	// engine is the dataset's setting of that name.
	engine string
}

// staleModelColumns are what scanStaleModels reads of a model m.
const staleModelColumns = `m.name, m.input_version,
	coalesce(m.job_id, 0), CASE WHEN m.job_started THEN 0 ELSE coalesce(m.job_id, 0) END,
	m.input_version = m.built_version + 1, ` + awaitsBuild + `,
	m.streak_writes, m.streak_longest_gap, coalesce(clock_timestamp() - m.written_at, '0'),
	(SELECT ` + engineSetting + ` FROM covisit.datasets d WHERE d.id = m.dataset_id)`

// scanStaleModels reads rows of staleModelColumns, which must be of models in the registry.
func (r *registry) scanStaleModels(rows pgx.Rows) ([]staleModel, error) {
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (staleModel, error) {
		var (
			name  ModelName
			stale staleModel
		)
		err := row.Scan(&name, &stale.inputVersion, &stale.newestJob, &stale.unstartedJob, &stale.wasFresh, &stale.awaitsBuild,
			&stale.streak.writes, &stale.streak.longestGap, &stale.sinceWrite, &stale.engine)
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
	readers := models.readersOf(kinds...)
	if len(changes) == 1 && changes[0].teachesNothing {
		readers = slices.DeleteFunc(readers, models.isTrained)
	}

	return models.raiseVersions(ctx, tx, batch, dataset, readers)
}

// raiseVersion is, in SQL, the assignments that make a model m stale.
const raiseVersion = `input_version = m.input_version + 1, stale_since = coalesce(m.stale_since, clock_timestamp())`

// raiseVersions raises the input versions of some of the registry's models, whose names must be in order, and returns
// those models, but for any that is Trained and that the dataset lacks.
// It sends its statements after any that the batch already has.
func (r *registry) raiseVersions(
	ctx context.Context, tx pgx.Tx, batch *pgx.Batch, dataset int64, names []ModelName,
) ([]staleModel, error) {
	// A statement for each model makes the order of locking certain, and costs no further round trip.
	var stale []staleModel
	for _, name := range names {
		statement := `
			INSERT INTO covisit.models AS m (dataset_id, name, input_version, stale_since)
			VALUES ($1, $2, 1, clock_timestamp())
			ON CONFLICT (dataset_id, name) DO UPDATE SET ` + raiseVersion
		if r.isTrained(name) {
			statement = `UPDATE covisit.models m SET ` + raiseVersion + ` WHERE dataset_id = $1 AND name = $2`
		}

		raise := batch.Queue(statement+` RETURNING `+staleModelColumns, dataset, name)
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
// or nil if that needs none. isAwaited applies to that job alone, since it is the only one that the uploader waits for.
func (s *Store) finishUpload(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, change holdingChange, isAwaited bool,
) (*Job, error) {
	stale, err := s.recordChanges(ctx, tx, dataset.ID, change)
	if err != nil {
		return nil, err
	}

	request := s.requestBuild
	if change.replaced {
		request = s.requestBuildOfNewData
	}

	var ownJob *Job
	for _, model := range stale {
		isOwn := model.Name == change.kind.model()
		job, err := request(ctx, tx, dataset, model, writePriority(isAwaited && isOwn))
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
// a new one. An Instant model is up to date on return, and its job is nil. So is that of a Trained one after a paced write.
//
// A job must update the model's row in order to start, so none can start while the caller holds that row. The queue's
// own unique jobs would not do here, because they drop a request that comes while the job is running.
func (s *Store) requestBuild(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, model staleModel, p priority,
) (*Job, error) {
	if model.Instant {
		return nil, publishInstantly(ctx, tx, dataset.ID, model.Model)
	}

	if model.Trained && p == paced {
		return nil, nil //nolint:nilnil // No job is the answer.
	}

	if p != urgent {
		if err := model.extendStreak(ctx, tx, dataset.ID); err != nil {
			return nil, err
		}
	}

	return s.queueBuild(ctx, tx, dataset, model, p)
}

// extendStreak records a write that nobody waits for.
func (m staleModel) extendStreak(ctx context.Context, tx pgx.Tx, dataset int64) error {
	extended, wait := m.streak.add(m.sinceWrite, m.wasFresh)
	_, err := tx.Exec(ctx, `
		UPDATE covisit.models SET
			streak_writes = $3, streak_longest_gap = $4,
			written_at = clock_timestamp(), writes_pause_at = clock_timestamp() + $5::interval
		WHERE dataset_id = $1 AND name = $2`, dataset, m.Name, extended.writes, extended.longestGap, wait)
	if err != nil {
		return fmt.Errorf("recording a write for %s: %w", m.Name, err)
	}
	return nil
}

// queueBuild makes sure that a job of at least that priority is waiting to start, and returns it.
func (s *Store) queueBuild(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, model staleModel, p priority,
) (*Job, error) {
	newest, err := jobByID(ctx, tx, model.newestJob)
	if err != nil && !errors.Is(err, ErrNoJob) {
		return nil, err
	}

	// A job that has yet to start will see the transaction's changes.
	isWaiting := model.unstartedJob != 0 && newest.State == JobQueued
	if isWaiting && p == paced {
		return &newest, nil
	}

	id := newest.ID
	if !isWaiting {
		args := buildArgs{jobArgs: newJobArgs(dataset, model.Inputs[0]), Model: model.Name}
		if model.Trained {
			args.Type = trainingJob
		}

		id, err = s.queue.Insert(ctx, tx, args, jobs.InsertOptions{Queue: model.queueUnder(model.engine)})
		if err != nil {
			return nil, err
		}
	}

	isDelayed, err := model.schedule(ctx, tx, dataset.ID, id, p)
	if err != nil {
		return nil, err
	}

	if isDelayed && newest.State == JobFailed {
		if err := jobs.Explain(ctx, tx, id, failedBefore(newest.ID, *newest.Error)); err != nil {
			return nil, err
		}
	}

	job, err := jobByID(ctx, tx, id)
	return &job, err
}

// schedule makes a job the model's newest, and sets when it starts. A job that is the newest already can only rise
// in priority. It reports whether the job has to wait.
func (m staleModel) schedule(ctx context.Context, tx pgx.Tx, dataset, job int64, p priority) (isDelayed bool, err error) {
	var dueAt time.Time
	err = tx.QueryRow(ctx, `
		UPDATE covisit.models m SET
			job_id = $3, job_started = false,
			job_urgent = $4 OR (job_urgent AND job_id IS NOT DISTINCT FROM $3),
			job_prompt = $5 OR (job_prompt AND job_id IS NOT DISTINCT FROM $3),
			job_queued_at = CASE WHEN job_id = $3 THEN job_queued_at ELSE clock_timestamp() END
		WHERE dataset_id = $1 AND name = $2
		RETURNING `+buildDueAt+`, `+buildDueAt+` > clock_timestamp()`,
		dataset, m.Name, job, p == urgent, p == prompt).Scan(&dueAt, &isDelayed)
	if err != nil {
		return false, fmt.Errorf("requesting the build of %s: %w", m.Name, err)
	}

	// Jobs that are due start in the order of their creation.
	var startAt time.Time
	if isDelayed {
		startAt = dueAt
	}

	if err := jobs.Schedule(ctx, tx, job, m.queueUnder(m.engine), startAt); err != nil {
		return false, err
	}
	return isDelayed, nil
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
		if model.Trained {
			continue
		}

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
	if err := lockDatasetForSweep(ctx, tx, dataset); err != nil {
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

	_, err = s.requestBuild(ctx, tx, dataset, added[0], paced)
	return err
}

// lockDatasetForSweep shares a dataset's lock, and has the transaction give up on any lock that would hold up the sweep.
func lockDatasetForSweep(ctx context.Context, tx pgx.Tx, dataset datasetRef) error {
	if err := pg.SetLockTimeout(ctx, tx, 100*time.Millisecond); err != nil {
		return err
	}
	return datasetLock(dataset.Name).Shared(ctx, tx)
}
