package jobs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// Work that kills its server, most likely by taking all the memory, must not go on doing so after every restart.
//
// Nothing can be recorded at the moment of death. So an attempt adds a row to the table open_attempts before its heavy
// work, and its server deletes that row however the attempt ends, trying again until the database answers. A row that
// the next attempt at the same work finds is therefore a death, which a shutdown, a lost connection or a restart of
// Postgres is not.

const (
	// maxDeaths is how many deaths fail a job.
	maxDeaths = 2

	// Each later job for the same work gets one attempt. The first of them starts at once. The second waits
	// firstDeathDelay, and each after it four times as long, up to maxDeathDelay.
	firstDeathDelay = 5 * time.Minute
	maxDeathDelay   = 6 * time.Hour

	// A suspect is work that has died before. It may only have run beside the work that was to blame, so a server
	// runs one suspect at a time, and the others look again after suspectSnooze. A turn lasts for maxSuspectTurn at
	// most, since one suspect may be waiting for another, as a tuning does for its build.
	suspectSnooze  = 2 * time.Second
	maxSuspectTurn = 5 * time.Minute
)

// deathCount describes the attempts at some work that died with their server.
type deathCount struct {
	// All counts them, and Own those of one job.
	All, Own int
	// SinceLast is the time since the last of them started.
	SinceLast time.Duration
}

// delayLeft returns how much longer a job that has not died itself must wait for its attempt.
func (d deathCount) delayLeft() time.Duration {
	if d.All <= maxDeaths {
		return 0
	}

	delay := firstDeathDelay
	for range d.All - maxDeaths - 1 {
		delay = min(4*delay, maxDeathDelay)
	}
	return max(delay-d.SinceLast, 0)
}

// Open records that the attempt is about to do heavy work, or returns the error with which it must end instead, if
// that work has died with its server too often.
//
// work names what is done, and is the same for all jobs that do the same. The caller must hold a lock that keeps
// other attempts at it out. remedy tells the user how to get another attempt.
func (a *Attempt) Open(ctx context.Context, work, remedy string) error {
	queue := a.worker.queue
	if err := queue.closeAttempts(ctx, a.Pool); err != nil {
		return err
	}

	rows, _ := a.Pool.Query(ctx, `
		SELECT count(*), count(*) FILTER (WHERE job_id = $2), coalesce(now() - max(started_at), '0')
		FROM covisit.open_attempts WHERE work = $1`, work, a.JobID)
	deaths, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[deathCount])
	if err != nil {
		return fmt.Errorf("counting the job's deaths: %w", err)
	}

	if err := deaths.check(work, remedy); err != nil {
		return err
	}
	if deaths.All > 0 && !queue.open.takeSuspectTurn(a.Name) {
		return Wait(suspectSnooze, "A server died while this job was running beside others. They run again one at a time.")
	}

	// This comes first, because the row may be stored even if the statement seems to fail.
	a.work = work
	queue.open.add(a.Name)

	_, err = a.Pool.Exec(ctx, `INSERT INTO covisit.open_attempts (attempt, work, job_id) VALUES ($1, $2, $3)`,
		a.Name, work, a.JobID)
	if err != nil {
		return fmt.Errorf("recording the start of the job: %w", err)
	}
	return nil
}

// check returns the failure of a job that may not make an attempt, or nil.
func (d deathCount) check(work, remedy string) error {
	reason := fmt.Sprintf("A server died %d times while it was doing this work, perhaps for lack of memory. %s",
		d.All, remedy)

	if d.Own > 0 && d.All >= maxDeaths {
		return deathError{reason: reason, work: work}
	}

	if delay := d.delayLeft(); delay > 0 {
		return deathError{reason: reason, work: work, retryAfter: delay}
	}
	return nil
}

// A deathError fails a job whose work has died too often.
type deathError struct {
	reason, work string
	// retryAfter is 0 if the job is not to be tried again.
	retryAfter time.Duration
}

func (e deathError) Error() string { return e.reason }

