package store

import (
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
)

// These errors are returned as they are, and so is an error from a function that the caller passed in.
// An error from Postgres is wrapped with what was being done.
var (
	// ErrNoDataset says that no dataset has that name.
	ErrNoDataset = errors.New("no such dataset")
	// ErrNoRecord says that the dataset has no record with that ID.
	ErrNoRecord = errors.New("no such record")
	// ErrNoJob says that no job has that ID.
	ErrNoJob = jobs.ErrNotFound
	// ErrNotCancellable says that a job has to run to its end.
	ErrNotCancellable = errors.New("the job cannot be cancelled")
	// ErrKeyReused says that an idempotency key was first used for something else.
	ErrKeyReused = errors.New("idempotency key used for another request")
)

// errDatasetDeleted cancels a job whose dataset has been deleted under it.
var errDatasetDeleted = jobs.Abandon(ErrNoDataset)

// IsUnavailable reports whether err means that the database is down, out of reach, out of resources or
// contended, so that the same call may succeed later. A write that fails so may have been committed.
func IsUnavailable(err error) bool {
	return pg.IsTransient(err)
}

// ifNoRows returns missing if err says that a query found no row, and otherwise err.
func ifNoRows(missing, err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return missing
	}
	return err
}
