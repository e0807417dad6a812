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

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/staging"
	"github.com/covisit/covisit/store/internal/wire"
)

const (
	// buildLockTimeout is how long a build keeps its worker while it waits for the build before it.
	buildLockTimeout = 500 * time.Millisecond

	// A job that cannot go on yet gives up its worker. It looks again after shortSnooze or, if it can count on being
	// woken, after longSnooze.
	shortSnooze = 250 * time.Millisecond
	longSnooze  = time.Minute
)

// deathRemedy ends the error of a build that has died with its server too often.
const deathRemedy = "A change of the dataset's settings starts another build at once. " +
	"So does a change of its data, or a PATCH of the settings with {}, but after a delay if that has been tried."

// Build is one run of a build job. What it writes appears all at once when it succeeds, or never.
type Build struct {
	DatasetID int64
	Dataset   string
	// Kind is the first of the model's inputs.
	Kind Kind
	// Model is the model to build.
	Model ModelName
	// Version is the model's input version to build. What is read may be newer.
	Version int64
	// Rows is about how many rows of data of that Kind there are.
	Rows int64
	// First says that the model has never been built for this dataset. Writing its results then takes no lock on the
	// dataset, so a build may write them while it computes, without holding up a change of settings or a deletion.
	First bool
	// Settings are the dataset's overrides.
	Settings json.RawMessage
	// Progress reports the share of the work that is done. It is cheap, and safe for concurrent use.
	Progress func(done float64)

	// The next four are for a Trained model. Options are those of the last TrainingRequest.
	Options json.RawMessage
	// Requested says that no training has ended since that request.
	Requested bool
	// Urgent says that somebody may be waiting for this build.
	Urgent bool
	// MustReplace says that the present results may not be kept, because of an erasure or a request with Force.
	MustReplace bool

	attempt *jobs.Attempt
	// tx is the attempt's transaction.
	tx pgx.Tx
	// engine is the dataset's setting of that name.
	engine string
	// rowCounts has the number of rows of each kind that the dataset holds.
	rowCounts map[Kind]int64
	// inputRows counts the rows of all the model's inputs. resultBytes is the size of the results so far, including
	// any that were not written because they are stored already.
	inputRows, resultBytes int64
}

// Outcome is what a build leaves beside its results.
type Outcome struct {
	// Settings are those that the results were built under, and must be served under.
	Settings json.RawMessage
	// Counts describe the data, such as how many users it has.
	Counts map[string]int64
	// Report, unless nil, is a JSON object that the job's result has in place of the Counts.
	Report json.RawMessage
	// Rest, unless 0, is the model's own cooldown, which even a lone write waits for. It takes the place of the one
	// that follows from the size of the data and the results. The dataset's max_stale_seconds cuts it short.
	Rest time.Duration
	// Serving, if not nil, is called once the results are committed.
	Serving func(Built)
}

// buildJob is the type of a job that builds a model.
const buildJob = "build"

type buildArgs struct {
	jobArgs
	// Model is absent from the jobs that version 1.0 queued, which are for the kind's own model.
	Model ModelName `json:"model,omitempty"`
	// Type, unless empty, is what the job shows in place of buildJob.
	Type string `json:"type,omitempty"`
}

// Kind implements jobs.Args.
func (buildArgs) Kind() string { return buildJob }

func (a buildArgs) model() ModelName { return cmp.Or(a.Model, a.DataKind.model()) }

// buildWork names the building of a model, under which the deaths of all its jobs are counted together.
func buildWork(dataset int64, model ModelName) string {
	return fmt.Sprintf("build %d %s", dataset, model)
}

// A buildWorker runs build jobs. It does all that is common to them, and leaves the computing to its function.
type buildWorker struct {
	store *Store
	build func(context.Context, *Build) (Outcome, error)
	// expressLimit is how long a build may run in the express queue.
	expressLimit time.Duration
}

// work makes one attempt at a build job.
func (w buildWorker) work(ctx context.Context, attempt *jobs.Attempt, args buildArgs) error {
	b := &Build{
		DatasetID: args.DatasetID,
		Dataset:   args.Dataset,
		Kind:      args.DataKind,
		Model:     args.model(),
		Progress:  attempt.SetProgress,
		attempt:   attempt,
	}

	if attempt.Queue == jobs.SparkQueue {
		defer staging.For(attempt).Drop(ctx)
	}

	limited, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	if attempt.Queue == jobs.ExpressQueue {
		timer := time.AfterFunc(w.expressLimit, func() { interrupt(errNotShort) })
		defer timer.Stop()
	}

	err := attempt.Run(limited, func(ctx context.Context, tx pgx.Tx) (json.RawMessage, error) {
		b.tx = tx
		return w.buildIfOwed(ctx, b)
	})
	if err != nil && errors.Is(context.Cause(limited), errNotShort) {
		return b.leaveExpress(ctx, w.expressLimit)
	}
	if err != nil {
		return err
	}

	// If either fails, the jobs that wait for this one only start later.
	_ = wakeDueBuilds(ctx, attempt.Pool, &b.DatasetID)
	_ = jobs.WakeDataset(ctx, attempt.Pool, jobs.ErasureQueue, b.DatasetID)
	return nil
}

