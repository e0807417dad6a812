package store

import (
	"context"
	"fmt"
	"time"

	"github.com/covisit/covisit/store/internal/jobs"
)

// A job that does not succeed waits before its next attempt. A stream of uploads would get past that wait, since each
// brings a new job, so the model's next job must wait too. If a statement here fails, that job only comes early.

// oversizedCooldown is the shortest cooldown after a build that could not fit in memory.
const oversizedCooldown = time.Minute

// delayNextJob holds back the model's next job after an attempt that did not succeed. If that job is to take over from
// this one at once, it returns its ID.
func (b *Build) delayNextJob(ctx context.Context, verdict jobs.Verdict) (successor int64) {
	switch verdict.Outcome {
	case jobs.Retry, jobs.Quarantine:
		next := b.backOff(ctx, verdict.Delay)
		b.explainTo(ctx, next, failedBefore(b.attempt.JobID, verdict.Reason))
	case jobs.Oversized:
		next := b.coolDown(ctx, max(b.cooldownAfter(Outcome{}, 0), oversizedCooldown))
		b.explainTo(ctx, next, failedBefore(b.attempt.JobID, verdict.Reason))
	case jobs.Postpone:
		successor = b.postpone(ctx, verdict.Delay)
	case jobs.GiveUp: // Attempt.Open tells the next job whether it must wait.
	}
	return successor
}

// failedBefore is the reason that a job shows while it waits after another's failure. Readers and erasures look only
// at a model's newest job, and would not otherwise learn of that.
func failedBefore(job int64, cause string) string {
	return fmt.Sprintf("The build before it (job %d) failed: %s", job, cause)
}

// explainTo gives another job, unless that is 0, the reason why it waits.
func (b *Build) explainTo(ctx context.Context, job int64, reason string) {
	if job != 0 {
		_ = jobs.Explain(ctx, b.attempt.Pool, job, reason)
	}
}

// nextJob is, in SQL, the model's newest job if that is another than $3, and otherwise 0.
const nextJob = `CASE WHEN job_id = $3 THEN 0 ELSE job_id END`

// backOff keeps all but urgent jobs of the model from starting for at least that long, and returns its nextJob. The
// delay grows with the time for which the model has been stale, since a new job has no failures of its own to count.
func (b *Build) backOff(ctx context.Context, delay time.Duration) (next int64) {
	_ = b.attempt.Pool.QueryRow(ctx, `
		UPDATE covisit.models
		SET backoff_until = now() + greatest($4::interval, least(now() - coalesce(stale_since, now()), $5::interval))
		WHERE dataset_id = $1 AND name = $2
		RETURNING `+nextJob, b.DatasetID, b.Model, b.attempt.JobID, delay, jobs.MaxRetryDelay).Scan(&next)
	return next
}

// coolDown starts a cooldown without any back-off, and returns the model's nextJob. A lone write then gets a new
// attempt at once, and steady ones do not.
func (b *Build) coolDown(ctx context.Context, cooldown time.Duration) (next int64) {
	_ = b.attempt.Pool.QueryRow(ctx, `
		UPDATE covisit.models SET cooldown_until = now() + $4::interval, backoff_until = NULL
		WHERE dataset_id = $1 AND name = $2
		RETURNING `+nextJob, b.DatasetID, b.Model, b.attempt.JobID, cooldown).Scan(&next)
	return next
}

// postpone has the model's newest job start after that delay, and returns its nextJob. Changes share that job until
// then, so jobs do not pile up however long the wait.
func (b *Build) postpone(ctx context.Context, delay time.Duration) (next int64) {
	_ = b.attempt.Pool.QueryRow(ctx, `
		UPDATE covisit.models SET
			job_started = false, job_urgent = job_urgent AND job_id <> $3,
			backoff_until = now() + $4::interval, cooldown_until = now(), min_cooldown_until = NULL
		WHERE dataset_id = $1 AND name = $2 AND (job_id = $3 OR NOT job_started)
		RETURNING `+nextJob, b.DatasetID, b.Model, b.attempt.JobID, delay).Scan(&next)
	return next
}
