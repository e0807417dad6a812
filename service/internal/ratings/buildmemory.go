package ratings

import (
	"context"
	"strings"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
)

// TakeOver moves the memory of ratings that have been read to the reservation of the work on them, and adds extra
// bytes. It returns a function for the option Reserve of package compute, which reserves on top of that.
func TakeOver(ctx context.Context, work, read *memory.Reservation, extra int64) (func(bytes int64) error, error) {
	base := read.Bytes() + extra
	reserve := func(bytes int64) error { return work.Resize(ctx, base+bytes) }

	read.Release()

	return reserve, reserve(0)
}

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
