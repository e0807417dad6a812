package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
)

// awaitBuild is for the job of an erasure or a merge. It returns nil if a model has reached a version. Otherwise its error snoozes the
// job or, if the model's build has failed or been cancelled, fails it. Either way the job is woken when one of the
// dataset's builds succeeds. status starts the error, and says what the results lack.
func awaitBuild(
	ctx context.Context, tx pgx.Tx, dataset int64, model ModelName, version int64, since time.Time, status string,
) error {
	var built, buildID int64
	err := tx.QueryRow(ctx, `
		SELECT built_version, coalesce(job_id, 0) FROM covisit.models WHERE dataset_id = $1 AND name = $2`,
		dataset, model).Scan(&built, &buildID)
	if err != nil {
		return ifNoRows(errDatasetDeleted, fmt.Errorf("reading the versions of %s: %w", model, err))
	}
	if built >= version {
		return nil
	}

	build, err := jobByID(ctx, tx, buildID)
	if err != nil && !errors.Is(err, ErrNoJob) {
		return err
	}

	status = fmt.Sprintf("%s, whose build (job %d)", status, buildID)
	switch {
	case build.State == JobFailed:
		return fmt.Errorf("%s has failed: %s", status, *build.Error)
	case errors.Is(err, ErrNoJob) || (build.State == JobCancelled && build.Result == nil):
		return fmt.Errorf("%s is cancelled; a PATCH of the settings with {} starts another", status)
	case build.Error != nil:
		return jobs.Wait(jobs.PollDelay(since), fmt.Sprintf("%s is waiting: %s", status, *build.Error))
	default:
		return jobs.Snooze(jobs.PollDelay(since))
	}
}
