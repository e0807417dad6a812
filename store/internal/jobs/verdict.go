package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/covisit/covisit/internal/memory"
)

const (
	// maxMemoryWait is how long a job waits for other work to release memory, before the lack of it is a failure.
	maxMemoryWait = 30 * time.Minute
	// minMemorySnooze is the shortest pause between its attempts meanwhile.
	minMemorySnooze = 2 * time.Second
	// oversizedRetryDelay follows an attempt that needed more than its server can ever give. Only a server with more
	// memory can do better.
	oversizedRetryDelay = time.Hour
)

// A Verdict says what becomes of a job whose attempt has ended with an error.
type Verdict struct {
	Outcome Outcome
	// Delay is the time until the job's next attempt, if it has one.
	Delay time.Duration
	// Reason is what the job shows as its error.
	Reason string
}

// An Outcome is a kind of Verdict.
type Outcome int

// The outcomes.
const (
	// Retry is an ordinary failure.
	Retry Outcome = iota
	// Postpone is no failure: the job is queued again.
	Postpone
	// Oversized is a failure for lack of memory that waiting would not mend.
	Oversized
	// Quarantine is a failure because the work has killed its servers, and must not be tried again before the Delay.
	Quarantine
	// GiveUp is a failure because the job itself has killed its servers. It gets no further attempt.
	GiveUp
)

// Judge returns what becomes of the job if the attempt ends with that error or, for nil, with a panic.
func (a *Attempt) Judge(err error) Verdict {
	outcome, delay := a.outcomeOf(err)
	if err == nil {
		return Verdict{Outcome: outcome, Delay: delay, Reason: "The server failed."}
	}
	return Verdict{Outcome: outcome, Delay: delay, Reason: redactedError{err}.Error()}
}

func (a *Attempt) outcomeOf(err error) (Outcome, time.Duration) {
	if wait, ok := errors.AsType[waitError](err); ok {
		return Postpone, wait.delay
	}

	if death, ok := errors.AsType[deathError](err); ok {
		if death.retryAfter == 0 {
			return GiveUp, 0
		}
		return Quarantine, death.retryAfter
	}

	if shortage, ok := errors.AsType[*memory.ShortageError](err); ok {
		if !shortage.Temporary {
			return Oversized, oversizedRetryDelay
		}
		if time.Since(a.shortOfMemorySince) < maxMemoryWait {
			return Postpone, max(PollDelay(a.shortOfMemorySince), minMemorySnooze)
		}
	}

	return Retry, retryDelay(a.Failures)
}

// carryOut does what Judge says of an error, and returns the error for River.
func (a *Attempt) carryOut(ctx context.Context, cause error) error {
	shown := redactedError{cause}
	verdict := a.Judge(cause)

	var err error
	switch verdict.Outcome {
	case Retry:
	case Postpone:
		// A job that cannot record its reason waits all the same.
		_ = a.recordWait(ctx, a.JobID, shown)
		return Snooze(verdict.Delay)
	case Oversized:
		if !a.isLast {
			err = a.recordFailure(ctx, shown, verdict)
		}
	case Quarantine, GiveUp:
		err = a.recordFailure(ctx, shown, verdict)
	}

	// River logs the error. It records it too, as an ordinary failure, only if the job still counts as running.
	if err != nil {
		a.worker.queue.log.WarnContext(ctx, "cannot record how a job failed", "job", a.JobID, "error", err)
	}
	return shown
}

// PassWaitTo is GiveWayTo for an attempt whose error would have postponed its job. The successor goes on with that wait,
// or else steady writes, each of which brings a new job, would keep a lack of memory from ever becoming a failure.
func (a *Attempt) PassWaitTo(ctx context.Context, successor int64, cause error) error {
	// If this fails, the successor only starts a wait of its own.
	_ = a.recordWait(ctx, successor, redactedError{cause})

	return a.GiveWayTo(ctx, successor)
}

// recordWait stores with a job the reason why it waits and, if that is a lack of memory, when that began.
func (a *Attempt) recordWait(ctx context.Context, id int64, reason error) error {
	if _, ok := errors.AsType[*memory.ShortageError](reason); ok {
		_, err := a.Pool.Exec(ctx, `
			UPDATE covisit.river_job SET metadata = metadata || jsonb_build_object('short_of_memory_since', $2::timestamptz)
			WHERE id = $1 AND NOT metadata ? 'short_of_memory_since'`, id, a.shortOfMemorySince)
		if err != nil {
			return fmt.Errorf("recording that job %d lacks memory: %w", id, err)
		}
	}

	return Explain(ctx, a.Pool, id, reason.Error())
}

// recordFailure fails the job as River would, but with the verdict's own time for the retry, or with none.
func (a *Attempt) recordFailure(ctx context.Context, shown error, verdict Verdict) error {
	death, _ := errors.AsType[deathError](shown)

	// The job keeps only its last few errors, so that its row does not grow without end.
	_, err := a.Pool.Exec(ctx, `
		UPDATE covisit.river_job SET
			state = CASE WHEN $3 THEN 'discarded' ELSE 'retryable' END::covisit.river_job_state,
			finalized_at = CASE WHEN $3 THEN now() END,
			scheduled_at = now() + $4::interval,
			errors = array_append(errors[cardinality(errors) - 8:],
				jsonb_build_object('at', attempted_at, 'attempt', attempt, 'error', $5::text, 'trace', '')),
			metadata = metadata || jsonb_strip_nulls(
				jsonb_build_object('died_doing', nullif($6::text, ''), 'oversized', nullif($7::boolean, false)))
		WHERE id = $1 AND state = 'running' AND attempted_at = $2 AND NOT `+cancelRequested,
		a.JobID, a.startedAt, verdict.Outcome == GiveUp, verdict.Delay, shown.Error(), death.work, verdict.Outcome == Oversized)
	if err != nil {
		return fmt.Errorf("failing job %d: %w", a.JobID, err)
	}
	return nil
}

// RetryOversized makes due the jobs that were too large for their server before this one started, uptime ago. A server
// should call it once, since it may have been given more memory.
func (q *Queue) RetryOversized(ctx context.Context, uptime time.Duration) error {
	return wake(ctx, q.pool, `state = 'retryable' AND metadata ? 'oversized' AND attempted_at < now() - $1::interval`, uptime)
}
