package abtest

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func split(shares []float64, users ...int64) []Variant {
	variants := make([]Variant, len(users))
	for i := range variants {
		variants[i] = Variant{Share: shares[i], Sums: Sums{Users: users[i]}}
	}

	return variants
}

func TestSampleRatioP(t *testing.T) {
	halves := []float64{0.5, 0.5}

	// Chi-square's tail is erfc(√(x/2)) with one degree of freedom, exp(-x/2) with two, and that times 1 + x/2 with four.
	for _, test := range []struct {
		name     string
		variants []Variant
		p        float64
	}{
		{"an exact split", split(halves, 500, 500), 1},
		{"two standard deviations", split(halves, 5100, 4900), 0.04550026},
		{"unequal shares", split([]float64{0.9, 0.1}, 8910, 1090), 0.00269980},
		{"three variants", split([]float64{1, 1, 1}, 120, 100, 80), math.Exp(-4)},
		{"five variants", split([]float64{1, 1, 1, 1, 1}, 120, 100, 100, 100, 80), 5 * math.Exp(-4)},
		{"no users", split(halves, 0, 0), 1},
		{"no share and no users", split([]float64{0.5, 0.5, 0}, 5100, 4900, 0), 0.04550026},
		{"users without a share", split([]float64{1, 0}, 100, 1), 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			assert.InDelta(t, test.p, sampleRatioP(test.variants), 1e-8)
		})
	}
}

func TestSampleRatioMismatch(t *testing.T) {
	for _, test := range []struct {
		name     string
		variants []Variant
		mismatch bool
	}{
		{"p just over 0.001", split([]float64{0.5, 0.5}, 5164, 4836), false},
		{"p just under 0.001", split([]float64{0.5, 0.5}, 5165, 4835), true},
		{"one early user in a small variant", split([]float64{0.99, 0.01}, 2, 1), false},
		{"many in a small variant", split([]float64{0.99, 0.01}, 50, 50), true},
	} {
		t.Run(test.name, func(t *testing.T) {
			assert.Equal(t, test.mismatch, Analyze(test.variants, 0, CTR).SampleRatioMismatch)
		})
	}
}
