package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// A job can be cancelled because a later one does its work. It then shows that job's ID, as "replaced_by" in its result.

var errReplaced = errors.New("a later job has taken over")

// Unfinished is a job that is running or will yet run, and has not been cancelled.
type Unfinished struct {
	ID        int64
	Args      json.RawMessage
	Queue     string
	CreatedAt time.Time
	// Running says that a worker has taken it, and Failed that it waits for a retry.
	Running, Failed bool
}

// ListUnfinished returns a dataset's unfinished jobs of one type, oldest first.
func ListUnfinished(ctx context.Context, db pg.DB, jobType string, dataset int64) ([]Unfinished, error) {
	// The state does not tell a failed job, since River leaves one "available" whose retry is only seconds away.
	rows, _ := db.Query(ctx, `
		SELECT id, args, queue, created_at, state = 'running', state <> 'running' AND errors IS NOT NULL
		FROM covisit.river_job
		WHERE state IN `+unfinishedStates+` AND `+ofDatasetUnindexed+` AND kind = $2 AND NOT `+cancelRequested, dataset, jobType)
	unfinished, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Unfinished])
	if err != nil {
		return nil, fmt.Errorf("listing the unfinished jobs: %w", err)
	}

	slices.SortFunc(unfinished, func(a, b Unfinished) int { return cmp.Compare(a.ID, b.ID) })
	return unfinished, nil
}

// Replace cancels a job in favor of another, on whichever server it runs. It does nothing to one that has ended.
func (q *Queue) Replace(ctx context.Context, tx pgx.Tx, id, successor int64) error {
	isUnfinished, err := nameSuccessor(ctx, tx, id, successor)
	if err != nil || !isUnfinished {
		return err
	}

	if _, err := q.client.JobCancelTx(ctx, tx, id); err != nil {
		return fmt.Errorf("cancelling job %d: %w", id, err)
	}
	return nil
}

// GiveWayTo returns the error that cancels the attempt's job in favor of another.
func (a *Attempt) GiveWayTo(ctx context.Context, successor int64) error {
	if _, err := nameSuccessor(ctx, a.Pool, a.JobID, successor); err != nil {
		return err
	}
	return Abandon(errReplaced)
}

// nameSuccessor reports whether the job is unfinished. If it is not, nothing changes.
func nameSuccessor(ctx context.Context, db pg.DB, id, successor int64) (isUnfinished bool, err error) {
	tag, err := db.Exec(ctx, `
		UPDATE covisit.river_job SET metadata = metadata || jsonb_build_object('replaced_by', $2::bigint::text)
		WHERE id = $1 AND finalized_at IS NULL AND NOT `+cancelRequested, id, successor)
	if err != nil {
		return false, fmt.Errorf("replacing job %d: %w", id, err)
	}
	return tag.RowsAffected() > 0, nil
}
