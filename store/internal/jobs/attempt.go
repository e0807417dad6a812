package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/rivertype"

	"github.com/covisit/covisit/store/internal/pg"
)

// An attempt's progress is copied to its job's row after firstWatchInterval, and then at intervals that grow to
// maxWatchInterval. At the same times it looks whether it should stop.
const (
	firstWatchInterval = 100 * time.Millisecond
	maxWatchInterval   = 500 * time.Millisecond
)

// sideTimeout limits a statement that an attempt sends apart from its transaction, and can do without.
const sideTimeout = 5 * time.Second

// lockPrefix and a job's ID name the lock that is held while the job runs.
const lockPrefix = "covisit job "

// An Attempt is one run of a job.
type Attempt struct {
	JobID int64
	// Type is the Kind of the job's Args.
	Type string
	// Queue is the one that the job was taken from.
	Queue string
	// QueuedAt is when the job was created.
	QueuedAt time.Time
	// Failures counts the earlier attempts that failed.
	Failures int
	// Name tells this attempt from every other, of any job. It consists of digits and one underscore.
	Name string
	// Pool is for work that must commit apart from the attempt's transaction. Its size, which startWorker explains,
	// leaves few connections to spare, so a job that holds a second one for long can starve the others.
	Pool *pgxpool.Pool
	// AfterCommit, if the work sets it, is called once that has committed.
	AfterCommit func()

	worker   *Worker
	complete func(context.Context, pgx.Tx) error
	// startedAt is when the job was taken from its queue.
	startedAt time.Time
	// isLast says that the job has no attempts left after this one.
	isLast bool
	// hasOldProgress says that the job's row still shows the progress of an earlier attempt.
	hasOldProgress bool
	// shortOfMemorySince is when the first attempt started that had to wait for memory, of this job or of one that passed
	// its wait on. If none has, it is when this attempt started.
	shortOfMemorySince time.Time
	// work is what was passed to Open, or empty.
	work string

	// progress has the bits of a float64. unsaved says that it or partialResult has changed since they were last saved.
	progress      atomic.Uint64
	partialResult atomic.Pointer[json.RawMessage]
	unsaved       atomic.Bool
}

func newAttempt(w *Worker, job *rivertype.JobRow, complete func(context.Context, pgx.Tx) error) *Attempt {
	// Metadata that cannot be read counts as empty.
	var earlier struct {
		Progress           *float64  `json:"progress"`
		ShortOfMemorySince time.Time `json:"short_of_memory_since"`
	}
	_ = json.Unmarshal(job.Metadata, &earlier)

	return &Attempt{
		JobID:              job.ID,
		Type:               job.Kind,
		Queue:              job.Queue,
		QueuedAt:           job.CreatedAt,
		Failures:           len(job.Errors),
		Name:               attemptKey{JobID: job.ID, StartedAt: *job.AttemptedAt}.name(),
		Pool:               w.pool,
		worker:             w,
		complete:           complete,
		startedAt:          *job.AttemptedAt,
		isLast:             job.Attempt >= job.MaxAttempts,
		hasOldProgress:     earlier.Progress != nil,
		shortOfMemorySince: cmp.Or(earlier.ShortOfMemorySince, *job.AttemptedAt),
	}
}

// An attemptKey identifies an attempt. River's own count of attempts would not, since it goes down on a snooze.
type attemptKey struct {
	JobID     int64
	StartedAt time.Time
}

func (k attemptKey) name() string {
	return fmt.Sprintf("%d_%d", k.JobID, k.StartedAt.UnixMicro())
}

// RunningAttempts returns the Name of each attempt that is running, on any server.
func RunningAttempts(ctx context.Context, db pg.DB) ([]string, error) {
	rows, _ := db.Query(ctx, `SELECT id, attempted_at FROM covisit.river_job WHERE state = 'running'`)
	names, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		key, err := pgx.RowToStructByPos[attemptKey](row)
		return key.name(), err
	})
	if err != nil {
		return nil, fmt.Errorf("listing the running jobs: %w", err)
	}
	return names, nil
}

