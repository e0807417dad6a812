package store

import (
	"context"
	"errors"
	"net"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river/rivertype"
)

var errSuperseded = errors.New("a later job has taken over")

// buildOrRest has a failure delay the holding's next job too, or a stream of uploads would get past the back-off. Each
// new job starts without errors, so the rest grows with the time that the results have been stale.
func (w *buildWorker) buildOrRest(ctx context.Context, b *Build, job *rivertype.JobRow) (Outcome, error) {
	failed := true // A panic leaves it so.
	defer func() {
		if failed && ctx.Err() == nil {
			// If this fails too, the next job only comes early.
			_, _ = w.pool.Exec(ctx, `
				UPDATE covisit.models SET cooldown_until = now() + greatest($3::interval, least(now() - coalesce(stale_since, now()), $4::interval))
				WHERE dataset_id = $1 AND name = $2`, b.DatasetID, b.Model, retryDelay(job), maxRetryDelay)
		}
	}()
	outcome, err := w.build(ctx, b)
	failed = err != nil
	return outcome, err
}

// lastError is what the job j shows of its last failure. River gives only a panic a trace.
const lastError = `CASE
	WHEN j.errors[cardinality(j.errors)] ->> 'trace' <> '' THEN 'The server failed. Its log has the cause, under this job''s ID.'
	ELSE j.errors[cardinality(j.errors)] ->> 'error' END`

// addresses matches URLs, and hosts with a port.
var addresses = regexp.MustCompile(`[\w:]+://[^\s"']+|(\[[[:xdigit:]:]+\]|[\w./-]*[\w]):\d{2,5}\b`)

// jobError is a failure as River stores it, and so as any key can read it. Only the log gets the whole cause.
type jobError struct{ cause error }

func (e jobError) Unwrap() error { return e.cause }

func (e jobError) Error() string {
	_, connecting := errors.AsType[*pgconn.ConnectError](e.cause)
	if _, network := errors.AsType[*net.OpError](e.cause); connecting || network {
		return "A connection failed. The server's log has the cause, under this job's ID."
	}
	first, _, _ := strings.Cut(e.cause.Error(), "\n") // A cluster's stack follows.
	return addresses.ReplaceAllString(first, "(address)")
}
