package problem

import (
	"context"
	"errors"
	"syscall"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/store"
)

// Explain returns what may be said to the caller about an error. The text of an error that it does not know may
// name hosts or hold SQL, so none of it is passed on.
func Explain(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}

	if shortage, ok := errors.AsType[*memory.ShortageError](err); ok {
		return explainShortage(shortage)
	}

	switch {
	case errors.Is(err, store.ErrNoDataset):
		return Errorf(NotFound, "dataset_not_found",
			"No dataset has this name. An upload creates one, and GET /v1/datasets lists them.")

	case errors.Is(err, store.ErrNoJob):
		return Errorf(NotFound, "job_not_found",
			"No job has this ID. Jobs are kept for a week, and GET /v1/jobs lists them.")

	case errors.Is(err, store.ErrNotCancellable):
		return Errorf(Conflict, "job_not_cancellable",
			"An erasure or a merge cannot be cancelled: it is already in force, and the job only completes it.")

	case errors.Is(err, store.ErrKeyReused):
		return Errorf(Conflict, "idempotency_key_reused",
			"This Idempotency-Key was used in the last 24 hours with another body or other parameters. "+
				"Send a new key with each new upload.")

	case errors.Is(err, store.ErrResultsReplaced):
		return Errorf(Unavailable, "results_replaced",
			"A build replaced the results while they were being read; try again.")

	case errors.Is(err, store.ErrNoKey):
		return Errorf(NotFound, "key_not_found", "No key has this ID. GET /v1/keys lists them.")

	case errors.Is(err, store.ErrNotFirstKey):
		return ErrKeyRequired

	case errors.Is(err, store.ErrTokenEnded):
		return Errorf(Unauthorized, "token_ended",
			"The token has ended: its key was revoked, its user merged or erased, or its dataset deleted. Get a new one.")

	case errors.Is(err, store.ErrNoAdmin):
		return Errorf(Conflict, "admin_key_needed",
			`That would leave no key that can manage keys. First make one with {"role": "admin"} and no "datasets".`)

	case errors.Is(err, context.DeadlineExceeded):
		return Errorf(Unavailable, "timeout", "The request took too long; try again shortly.")

	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return Errorf(Unavailable, "disk_full",
			"The disk that holds the server's temporary files is full, so nothing was changed. "+
				"Free some space or set TMPDIR to a larger disk, and try again.")

	case store.IsUnavailable(err):
		return ErrDatabaseDown

	default:
		return Errorf(Internal, "internal", "The server failed. Its log has the cause, under this request's ID.")
	}
}

func explainShortage(shortage *memory.ShortageError) *Error {
	if shortage.Temporary {
		return Errorf(Unavailable, "memory_busy", "%s", shortage)
	}

	return Errorf(Unusable, "not_enough_memory", "%s", shortage)
}