// SetProgress reports the share of the work that is done. The job shows as queued until the first report.
// It is cheap, and safe for concurrent use.
func (a *Attempt) SetProgress(done float64) {
	a.progress.Store(math.Float64bits(done))
	a.unsaved.Store(true)
}

// SetPartialResult reports the result so far. It is cheap, and safe for concurrent use.
func (a *Attempt) SetPartialResult(result json.RawMessage) {
	a.partialResult.Store(&result)
	a.unsaved.Store(true)
}

// ReadArgs reads the job's current arguments. A job that uses Continue needs it, because the arguments that its handler
// is given were read before the job's lock was taken, and an earlier attempt may have replaced them since.
func (a *Attempt) ReadArgs(ctx context.Context, tx pgx.Tx, into Args) error {
	err := tx.QueryRow(ctx, `SELECT args FROM covisit.river_job WHERE id = $1`, a.JobID).Scan(into)
	if errors.Is(err, pgx.ErrNoRows) {
		return Abandon(errCancelled)
	}
	if err != nil {
		return fmt.Errorf("reading the arguments of job %d: %w", a.JobID, err)
	}
	return nil
}

// Continue returns an error that ends an attempt but, unlike any other, commits its writes. The job's arguments are
// replaced in the same transaction, and it runs again at once, without counting a failure.
func Continue(args Args) error {
	return continueError{args}
}

type continueError struct{ args Args }

func (continueError) Error() string { return "the job continues in another attempt" }

// Work does a job's work in its transaction, and returns its result.
type Work func(ctx context.Context, tx pgx.Tx) (json.RawMessage, error)

// Run calls work in a transaction that also holds the job's lock, records its result and completes it. So a job's
// writes and its completion commit together, and a server that has lost the lock cannot write.
//
// The work's context ends when the job is cancelled, deleted or moved to another queue.
func (a *Attempt) Run(ctx context.Context, work Work) error {
	if a.worker.ended != nil {
		defer a.worker.ended()
	}

	a.worker.queue.runningHere.Store(a.JobID, nil)
	defer a.worker.queue.runningHere.Delete(a.JobID)

	committed := false
	defer func() { a.close(ctx, committed) }()

	watched, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)

	// An interrupted query may report only that its connection closed, which River would count as a failure.
	continues, err := a.transact(watched, interrupt, work)
	switch {
	case err == nil:
		committed = true
	case ctx.Err() != nil:
		return ctx.Err()
	case watched.Err() != nil:
		return context.Cause(watched)
	default:
		return a.carryOut(ctx, err)
	}

	if a.AfterCommit != nil {
		a.AfterCommit()
	}
	if continues {
		return Snooze(0)
	}
	return nil
}

// transact runs the attempt's transaction, and reports whether the work asked to Continue.
func (a *Attempt) transact(
	ctx context.Context, interrupt context.CancelCauseFunc, work Work,
) (continues bool, err error) {
	if err := a.clearOldProgress(ctx); err != nil {
		return false, err
	}

	err = pg.LongWrite(ctx, a.Pool, func(tx pgx.Tx) error {
		if err := pg.Lock(lockPrefix+strconv.FormatInt(a.JobID, 10)).Exclusive(ctx, tx); err != nil {
			return err
		}

		stopWatching := a.watch(ctx, interrupt)
		defer stopWatching()
		result, err := work(ctx, tx)
		next, ok := errors.AsType[continueError](err)
		if err != nil && !ok {
			return err
		}

		// The watching must stop first, or it would wait for the job's row, which the last step locks.
		stopWatching()
		if a.work != "" {
			if err := ForgetDeaths(ctx, tx, a.work); err != nil {
				return err
			}
		}

		if ok {
			continues = true
			return setArgs(ctx, tx, a.JobID, next.args)
		}
		return a.finish(ctx, tx, result)
	})
	return continues, err
}

