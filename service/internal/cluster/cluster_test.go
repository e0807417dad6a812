package cluster_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/service/internal/cluster"
	"github.com/covisit/covisit/store"
)

// Whole builds are tested on a real cluster, in cmd/covisit-spark. These tests are of the failures.

// failingSession gets halfway through a step, and then fails.
type failingSession struct {
	step   cluster.Step
	closed bool
}

var errLostExecutor = errors.New("lost an executor")

func (s *failingSession) Run(_ context.Context, step cluster.Step) error {
	s.step = step
	step.Progress(0.5)

	return errLostExecutor
}

func (s *failingSession) Close() { s.closed = true }

func TestAFailedStepNamesItsTableAndLeavesTheProgressWhereItWas(t *testing.T) {
	t.Parallel()

	var (
		session failingSession
		done    float64
	)
	connect := func(context.Context) (cluster.Session, error) { return &session, nil }

	build, err := cluster.Start(t.Context(), &store.Build{Progress: func(share float64) { done = share }},
		cluster.Options{Connect: connect, Role: "cluster"})
	require.NoError(t, err)
	assert.Equal(t, "cluster", build.Staged.Role)

	err = build.Fill(t.Context(), cluster.Step{Left: 2}, "pairs", 0.5, 1)
	require.ErrorIs(t, err, errLostExecutor)
	assert.ErrorContains(t, err, "compute the pairs")
	assert.Equal(t, "pairs", session.step.Output)
	assert.Equal(t, 2, session.step.Left)
	assert.Equal(t, 0.75, done)

	build.Close()
	assert.True(t, session.closed)
}
