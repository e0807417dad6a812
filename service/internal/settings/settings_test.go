package settings_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
)

func apply(overrides, patch string) (settings.Change, error) {
	return settings.Apply(json.RawMessage(overrides), json.RawMessage(patch), limits.WithDefaults(limits.Limits{}))
}

func resolve(t *testing.T, overrides string) settings.Settings {
	t.Helper()

	resolved, err := settings.Resolve(json.RawMessage(overrides))
	require.NoError(t, err)

	return resolved
}

func TestAPatchStoresOnlyOverrides(t *testing.T) {
	t.Parallel()

	for name, c := range map[string]struct{ before, patch, after string }{
		"a new one":               {`{}`, `{"texts": {"window": 5}}`, `{"texts": {"window": 5}}`},
		"null restores a default": {`{"engine": "spark"}`, `{"engine": null}`, `{}`},
		"a later release's stay":  {`{"later": 1}`, `{"engine": "local"}`, `{"later": 1, "engine": "local"}`},
		"a number is normalized":  {`{}`, `{"ratings": {"min_rating": 1e-99999}}`, `{"ratings": {"min_rating": 0}}`},
		"an old window may stay":  {`{"texts": {"window": 500}}`, `{}`, `{"texts": {"window": 500}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			change, err := apply(c.before, c.patch)
			require.NoError(t, err)

			assert.JSONEq(t, c.after, string(change.Overrides))
			assert.NotContains(t, string(change.Overrides), "e-")
			assert.Equal(t, resolve(t, c.before), change.Before)
			assert.Equal(t, resolve(t, c.after), change.After)
		})
	}
}

func TestABadPatchNamesItsSetting(t *testing.T) {
	t.Parallel()

	for patch, says := range map[string]string{
		`{"ratings": {"neighbor": 5}}`:                         `"ratings.neighbor" is not a known name`,
		`{"ratings": {"neighbors": 0}}`:                        "ratings.neighbors is 0, but must be from 1 to 100000.",
		`{"ratings": {"preference": "most"}}`:                  `ratings.preference is "most"`,
		`{"texts": {"window": 101}}`:                           "to 100. The server's --max-text-window sets the limit.",
		`{"texts": {"stop_words": ["a", ""]}}`:                 "texts.stop_words[1] cannot be used",
		`{"restaurants": {"min_sales": -1}}`:                   "from 0 to 1000000000000000.",
		`{"events": {"retention_seconds": -1}}`:                "events.retention_seconds is -1",
		`{"engine": "spark", "ratings": {"measure": "ridge"}}`: `lift, llr, rp3. Or set the engine to "local".`,
	} {
		t.Run(patch, func(t *testing.T) {
			t.Parallel()

			_, err := apply(`{}`, patch)

			require.ErrorContains(t, err, says)
			assert.Equal(t, "bad_setting", problem.Explain(err).Code)
		})
	}
}

func TestDefaultsThatDependOnTheMeasure(t *testing.T) {
	t.Parallel()

	for overrides, want := range map[string]struct {
		keep       int
		preference compute.Preference
	}{
		`{}`:                    {0, compute.PreferRating},
		`{"min_support": 2}`:    {settings.DefaultNeighbors, compute.PreferRating},
		`{"measure": "cosine"}`: {settings.DefaultNeighbors, compute.PreferBinary},
		`{"measure": "cosine", "neighbors": 7, "preference": "log"}`: {7, compute.PreferLog},
	} {
		t.Run(overrides, func(t *testing.T) {
			t.Parallel()

			ratings := resolve(t, `{"ratings": `+overrides+`}`).Ratings
			recipe := settings.Recipe(ratings)

			assert.Equal(t, want.keep, recipe.Keep)
			assert.Equal(t, want.preference, recipe.Preference)
			assert.Equal(t, settings.Effective(ratings), settings.WithRecipe(ratings, recipe))
		})
	}
}

func TestOnlyParametersInUseOrChangedAreShown(t *testing.T) {
	t.Parallel()

	ratings := resolve(t, `{"ratings": {"measure": "ridge", "rp3": {"alpha": 0.125}}}`).Ratings

	assert.NotNil(t, ratings.Ridge)
	assert.Nil(t, ratings.Spectral)
	assert.Nil(t, ratings.Blend)

	want := compute.DefaultParameters().RP3
	want.Alpha = 0.125
	assert.Equal(t, &want, ratings.RP3)
}

func TestRetentionNeverRemovesAnEventThatCounts(t *testing.T) {
	t.Parallel()

	newest := time.Unix(1_000_000, 0)
	bounds := func(retention string) (counted, kept time.Time) {
		overrides := `{"events": {"window_seconds": 100, "horizon_seconds": 1000, "retention_seconds": ` + retention + `}}`
		b, err := settings.EventBounds(json.RawMessage(overrides), newest)
		require.NoError(t, err)

		return b.Counted, b.Kept
	}

	_, kept := bounds("null")
	assert.Zero(t, kept)

	_, kept = bounds("5000")
	assert.Equal(t, time.Unix(995_000, 0), kept)

	counted, kept := bounds("0")
	assert.Equal(t, counted, kept)
	assert.WithinDuration(t, time.Unix(999_000, 0), counted, 100*time.Second)
}
