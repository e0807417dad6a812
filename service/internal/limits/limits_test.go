package limits_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/problem"
)

func TestOneDatasetCannotTakeAWholeSemaphore(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		exports := limits.NewExportSemaphore(limits.WithDefaults(limits.Limits{}))

		var release func()
		for range 3 {
			var err error
			release, err = exports.Acquire(t.Context(), "busy")
			require.NoError(t, err)
		}

		_, err := exports.Acquire(t.Context(), "busy")
		require.ErrorContains(t, err, "limit of 4 exports at once, or of 3 for one dataset (--max-exports)")
		assert.Equal(t, "too_many_exports", problem.Explain(err).Code)

		_, err = exports.Acquire(t.Context(), "other")
		require.NoError(t, err)

		gone, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = exports.Acquire(gone, "third")
		require.ErrorIs(t, err, context.Canceled, "a caller who left is not counted as refused")

		release()
		_, err = exports.Acquire(t.Context(), "busy")
		assert.NoError(t, err)
	})
}
