package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// ErrNotFound says that no job has that ID.
var ErrNotFound = errors.New("no such job")

// Job is what a user sees of a job. Its fields are those of store.Job, which describes them.
type Job struct {
	ID      int64
	Dataset string
	Type    string
	Kind    string
	// State is "queued", "running", "done", "failed" or "cancelled".
	State      string
	Progress   float64
	Result     json.RawMessage
	Error      *string
	CreatedAt  time.Time
	FinishedAt *time.Time
	RetryAt    *time.Time
}

// These fragments of SQL interpret a row of River's table of jobs.
const (
	// unfinishedStates are River's states for a job that will yet run, or is running.
	unfinishedStates = `('available', 'retryable', 'running', 'scheduled')`

	// cancelRequested holds once a job has been told to stop. River lets a running job go on until it notices.
	cancelRequested = `metadata ? 'cancel_attempted_at'`

	// state is the job's state as a user sees it. A job that River runs counts as queued until it has got its locks and
	// reports progress. It counts as cancelled as soon as that is requested, since from then on it cannot commit.
	state = `CASE
		WHEN state = 'completed' THEN 'done'
		WHEN state = 'cancelled' OR ` + cancelRequested + ` THEN 'cancelled'
		WHEN state = 'running' THEN CASE WHEN metadata ? 'progress' THEN 'running' ELSE 'queued' END
		WHEN errors IS NOT NULL THEN 'failed'
		ELSE 'queued' END`

	// lastError is what the job shows of its last failure. River records a trace only for a panic, whose text
	// is not for users.
	lastError = `CASE
		WHEN errors[cardinality(errors)] ->> 'trace' <> ''
		THEN 'The server failed. Its log has the cause, under this job''s ID.'
		ELSE errors[cardinality(errors)] ->> 'error' END`

	// selectJobs reads the fields of Job, in their order. A job's arguments may name a type to show in place of its own.
	selectJobs = `
		SELECT id, args ->> 'dataset', coalesce(args ->> 'type', kind), args ->> 'kind', shown_state,
		       CASE WHEN shown_state = 'queued' THEN 0 ELSE coalesce((metadata ->> 'progress')::float8, 0) END,
		       CASE WHEN shown_state = 'cancelled' AND metadata ? 'replaced_by'
		            THEN jsonb_build_object('replaced_by', metadata -> 'replaced_by')
		            ELSE nullif(metadata -> 'result', 'null') END,
		       CASE shown_state WHEN 'failed' THEN ` + lastError + `
		                        WHEN 'queued' THEN coalesce(` + missingSparkWorker + `, metadata ->> 'waiting') END,
		       created_at, finalized_at,
		       CASE WHEN shown_state = 'failed' AND finalized_at IS NULL THEN scheduled_at END
		FROM covisit.river_job CROSS JOIN LATERAL (SELECT ` + state + ` AS shown_state) shown `
)

// Get returns one job, or ErrNotFound.
func Get(ctx context.Context, db pg.DB, id int64) (Job, error) {
	rows, _ := db.Query(ctx, selectJobs+`WHERE id = $1`, id)
	job, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Job])
	if errors.Is(err, pgx.ErrNoRows) {
		return Job{}, ErrNotFound
	}
	if err != nil {
		return Job{}, fmt.Errorf("reading job %d: %w", id, err)
	}
	return job, nil
}

// List returns a page of the jobs of some datasets or, for nil, of all. The newest comes first.
func List(ctx context.Context, db pg.DB, datasets []string, limit, offset int) ([]Job, error) {
	query := selectJobs
	params := []any{limit, offset}
	if datasets != nil {
		// River's index on args serves @>, but not a comparison of one member.
		query += `WHERE args @> ANY (ARRAY(SELECT jsonb_build_object('dataset', name) FROM unnest($3::text[]) name))`
		params = append(params, datasets)
	}

	rows, _ := db.Query(ctx, query+` ORDER BY id DESC LIMIT $1 OFFSET $2`, params...)
	jobs, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Job])
	if err != nil {
		return nil, fmt.Errorf("listing jobs: %w", err)
	}
	return jobs, nil
}

// CountUnfinishedSQL is a query for how many jobs are queued, running, and failed but due for a retry.
// It returns a state and a count for each of the three.
const CountUnfinishedSQL = `
	SELECT wanted, (SELECT count(*) FROM covisit.river_job WHERE state IN ` + unfinishedStates + ` AND ` + state + ` = wanted)
	FROM unnest(ARRAY['queued', 'running', 'failed']) wanted`
