package compute

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func unitCost(int32) int { return 1 }

func TestRowJobDoesEachRowOnceAndReportsProgress(t *testing.T) {
	t.Parallel()

	var reports []float64
	visits := make([]int, 10_001)
	job := rowJob{rows: len(visits), workers: 4, cost: unitCost, progress: func(done float64) {
		reports = append(reports, done)
	}}
	require.NoError(t, job.run(t.Context(), func() func(int32) {
		return func(row int32) { visits[row]++ }
	}))
	for row, n := range visits {
		require.Equal(t, 1, n, "row %d", row)
	}

	assert.IsIncreasing(t, reports)
	assert.LessOrEqual(t, len(reports), 100)
	assert.InDelta(t, 1, reports[len(reports)-1], 0)
}

func TestRowJobStartsNoRowOnceCancelled(t *testing.T) {
	t.Parallel()

	const workers = 3
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var started atomic.Int32
	err := rowJob{rows: 1000, workers: workers, cost: unitCost}.run(ctx, func() func(int32) {
		return func(int32) {
			if started.Add(1) == workers {
				cancel()
			}
			<-ctx.Done()
		}
	})
	require.ErrorIs(t, err, context.Canceled)
	assert.EqualValues(t, workers, started.Load())
}

func TestAWorkersPanicReachesTheCaller(t *testing.T) {
	t.Parallel()

	job := rowJob{rows: 1000, workers: 3, cost: func(int32) int { return 1 }}
	assert.Panics(t, func() {
		_ = job.run(t.Context(), func() func(int32) { return func(row int32) { _ = make([]int, 500)[row] } })
	})
}