// setArgs replaces a job's arguments, for its later attempts.
func setArgs(ctx context.Context, tx pgx.Tx, id int64, args Args) error {
	if _, err := tx.Exec(ctx, `UPDATE covisit.river_job SET args = $2 WHERE id = $1`, id, args); err != nil {
		return fmt.Errorf("updating the arguments of job %d: %w", id, err)
	}
	return nil
}

// clearOldProgress removes what an earlier attempt reported.
func (a *Attempt) clearOldProgress(ctx context.Context) error {
	if !a.hasOldProgress {
		return nil
	}

	_, err := a.Pool.Exec(ctx, `
		UPDATE covisit.river_job SET metadata = metadata - 'progress' - 'result' WHERE id = $1 AND state = 'running'`, a.JobID)
	if err != nil {
		return fmt.Errorf("clearing the job's progress: %w", err)
	}
	return nil
}

// watch copies the progress to the job's row, and interrupts the attempt if that row says so. It does both in the
// background, until it is stopped.
func (a *Attempt) watch(ctx context.Context, interrupt context.CancelCauseFunc) (stop func()) {
	stopped := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for interval := firstWatchInterval; ; interval = min(interval*5/4, maxWatchInterval) {
			select {
			case <-stopped:
				return
			case <-time.After(interval):
			}

			a.saveProgress(ctx)
			if reason := a.reasonToStop(ctx); reason != nil {
				interrupt(reason)
			}
		}
	})

	return sync.OnceFunc(func() {
		close(stopped)
		watching.Wait()
	})
}

// reasonToStop returns the error with which the attempt should end, or nil if it may go on or that cannot be told.
// River announces a cancellation too, but its notification can be lost, and none passes a transaction pooler.
func (a *Attempt) reasonToStop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sideTimeout)
	defer cancel()

	var cancelled, moved bool
	err := a.Pool.QueryRow(ctx, `SELECT `+cancelRequested+`, queue <> $2 FROM covisit.river_job WHERE id = $1`,
		a.JobID, a.Queue).Scan(&cancelled, &moved)

	switch {
	case cancelled || errors.Is(err, pgx.ErrNoRows):
		return Abandon(errCancelled)
	case moved:
		return Snooze(0) // It wakes in the other queue.
	default:
		return nil
	}
}

// saveProgress ignores a failure, since the next report makes up for it.
func (a *Attempt) saveProgress(ctx context.Context) {
	if !a.unsaved.Swap(false) {
		return
	}

	// Behind a pooler whose sessions are all taken by jobs, this would wait for the very transaction that waits for it
	// to stop.
	ctx, cancel := context.WithTimeout(ctx, sideTimeout)
	defer cancel()

	_, _ = a.Pool.Exec(ctx, `
		UPDATE covisit.river_job
		SET metadata = metadata - 'waiting' || jsonb_build_object('progress', round($2::numeric, 3), 'result', $3::jsonb)
		WHERE id = $1 AND state = 'running'`, a.JobID, math.Float64frombits(a.progress.Load()), a.partialResult.Load())
}

// finish records the result and completes the job, unless it has been cancelled. River would let a job succeed that
// was cancelled too late to notice, but the user has by then been told that it is cancelled.
func (a *Attempt) finish(ctx context.Context, tx pgx.Tx, result json.RawMessage) error {
	tag, err := tx.Exec(ctx, `
		UPDATE covisit.river_job SET metadata = metadata || jsonb_build_object('progress', 1, 'result', $2::jsonb)
		WHERE id = $1 AND NOT `+cancelRequested, a.JobID, result)
	if err != nil {
		return fmt.Errorf("recording the job's result: %w", err)
	}
	if tag.RowsAffected() == 0 {
		return Abandon(errCancelled)
	}

	if err := a.complete(ctx, tx); err != nil {
		return fmt.Errorf("completing the job: %w", err)
	}
	return nil
}