// buildIfOwed builds and publishes the model, unless an earlier job has already built its current input version.
// It returns the job's result.
func (w buildWorker) buildIfOwed(ctx context.Context, b *Build) (json.RawMessage, error) {
	model, known := w.store.models.Load().find(b.Model)
	if !known {
		return nil, fmt.Errorf("this server cannot build %s; upgrade it", b.Model)
	}

	if err := b.lock(ctx); err != nil {
		return nil, err
	}

	owed, err := b.start(ctx)
	if err != nil {
		return nil, err
	}
	if !owed {
		return json.Marshal(map[string]int64{"version": b.Version})
	}

	if err := b.readDataset(ctx, model); err != nil {
		return nil, err
	}
	if (model.queueUnder(b.engine) == jobs.SparkQueue) != (b.attempt.Queue == jobs.SparkQueue) {
		return nil, jobs.Snooze(shortSnooze) // The engine has changed, and the job wakes in the other one's queue.
	}

	if err := w.store.replaceFailedBuilds(ctx, b); err != nil {
		return nil, err
	}

	started := time.Now()
	outcome, err := w.buildOrBackOff(ctx, b)
	if err != nil {
		return nil, err
	}

	built, err := b.publish(ctx, outcome, time.Since(started))
	if err != nil {
		return nil, err
	}
	if outcome.Serving != nil {
		b.attempt.AfterCommit = func() { outcome.Serving(built) }
	}

	return outcome.result(b.Version, time.Since(started))
}

// result returns what a build's job shows once it is done.
func (o Outcome) result(version int64, took time.Duration) (json.RawMessage, error) {
	figures := map[string]int64{"version": version, "milliseconds": took.Milliseconds()}
	if o.Report == nil {
		maps.Copy(figures, o.Counts)
		return json.Marshal(figures)
	}

	encoded, err := json.Marshal(figures)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergeMergePatches(o.Report, encoded) // Unlike applying a patch, this keeps the report's nulls.
}

// lock takes the model's build lock. If another build holds it for long, the error snoozes the job.
func (b *Build) lock(ctx context.Context) error {
	if err := pg.SetLockTimeout(ctx, b.tx, buildLockTimeout); err != nil {
		return err
	}

	err := buildLock(b.DatasetID, b.Model).Exclusive(ctx, b.tx)
	if pg.IsLockTimeout(err) {
		return b.snoozeBehindBuild(ctx)
	}
	if err != nil {
		return err
	}

	return pg.SetLockTimeout(ctx, b.tx, 0)
}

// snoozeBehindBuild returns the error that has the job wait for another build of its model.
func (b *Build) snoozeBehindBuild(ctx context.Context) error {
	// wakeDueBuilds wakes only the newest job, and only if that has neither started nor failed.
	var isNext bool
	err := b.attempt.Pool.QueryRow(ctx, `
		SELECT job_id = $3 AND NOT job_started FROM covisit.models WHERE dataset_id = $1 AND name = $2`,
		b.DatasetID, b.Model, b.attempt.JobID).Scan(&isNext)
	if err == nil && isNext && b.attempt.Failures == 0 {
		return jobs.Snooze(longSnooze)
	}
	return jobs.Snooze(max(jobs.PollDelay(b.attempt.QueuedAt), shortSnooze))
}

// start marks the job as started, so that later changes request another, and reads the version to build. It reports
// whether a build is owed. If the job must wait for the cooldown, or has been replaced, the error says so to the queue.
//
// It commits apart from the build, so that writes, which need the model's row, never wait for one. Data that is read
// afterwards may be newer than the version, but the change that made it so has requested another build.
func (b *Build) start(ctx context.Context) (owed bool, err error) {
	var (
		newestJob int64
		delayLeft time.Duration
	)

	// RETURNING sees the row as updated, so a job that has just started has no delay left.
	err = b.attempt.Pool.QueryRow(ctx, `
		UPDATE covisit.models m
		SET job_started = job_started OR (job_id = $3 AND (job_urgent OR `+buildDueAt+` <= now()))
		WHERE dataset_id = $1 AND name = $2
		RETURNING input_version AS version,
		          input_version <> built_version AS owed,
		          built_version = 0 AS first,
		          training_options, requested_version > built_version AS requested,
		          job_id = $3 AND job_urgent AS urgent, replace_before > built_version AS must_replace,
		          job_id AS newest_job,
		          CASE WHEN job_id = $3 AND NOT job_started THEN `+buildDueAt+` - now() ELSE '0' END AS delay_left`,
		b.DatasetID, b.Model, b.attempt.JobID).
		Scan(&b.Version, &owed, &b.First, &b.Options, &b.Requested, &b.Urgent, &b.MustReplace, &newestJob, &delayLeft)
	if err != nil {
		return false, ifNoRows(errDatasetDeleted, fmt.Errorf("starting the build: %w", err))
	}

	// A job that has failed gives way to a later one. It is cancelled whether or not that one has run yet,
	// so that its outcome does not depend on which of the two a worker happens to take first.
	if newestJob != b.attempt.JobID && b.attempt.Failures > 0 {
		return false, b.attempt.GiveWayTo(ctx, newestJob)
	}
	if delayLeft > 0 {
		return false, jobs.Snooze(delayLeft)
	}
	return owed, nil
}

