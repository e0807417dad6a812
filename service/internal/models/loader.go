package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

// FirstBuildTimeout is how long a read waits for a model's first results.
const FirstBuildTimeout = 5 * time.Second

// Loader gets one model's results for a request: from the cache, or else from their tables. It never computes them.
type Loader[R modelcache.Results] struct {
	Registry *Registry
	Model    store.ModelName
	// CacheAs, unless empty, is the name under which these results are cached. It is for a part of a model's results that
	// only some requests need.
	CacheAs store.ModelName
	// Load reads the current results of a dataset from their tables.
	Load func(ctx context.Context, dataset int64) (R, store.Built, error)
	// Empty returns the results for a dataset that holds none of the model's inputs.
	Empty func() (R, error)
}

// Current returns a dataset's results as of now.
func (l Loader[R]) Current(ctx context.Context, dataset string) (R, store.Built, error) {
	versions, err := l.Registry.store.ModelVersions(ctx, dataset, l.Model)
	if err != nil {
		var none R
		return none, store.Built{}, err
	}

	return l.At(ctx, dataset, versions)
}

// At is Current for a caller that has just read the model's versions, and spares a query.
func (l Loader[R]) At(ctx context.Context, dataset string, versions store.Versions) (R, store.Built, error) {
	var none R

	if awaitsFirstBuild(versions) {
		var err error
		versions, err = l.Registry.awaitFirstBuild(ctx, dataset, l.Model, versions)
		if err != nil {
			return none, store.Built{}, err
		}
	}

	if versions.Built == 0 {
		empty, err := l.Empty()
		return empty, store.Built{}, err
	}

	key := l.key(versions.DatasetID)
	load := func(ctx context.Context) (R, store.Built, error) { return l.Load(ctx, key.Dataset) }

	results, built, err := modelcache.GetOrLoad(ctx, l.Registry.cache, key, versions.Built, load)
	if err != nil {
		return none, store.Built{}, fmt.Errorf("load the results for %s: %w", l.Model, err)
	}

	return results, built, nil
}

// CacheOnCommit returns a function for store.Outcome.Serving. It caches the results that a build has in memory, so
// that the server which built them need not load them.
func (l Loader[R]) CacheOnCommit(b *store.Build, results R) func(store.Built) {
	key := l.key(b.DatasetID)

	return func(built store.Built) { l.Registry.cache.Put(key, results, built) }
}

func (l Loader[R]) key(dataset int64) modelcache.Key {
	return modelcache.Key{Dataset: dataset, Model: cmp.Or(l.CacheAs, l.Model)}
}

// awaitsFirstBuild reports whether a model has data but no results yet.
func awaitsFirstBuild(versions store.Versions) bool { return versions.Data > 0 && versions.Built == 0 }

// awaitFirstBuild waits a moment for a model's first results, and returns the versions that name them. If they do
// not come, its error says what became of the build.
func (r *Registry) awaitFirstBuild(
	ctx context.Context, dataset string, model store.ModelName, versions store.Versions,
) (store.Versions, error) {
	var job store.Job

	deadline := time.Now().Add(FirstBuildTimeout)

	// The job is read before the versions. In the other order, a build that ended between the two would be seen as
	// finished and yet without results.
	err := r.jobs.Poll(ctx, deadline, func() (done bool, err error) {
		job, err = r.store.Job(ctx, versions.JobID)
		if err != nil && !errors.Is(err, store.ErrNoJob) {
			return false, err
		}

		versions, err = r.store.ModelVersions(ctx, dataset, model)
		if err != nil {
			return false, err
		}

		isHopeless := job.ID == versions.JobID && !mayEndBy(job, deadline)

		return isHopeless || !awaitsFirstBuild(versions), nil
	})
	if err != nil || !awaitsFirstBuild(versions) {
		return versions, err
	}

	// A newer job has been requested since the last was read.
	if job.ID != 0 && job.ID != versions.JobID {
		job = store.Job{ID: versions.JobID, State: store.JobQueued}
	}

	return versions, problem.Errorf(problem.Unavailable, "not_built", "The first build of %s %s", model, describeBuild(job))
}

// mayEndBy reports whether a job could still succeed before the deadline.
func mayEndBy(job store.Job, deadline time.Time) bool {
	if job.State == store.JobFailed {
		return job.RetryAt != nil && job.RetryAt.Before(deadline)
	}

	return job.State != store.JobCancelled
}

// describeBuild ends a sentence about a build that has given no results.
func describeBuild(job store.Job) string {
	switch {
	case job.State == store.JobFailed && job.RetryAt != nil:
		return fmt.Sprintf("(job %d) failed, and will be retried at %s or after a change of the data or the settings. "+
			"The cause: %s", job.ID, job.RetryAt.UTC().Format(time.RFC3339), *job.Error)
	case job.State == store.JobFailed:
		return fmt.Sprintf("(job %d) failed. The cause: %s", job.ID, *job.Error)
	case job.State == store.JobQueued && job.Error != nil:
		return fmt.Sprintf("(job %d) is waiting. %s", job.ID, *job.Error)
	case job.State == store.JobQueued || job.State == store.JobRunning:
		return fmt.Sprintf("is under way; try again shortly, or follow GET /v1/jobs/%d.", job.ID)
	default:
		return "was cancelled. An upload starts another, and so does a PATCH of the settings with {}."
	}
}
