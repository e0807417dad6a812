package contingency_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/contingency"
	"github.com/covisit/covisit/internal/contingency/contingencytest"
)

func tableOf(a, b, c, d int64) contingency.Table {
	return contingency.Table{Both: a, Row: a + b, Column: a + c, All: a + b + c + d}
}

func TestLLRHasItsKnownValues(t *testing.T) {
	t.Parallel()

	assert.InDelta(t, 2.772589, tableOf(1, 0, 0, 1).LLR(), 1e-6)
	assert.InDelta(t, -2.772589, tableOf(0, 1, 1, 0).LLR(), 1e-6)
	assert.InDelta(t, 4730.737, tableOf(1000, 1995, 1000, 100000).LLR(), 1e-3)

	for _, independent := range []contingency.Table{tableOf(2, 4, 3, 6), tableOf(5, 0, 0, 0), tableOf(5, 5, 0, 0)} {
		assert.Zero(t, math.Float64bits(independent.LLR()), "%v is 0, and not -0", independent)
	}
}

func TestLLRIsAccurateAndSymmetric(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.Int64Range(0, 1<<50)
		a, b, c, d := cell.Draw(t, "a")+1, cell.Draw(t, "b"), cell.Draw(t, "c"), cell.Draw(t, "d")
		if rapid.Bool().Draw(t, "nearly independent") {
			factor := rapid.Int64Range(1, 1000).Draw(t, "factor")
			c, d = a*factor, b*factor+1
		}

		table, swapped := tableOf(a, b, c, d), tableOf(a, c, b, d)
		want := contingencytest.NaiveLLR(table)
		require.InDelta(t, want, table.LLR(), 1e-11*math.Abs(want))

		require.Equal(t, table.PMI(), swapped.PMI())
		require.Equal(t, table.LogDice(), swapped.LogDice())
		require.Equal(t, table.TScore(), swapped.TScore())
		require.Equal(t, table.LLR(), swapped.LLR())
		require.Equal(t, table.LLR(), tableOf(d, c, b, a).LLR())
	})
}
