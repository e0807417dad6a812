package compute

import (
	"math"
	"slices"
	"strconv"
)

// axis is one hyperparameter of a recipe: a coordinate along which a search moves a step at a time.
type axis struct {
	// step changes the recipe by one step in a direction, and reports whether there was a valid one to take.
	step func(r *Recipe, d direction) bool
	// significance is the number of standard errors by which a step must gain to be kept.
	significance float64
}

type direction int

const (
	up   direction = 1
	down direction = -1
)

const (
	usualSignificance  = 0.5
	costlySignificance = 1 // for steps that slow every later build
)

// grid returns the axis on which a field of a recipe takes the given values, in order.
func grid[T int | float64 | Preference](field func(*Recipe) *T, values ...T) axis {
	step := func(r *Recipe, d direction) bool {
		next := slices.Index(values, *field(r)) + int(d)
		if next < 0 || next >= len(values) {
			return false
		}

		*field(r) = values[next]
		return true
	}

	return axis{step: step, significance: usualSignificance}
}

// costly returns the same axis, on which a step needs stronger evidence.
func (a axis) costly() axis {
	a.significance = costlySignificance
	return a
}

var (
	keepAxis = grid(func(r *Recipe) *int { return &r.Keep },
		10, 20, 50, 100, 200, 300, 500)
	minSupportAxis = grid(func(r *Recipe) *int { return &r.MinSupport },
		1, 2, 3, 5, 10, 20, 50, 100)
	preferenceAxis = grid(func(r *Recipe) *Preference { return &r.Preference },
		PreferBinary, PreferLog, PreferRating)

	rp3AlphaAxis = grid(func(r *Recipe) *float64 { return &r.Parameters.RP3.Alpha },
		0, 0.2, 0.4, 0.55, 0.7, 0.85, 1, 1.25, 1.5)
	rp3BetaAxis = grid(func(r *Recipe) *float64 { return &r.Parameters.RP3.Beta },
		0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 1)
	rp3GammaAxis = grid(func(r *Recipe) *float64 { return &r.Parameters.RP3.Gamma },
		0, 0.25, 0.5, 0.75, 1, 1.5)

	ridgeAlphaAxis = grid(func(r *Recipe) *float64 { return &r.Parameters.Ridge.Alpha },
		-0.4, -0.2, 0, 0.1, 0.2, 0.3, 0.4, 0.55, 0.7, 1)
	ridgeBetaAxis = grid(func(r *Recipe) *float64 { return &r.Parameters.Ridge.Beta },
		-0.6, -0.4, -0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.45, 0.6)
	ridgeDiscountAxis = grid(func(r *Recipe) *float64 { return &r.Parameters.Ridge.Discount },
		0, 0.2, 0.4, 0.6, 0.8, 1)
	ridgePredictorsAxis = grid(func(r *Recipe) *int { return &r.Parameters.Ridge.Candidates },
		10, 25, 50, 100, 150, 250).costly()
	// ridgeGrowthAxis has a single step, from the cheap number of predictors that a search starts with to the default.
	ridgeGrowthAxis = grid(func(r *Recipe) *int { return &r.Parameters.Ridge.Candidates },
		50, 150).costly()
	// ridgeLambdaAxis doubles or halves λ.
	ridgeLambdaAxis = axis{
		step:         func(r *Recipe, d direction) bool { return r.scaleLambda(math.Pow(2, float64(d))) },
		significance: usualSignificance,
	}

	spectralVectorsAxis = grid(func(r *Recipe) *int { return &r.Parameters.Spectral.Vectors },
		4, 8, 16, 32, 64, 128, 256).costly()
)

// ridgeGammaAxis returns the axis of ridge's γ. A change of γ changes the size of H, so λ is scaled along with the
// trace of H. Otherwise a step would mostly test a different strength of penalty.
func ridgeGammaAxis(baskets matrix) axis {
	// A basket of d items adds d^−γ to each of d cells on the diagonal.
	trace := func(gamma float64) float64 {
		sum := 0.0
		for _, term := range baskets.sizePowers(1 - gamma) {
			sum += term
		}
		return sum
	}

	gammas := grid(func(r *Recipe) *float64 { return &r.Parameters.Ridge.Gamma }, 0, 0.25, 0.5, 0.75, 1)
	step := func(r *Recipe, d direction) bool {
		before := r.Parameters.Ridge.Gamma
		if !gammas.step(r, d) {
			return false
		}
		return r.scaleLambda(trace(r.Parameters.Ridge.Gamma) / trace(before))
	}

	return axis{step: step, significance: gammas.significance}
}

// scaleLambda multiplies λ by a factor, and rounds it to three digits for people to read. It reports whether λ is
// still in range.
func (r *Recipe) scaleLambda(factor float64) bool {
	rounded := strconv.FormatFloat(r.Parameters.Ridge.Lambda*factor, 'e', 2, 64)
	lambda, err := strconv.ParseFloat(rounded, 64)
	r.Parameters.Ridge.Lambda = lambda

	return err == nil && r.Parameters.Check() == nil
}

// shareAxis returns the axis of a measure's share in a blend. It takes no step that would leave every share 0.
func shareAxis(measure Measure) axis {
	shares := grid(func(r *Recipe) *float64 { return r.Parameters.Blend.share(measure) }, 0, 0.15, 0.3, 0.6, 1, 2, 4)
	step := func(r *Recipe, d direction) bool {
		if !shares.step(r, d) {
			return false
		}
		return r.Parameters.Check() == nil
	}

	return axis{step: step, significance: shares.significance}
}
