package trials

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/settings"
)

var plainCounts = settings.Ratings{Measure: compute.Count, MinSupport: 1}

func TestWhichRatingsAreDislikes(t *testing.T) {
	t.Parallel()

	for name, test := range map[string]struct {
		values []float64
		want   *float64
	}{
		"five stars":                  {[]float64{1, 2, 3, 4, 4, 5}, new(3.0)},
		"half stars":                  {[]float64{0.5, 2.5, 3.5, 4, 5}, new(3.0)},
		"only one star and five":      {[]float64{1, 1, 1, 5, 5}, new(3.0)},
		"ten stars, from 0":           {[]float64{0, 4, 7, 8, 10}, new(5.0)},
		"likes and dislikes":          {[]float64{1, -1, 1}, new(1.0)},
		"ones and zeros":              {[]float64{1, 0, 0, 0}, new(1.0)},
		"from -5 to 5":                {[]float64{-5, 0, 5, 5}, new(1.0)},
		"fractions around 0":          {[]float64{-0.5, 0.25, 0.75}, new(0.25)},
		"quantities with returns":     {[]float64{-2, 1, 1, 12}, new(1.0)},
		"play counts":                 {[]float64{1, 1, 2, 7, 340}, nil},
		"quantities that end at 5":    {[]float64{1, 1, 1, 1, 2, 2, 3, 5}, nil},
		"quantities that end at 10":   {[]float64{1, 1, 1, 2, 2, 4, 6, 10}, nil},
		"stars with none that is low": {[]float64{3, 4, 5}, nil},
		"all ones":                    {[]float64{1, 1}, nil},
		"all zeros":                   {[]float64{0, 0}, nil},
		"all negative":                {[]float64{-3, -1}, nil},
		"none":                        {nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, test.want, dislikesToKeepOut(plainCounts, test.values).minRating())
		})
	}
}

func TestWhichCandidatesGetAMinimumRating(t *testing.T) {
	t.Parallel()

	cosine := settings.Ratings{Measure: compute.Cosine, MinSupport: 1}
	ownMinimum := plainCounts
	ownMinimum.MinRating = new(-5.0)

	for name, test := range map[string]struct {
		current, candidate settings.Ratings
		want               *float64
	}{
		"a new one does": {plainCounts, cosine, new(1.0)},
		"current settings that count values do not":   {plainCounts, plainCounts, nil},
		"current settings that ignore values do":      {cosine, cosine, new(1.0)},
		"a minimum that the user has set is kept too": {ownMinimum, cosine, new(-5.0)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := dislikesToKeepOut(test.current, []float64{-5, 5})
			assert.Equal(t, test.want, d.settingsOf(settings.Recipe(test.candidate)).MinRating)
		})
	}
}

func TestTheNoteSaysWhenRowsWithoutARatingStopCounting(t *testing.T) {
	t.Parallel()

	note := func(values ...float64) string {
		d := dislikesToKeepOut(plainCounts, values)

		return d.note(settings.Ratings{MinRating: d.minRating()})
	}

	assert.Contains(t, note(1, 4, 5), "without a rating")
	assert.NotContains(t, note(-1, 1), "without a rating")
}
