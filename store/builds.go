package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/covisit/covisit/store/internal/wire"
)

const (
	// restFactor is how many times its own length a build rests before the next, unless somebody
	// waits for that one. Under a steady trickle, serving so keeps four fifths of the time.
	restFactor = 4
	// turnRetry is the longest that a build sleeps before it looks again whether its turn has come.
	turnRetry = time.Second
)

// Build is one run of a build job. What it writes appears all at once when it succeeds, or never.
type Build struct {
	DatasetID int64
	Dataset   string
	// Kind is the first of the model's inputs.
	Kind Kind
	// Model is the model to build.
	Model ModelName
	// Version is the data version to build. What is read may be newer.
	Version int64
	// Rows is about how many rows of data there are.
	Rows int64
	// First says that there are no results to replace, so that nobody waits while these are written, however slowly.
	First bool
	// Settings are the dataset's overrides.
	Settings json.RawMessage
	// Progress reports the share of the work that is done. It is cheap, and safe for concurrent use.
	Progress func(done float64)

	// rowCounts has the number of rows of each kind that the dataset holds.
	rowCounts map[Kind]int64
	engine    string

	tx pgx.Tx
	// pool and attempt are for staging.
	pool    *pgxpool.Pool
	attempt string
}

// Outcome is what a build leaves beside its results.
type Outcome struct {
	// Settings are those that the results were built under, and must be served under.
	Settings json.RawMessage
	// Counts describe the data, such as how many users it has.
	Counts map[string]int64
	// Rest is the least time until the next build, unless somebody waits for that.
	Rest time.Duration
	// Serving, if not nil, is called once the results are committed.
	Serving func(Built)
}

type buildWorker struct {
	river.WorkerDefaults[buildArgs]
	runner
	store *Store
	build func(context.Context, *Build) (Outcome, error)
}

// Work builds a holding's results, if its turn has come and a build is still owed.
func (w *buildWorker) Work(ctx context.Context, job *river.Job[buildArgs]) error {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	if job.Queue == sparkQueue {
		go leaveIfMoved(ctx, w.pool, job.ID, interrupt)
		defer dropOwnStaging(ctx, w.pool, job.JobRow)
	}
	err := w.attempt(ctx, job)
	if err != nil && (errors.Is(err, errEngineChanged) || errors.Is(context.Cause(ctx), errEngineChanged)) {
		return river.JobSnooze(turnRetry / 4) // It wakes in the other engine's queue.
	}
	return err
}

func (w *buildWorker) attempt(ctx context.Context, job *river.Job[buildArgs]) error {
	return runJob(ctx, w.runner, job, func(ctx context.Context, r *run) (json.RawMessage, error) {
		b := &Build{
			DatasetID: job.Args.ID, Dataset: job.Args.Name, Kind: job.Args.Of, Progress: r.progress,
			Model: cmp.Or(job.Args.Model, job.Args.Of.model()),
			tx:    r.tx, pool: w.pool, attempt: attemptName(job.JobRow),
		}
		model, known := w.store.models.Load().find(b.Model)
		if !known {
			return nil, fmt.Errorf("this server cannot build %s; upgrade it", b.Model)
		}
		if err := b.awaitTurn(ctx); err != nil {
			return nil, err
		}
		owed, err := b.start(ctx, w.pool, job.JobRow)
		if err != nil {
			return nil, err
		}
		if !owed {
			return json.Marshal(map[string]int64{"version": b.Version})
		}
		if model.queueUnder(b.engine) != job.Queue {
			return nil, errEngineChanged
		}
		r.progress(0)
		started := time.Now()
		outcome, err := w.buildOrRest(ctx, b, job.JobRow)
		if err != nil {
			return nil, err
		}
		built, err := b.publish(ctx, outcome, time.Since(started))
		if err != nil {
			return nil, err
		}
		if outcome.Serving != nil {
			r.committed = func() { outcome.Serving(built) }
		}
		result := map[string]int64{"version": b.Version, "milliseconds": time.Since(started).Milliseconds()}
		maps.Copy(result, outcome.Counts)
		return json.Marshal(result)
	})
}

