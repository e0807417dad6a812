package trials

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/settings"
)

// dislikes are the ratings that a tuning keeps out of its candidates, by giving those a minimum rating. Most candidates
// take any rating for a like, whatever its value, and would otherwise recommend more of what a user rated worst.
type dislikes struct {
	current settings.Ratings
	// count is how many of the ratings are dislikes. If it is 0, the tuning leaves the minimum rating as it is.
	count, ratings int
	// leastLike is the lowest rating that is no dislike, and lowest is the lowest of all.
	leastLike, lowest float64
}

// dislikesToKeepOut finds the dislikes among the values of a dataset's ratings. Under settings that have a minimum
// rating it finds none, since the user has then said what counts.
func dislikesToKeepOut(current settings.Ratings, values []float64) dislikes {
	d := dislikes{current: current, ratings: len(values)}
	if current.MinRating != nil || len(values) == 0 {
		return d
	}

	d.lowest = slices.Min(values)
	d.leastLike = leastLike(values)
	for _, value := range values {
		if value < d.leastLike {
			d.count++
		}
	}

	return d
}

// leastLike returns the value below which a rating is a dislike. It is the lowest of the values if none is.
func leastLike(values []float64) float64 {
	lowest, highest := slices.Min(values), slices.Max(values)
	if highest <= 0 {
		return lowest // There would be nothing left to like.
	}

	if middle, areStars := middleOfStars(values, highest); areStars && lowest >= 0 {
		return middle
	}

	if lowest > 0 {
		return lowest // These are counts, quantities or the like, of which even the lowest shows interest.
	}

	// A minimum rating cannot say "above 0". It is never above 1, so that a later rating without a value counts.
	least := 1.0
	for _, value := range values {
		if value > 0 {
			least = math.Min(least, value)
		}
	}

	return least
}

// middleOfStars returns the neutral rating, if the values look like stars out of 5 or 10.
//
// Counts may end at 5 or 10 too, but they crowd at the low end, whereas people mostly rate what they like.
func middleOfStars(values []float64, highest float64) (middle float64, areStars bool) {
	switch highest {
	case 5:
		middle = 3
	case 10:
		middle = 5
	default:
		return 0, false
	}

	var below, above int
	for _, value := range values {
		if value < middle {
			below++
		} else if value > middle {
			above++
		}
	}

	return middle, 2*above >= below
}

// minRating returns the minimum rating of the tuning's candidates and of its held-out ratings.
func (d dislikes) minRating() *float64 {
	if d.count == 0 {
		return d.current.MinRating
	}

	return &d.leastLike
}

// currentKeepsThem reports whether the current settings are a candidate as they are, with the dislikes. They are if
// the ratings' values count under them. Otherwise they already take dislikes for likes, and get the minimum rating too.
func (d dislikes) currentKeepsThem() bool {
	return d.count > 0 && settings.Recipe(d.current).Preference != compute.PreferBinary
}

// settingsOf returns the settings under which a recipe is scored, and would be applied.
func (d dislikes) settingsOf(recipe compute.Recipe) settings.Ratings {
	candidate := settings.WithRecipe(d.current, recipe)

	staysAsItIs := d.currentKeepsThem() && recipe == settings.Recipe(d.current)
	if !staysAsItIs {
		candidate.MinRating = d.minRating()
	}

	return candidate
}

// note says what the tuning did about the dislikes, given the settings that won.
func (d dislikes) note(best settings.Ratings) string {
	found := fmt.Sprintf("Ratings below %v look like dislikes (%d of %d), so none of them counted as a hit.",
		d.leastLike, d.count, d.ratings)
	if best.MinRating == nil {
		return found + " The current settings were not beaten, and the ratings' values still count under them."
	}

	effect := fmt.Sprintf("The best settings have min_rating %v, under which a dislike only marks its item as seen.", d.leastLike)
	if d.leastLike > 1 {
		effect += " An uploaded row without a rating is a rating of 1, and so no longer counts either."
	}

	return found + " " + effect + " " + d.howToUndo()
}

// explain adds to a search's error that the dislikes were left out, if that may be its cause.
func (d dislikes) explain(err error) error {
	if d.count == 0 || !errors.Is(err, compute.ErrTooLittleData) {
		return err
	}

	return fmt.Errorf("%w. Ratings below %v look like dislikes, and were left out. %s", err, d.leastLike, d.howToUndo())
}

func (d dislikes) howToUndo() string {
	return fmt.Sprintf("To count every rating, set ratings.min_rating to %v and tune again.", d.lowest)
}
