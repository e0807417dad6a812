// Package interruptible has versions of long library operations that stop when a context ends.
package interruptible

import (
	"context"
	"slices"
)

// Sort is slices.SortFunc, but returns the context's error soon after ctx ends. The values are then in no useful order.
func Sort[T any](ctx context.Context, values []T, compare func(a, b T) int) error {
	const comparisonsPerCheck = 1 << 12

	comparisons := 0
	ended := false
	slices.SortFunc(values, func(a, b T) int {
		comparisons++
		if comparisons%comparisonsPerCheck == 0 {
			ended = ctx.Err() != nil
		}

		// The sort gets through values that are all equal in linear time.
		if ended {
			return 0
		}

		return compare(a, b)
	})

	return ctx.Err()
}
