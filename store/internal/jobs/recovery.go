package jobs

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A Rescuer puts back in the queue the jobs whose server was killed. Such a job counts as running, but nobody holds
// its lock. A Rescuer is not safe for concurrent use.
type Rescuer struct {
	queue *Queue
	// suspects are the attempts that the last call of Rescue found without their lock.
	suspects []attemptKey
}

// NewRescuer returns a Rescuer of the queue's jobs.
func (q *Queue) NewRescuer() *Rescuer {
	return &Rescuer{queue: q}
}

// Rescue requeues the jobs that it finds without their lock for the second time in a row. Once would not do, because
// a healthy attempt is without its lock for a moment at either end. It should be called about once a second.
func (r *Rescuer) Rescue(ctx context.Context) error {
	suspects := r.suspects
	r.suspects = nil

	if err := r.queue.closeAttempts(ctx, r.queue.pool); err != nil {
		return err
	}

	// MATERIALIZED keeps Postgres from trying the locks of jobs that are not running.
	rows, _ := r.queue.pool.Query(ctx, `
		WITH running AS MATERIALIZED (SELECT id, attempted_at FROM covisit.river_job WHERE state = 'running')
		SELECT id, attempted_at FROM running
		WHERE pg_try_advisory_xact_lock_shared(hashtextextended($1::text || id, 0))`, lockPrefix)
	unlocked, err := pgx.CollectRows(rows, pgx.RowToStructByPos[attemptKey])
	if err != nil {
		return fmt.Errorf("finding the jobs whose server has gone: %w", err)
	}

	for _, attempt := range unlocked {
		if _, ok := r.queue.runningHere.Load(attempt.JobID); ok {
			continue // It has only lost its connection, and will fail by itself.
		}
		if slices.ContainsFunc(suspects, attempt.equal) {
			if err := r.queue.requeue(ctx, attempt); err != nil {
				return err
			}
		}
	}

	r.suspects = unlocked
	return nil
}

func (k attemptKey) equal(other attemptKey) bool {
	return k.JobID == other.JobID && k.StartedAt.Equal(other.StartedAt)
}

// requeue ends an attempt whose server has gone, without counting a failure. From the third attempt on it delays
// the next, for the sake of a job that kills its servers before it calls Attempt.Open.
func (q *Queue) requeue(ctx context.Context, attempt attemptKey) error {
	tag, err := q.pool.Exec(ctx, `
		UPDATE covisit.river_job SET
			state = CASE WHEN `+cancelRequested+` THEN 'cancelled' ELSE 'available' END::covisit.river_job_state,
			finalized_at = CASE WHEN `+cancelRequested+` THEN now() END,
			scheduled_at = now() + make_interval(secs => least(greatest(attempt - 2, 0) ^ 3, 600)),
			max_attempts = greatest(max_attempts, attempt + 1),
			metadata = metadata - 'progress'
		WHERE id = $1 AND state = 'running' AND attempted_at = $2`, attempt.JobID, attempt.StartedAt)
	if err != nil {
		return fmt.Errorf("requeueing job %d: %w", attempt.JobID, err)
	}

	if tag.RowsAffected() > 0 {
		q.log.WarnContext(ctx, "requeued a job whose server has gone", "job", attempt.JobID)
	}
	return nil
}

// Revive gives one more attempt to jobs that have used up theirs, if they are of that type or among those IDs.
// Each keeps only its last error, so that its row does not grow without end. One that has killed its servers stays failed.
func (q *Queue) Revive(ctx context.Context, jobType string, ids []int64) error {
	_, err := q.pool.Exec(ctx, `
		UPDATE covisit.river_job SET
			state = 'available', finalized_at = NULL, scheduled_at = now(),
			attempt = max_attempts - 1, errors = errors[cardinality(errors):]
		WHERE state = 'discarded' AND NOT `+cancelRequested+` AND NOT metadata ? 'died_doing'
		  AND (kind = $1 OR id = ANY ($2))`, jobType, ids)
	if err != nil {
		return fmt.Errorf("reviving jobs: %w", err)
	}
	return nil
}
