package compute

import (
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func tableOf(a, b, c, d int64) contingency {
	return contingency{both: a, row: a + b, column: a + c, all: a + b + c + d}
}

func precise(x int64) *big.Float { return new(big.Float).SetPrec(300).SetInt64(x) }

// preciseLog takes square roots until x is so near 1 that the first term of a series is enough.
func preciseLog(x *big.Float) *big.Float {
	const roots = 64
	for range roots {
		x.Sqrt(x)
	}

	x.Quo(precise(0).Sub(x, precise(1)), precise(0).Add(x, precise(1)))
	return x.SetMantExp(x, roots+1)
}

// naiveLLR is 2·Σ O·ln(O/E), with so many digits that cancellation does no harm.
func naiveLLR(c contingency) float64 {
	sum, sign := precise(0), 0
	for i, cell := range [][3]int64{
		{c.both, c.row, c.column},
		{c.row - c.both, c.row, c.all - c.column},
		{c.column - c.both, c.all - c.row, c.column},
		{c.all - c.row - c.column + c.both, c.all - c.row, c.all - c.column},
	} {
		observed := precise(0).Mul(precise(cell[0]), precise(c.all))
		expected := precise(0).Mul(precise(cell[1]), precise(cell[2]))
		if i == 0 {
			sign = observed.Cmp(expected)
		}
		if cell[0] > 0 {
			sum.Add(sum, precise(0).Mul(precise(cell[0]), preciseLog(observed.Quo(observed, expected))))
		}
	}

	half, _ := sum.Float64()
	return 2 * half * float64(sign)
}

func TestLLRHasItsKnownValues(t *testing.T) {
	t.Parallel()

	assert.InDelta(t, 2.772589, tableOf(1, 0, 0, 1).llr(), 1e-6)
	assert.InDelta(t, -2.772589, tableOf(0, 1, 1, 0).llr(), 1e-6)
	assert.InDelta(t, 4730.737, tableOf(1000, 1995, 1000, 100000).llr(), 1e-3)

	for _, independent := range []contingency{tableOf(2, 4, 3, 6), tableOf(5, 0, 0, 0), tableOf(5, 5, 0, 0)} {
		assert.Zero(t, math.Float64bits(independent.llr()), "%v is 0, and not -0", independent)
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
		want := naiveLLR(table)
		require.InDelta(t, want, table.llr(), 1e-11*math.Abs(want))

		for _, figure := range []Figure{ByPMI, ByLogDice, ByTScore, ByLLR} {
			require.Equal(t, figure.of(table), figure.of(swapped))
		}
		require.Equal(t, table.llr(), tableOf(d, c, b, a).llr())
	})
}
