package limits

import (
	"context"
	"time"

	"github.com/covisit/covisit/internal/gate"
	"github.com/covisit/covisit/service/internal/problem"
)

// acquireTimeout is how long a request waits for its turn before it is told to try again.
const acquireTimeout = time.Second

// Semaphore bounds how many requests of a costly sort run at once. One dataset may have three quarters of them, so
// that it cannot shut the others out.
type Semaphore struct {
	gate *gate.Gate
	full *problem.Error
}

// NewUploadSemaphore returns the semaphore for large uploads.
func NewUploadSemaphore(l Limits) *Semaphore { return newSemaphore(l.Uploads, "uploads") }

// NewExportSemaphore returns the semaphore for exports.
func NewExportSemaphore(l Limits) *Semaphore { return newSemaphore(l.Exports, "exports") }

// newSemaphore takes the plural noun that is in both the error's code and the name of the limit's flag.
func newSemaphore(total int, what string) *Semaphore {
	perDataset := max(total*3/4, 1)

	return &Semaphore{
		gate: gate.New(total, perDataset),
		full: problem.Errorf(problem.Unavailable, "too_many_"+what,
			"This server is at its limit of %d %s at once, or of %d for one dataset (--max-%s). Try again shortly.",
			total, what, perDataset, what),
	}
}

// Acquire waits a moment for the dataset's turn. The function that it returns may be called more than once.
func (s *Semaphore) Acquire(ctx context.Context, dataset string) (release func(), err error) {
	waiting, cancel := context.WithTimeout(ctx, acquireTimeout)
	defer cancel()

	release, err = s.gate.Enter(waiting, dataset)
	switch {
	case err == nil:
		return release, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	default:
		return nil, s.full
	}
}
