package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/covisit/covisit/store/internal/pg"
)

// A job that cannot go on yet gives up its worker and snoozes. Each snooze rewrites the job's row twice, so a job that
// may wait for long snoozes for long, and is woken by whatever it waits for.

// maxPollDelay is the longest that PollDelay gives.
const maxPollDelay = 30 * time.Second

// Snooze returns an error that ends an attempt without counting as a failure. The job runs again after the delay,
// unless it is woken sooner.
func Snooze(delay time.Duration) error {
	return river.JobSnooze(delay)
}

// Wait is Snooze with a reason, which the job shows as its error while it is queued.
func Wait(delay time.Duration, reason string) error {
	return waitError{delay: delay, reason: reason}
}

type waitError struct {
	delay  time.Duration
	reason string
}

func (e waitError) Error() string { return e.reason }

// PollDelay returns how long to snooze for something that has been awaited since that time. It is short at first, for
// the sake of a caller who waits, and grows with the wait.
func PollDelay(since time.Time) time.Duration {
	return min(time.Since(since).Abs()/4, maxPollDelay)
}

// Explain gives a job a reason to show as its error while it is queued. Its first report of progress removes that.
func Explain(ctx context.Context, db pg.DB, id int64, reason string) error {
	_, err := db.Exec(ctx, `
		UPDATE covisit.river_job SET metadata = metadata || jsonb_build_object('waiting', $2::text)
		WHERE id = $1 AND metadata ->> 'waiting' IS DISTINCT FROM $2`, id, reason)
	if err != nil {
		return fmt.Errorf("recording why job %d waits: %w", id, err)
	}
	return nil
}

// Schedule sets when a waiting job may start: at a time or, for the zero time, at once. Of the jobs that are due, that
// with the earliest time starts first, so the zero time never sets a later one than the job has. It leaves a job that
// is running, or that waits for a retry, as it is.
func Schedule(ctx context.Context, tx pgx.Tx, id int64, queue string, at time.Time) error {
	batch := &pgx.Batch{}

	// The job becomes "available", and so starts within one poll of its time. A job that River itself holds as
	// "scheduled" can start five seconds late.
	batch.Queue(`
		UPDATE covisit.river_job SET
			state = 'available', scheduled_at = CASE WHEN $2 THEN least(scheduled_at, created_at) ELSE $3 END
		WHERE id = $1 AND state IN ('available', 'scheduled')`, id, at.IsZero(), at)

	// River notifies the workers only of an insert, and not even of that if it has just done so.
	batch.Queue(`SELECT `+notifyWorkers+` FROM (SELECT $1::text) AS woken (queue)`, queue)

	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("scheduling job %d: %w", id, err)
	}
	return nil
}

// notifyWorkers is the SQL that has workers look for jobs in the queue that the column "queue" names.
const notifyWorkers = `pg_notify('covisit.river_insert', json_build_object('queue', queue)::text)`

// WakeDataset makes all of a dataset's waiting jobs in one queue due, including those that wait for a retry.
func WakeDataset(ctx context.Context, db pg.DB, queue string, dataset int64) error {
	return wake(ctx, db, `queue = $2 AND `+ofDatasetUnindexed, dataset, queue)
}

// WakeIf makes due those waiting jobs of a type that have never failed, and of which a condition holds. It looks at
// the jobs of one dataset or, for nil, of all. The condition is SQL that sees job.id and job.args.
func WakeIf(ctx context.Context, db pg.DB, jobType string, dataset *int64, condition string) error {
	return wake(ctx, db, `($1::bigint IS NULL OR `+ofDatasetUnindexed+`) AND kind = $2 AND errors IS NULL AND `+condition,
		dataset, jobType)
}

// wake makes due the waiting jobs of which a condition holds. It skips those whose rows are locked, so it cannot
// deadlock, and it writes nothing if there are none.
func wake(ctx context.Context, db pg.DB, condition string, params ...any) error {
	_, err := db.Exec(ctx, `
		WITH waiting AS MATERIALIZED (
			SELECT id FROM covisit.river_job job
			WHERE (state IN ('retryable', 'scheduled') OR state = 'available' AND scheduled_at > now()) AND `+condition+`
			FOR UPDATE OF job SKIP LOCKED
		), woken AS (
			UPDATE covisit.river_job SET state = 'available', scheduled_at = now()
			WHERE id = ANY (ARRAY(SELECT id FROM waiting)) RETURNING queue)
		SELECT `+notifyWorkers+` FROM woken GROUP BY queue`, params...)
	if err != nil {
		return fmt.Errorf("waking jobs: %w", err)
	}
	return nil
}
