package store

import (
	"context"
	"encoding/json"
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
)

const jobRetention = 7 * 24 * time.Hour

// Work says how this server runs jobs.
type Work struct {
	// Workers is how many builds run at once, and how many trials beside them.
	Workers int
	// Spark takes the builds of datasets whose engine is Spark, instead of all other jobs. Try is then not needed.
	Spark bool
	// Build computes a holding's results and writes them through the Build.
	Build func(context.Context, *Build) (Outcome, error)
	// Try runs a trial and returns its result.
	Try func(context.Context, *Trial) (json.RawMessage, error)
	// Ended, if not nil, is called after every attempt at a job.
	Ended func()
}

func (s *Store) queueConfig() *river.Config {
	return &river.Config{
		Schema: "covisit",
		Logger: slog.New(warningsOnly{s.log.Handler()}),
		// Somebody is usually waiting. Polling finds the jobs whose rest is over, and any whose notice was lost.
		FetchCooldown:     5 * time.Millisecond,
		FetchPollInterval: 200 * time.Millisecond,
		// A build takes as long as its data needs. That turns River's rescuer off too; see sweep.
		JobTimeout:                  -1,
		RetryPolicy:                 backOff{},
		CompletedJobRetentionPeriod: jobRetention,
		CancelledJobRetentionPeriod: jobRetention,
		DiscardedJobRetentionPeriod: jobRetention,
	}
}

// Work runs jobs until ctx ends. Jobs that are running then go back to the queue.
func (s *Store) Work(ctx context.Context, w Work) error {
	// Jobs have their own connections, so that neither they nor requests can starve the other:
	// one for each job's transaction (on Spark, another for staging), and a few for progress and for River.
	poolConfig := s.pool.Config()
	poolConfig.MaxConns = 2*int32(w.Workers) + 3
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), poolConfig)
	if err != nil {
		return fmt.Errorf("connect for jobs: %w", err)
	}
	defer pool.Close()

	config := s.queueConfig()
	config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: w.Workers}, trialQueue: {MaxWorkers: w.Workers}}
	if w.Spark {
		config.Queues = map[string]river.QueueConfig{sparkQueue: {MaxWorkers: w.Workers}}
	}
	config.ErrorHandler = failureLog{s.log}
	config.Workers = river.NewWorkers() // All of them, whatever the queues: River's leader discards long jobs of a type that it does not know.
	with := runner{pool: pool, ended: w.Ended, active: &s.active}
	river.AddWorker(config.Workers, &buildWorker{runner: with, store: s, build: w.Build})
	river.AddWorker(config.Workers, &erasureWorker{runner: with, store: s})
	river.AddWorker(config.Workers, &trialWorker[evaluateArgs]{runner: with, try: w.Try})
	river.AddWorker(config.Workers, &trialWorker[tuneArgs]{runner: with, try: w.Try})
	client, err := startQueue(ctx, pool, config)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("start the job queue: %w", err)
	} else if err != nil {
		return nil // It was told to stop while it waited for the database.
	}
	var announcing sync.WaitGroup
	defer announcing.Wait()
	if w.Spark {
		announcing.Go(func() { s.announceWorker(ctx) })
	}
	s.sweep(ctx)

	stopCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return client.StopAndCancel(stopCtx)
}

// startQueue waits out an outage. River bears one only once it has started.
func startQueue(ctx context.Context, pool *pgxpool.Pool, config *river.Config) (*river.Client[pgx.Tx], error) {
	for {
		client, err := river.NewClient(riverpgxv5.New(pool), config)
		if err != nil {
			return nil, err
		}
		// River puts a job back without counting a failure only if StopAndCancel interrupts it.
		if err = client.Start(context.WithoutCancel(ctx)); !IsUnavailable(err) && !errors.Is(err, context.DeadlineExceeded) {
			return client, err
		}
		config.Logger.WarnContext(ctx, "cannot start the job queue; retrying", "error", err)
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(time.Second):
		}
	}
}

// warningsOnly keeps River's chatter out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// failureLog logs failed jobs, which River would mention only in passing.
type failureLog struct{ log *slog.Logger }

func (l failureLog) HandleError(ctx context.Context, job *rivertype.JobRow, err error) *river.ErrorHandlerResult {
	if shown, ok := errors.AsType[jobError](err); ok {
		err = shown.cause
	}
	l.log.ErrorContext(ctx, "job failed", "job", job.ID, "attempt", job.Attempt, "error", err)
	return nil
}

func (l failureLog) HandlePanic(ctx context.Context, job *rivertype.JobRow, cause any, trace string) *river.ErrorHandlerResult {
	l.log.ErrorContext(ctx, "job panicked", "job", job.ID, "attempt", job.Attempt, "error", cause, "stack", trace)
	return nil
}
