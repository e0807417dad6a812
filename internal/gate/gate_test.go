package gate

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOneNameCannotFillTheGate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(3, 2)
		var leaves []func()
		enters := func(name string) bool {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()

			leave, err := g.Enter(ctx, name)
			if err == nil {
				leaves = append(leaves, leave)
			}
			return err == nil
		}

		require.True(t, enters("a"))
		require.True(t, enters("a"))
		require.False(t, enters("a"), "the name is at its limit")
		require.True(t, enters("b"))
		require.False(t, enters("c"), "the gate is full")

		leaves[0]()
		leaves[0]()
		require.True(t, enters("c"))
		require.False(t, enters("c"), "leaving twice must make room only once")

		for _, leave := range leaves {
			leave()
		}
		require.Empty(t, g.names)
	})
}
