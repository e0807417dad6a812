package interruptible

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASortStopsComparingWhenItsContextEnds(t *testing.T) {
	t.Parallel()

	values := rand.New(rand.NewPCG(1, 2)).Perm(100_000)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	comparisons := 0
	err := Sort(ctx, values, func(a, b int) int {
		comparisons++
		cancel()

		return cmp.Compare(a, b)
	})
	require.ErrorIs(t, err, context.Canceled)
	assert.Less(t, comparisons, 10_000)

	require.NoError(t, Sort(t.Context(), values, cmp.Compare))
	assert.True(t, slices.IsSorted(values))
}