// readDataset reads the dataset's settings and numbers of rows. It cannot be a part of start's statement, which may
// wait for a change of settings and would then still see the old ones.
func (b *Build) readDataset(ctx context.Context, model Model) error {
	err := b.attempt.Pool.QueryRow(ctx, `
		SELECT d.settings, `+engineSetting+`,
		       (SELECT jsonb_object_agg(kind, row_count) FROM covisit.holdings WHERE dataset_id = d.id)
		FROM covisit.datasets d WHERE d.id = $1`, b.DatasetID).Scan(&b.Settings, &b.engine, &b.rowCounts)
	if err != nil {
		return ifNoRows(errDatasetDeleted, fmt.Errorf("reading the dataset's settings: %w", err))
	}

	b.Rows = b.rowCounts[b.Kind]
	for _, input := range model.Inputs {
		b.inputRows += b.rowCounts[input]
	}
	return nil
}

// buildOrBackOff calls the worker's function, unless the model's builds have killed too many servers. If the build
// does not succeed, it delays the model's next job.
func (w buildWorker) buildOrBackOff(ctx context.Context, b *Build) (_ Outcome, err error) {
	// This is deferred so that it covers a panic too.
	succeeded := false
	defer func() {
		if succeeded || ctx.Err() != nil {
			return
		}

		if successor := b.delayNextJob(ctx, b.attempt.Judge(err)); successor != 0 {
			err = b.attempt.PassWaitTo(ctx, successor, err)
		}
	}()

	if err := b.attempt.Open(ctx, buildWork(b.DatasetID, b.Model), deathRemedy); err != nil {
		return Outcome{}, err
	}

	b.Progress(0)
	outcome, err := w.build(ctx, b)
	succeeded = err == nil
	return outcome, err
}

// publish makes the results current, as of the commit, and starts the cooldown. It fails if the dataset has been
// deleted meanwhile, which undoes them.
func (b *Build) publish(ctx context.Context, outcome Outcome, took time.Duration) (Built, error) {
	if err := datasetLock(b.Dataset).Shared(ctx, b.tx); err != nil {
		return Built{}, err
	}

	built := Built{Version: b.Version, Settings: outcome.Settings, Counts: outcome.Counts}
	err := b.tx.QueryRow(ctx, `
		UPDATE covisit.models SET
			built_version = $3, built_at = clock_timestamp(), built_settings = $4, built_counts = $5,
			stale_since = CASE WHEN input_version <> $3 THEN now() END,
			build_duration = $6, backoff_until = NULL,
			cooldown_until = clock_timestamp() + $7::interval, min_cooldown_until = clock_timestamp() + $8::interval
		WHERE dataset_id = $1 AND name = $2
		RETURNING built_at`, b.DatasetID, b.Model, built.Version, built.Settings, built.Counts,
		took, b.cooldownAfter(outcome, took), outcome.Rest).Scan(&built.At)
	if err != nil {
		return Built{}, ifNoRows(errDatasetDeleted, fmt.Errorf("publishing the results: %w", err))
	}
	return built, nil
}

// replaceResults swaps the dataset's rows in a table of results for new ones. The columns are those after dataset_id,
// and encode writes them for one row.
func replaceResults[Row any](
	ctx context.Context, b *Build, table string, columns []string, rows iter.Seq[Row], encode func(*wire.Copy, Row),
) error {
	if err := b.clearResults(ctx, table); err != nil {
		return err
	}

	return copyInto(ctx, b.tx, table, append([]string{"dataset_id"}, columns...), func(out *wire.Copy) error {
		var encoded []byte
		for row := range rows {
			if err := out.Row(); err != nil {
				return err
			}

			encoded = wire.Encode(encoded, func(values *wire.Copy) { encode(values, row) })
			b.resultBytes += int64(len(encoded))

			out.Int8(b.DatasetID)
			out.Raw(encoded)
		}
		return nil
	})
}

// clearResults deletes the dataset's rows from a table of results. A first build has none to delete, and so takes no
// lock that a change of settings or a deletion would have to wait for.
func (b *Build) clearResults(ctx context.Context, table string) error {
	if b.First {
		return nil
	}

	// Deleting the dataset takes its lock and then the rows, so this must too.
	if err := datasetLock(b.Dataset).Shared(ctx, b.tx); err != nil {
		return err
	}

	return clearTable(ctx, b.tx, table, b.DatasetID)
}
