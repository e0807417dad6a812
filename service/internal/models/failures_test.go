package models_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// startWithBuild returns a working server with a model "test" of the catalog, which depends on ratings.min_support.
func startWithBuild(t *testing.T, build func(context.Context, *servicetest.Server, settings.Settings) error) *servicetest.Server {
	t.Helper()

	server := servicetest.New(t, servicetest.Options{})
	server.Models.Register(models.Definition{
		Name:   "test",
		Inputs: []store.Kind{store.KindItems},
		SettingsDiffer: func(before, after settings.Settings) bool {
			return before.Ratings.MinSupport != after.Ratings.MinSupport
		},
		Build: func(ctx context.Context, _ *store.Build, current settings.Settings) (store.Outcome, error) {
			return store.Outcome{}, build(ctx, server, current)
		},
	})
	server.Work()
	server.PutItems("item,title\ntea,Tea\n")

	return server
}

func newestJob(t *testing.T, server *servicetest.Server) store.Job {
	t.Helper()

	found, err := server.Store.Jobs(t.Context(), store.JobFilter{Page: store.Page{Limit: 1}})
	require.NoError(t, err)

	return found[0]
}

func TestAReadNamesWhyTheFirstBuildFailed(t *testing.T) {
	t.Parallel()

	server := startWithBuild(t, func(ctx context.Context, server *servicetest.Server, _ settings.Settings) error {
		_, err := server.Memory.Reserve(ctx, 1<<40, "Counting", "Lower ratings.neighbors")
		return err
	})

	job := server.Jobs.Await(t.Context(), newestJob(t, server), time.Now().Add(servicetest.Wait))
	require.Equal(t, store.JobFailed, job.State)
	assert.Contains(t, *job.Error, "Lower ratings.neighbors")

	_, _, err := models.Loader[userCount]{Registry: server.Models, Model: "test"}.Current(t.Context(), servicetest.Dataset)
	servicetest.RequireCode(t, "not_built", err)
	assert.ErrorContains(t, err, *job.Error)
	assert.ErrorContains(t, err, job.RetryAt.UTC().Format(time.RFC3339))
}

func TestWhoWaitsForAReplacedBuildGetsItsSuccessor(t *testing.T) {
	t.Parallel()

	started := make(chan struct{}, 1)
	server := startWithBuild(t, func(ctx context.Context, _ *servicetest.Server, current settings.Settings) error {
		if current.Ratings.MinSupport == 1 {
			started <- struct{}{}
			<-ctx.Done()
		}

		return ctx.Err()
	})
	<-started

	slow := newestJob(t, server)
	server.Patch(`{"ratings": {"min_support": 2}}`)

	ended := server.Jobs.Await(t.Context(), slow, time.Now().Add(servicetest.Wait))
	assert.Equal(t, store.JobDone, ended.State)
	assert.Greater(t, ended.ID, slow.ID)
}

func TestChangingMaxStaleSecondsRebuildsNothing(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	server.Models.Register(models.Definition{
		Name:           "test",
		Inputs:         []store.Kind{store.KindItems},
		SettingsDiffer: func(before, after settings.Settings) bool { return before.Engine != after.Engine },
		Build: func(context.Context, *store.Build, settings.Settings) (store.Outcome, error) {
			return store.Outcome{Rest: time.Hour}, nil
		},
	})
	server.Work()
	server.PutItems("item,title\ntea,Tea\n")
	server.Patch(`{}`)

	patch := func(body string) (datasets.PatchedSettings, error) {
		return server.Datasets.PatchSettings(t.Context(), datasets.SettingsPatch{Dataset: servicetest.Dataset, Patch: []byte(body)})
	}

	for _, outOfRange := range []string{`{"max_stale_seconds": -1}`, `{"max_stale_seconds": 86401}`} {
		_, err := patch(outOfRange)
		servicetest.RequireCode(t, "bad_setting", err)
	}

	patched, err := patch(`{"max_stale_seconds": 86400}`)
	require.NoError(t, err)
	assert.Empty(t, patched.Jobs)

	// A build that is put off stays so when the limit is still far away, and starts when it is not.
	server.PutItems("item,title\njam,Jam\n")
	patched, err = patch(`{"max_stale_seconds": 600}`)
	require.NoError(t, err)
	require.Len(t, patched.Jobs, 1)
	assert.Equal(t, store.JobQueued, server.Jobs.Await(t.Context(), patched.Jobs[0], time.Now().Add(time.Second)).State)

	_, err = patch(`{"max_stale_seconds": 0}`)
	require.NoError(t, err)
	assert.Equal(t, store.JobDone, server.Jobs.Await(t.Context(), patched.Jobs[0], time.Now().Add(servicetest.Wait)).State)
}
