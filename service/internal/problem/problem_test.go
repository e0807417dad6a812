package problem_test

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

func TestExplainSeesThroughWrappingAndShowsNoneOfIt(t *testing.T) {
	t.Parallel()

	for _, c := range []struct {
		cause error
		class problem.Class
		code  string
	}{
		{problem.BadParameter("limit is %d", 0), problem.BadRequest, "bad_parameter"},
		{store.ErrNoDataset, problem.NotFound, "dataset_not_found"},
		{store.ErrKeyReused, problem.Conflict, "idempotency_key_reused"},
		{store.ErrNotFirstKey, problem.Unauthorized, "key_required"},
		{context.DeadlineExceeded, problem.Unavailable, "timeout"},
		{syscall.ENOSPC, problem.Unavailable, "disk_full"},
		{errors.New("a fault"), problem.Internal, "internal"},
	} {
		t.Run(c.code, func(t *testing.T) {
			t.Parallel()

			explained := problem.Explain(fmt.Errorf("on db.internal: %w", c.cause))

			assert.Equal(t, c.class, explained.Class)
			assert.Equal(t, c.code, explained.Code)
			assert.NotContains(t, explained.Detail, "db.internal")
		})
	}
}
