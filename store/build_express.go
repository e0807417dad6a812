package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
)

// A short build must not wait behind long ones, but only running it shows for certain which it is. So while all the
// ordinary workers are busy, the sweep moves the builds that may be short to the express queue. One that runs there
// for too long is interrupted, and waits for an ordinary worker after all.

const (
	// defaultExpressLimit is how long a build may run in the express queue.
	defaultExpressLimit = 10 * time.Second
	// expressAfter is how long a build waits for an ordinary worker first. A server that has one takes it sooner.
	expressAfter = 500 * time.Millisecond
	// expressCapacity is how many builds the express queue holds, so that it leaves a backlog to all the workers.
	expressCapacity = 16

	// maxExpressRows is the size of the largest dataset whose build may be short, if none has been timed under its settings.
	maxExpressRows = 5_000_000
	// smallRows is the size of the largest dataset that counts as small. The express queue holds only one build
	// of a larger one, so that a worker remains for the small ones.
	smallRows = 200_000
)

var errNotShort = errors.New("the build is too long for the express queue")

// An expressBuild is a job that is in the express queue, or could go there.
type expressBuild struct {
	JobID     int64
	IsExpress bool
	// Rows counts the dataset's data of the job's kind.
	Rows int64
}

// admitToExpress moves builds to the express queue if the ordinary workers are busy. workers is this server's number
// of those, and limit the time that it allows an express build.
func (s *Store) admitToExpress(ctx context.Context, workers int, limit time.Duration) error {
	rows, _ := s.pool.Query(ctx, `
		SELECT job.id, job.queue = $2, h.row_count
		FROM (
			SELECT id, kind, queue, args FROM `+jobs.RunningSQL+` job WHERE queue = $2
			UNION ALL
			SELECT id, kind, queue, args FROM `+jobs.DueSQL+` job
			WHERE queue = $2 OR (queue = $1 AND due_at < now() - $3::interval)) job
		CROSS JOIN LATERAL (
			SELECT coalesce(sum(row_count), 0)::bigint FROM covisit.holdings
			WHERE dataset_id = (job.args ->> 'dataset_id')::bigint AND kind = job.args ->> 'kind') h (row_count)
		WHERE (SELECT count(*) FROM `+jobs.RunningSQL+` job WHERE queue = $1) >= $4
		  AND job.kind = '`+buildJob+`'
		  AND (job.queue = $2 OR (
			SELECT coalesce(m.build_duration < $5::interval, h.row_count <= $6) AND `+modelIsIdle+`
			   AND (m.job_id <> job.id OR m.job_started OR `+buildDueAt+` <= now())
			FROM covisit.models m WHERE `+ofJob+`))
		ORDER BY job.queue = $2 DESC, h.row_count > $7, job.id LIMIT $8`,
		jobs.DefaultQueue, jobs.ExpressQueue, expressAfter, workers, limit, maxExpressRows, smallRows, expressCapacity)
	builds, err := pgx.CollectRows(rows, pgx.RowToStructByPos[expressBuild])
	if err != nil {
		return fmt.Errorf("finding the short builds that wait: %w", err)
	}

	var (
		admitted []int64
		hasLarge bool
	)
	for _, build := range builds {
		isLarge := build.Rows > smallRows
		if !build.IsExpress && (!isLarge || !hasLarge) {
			admitted = append(admitted, build.JobID)
		}
		hasLarge = hasLarge || isLarge
	}

	if len(admitted) == 0 {
		return nil
	}
	return jobs.MoveToExpress(ctx, s.pool, admitted)
}

// leaveExpress records that the build takes at least that long, which keeps the model's jobs out of the express queue
// until a build is quicker or the settings change. It returns the error that ends the attempt.
func (b *Build) leaveExpress(ctx context.Context, limit time.Duration) error {
	_, err := b.attempt.Pool.Exec(ctx, `UPDATE covisit.models SET build_duration = $3 WHERE dataset_id = $1 AND name = $2`,
		b.DatasetID, b.Model, limit)
	if err == nil {
		_ = b.attempt.LeaveExpress(ctx)
	}

	// If either statement has failed, the job only gets another try as a short one.
	return jobs.Snooze(0)
}
