package jobs

import (
	"context"
	"fmt"

	"github.com/riverqueue/river"

	"github.com/covisit/covisit/store/internal/pg"
)

// The names of the queues. Each has workers of its own.
const (
	// DefaultQueue has the builds that the servers run.
	DefaultQueue = river.QueueDefault
	// ExpressQueue has the short builds that found all of DefaultQueue's workers busy.
	ExpressQueue = "express"
	// ErasureQueue has the erasures, and the merges of users.
	ErasureQueue = "erasures"
	// TrialQueue is apart from that of builds, because a tuning takes minutes and then waits for a build.
	TrialQueue = "trials"
	// SparkQueue has the builds that only covisit-spark runs.
	SparkQueue = "spark"
)

// These are relations for use in a query's FROM.
const (
	// RunningSQL has the id, kind, queue and args of each job that a worker has taken.
	RunningSQL = `(SELECT id, kind, queue, args FROM covisit.river_job WHERE state = 'running')`
	// DueSQL has the same of each job that waits only for a worker, and also due_at.
	DueSQL = `(
		SELECT id, kind, queue, args, scheduled_at AS due_at FROM covisit.river_job
		WHERE state = 'available' AND scheduled_at <= now())`
)

// Reroute moves each unfinished job of a type to the queue where it belongs. One that has failed is due there at once,
// and one that is running is interrupted and starts again.
//
// queueSQL is a query that returns that queue's name, or no row to leave the job alone. It sees the job's arguments as
// job.args, its present queue as job.queue, and params from $2 on.
//
// Reroute skips the jobs whose rows are locked, so it cannot deadlock, but may have to be called again.
func Reroute(ctx context.Context, db pg.DB, jobType, queueSQL string, params ...any) error {
	_, err := db.Exec(ctx, `
		WITH misplaced AS MATERIALIZED (
			SELECT job.id, wanted.queue FROM covisit.river_job job CROSS JOIN LATERAL (`+queueSQL+`) wanted (queue)
			WHERE job.kind = $1 AND job.state IN `+unfinishedStates+` AND job.queue <> wanted.queue
			FOR UPDATE OF job SKIP LOCKED)
		UPDATE covisit.river_job j SET
			queue = misplaced.queue,
			scheduled_at = least(j.scheduled_at, now()),
			state = CASE WHEN j.state = 'running' THEN j.state ELSE 'available' END
		FROM misplaced WHERE j.id = misplaced.id`, append([]any{jobType}, params...)...)
	if err != nil {
		return fmt.Errorf("moving jobs between queues: %w", err)
	}
	return nil
}

// MoveToExpress moves jobs from DefaultQueue to ExpressQueue, unless a worker has taken them meanwhile. They start
// there in the order given.
func MoveToExpress(ctx context.Context, db pg.DB, ids []int64) error {
	_, err := db.Exec(ctx, `
		WITH waiting AS MATERIALIZED (
			SELECT id FROM covisit.river_job WHERE id = ANY ($1) AND state = 'available' AND queue = $2
			FOR UPDATE SKIP LOCKED
		), moved AS (
			UPDATE covisit.river_job SET
				queue = $3,
				scheduled_at = now() - interval '1 ms' * (cardinality($1) - array_position($1, id))
			WHERE id = ANY (ARRAY(SELECT id FROM waiting)) RETURNING queue)
		SELECT `+notifyWorkers+` FROM moved GROUP BY queue`, ids, DefaultQueue, ExpressQueue)
	if err != nil {
		return fmt.Errorf("moving jobs to the express queue: %w", err)
	}
	return nil
}

// LeaveExpress moves the attempt's job back from ExpressQueue to DefaultQueue, for its later attempts.
func (a *Attempt) LeaveExpress(ctx context.Context) error {
	_, err := a.Pool.Exec(ctx, `UPDATE covisit.river_job SET queue = $3 WHERE id = $1 AND queue = $2`,
		a.JobID, ExpressQueue, DefaultQueue)
	if err != nil {
		return fmt.Errorf("moving job %d out of the express queue: %w", a.JobID, err)
	}
	return nil
}
