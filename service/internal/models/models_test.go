package models_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/cluster"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/ratings"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// userCount is the results of a model that counts the users who have ratings.
type userCount int64

func (userCount) Bytes() int { return 8 }

// census is that model. It is a second one on ratings, and reads the catalog too.
type census struct {
	loader    models.Loader[userCount]
	forgotten atomic.Int64
}

func registerCensus(registry *models.Registry) *census {
	c := &census{}
	c.loader = models.Loader[userCount]{
		Registry: registry,
		Model:    "census",
		Empty:    func() (userCount, error) { return 0, nil },
		Load: func(context.Context, int64) (userCount, store.Built, error) {
			return 0, store.Built{}, os.ErrNotExist // It has no tables, so it serves only where it was built.
		},
	}

	registry.Register(models.Definition{
		Name:   "census",
		Inputs: []store.Kind{store.KindRatings, store.KindItems},
		Forget: c.forgotten.Store,
		Build: func(ctx context.Context, b *store.Build, all settings.Settings) (store.Outcome, error) {
			var users userCount
			if err := b.Ratings().EachUser(ctx, false, func(store.RatingColumns) { users++ }); err != nil {
				return store.Outcome{}, err
			}

			outcome, err := models.NewOutcome(all.Ratings, map[string]int64{"users": int64(users)})
			outcome.Serving = c.loader.CacheOnCommit(b, users)

			return outcome, err
		},
	})

	return c
}

func TestANewModelNeedsOnlyItsDefinition(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	uploads := ratings.New(server.Store, server.Uploader, server.Models, server.Catalog)
	c := registerCensus(server.Models)
	server.Work()

	// A build's job ends a moment before the results are cached, so this waits for them too.
	requireUsers := func(want userCount) (version int64) {
		t.Helper()

		require.EventuallyWithT(t, func(t *assert.CollectT) {
			versions, err := server.Store.ModelVersions(context.Background(), servicetest.Dataset, "census")
			require.NoError(t, err)
			require.Equal(t, versions.Data, versions.Built)

			users, built, err := c.loader.At(context.Background(), servicetest.Dataset, versions)
			require.NoError(t, err)
			require.Equal(t, want, users)

			version = built.Version
		}, servicetest.Wait, 10*time.Millisecond)

		return version
	}

	server.Patch(`{}`)
	assert.Zero(t, requireUsers(0), "a dataset without its inputs has the empty results")

	_, err := uploads.Upload(t.Context(), ratings.Upload{Upload: servicetest.UploadAndWait("ann,tea,5\nbob,tea,4\n")})
	require.NoError(t, err)
	afterRatings := requireUsers(2)

	server.PutItems("item,title\ntea,Tea\n")
	assert.Greater(t, requireUsers(2), afterRatings, "a write to either input has it rebuilt")

	erasure := datasets.Erasure{Dataset: servicetest.Dataset, Wait: servicetest.Wait}
	job, err := server.Datasets.EraseUser(t.Context(), erasure, "ann")
	require.NoError(t, err)
	require.Equal(t, store.JobDone, job.State)

	versions, err := server.Store.ModelVersions(t.Context(), servicetest.Dataset, "census")
	require.NoError(t, err)
	assert.Equal(t, versions.Data, versions.Built, "an erasure is done only when every model is")
	requireUsers(1)

	require.NoError(t, server.Datasets.Delete(t.Context(), servicetest.Dataset))
	assert.Equal(t, versions.DatasetID, c.forgotten.Load())
}

func TestAReadBeforeTheFirstBuildSaysWhatBecameOfIt(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	service := ratings.New(server.Store, server.Uploader, server.Models, server.Catalog)
	server.Drain() // So that reads do not wait.

	report, err := service.Upload(t.Context(), ratings.Upload{Upload: servicetest.Upload("ann,tea,5\n")})
	require.NoError(t, err)

	_, err = service.Popular(t.Context(), servicetest.FirstPage(1))
	servicetest.RequireCode(t, "not_built", err)
	assert.ErrorContains(t, err, "The first build of ratings is under way")

	_, err = server.Jobs.Cancel(t.Context(), auth.Key{}, strconv.FormatInt(report.Job.ID, 10))
	require.NoError(t, err)

	_, err = service.Popular(t.Context(), servicetest.FirstPage(1))
	assert.ErrorContains(t, err, "The first build of ratings was cancelled")
}

func TestAChangeOfSettingsOutdatesOnlyTheModelsThatItAffects(t *testing.T) {
	t.Parallel()

	registry := models.NewRegistry(nil, nil, memory.NewBudget(1<<30), 1, nil)
	registry.Register(models.Definition{Name: "plain"})
	registry.Register(models.Definition{
		Name:           "windowed",
		SettingsDiffer: func(before, after settings.Settings) bool { return before.Texts.Window != after.Texts.Window },
	})
	registry.Register(models.Definition{
		Name: "distributed",
		BuildOnSpark: func(context.Context, *cluster.Build, settings.Settings) (store.Outcome, error) {
			return store.Outcome{}, nil
		},
	})

	outdatedBy := func(after settings.Settings) []store.ModelName {
		return registry.Outdated(settings.Change{After: after})
	}

	assert.Empty(t, outdatedBy(settings.Settings{Texts: settings.Texts{Lowercase: true}}))
	assert.Equal(t, []store.ModelName{"windowed"}, outdatedBy(settings.Settings{Texts: settings.Texts{Window: 3}}))
	assert.Equal(t, []store.ModelName{"distributed"}, outdatedBy(settings.Settings{Engine: settings.EngineSpark}))

	assert.Panics(t, func() { registry.Register(models.Definition{Name: "plain"}) })
}

func TestABuildThatPanicsIsRecordedAsFailed(t *testing.T) {
	t.Parallel()

	metrics := prometheus.NewRegistry()
	registry := models.NewRegistry(nil, nil, memory.NewBudget(1<<30), 1, metrics)
	registry.Register(models.Definition{
		Name:  "faulty",
		Build: func(context.Context, *store.Build, settings.Settings) (store.Outcome, error) { panic("boom") },
	})

	assert.Panics(t, func() { _, _ = registry.Build(t.Context(), &store.Build{Model: "faulty", Settings: []byte("{}")}) })

	page := httptest.NewRecorder()
	promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	assert.Contains(t, page.Body.String(), `covisit_build_duration_seconds_count{kind="faulty",outcome="failed"} 1`)
}

func TestAModelOfALaterReleaseIsNotBuilt(t *testing.T) {
	t.Parallel()

	registry := models.NewRegistry(nil, nil, memory.NewBudget(1<<30), 1, nil)
	build := &store.Build{Model: "later", Settings: json.RawMessage("{}")}

	_, err := registry.Build(t.Context(), build)
	assert.EqualError(t, err, "this server cannot build later; upgrade it")

	_, err = registry.BuildOnSpark(t.Context(), build, cluster.Options{})
	assert.EqualError(t, err, "this covisit-spark cannot build later; upgrade it")
}
