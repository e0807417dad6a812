package settings

import (
	"cmp"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
)

// DefaultNeighbors is how many neighbors an item keeps where the settings name no number and some must be chosen.
const DefaultNeighbors = 100

// Ratings shape recommendations.
type Ratings struct {
	Measure    compute.Measure     `json:"measure"`
	Neighbors  *int                `json:"neighbors"`
	Preference *compute.Preference `json:"preference"`
	MinRating  *float64            `json:"min_rating"`
	MinSupport int                 `json:"min_support"`

	// A measure's parameters are nil where they are the defaults and not in use.
	RP3      *compute.RP3Parameters      `json:"rp3,omitempty"`
	Ridge    *compute.RidgeParameters    `json:"ridge,omitempty"`
	Spectral *compute.SpectralParameters `json:"spectral,omitempty"`
	Blend    *compute.BlendParameters    `json:"blend,omitempty"`
}

// Effective fills in the settings whose defaults depend on the measure. Neighbors stays nil only where scores can
// come from the whole co-occurrence matrix, which is under plain counts with no minimum support.
func Effective(r Ratings) Ratings {
	plainCounts := r.Measure == compute.Count && r.MinSupport <= 1
	if r.Neighbors == nil && !plainCounts {
		r.Neighbors = new(DefaultNeighbors)
	}

	switch {
	case r.Preference != nil:
	case r.Measure == compute.Count:
		r.Preference = new(compute.PreferRating)
	default:
		r.Preference = new(compute.PreferBinary)
	}

	return r
}

// RatingCounts reports whether a rating is high enough to count. One that is not only marks its item as seen.
func RatingCounts(r Ratings, rating float64) bool {
	return r.MinRating == nil || rating >= *r.MinRating
}

// Recipe returns the settings in the form that package compute takes.
func Recipe(r Ratings) compute.Recipe {
	r = Effective(r)

	recipe := compute.Recipe{
		Measure:    r.Measure,
		Parameters: r.parameters(),
		MinSupport: r.MinSupport,
		Preference: *r.Preference,
	}
	if r.Neighbors != nil {
		recipe.Keep = *r.Neighbors
	}

	return recipe
}

// WithRecipe is the reverse of Recipe. What a recipe does not cover, the minimum rating, stays as it is in r.
func WithRecipe(r Ratings, recipe compute.Recipe) Ratings {
	r.Measure = recipe.Measure
	r.MinSupport = recipe.MinSupport
	r.Preference = &recipe.Preference

	r.Neighbors = nil
	if recipe.Keep > 0 {
		r.Neighbors = &recipe.Keep
	}

	return r.withParameters(recipe.Parameters).withoutIdleParameters()
}

// parameters returns every measure's parameters, with the defaults in place of those that are nil.
func (r Ratings) parameters() compute.Parameters {
	p := compute.DefaultParameters()
	if r.RP3 != nil {
		p.RP3 = *r.RP3
	}
	if r.Ridge != nil {
		p.Ridge = *r.Ridge
	}
	if r.Spectral != nil {
		p.Spectral = *r.Spectral
	}
	if r.Blend != nil {
		p.Blend = *r.Blend
	}

	return p
}

func (r Ratings) withParameters(p compute.Parameters) Ratings {
	r.RP3 = &p.RP3
	r.Ridge = &p.Ridge
	r.Spectral = &p.Spectral
	r.Blend = &p.Blend

	return r
}

// withoutIdleParameters sets to nil the parameters that are at their defaults and belong to a measure that is not
// in use. They would only clutter the settings that a caller is shown.
func (r Ratings) withoutIdleParameters() Ratings {
	p := r.parameters()
	defaults := compute.DefaultParameters()

	// A measure is in use if it is the one chosen, or has some weight in a chosen blend.
	inUse := func(measure compute.Measure, weightInBlend float64) bool {
		return r.Measure == measure || (r.Measure == compute.Blend && weightInBlend > 0)
	}

	r = r.withParameters(p)
	if p.RP3 == defaults.RP3 && !inUse(compute.RP3, p.Blend.RP3) {
		r.RP3 = nil
	}
	if p.Ridge == defaults.Ridge && !inUse(compute.Ridge, p.Blend.Ridge) {
		r.Ridge = nil
	}
	if p.Spectral == defaults.Spectral && !inUse(compute.Spectral, p.Blend.Spectral) {
		r.Spectral = nil
	}
	if p.Blend == defaults.Blend && r.Measure != compute.Blend {
		r.Blend = nil
	}

	return r
}

func (r Ratings) check() error {
	// The defaults that Effective fills in are all allowed, so only what was set can be refused.
	effective := Effective(r)

	err := cmp.Or(
		check.OneOf("ratings.measure", r.Measure, compute.Measures()...),
		nilOrBetween("ratings.neighbors", r.Neighbors, 1, maxNeighbors),
		check.OneOf("ratings.preference", *effective.Preference,
			compute.PreferRating, compute.PreferBinary, compute.PreferLog),
		check.Between("ratings.min_support", r.MinSupport, 1, maxSupport),
	)
	if err != nil {
		return err
	}

	if err := r.parameters().Check(); err != nil {
		return problem.BadParameter("Under ratings, %v.", err)
	}

	return nil
}
