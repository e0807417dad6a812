package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/rivertype"
)

const (
	sweepInterval = time.Second
	// sweepsPerCleanup is how many sweeps pass between removals of what has expired.
	sweepsPerCleanup = 600
	maxRetryDelay    = 10 * time.Minute
)

// sweep looks after what no request will, until ctx ends.
func (s *Store) sweep(ctx context.Context) {
	var (
		suspects []attempt
		failing  bool
		adopted  *registry
	)
	for n := 0; ; n++ {
		var err error
		suspects, err = s.rescueJobs(ctx, suspects)
		if err == nil {
			err = errors.Join(s.routeBuilds(ctx, s.pool, nil), dropStaging(ctx, s.pool, ""))
		}
		if err == nil && n%sweepsPerCleanup == 0 {
			err = errors.Join(s.forgetOldKeys(ctx), s.forgetOldBadMessages(ctx), s.reviveJobs(ctx))
		}
		if models := s.models.Load(); err == nil && (models != adopted || n%sweepsPerCleanup == 0) {
			var complete bool
			adopted = nil
			if complete, err = s.adoptModels(ctx, models); complete {
				adopted = models
			}
		}
		if err != nil && !failing && ctx.Err() == nil {
			s.log.WarnContext(ctx, "cannot sweep the job queue", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepInterval): // A ticker would follow a slow sweep with another at once.
		}
	}
}

type attempt struct {
	JobID int64
	At    time.Time
}

// rescueJobs requeues running jobs whose lock nobody holds, since their server was killed. A healthy job
// is without its lock for a moment at either end, so it must be found so twice: this returns the first sightings.
func (s *Store) rescueJobs(ctx context.Context, suspects []attempt) ([]attempt, error) {
	rows, _ := s.pool.Query(ctx, `
		WITH running AS MATERIALIZED (SELECT id, attempted_at FROM covisit.river_job WHERE state = 'running')
		SELECT id, attempted_at FROM running WHERE pg_try_advisory_xact_lock_shared(hashtextextended($1::text || id, 0))`, jobLockPrefix)
	unlocked, err := pgx.CollectRows(rows, pgx.RowToStructByPos[attempt])
	if err != nil {
		return nil, err
	}
	for _, now := range unlocked {
		if _, here := s.active.Load(now.JobID); here {
			continue // It has only lost its connection, and will fail by itself.
		}
		for _, before := range suspects {
			if now.JobID != before.JobID || !now.At.Equal(before.At) {
				continue
			}
			if err := s.requeue(ctx, now); err != nil {
				return nil, err
			}
		}
	}
	return unlocked, nil
}

// requeue backs off after the first attempts, in case it is the job that kills its server.
func (s *Store) requeue(ctx context.Context, a attempt) error {
	tag, err := s.pool.Exec(ctx, `
		UPDATE covisit.river_job SET
			state = CASE WHEN metadata ? 'cancel_attempted_at' THEN 'cancelled' ELSE 'available' END::covisit.river_job_state,
			finalized_at = CASE WHEN metadata ? 'cancel_attempted_at' THEN now() END,
			scheduled_at = now() + make_interval(secs => least(greatest(attempt - 2, 0) ^ 3, 600)),
			max_attempts = greatest(max_attempts, attempt + 1),
			metadata = metadata - 'progress'
		WHERE id = $1 AND state = 'running' AND attempted_at = $2`, a.JobID, a.At)
	if tag.RowsAffected() > 0 {
		s.log.WarnContext(ctx, "requeued a job whose server has gone", "job", a.JobID)
	}
	return err
}

// reviveJobs gives one more attempt to the jobs that River has given up on, if their work is still owed.
func (s *Store) reviveJobs(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `
		UPDATE covisit.river_job SET
			state = 'available', finalized_at = NULL, scheduled_at = now(),
			attempt = max_attempts - 1, errors = errors[cardinality(errors):]
		WHERE state = 'discarded' AND NOT metadata ? 'cancel_attempted_at'
		  AND (kind = $1 OR id IN (SELECT job_id FROM covisit.models WHERE input_version <> built_version))`, erasureArgs{}.Kind())
	return err
}

// backOff waits 1, 8, 27… seconds, and at most ten minutes. River's own waits grow to days.
type backOff struct{}

func (backOff) NextRetry(job *rivertype.JobRow) time.Time { return time.Now().Add(retryDelay(job)) }

func retryDelay(job *rivertype.JobRow) time.Duration {
	n := len(job.Errors) + 1
	return min(time.Duration(n*n*n)*time.Second, maxRetryDelay)
}