// ForgetDeaths gives some works a fresh start, as of the transaction's commit.
func ForgetDeaths(ctx context.Context, tx pgx.Tx, works ...string) error {
	if _, err := tx.Exec(ctx, `DELETE FROM covisit.open_attempts WHERE work = ANY ($1)`, works); err != nil {
		return fmt.Errorf("forgetting earlier attempts: %w", err)
	}
	return nil
}

// ExpireDeaths forgets the deaths that are older than any job that has ended.
func (q *Queue) ExpireDeaths(ctx context.Context) error {
	_, err := q.pool.Exec(ctx, `DELETE FROM covisit.open_attempts WHERE started_at < now() - $1::interval`, retention)
	if err != nil {
		return fmt.Errorf("forgetting old attempts: %w", err)
	}
	return nil
}

// close records that the attempt has ended and its server lives. If that fails, the Rescuer tries again.
func (a *Attempt) close(ctx context.Context, committed bool) {
	queue := a.worker.queue
	queue.open.endSuspectTurn(a.Name)

	if committed {
		queue.open.remove(a.Name) // Its transaction has deleted the row.
		return
	}

	queue.open.markSurvived(a.Name)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sideTimeout)
	defer cancel()
	_ = queue.closeAttempts(ctx, a.Pool)
}

// closeAttempts deletes the rows of the attempts that this server has survived. If it comes late, as after a network
// partition, another server may have failed a job on their account, which it then puts back in the queue.
func (q *Queue) closeAttempts(ctx context.Context, db pg.DB) error {
	names := q.open.survived()
	if len(names) == 0 {
		return nil
	}

	_, err := db.Exec(ctx, `
		WITH closed AS (DELETE FROM covisit.open_attempts WHERE attempt = ANY ($1) RETURNING work, started_at)
		UPDATE covisit.river_job SET
			state = 'available', finalized_at = NULL, scheduled_at = now(), errors = NULL,
			max_attempts = greatest(max_attempts, attempt + 1), metadata = metadata - 'died_doing'
		WHERE state IN ('discarded', 'retryable') AND metadata ? 'died_doing'
		  AND EXISTS (SELECT FROM closed WHERE work = metadata ->> 'died_doing' AND started_at < attempted_at)`, names)
	if err != nil {
		return fmt.Errorf("recording the end of attempts: %w", err)
	}

	q.open.remove(names...)
	return nil
}

// openAttempts are a server's attempts that may have a row in open_attempts. It is safe for concurrent use.
type openAttempts struct {
	mu sync.Mutex
	// isSurvived has an entry for each, by name, which says whether its row is to be deleted.
	isSurvived map[string]bool

	// suspect names the attempt that has the suspects' turn, or is empty.
	suspect      string
	suspectSince time.Time
}

func (o *openAttempts) add(name string) {
	o.mu.Lock()
	defer o.mu.Unlock()

	if o.isSurvived == nil {
		o.isSurvived = map[string]bool{}
	}
	o.isSurvived[name] = false
}

func (o *openAttempts) remove(names ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()

	for _, name := range names {
		delete(o.isSurvived, name)
	}
}

// markSurvived ignores an attempt that is not open.
func (o *openAttempts) markSurvived(name string) {
	o.mu.Lock()
	defer o.mu.Unlock()

	if _, open := o.isSurvived[name]; open {
		o.isSurvived[name] = true
	}
}

func (o *openAttempts) markAllSurvived() {
	o.mu.Lock()
	defer o.mu.Unlock()

	for name := range o.isSurvived {
		o.isSurvived[name] = true
	}
}

func (o *openAttempts) survived() []string {
	o.mu.Lock()
	defer o.mu.Unlock()

	return slices.DeleteFunc(slices.Collect(maps.Keys(o.isSurvived)), func(name string) bool { return !o.isSurvived[name] })
}

// takeSuspectTurn reports whether the attempt has got the turn.
func (o *openAttempts) takeSuspectTurn(name string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()

	if o.suspect != "" && time.Since(o.suspectSince) < maxSuspectTurn {
		return false
	}

	o.suspect = name
	o.suspectSince = time.Now()
	return true
}

func (o *openAttempts) endSuspectTurn(name string) {
	o.mu.Lock()
	defer o.mu.Unlock()

	if o.suspect == name {
		o.suspect = ""
	}
}
