package cluster_test

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/cluster"
	"github.com/covisit/covisit/service/internal/ratings"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// Builds that succeed are tested on a real cluster, in cmd/covisit-spark. Here the cluster is one that fails.

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type failingSession struct {
	step   atomic.Pointer[cluster.Step]
	closed atomic.Bool
}

func (s *failingSession) Run(_ context.Context, step cluster.Step) error {
	s.step.Store(&step)

	return errors.New("lost an executor")
}

func (s *failingSession) Close() { s.closed.Store(true) }

func TestAFailedStepFailsTheBuildAndClosesTheSession(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	uploads := ratings.New(server.Store, server.Uploader, server.Models, server.Catalog)
	server.Patch(`{"engine": "spark"}`)

	_, err := uploads.Upload(t.Context(), ratings.Upload{Upload: servicetest.Upload("ann,tea,5\nann,jam,4\nbob,tea,3\n")})
	require.NoError(t, err)

	var session failingSession
	options := cluster.Options{Connect: func(context.Context) (cluster.Session, error) { return &session, nil }}

	ctx, stop := context.WithTimeout(t.Context(), servicetest.Wait)
	defer stop()

	// The worker is stopped once the first attempt has ended.
	var (
		first    sync.Once
		buildErr error
	)
	build := func(ctx context.Context, b *store.Build) (store.Outcome, error) {
		outcome, err := server.Models.BuildOnSpark(ctx, b, options)
		first.Do(func() { buildErr = err })

		return outcome, err
	}
	require.NoError(t, server.Store.Work(ctx, store.Work{Workers: 1, Spark: true, Build: build, Ended: stop}))

	require.EqualError(t, buildErr, "compute the items: lost an executor")
	assert.True(t, session.closed.Load())

	step := session.step.Load()
	assert.Equal(t, "items", step.Output)
	assert.Equal(t, int64(2), step.Tables["baskets"].Rows, "the step is told of the input that was staged")
	assert.Equal(t, settings.DefaultNeighbors, step.Recipe.Keep)
}
