package jobs

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/store/internal/pg"
)

// MaxRetryDelay is the longest that a failed job waits for its next attempt.
const MaxRetryDelay = 10 * time.Minute

var errCancelled = errors.New("cancelled")

// Abandon returns an error that ends an attempt and cancels its job, for that reason.
func Abandon(reason error) error {
	return river.JobCancel(reason)
}

// retryDelay gives 1, 8, 27… seconds, up to MaxRetryDelay. River's own delays grow to days.
func retryDelay(earlierFailures int) time.Duration {
	n := earlierFailures + 1
	return min(time.Duration(n*n*n)*time.Second, MaxRetryDelay)
}

type retryPolicy struct{}

func (retryPolicy) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(retryDelay(len(job.Errors)))
}

// addresses matches URLs, and hosts with a port.
var addresses = regexp.MustCompile(`[\w:]+://[^\s"']+|(\[[[:xdigit:]:]+\]|[\w./-]*[\w]):\d{2,5}\b`)

// redactedError is a failure without its addresses and stack. River stores its text with the job, where any key can
// read it. Only the log gets the whole cause.
type redactedError struct{ cause error }

func (e redactedError) Unwrap() error { return e.cause }

func (e redactedError) Error() string {
	if shortage, ok := errors.AsType[*memory.ShortageError](e.cause); ok {
		return shortage.Error()
	}
	if pg.IsNetworkFailure(e.cause) {
		return "A connection failed. The server's log has the cause, under this job's ID."
	}

	// An error from a Spark cluster has its stack on the later lines.
	firstLine, _, _ := strings.Cut(e.cause.Error(), "\n")
	return addresses.ReplaceAllString(firstLine, "(address)")
}

// failureLog logs failed attempts as errors. River itself logs them at a level that warningsOnly drops.
type failureLog struct{ log *slog.Logger }

func (l failureLog) HandleError(ctx context.Context, job *rivertype.JobRow, err error) *river.ErrorHandlerResult {
	if redacted, ok := errors.AsType[redactedError](err); ok {
		err = redacted.cause
	}
	l.log.ErrorContext(ctx, "job failed", "job", job.ID, "attempt", job.Attempt, "error", err)
	return nil
}

func (l failureLog) HandlePanic(
	ctx context.Context, job *rivertype.JobRow, cause any, trace string,
) *river.ErrorHandlerResult {
	l.log.ErrorContext(ctx, "job panicked", "job", job.ID, "attempt", job.Attempt, "error", cause, "stack", trace)
	return nil
}

// warningsOnly keeps River's routine messages out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
