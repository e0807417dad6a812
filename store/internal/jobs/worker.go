package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/covisit/covisit/store/internal/pg"
)

// stopTimeout is how long a Worker that is stopping waits for the attempts that it has interrupted.
const stopTimeout = 10 * time.Second

// expressPollInterval is longer than that of the other queues, to spare an idle server. ExpressQueue is nearly always
// empty, and a job that is moved there comes with a notification.
const expressPollInterval = time.Second

// shortJobWorkers has the number of workers of each queue whose jobs are short.
var shortJobWorkers = map[string]int{ExpressQueue: 2, ErasureQueue: 2}

// WorkerOptions say which jobs a Worker runs.
type WorkerOptions struct {
	// Queues are those to take jobs from, and Concurrency how many jobs of each run at once. ExpressQueue and
	// ErasureQueue have only short jobs, and a fixed number of workers.
	Queues      []string
	Concurrency int
	// Handlers must cover every type of job, whatever the queues. Any Worker may be elected to do River's upkeep,
	// which discards a long job of a type that it does not know.
	Handlers []Handler
	// Ended, if not nil, is called after every attempt.
	Ended func()
}

// A Worker runs jobs.
type Worker struct {
	queue  *Queue
	ended  func()
	pool   *pgxpool.Pool
	client *river.Client[pgx.Tx]
}

// A Handler runs the jobs of one type.
type Handler struct {
	register func(*river.Workers, *Worker)
}

// Handle returns a Handler for the jobs whose arguments are an A. The function must do its work through Attempt.Run.
// An error from it has the job retried, unless it comes from Snooze, Wait, Continue or Abandon.
func Handle[A Args](work func(ctx context.Context, attempt *Attempt, args A) error) Handler {
	return Handler{register: func(workers *river.Workers, w *Worker) {
		river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[A]) error {
			complete := func(ctx context.Context, tx pgx.Tx) error {
				_, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
				return err
			}

			return work(ctx, newAttempt(w, job.JobRow, complete), job.Args)
		}))
	}}
}

// StartWorker starts to run jobs, and goes on until Stop. If the database is unavailable it waits, until ctx ends.
func (q *Queue) StartWorker(ctx context.Context, o WorkerOptions) (*Worker, error) {
	return q.startWorker(ctx, o, riverConfig(q.log))
}

func (q *Queue) startWorker(ctx context.Context, o WorkerOptions, config *river.Config) (*Worker, error) {
	// Jobs have a pool of their own, so that neither they nor requests can starve the other. Each unit of concurrency
	// needs two connections: a build's and a trial's or, on Spark, a build's and its staging's. A worker for short jobs
	// needs one. Three more serve reports of progress and River itself.
	poolConfig := q.pool.Config()
	poolConfig.MaxConns = 2*int32(o.Concurrency) + 3
	for _, name := range o.Queues {
		poolConfig.MaxConns += int32(shortJobWorkers[name])
	}

	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), poolConfig)
	if err != nil {
		return nil, fmt.Errorf("connect for jobs: %w", err)
	}

	w := &Worker{queue: q, ended: o.Ended, pool: pool}

	// Behind a transaction pooler, LISTEN would stay on a session that others then use, and nothing would be heard.
	config.PollOnly = !pg.KeepsSessions(pool)

	config.ErrorHandler = failureLog{q.log}
	config.Queues = map[string]river.QueueConfig{}
	for _, name := range o.Queues {
		queue := river.QueueConfig{MaxWorkers: cmp.Or(shortJobWorkers[name], o.Concurrency)}
		if name == ExpressQueue {
			queue.FetchPollInterval = expressPollInterval
		}
		config.Queues[name] = queue
	}

	config.Workers = river.NewWorkers()
	for _, handler := range o.Handlers {
		handler.register(config.Workers, w)
	}

	w.client, err = startClient(ctx, pool, config)
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("start the job queue: %w", err)
	}
	return w, nil
}

// startClient starts River, trying again during an outage. River survives one only once it has started.
func startClient(ctx context.Context, pool *pgxpool.Pool, config *river.Config) (*river.Client[pgx.Tx], error) {
	for {
		client, err := river.NewClient(riverpgxv5.New(pool), config)
		if err != nil {
			return nil, err
		}

		// The end of ctx must not stop the client. River puts a job back without counting a failure only when it is
		// StopAndCancel that interrupts it.
		err = client.Start(context.WithoutCancel(ctx))
		if !pg.IsTransient(err) && !errors.Is(err, context.DeadlineExceeded) {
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

// Stop interrupts the jobs that are running, which go back to the queue. It works even if ctx has ended.
func (w *Worker) Stop(ctx context.Context) error {
	defer w.pool.Close()

	ctx = context.WithoutCancel(ctx)
	defer w.closeAllAttempts(ctx)

	stopping, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()

	err := w.client.StopAndCancel(stopping)
	if errors.Is(err, context.DeadlineExceeded) {
		w.queue.log.WarnContext(ctx, "some jobs did not stop in time; the next sweep of any server requeues them")
		return nil
	}
	return err
}

// closeAllAttempts records that no attempt has killed this server, not even one that is still running.
func (w *Worker) closeAllAttempts(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, sideTimeout)
	defer cancel()

	w.queue.open.markAllSurvived()
	if err := w.queue.closeAttempts(ctx, w.queue.pool); err != nil {
		w.queue.log.WarnContext(ctx, "cannot record that the running jobs were interrupted", "error", err)
	}
}