// awaitTurn takes the build lock. If the build before is long, it gives up its worker for a while.
func (b *Build) awaitTurn(ctx context.Context) error {
	if _, err := b.tx.Exec(ctx, `SET LOCAL lock_timeout = '500ms'`); err != nil {
		return err
	}
	err := lock(ctx, b.tx, buildLock(b.DatasetID, b.Model))
	if isLockTimeout(err) {
		return river.JobSnooze(turnRetry / 4)
	} else if err != nil {
		return err
	}
	_, err = b.tx.Exec(ctx, `SET LOCAL lock_timeout = 0`)
	return err
}

// start marks the job as started and reads what it is to build. It commits apart from the build, so
// that uploads never wait for one. Data read afterwards may be newer than the version; the change
// that made it so has asked for another build.
func (b *Build) start(ctx context.Context, pool *pgxpool.Pool, job *rivertype.JobRow) (owed bool, err error) {
	var (
		rest       time.Duration
		superseded bool
	)
	err = pool.QueryRow(ctx, `
		UPDATE covisit.models
		SET job_started = job_started OR (job_id = $3 AND (job_urgent OR cooldown_until <= now()))
		WHERE dataset_id = $1 AND name = $2
		RETURNING input_version, input_version <> built_version, built_version = 0, job_id <> $3,
		          CASE WHEN job_id = $3 AND NOT job_started THEN cooldown_until - now() ELSE '0' END`,
		b.DatasetID, b.Model, job.ID).Scan(&b.Version, &owed, &b.First, &superseded, &rest)
	if err != nil {
		return false, orMissing(err, river.JobCancel(ErrNoDataset))
	}
	if owed && superseded && len(job.Errors) > 0 {
		return false, river.JobCancel(errSuperseded)
	}
	if rest > 0 {
		return false, river.JobSnooze(min(rest, turnRetry))
	}
	// In a statement of its own: the update may have waited for a change of settings that its snapshot lacks.
	err = pool.QueryRow(ctx, `
		SELECT d.settings, `+engineSetting+`, (SELECT jsonb_object_agg(kind, row_count) FROM covisit.holdings WHERE dataset_id = d.id)
		FROM covisit.datasets d WHERE d.id = $1`, b.DatasetID).Scan(&b.Settings, &b.engine, &b.rowCounts)
	b.Rows = b.rowCounts[b.Kind]
	return owed, orMissing(err, river.JobCancel(ErrNoDataset))
}

// replaceResults swaps the dataset's rows in a table of results. Encode writes the columns of one, given its number from 0.
func replaceResults[Row any](ctx context.Context, b *Build, table string, columns []string, rows iter.Seq[Row], encode func(*wire.Copy, int32, Row)) error {
	if err := b.clearResults(ctx, table); err != nil {
		return err
	}
	return copyInto(ctx, b.tx, table, append([]string{"dataset_id"}, columns...), func(out *wire.Copy) error {
		var number int32
		for row := range rows {
			if err := out.Row(); err != nil {
				return err
			}
			out.Int8(b.DatasetID)
			encode(out, number, row)
			number++
		}
		return nil
	})
}

// clearResults takes the dataset's lock before any row's, as deleting the dataset does.
func (b *Build) clearResults(ctx context.Context, table string) error {
	if b.First {
		return nil
	}
	if err := lockShared(ctx, b.tx, datasetLock(b.Dataset)); err != nil {
		return err
	}
	return clearTable(ctx, b.tx, table, b.DatasetID)
}

// publish makes the results current. It fails if the dataset was deleted meanwhile, which undoes them.
func (b *Build) publish(ctx context.Context, outcome Outcome, took time.Duration) (Built, error) {
	built := Built{Version: b.Version, Settings: outcome.Settings, Counts: outcome.Counts}
	if err := lockShared(ctx, b.tx, datasetLock(b.Dataset)); err != nil {
		return Built{}, err
	}
	err := b.tx.QueryRow(ctx, `
		UPDATE covisit.models SET
			built_version = $3, built_at = clock_timestamp(), built_settings = $4, built_counts = $5,
			stale_since = CASE WHEN input_version <> $3 THEN now() END,
			cooldown_until = clock_timestamp() + $6::interval
		WHERE dataset_id = $1 AND name = $2
		RETURNING built_at`,
		b.DatasetID, b.Model, b.Version, outcome.Settings, outcome.Counts, max(restFactor*took, outcome.Rest)).Scan(&built.At)
	return built, orMissing(err, river.JobCancel(ErrNoDataset))
}
