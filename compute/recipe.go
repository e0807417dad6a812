package compute

import (
	"cmp"
	"fmt"
	"math"
)

// Preference says how a rating becomes the user's side of a score.
type Preference string

// The preferences.
const (
	PreferRating Preference = "rating" // the rating itself
	PreferBinary Preference = "binary" // 1, whatever the rating
	PreferLog    Preference = "log"    // ln(1 + rating), and 0 for a rating of −1 or less
)

// Of returns the preference that a rating stands for.
func (p Preference) Of(rating float64) float64 {
	switch p {
	case PreferBinary:
		return 1
	case PreferLog:
		if rating <= -1 {
			return 0
		}
		return math.Log1p(rating)
	default:
		return rating
	}
}

// Recipe is all that decides a user's scores, besides the ratings.
type Recipe struct {
	// Measure weighs the pairs of items. The default is [Count].
	Measure Measure
	// Parameters are those of the measure. The zero value stands for the defaults.
	Parameters Parameters
	// Keep is the most neighbors that an item keeps. 0 is the whole matrix, which only [Count] with a
	// MinSupport of 1 can serve.
	Keep int
	// MinSupport is the fewest users that a pair must share. The default is 1.
	MinSupport int
	// Preference is the user's side. The default is [PreferRating] for [Count], and otherwise [PreferBinary].
	Preference Preference
}

// resolve returns r with its defaults filled in, or what is wrong with it.
func (r Recipe) resolve() (Recipe, error) {
	r.Measure = cmp.Or(r.Measure, Count)
	r.Parameters = cmp.Or(r.Parameters, DefaultParameters())
	r.MinSupport = max(r.MinSupport, 1)
	if r.Measure == Count {
		r.Preference = cmp.Or(r.Preference, PreferRating)
	} else {
		r.Preference = cmp.Or(r.Preference, PreferBinary)
	}

	if r.Preference != PreferRating && r.Preference != PreferBinary && r.Preference != PreferLog {
		return r, fmt.Errorf("preference is %q, but must be rating, binary or log", r.Preference)
	}

	canKeepAll := r.Measure == Count && r.MinSupport == 1
	if r.Keep < 0 || r.Keep == 0 && !canKeepAll {
		return r, fmt.Errorf("cannot keep %d neighbors: Keep must be at least 1, or 0 for count with a MinSupport of 1",
			r.Keep)
	}

	return r, r.spec().check()
}

// spec returns the part of a recipe that decides its model.
func (r Recipe) spec() modelSpec {
	return modelSpec{measure: r.Measure, parameters: r.Parameters, keep: r.Keep, minSupport: r.MinSupport}
}

// uses reports whether r is of a measure, or is a blend in which that measure has a share.
func (r Recipe) uses(m Measure) bool {
	return r.Measure == m || r.Measure == Blend && *r.Parameters.Blend.share(m) > 0
}

// asBlend returns the blend that has only r's measure in it, and so ranks as r does.
func (r Recipe) asBlend() Recipe {
	r.Parameters.Blend = BlendParameters{}
	*r.Parameters.Blend.share(r.Measure) = 1
	r.Measure = Blend

	return r
}
