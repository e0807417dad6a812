// Package jobs is the store's queue of background jobs, built on River.
//
// It is the only code that uses River or knows its tables, but for package migrations, which has River create them.
// Where River's API falls short, the SQL here reads and writes those tables directly. river_test.go pins all that this
// relies on, so that an upgrade of River which changes any of it fails there.
//
// Start with Queue, which adds and cancels jobs; Job is what a user sees of one. Worker runs them, each Attempt in one
// transaction, and Rescuer recovers those whose server has gone. verdict.go decides what an error does to a job, and
// deaths.go stops one that kills its servers.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/covisit/covisit/store/internal/pg"
)

// retention is how long a job is kept after it has ended.
const retention = 7 * 24 * time.Hour

// Args are a job's arguments, which are stored as JSON. That must have the members "dataset_id", "dataset" and "kind",
// by which jobs are listed and deleted.
type Args interface {
	// Kind returns the job's type, such as "build". It is called on the zero value too.
	Kind() string
}

// Queue is one server's handle on the jobs of a database. It is safe for concurrent use.
type Queue struct {
	pool *pgxpool.Pool
	log  *slog.Logger
	// client only inserts and cancels jobs. A Worker has its own to run them.
	client *river.Client[pgx.Tx]
	// runningHere has as keys the IDs of the jobs that this server is running.
	runningHere sync.Map
	open        openAttempts
}

// New returns the queue of a database that has been migrated.
func New(pool *pgxpool.Pool, log *slog.Logger) (*Queue, error) {
	client, err := river.NewClient(riverpgxv5.New(pool), riverConfig(log))
	if err != nil {
		return nil, fmt.Errorf("opening the job queue: %w", err)
	}
	return &Queue{pool: pool, log: log, client: client}, nil
}

func riverConfig(log *slog.Logger) *river.Config {
	return &river.Config{
		Schema: "covisit",
		Logger: slog.New(warningsOnly{log.Handler()}),

		// Somebody is usually waiting for a job. Polling finds those whose cooldown is over, and any whose
		// notification was lost.
		FetchCooldown:     5 * time.Millisecond,
		FetchPollInterval: 200 * time.Millisecond,

		// A build takes as long as its data needs. Without a timeout River rescues no jobs, so Rescuer does.
		JobTimeout:  -1,
		RetryPolicy: retryPolicy{},

		// River would run REINDEX CONCURRENTLY every night, which waits for each older transaction, such as an export's
		// or a build's. It gives up after a minute and leaves an invalid index behind. Autovacuum is enough here.
		ReindexerSchedule: river.NeverSchedule(),

		CompletedJobRetentionPeriod: retention,
		CancelledJobRetentionPeriod: retention,
		DiscardedJobRetentionPeriod: retention,
	}
}

// InsertOptions say how a new job is run.
type InsertOptions struct {
	// Queue defaults to DefaultQueue.
	Queue string
	// MaxAttempts defaults to 25.
	MaxAttempts int
}

// Insert adds a job, which may start as soon as the transaction commits, and returns its ID.
func (q *Queue) Insert(ctx context.Context, tx pgx.Tx, args Args, o InsertOptions) (int64, error) {
	inserted, err := q.client.InsertTx(ctx, tx, args, &river.InsertOpts{Queue: o.Queue, MaxAttempts: o.MaxAttempts})
	if err != nil {
		return 0, fmt.Errorf("queueing a job to %s: %w", args.Kind(), err)
	}
	return inserted.Job.ID, nil
}

// Cancel stops a job, on whichever server it runs. It does nothing to one that has ended or does not exist.
func (q *Queue) Cancel(ctx context.Context, id int64) error {
	if _, err := q.client.JobCancel(ctx, id); err != nil && !errors.Is(err, rivertype.ErrNotFound) {
		return fmt.Errorf("cancelling job %d: %w", id, err)
	}
	return nil
}

// Hold keeps a job from being cancelled until the transaction ends. If the job has already been cancelled or deleted,
// it returns an error that, returned from an attempt, cancels the job.
func Hold(ctx context.Context, tx pgx.Tx, id int64) error {
	err := tx.QueryRow(ctx, `SELECT FROM covisit.river_job WHERE id = $1 AND NOT `+cancelRequested+` FOR SHARE`, id).Scan()
	if errors.Is(err, pgx.ErrNoRows) {
		return Abandon(errCancelled)
	}
	if err != nil {
		return fmt.Errorf("locking job %d: %w", id, err)
	}
	return nil
}

// ofDataset matches the jobs of the dataset whose ID is $1. River's index on args serves the operator.
const ofDataset = `args @> jsonb_build_object('dataset_id', $1::bigint)`

// ofDatasetUnindexed is ofDataset for a query that should use the index on state instead. A dataset may have a great
// many jobs that have ended, while all datasets together have few that have not.
const ofDatasetUnindexed = `(args ->> 'dataset_id')::bigint = $1`

// DeleteAll stops a dataset's jobs and removes them.
func (q *Queue) DeleteAll(ctx context.Context, tx pgx.Tx, dataset int64) error {
	running, err := lockUnfinished(ctx, tx, dataset)
	if err != nil {
		return fmt.Errorf("locking the dataset's jobs: %w", err)
	}

	for _, id := range running {
		if _, err := q.client.JobCancelTx(ctx, tx, id); err != nil {
			return fmt.Errorf("cancelling job %d: %w", id, err)
		}
	}

	if _, err := tx.Exec(ctx, `DELETE FROM covisit.river_job WHERE `+ofDataset, dataset); err != nil {
		return fmt.Errorf("deleting the dataset's jobs: %w", err)
	}
	return nil
}

// lockUnfinished locks the rows of a dataset's unfinished jobs, and returns the IDs of those that are running.
//
// River ends jobs in batches, locking their rows in no set order, so waiting for one row while holding another could
// deadlock. This takes all the rows or none, and tries again until it has them.
func lockUnfinished(ctx context.Context, tx pgx.Tx, dataset int64) ([]int64, error) {
	for {
		var running []int64
		err := pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error {
			return savepoint.QueryRow(ctx, `
				WITH locked AS MATERIALIZED (
					SELECT id, state FROM covisit.river_job WHERE finalized_at IS NULL AND `+ofDataset+` FOR UPDATE NOWAIT)
				SELECT ARRAY(SELECT id FROM locked WHERE state = 'running')`, dataset).Scan(&running)
		})
		if !pg.IsLockTimeout(err) {
			return running, err
		}

		time.Sleep(10 * time.Millisecond)
	}
}
