package jobs_test

import (
	"context"
	"errors"
	"os"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/ratings"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// withQueuedBuild returns a server that has no worker, and a build that waits for one.
func withQueuedBuild(t *testing.T) (*servicetest.Server, store.Job) {
	t.Helper()

	server := servicetest.New(t, servicetest.Options{})
	uploads := ratings.New(server.Store, server.Uploader, server.Models, server.Catalog)

	report, err := uploads.Upload(t.Context(), ratings.Upload{Upload: servicetest.Upload("ann,tea,5\n")})
	require.NoError(t, err)

	return server, *report.Job
}

func TestAKeySeesAndCancelsOnlyItsDatasetsJobs(t *testing.T) {
	t.Parallel()
	server, build := withQueuedBuild(t)

	id := strconv.FormatInt(build.ID, 10)
	owner, stranger := auth.Key{Datasets: []string{servicetest.Dataset}}, auth.Key{Datasets: []string{"other"}}
	firstPage := jobs.Query{Page: paging.Page{Limit: 10}}

	listed, err := server.Jobs.List(t.Context(), stranger, firstPage)
	require.NoError(t, err)
	assert.Empty(t, listed.Results)

	listed, err = server.Jobs.List(t.Context(), owner, firstPage)
	require.NoError(t, err)
	assert.Len(t, listed.Results, 1)

	_, err = server.Jobs.Cancel(t.Context(), stranger, id)
	servicetest.RequireCode(t, "dataset_forbidden", err)

	_, err = server.Jobs.Get(t.Context(), owner, "no number")
	servicetest.RequireCode(t, "job_not_found", err)

	cancelled, err := server.Jobs.Cancel(t.Context(), owner, id)
	require.NoError(t, err)
	assert.Equal(t, store.JobCancelled, cancelled.State)
}

func TestAwaitingTheJobOfADeletedDatasetEnds(t *testing.T) {
	t.Parallel()
	server, build := withQueuedBuild(t)

	assert.Equal(t, store.JobQueued, server.Jobs.Await(t.Context(), build, time.Now()).State)

	require.NoError(t, server.Datasets.Delete(t.Context(), servicetest.Dataset))

	assert.Equal(t, store.JobCancelled, server.Jobs.Await(t.Context(), build, time.Now().Add(servicetest.Wait)).State)
}

func TestWhatEndsAPoll(t *testing.T) {
	t.Parallel()

	// The clock is synctest's. What interrupts does so after 1,001 ms, which is between two polls.
	const interruptAt = 1001 * time.Millisecond
	failure := errors.New("no database")

	type poll struct {
		service *jobs.Service
		drain   func()
		cancel  func()
		finish  func(err error)
	}

	for name, c := range map[string]struct {
		interrupt func(poll)
		took      time.Duration
		err       error
	}{
		"the deadline":  {func(poll) {}, time.Minute, nil},
		"draining":      {func(p poll) { p.drain() }, interruptAt, nil},
		"the caller":    {func(p poll) { p.cancel() }, interruptAt, context.Canceled},
		"a job's end":   {func(p poll) { p.finish(nil); p.service.NotifyEnded() }, interruptAt, nil},
		"a failed look": {func(p poll) { p.finish(failure); p.service.NotifyEnded() }, interruptAt, failure},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()

				draining, finished := make(chan struct{}), make(chan error, 1)
				p := poll{jobs.New(nil, draining), func() { close(draining) }, cancel, func(err error) { finished <- err }}
				time.AfterFunc(interruptAt, func() { c.interrupt(p) })

				started := time.Now()
				err := p.service.Poll(ctx, started.Add(time.Minute), func() (bool, error) {
					select {
					case err := <-finished:
						return err == nil, err
					default:
						return false, nil
					}
				})

				assert.ErrorIs(t, err, c.err)
				assert.Equal(t, c.took, time.Since(started))
			})
		})
	}
}
