package ratings

import (
	"strings"

	"github.com/covisit/covisit/compute"
)

// Remedy says which settings to change, so that a recipe takes less memory.
func Remedy(recipe compute.Recipe) string {
	if recipe.Keep == 0 {
		return "" // Nothing is built.
	}

	isBlend := recipe.Measure == compute.Blend
	names := []string{"ratings.neighbors"}
	if recipe.Measure == compute.Ridge || isBlend && recipe.Parameters.Blend.Ridge > 0 {
		names = append(names, "ratings.ridge.candidates")
	}
	if recipe.Measure == compute.Spectral || isBlend && recipe.Parameters.Blend.Spectral > 0 {
		names = append(names, "ratings.spectral.vectors")
	}

	return "Lower " + strings.Join(names, " or ") + ", or raise ratings.min_support"
}
