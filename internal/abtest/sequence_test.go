package abtest

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Ville's inequality promises this for Poisson counts. The chance is summed over every order of the events.
func TestExactChanceOfEverExcludingTheTrueLift(t *testing.T) {
	const events = 1000

	for _, test := range []struct {
		name           string
		nullOdds, lift float64
	}{
		{"equal shares", 1, 0},
		{"a small variant", 0.1, 0},
		{"a lift", 1, 0.5},
	} {
		t.Run(test.name, func(t *testing.T) {
			odds := test.nullOdds * (1 + test.lift)
			toVariant := odds / (1 + odds)

			// inside[k] is the chance that k events fell to the variant, and the lift was never excluded.
			inside := []float64{1}
			var missed float64

			for n := 1; n <= events; n++ {
				next := make([]float64, n+1)
				for k, chance := range inside {
					next[k] += chance * (1 - toVariant)
					next[k+1] += chance * toVariant
				}

				for k, chance := range next {
					c := comparison{controlEvents: float64(n - k), variantEvents: float64(k), nullOdds: test.nullOdds}
					if chance > 0 && c.logLikelihood(math.Log1p(test.lift)) < c.logMixture()+math.Log(alpha) {
						missed += chance
						next[k] = 0
					}
				}

				inside = next
			}

			t.Logf("%.2f%%", 100*missed)
			assert.Less(t, missed, alpha)
			assert.Greater(t, missed, alpha/2, "the sequence should use most of its error rate")
		})
	}
}

// With many events the beta mixture becomes Robbins's normal mixture, whose boundary has a closed form.
func TestLargeSamplesHaveTheNormalMixturesBounds(t *testing.T) {
	for _, events := range []float64{1e4, 1e6, 1e9} {
		variance := 2 / events
		information := priorVariance / variance
		z := math.Sqrt((1 + 1/information) * (math.Log1p(information) - 2*math.Log(alpha)))

		c := comparison{controlEvents: events, variantEvents: events, nullOdds: 1}
		assert.InEpsilon(t, z*math.Sqrt(variance), math.Log1p(c.bound(maxLogRatio)), 0.01)
	}
}

func TestLogRisingIsASumOfLogarithms(t *testing.T) {
	for _, x := range []float64{4, 1e3, 0.9e6, 1.1e6, 1e18} {
		assert.InDelta(t, math.Log(x)+math.Log(x+1)+math.Log(x+2), logRising(x, 3), 1e-7, x)
	}
}
