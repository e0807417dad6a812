// Package contingencytest has the definition of G², for tests to compare with.
package contingencytest

import (
	"math/big"

	"github.com/covisit/covisit/internal/contingency"
)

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

// NaiveLLR is 2·Σ O·ln(O/E), with so many digits that cancellation does no harm.
func NaiveLLR(c contingency.Table) float64 {
	sum, sign := precise(0), 0
	for i, cell := range [][3]int64{
		{c.Both, c.Row, c.Column},
		{c.Row - c.Both, c.Row, c.All - c.Column},
		{c.Column - c.Both, c.All - c.Row, c.Column},
		{c.All - c.Row - c.Column + c.Both, c.All - c.Row, c.All - c.Column},
	} {
		observed := precise(0).Mul(precise(cell[0]), precise(c.All))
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
