package compute

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tuneOnFakeClock tunes on a clock that moves only by a second for each candidate, however slow the machine.
func tuneOnFakeClock(t *testing.T, r Ratings, o TuneOptions) (tuning Tuning) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var told []Candidate
		o.Tried = func(c Candidate) {
			told = append(told, c)
			time.Sleep(time.Second)
		}
		var err error
		tuning, err = Tune(t.Context(), r, o)
		require.NoError(t, err)
		assert.Equal(t, tuning.Candidates, told)
	})
	return tuning
}

func (t Tuning) best() Candidate { return t.Candidates[t.Best] }

func TestTuneFindsABetterRecipeWhateverTheWorkers(t *testing.T) {
	t.Parallel()

	r, reports := tastes(120, 90, 1), []float64{}
	o := TuneOptions{Holdout: Holdout{K: 10}, Budget: time.Hour, Workers: 1}
	tuning := tuneOnFakeClock(t, r, o)
	o.Workers, o.Progress = 3, func(done float64) { reports = append(reports, done) }
	assert.Equal(t, tuning, tuneOnFakeClock(t, r, o))
	assert.IsIncreasing(t, reports)
	assert.Equal(t, 1.0, reports[len(reports)-1])
	assert.False(t, tuning.CutShort)
	assert.Equal(t, maxFolds, tuning.Folds)
	assert.Equal(t, SplitMixed, tuning.Holdout.Split)

	recipes, measures := map[Recipe]bool{}, map[Measure]bool{}
	for _, c := range tuning.Candidates {
		recipes[c.Recipe], measures[c.Recipe.Measure] = true, true
		assert.LessOrEqual(t, c.Accuracy.objective(), tuning.best().Accuracy.objective())
	}

	assert.Len(t, recipes, len(tuning.Candidates))
	assert.Len(t, measures, len(Measures()))

	onOtherUsers := func(c Candidate) float64 {
		e, err := Evaluate(t.Context(), tastes(400, 90, 2), EvaluateOptions{Holdout: o.Holdout, Recipe: c.Recipe})
		require.NoError(t, err)
		return e.Accuracy.NDCG
	}
	assert.Greater(t, onOtherUsers(tuning.best()), onOtherUsers(tuning.Candidates[0]))
}

func TestReusedWorkScoresAsFreshWorkDoes(t *testing.T) {
	t.Parallel()

	r, h := tastes(120, 90, 1), Holdout{Split: SplitByTime}
	tuning := tuneOnFakeClock(t, r, TuneOptions{Holdout: h, Budget: time.Hour})
	require.Equal(t, 1, tuning.Folds)

	for _, c := range tuning.Candidates {
		e, err := Evaluate(t.Context(), r, EvaluateOptions{Holdout: h, Recipe: c.Recipe})
		require.NoError(t, err)
		require.Equal(t, e.Accuracy, c.Accuracy, "%+v", c.Recipe)
		require.Equal(t, e.Baseline, tuning.Baseline)
	}
}

func TestOnlyTheStagesOfRetainedModelsAreKept(t *testing.T) {
	t.Parallel()

	b := builderOf(t, skewed(60, 40, 400).build(t), Blend, 1)
	b.cache = newStageCache()
	m := modelSpec{measure: Blend, parameters: DefaultParameters(), keep: 100}
	_, err := b.build(t.Context(), m, nil, nil)
	require.NoError(t, err)
	kept := func() []int {
		b.retainStages([]modelSpec{m})
		return []int{len(b.cache.predictors), len(b.cache.fits), len(b.cache.embeddings), len(b.cache.models)}
	}
	m.parameters.Blend.RP3 = 5
	assert.Equal(t, []int{1, 1, 1, 3}, kept())

	m.parameters.Ridge.Alpha = 0.5
	assert.Equal(t, []int{1, 1, 1, 2}, kept())

	m.parameters.Ridge.Lambda, m.keep = 1, 5
	assert.Equal(t, []int{1, 0, 1, 0}, kept())

	m.measure = Cosine
	assert.Equal(t, []int{0, 0, 0, 0}, kept())
}

func TestTheCurrentRecipeStaysUnlessClearlyBeaten(t *testing.T) {
	t.Parallel()

	r, o := tastes(120, 90, 1), TuneOptions{Measures: []Measure{RP3}, Holdout: Holdout{K: 10}}
	first := tuneOnFakeClock(t, r, o)
	require.Positive(t, first.Best)

	for _, c := range first.Candidates {
		if gap := first.best().Accuracy.objective() - c.Accuracy.objective(); gap > 0 && gap < 0.004 {
			o.Current = c.Recipe
		}
	}

	require.Equal(t, RP3, o.Current.Measure)
	assert.Equal(t, o.Current, tuneOnFakeClock(t, r, o).best().Recipe)
}

func TestTuneKeepsToItsMeasures(t *testing.T) {
	t.Parallel()

	for _, measures := range [][]Measure{{Count}, {Lift, Jaccard}, {Spectral}, {Blend}} {
		t.Run(fmt.Sprint(measures), func(t *testing.T) {
			t.Parallel()
			o := TuneOptions{Measures: measures, Holdout: Holdout{Split: SplitByTime}}
			tuning := tuneOnFakeClock(t, tastes(60, 60, 1), o)
			require.Greater(t, len(tuning.Candidates), 1)
			for _, c := range tuning.Candidates[1:] {
				assert.Contains(t, measures, c.Recipe.Measure)
			}
		})
	}

	tuning := tuneOnFakeClock(t, tastes(60, 60, 1), TuneOptions{Measures: []Measure{Count}, Current: Recipe{Keep: 1}})
	assert.True(t, slices.ContainsFunc(tuning.Candidates, func(c Candidate) bool { return c.Recipe.Keep == 0 }))
}

func TestTheBudgetEndsASearch(t *testing.T) {
	t.Parallel()

	for budget, candidates := range map[time.Duration]int{time.Nanosecond: 2, 4500 * time.Millisecond: 5} {
		t.Run(budget.String(), func(t *testing.T) {
			t.Parallel()
			tuning := tuneOnFakeClock(t, tastes(60, 60, 1), TuneOptions{Budget: budget})
			assert.Len(t, tuning.Candidates, candidates)
			assert.True(t, tuning.CutShort)
		})
	}
}

func TestTuneStopsWhenCancelled(t *testing.T) {
	t.Parallel()

	ctx, cancel := context.WithCancel(t.Context())
	tried := 0
	_, err := Tune(ctx, tastes(60, 60, 1), TuneOptions{Tried: func(Candidate) {
		tried++
		if tried == 3 {
			cancel()
		}
	}})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 3, tried)
}

func TestTuneTakesRatingsThatTellNothing(t *testing.T) {
	t.Parallel()

	for name, users := range map[string][][]int32{
		"all rate the same":  slices.Repeat([][]int32{upTo(5)}, 30),
		"none share an item": slices.Collect(slices.Chunk(upTo(150), 5)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			starts, members := flatten(users)
			r := Ratings{Items: 150, Starts: starts, Members: members, Values: make([]float64, 150)}
			tuning := tuneOnFakeClock(t, r, TuneOptions{})
			assert.Zero(t, tuning.Best)
			assert.False(t, tuning.CutShort)
		})
	}
}

func TestTuneSaysWhatIsWrong(t *testing.T) {
	t.Parallel()

	_, err := Tune(t.Context(), tastes(5, 60, 1), TuneOptions{})
	assert.ErrorIs(t, err, ErrTooLittleData)

	for message, o := range map[string]TuneOptions{
		"budget is -1s":     {Budget: -time.Second},
		`measure is "ease"`: {Measures: []Measure{"ease"}},
		"cannot keep -1":    {Current: Recipe{Keep: -1}},
		"k is -1":           {Holdout: Holdout{K: -1}},
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			_, err := Tune(t.Context(), tastes(60, 60, 1), o)
			assert.ErrorContains(t, err, message)
		})
	}
}

func TestACurrentRecipeThatCountsAllIsScoredOnTheSameHeldOutRatings(t *testing.T) {
	t.Parallel()

	r := tastes(80, 60, 3)
	holdout := Holdout{K: 10, Share: 0.3, Split: SplitByTime, MinRating: new(3.0)}
	tuning := tuneOnFakeClock(t, r, TuneOptions{
		Holdout: holdout, CurrentCountsAll: true, Measures: []Measure{Cosine}, Budget: time.Second,
	})

	roles := rolesOf(t, holdout, r, 0)
	require.Contains(t, roles, onlySeen)
	for i, role := range roles {
		if role == onlySeen {
			roles[i] = trained
		}
	}
	want := naiveAccuracy(r, roles, withRole(r, roles, trained).gram(0), PreferRating, holdout.K)
	assert.InDeltaSlice(t, want.figures(), tuning.Candidates[0].Accuracy.figures(), 1e-12)

	other, err := Evaluate(t.Context(), r, EvaluateOptions{Holdout: holdout, Recipe: tuning.Candidates[1].Recipe})
	require.NoError(t, err)
	assert.InDeltaSlice(t, other.Accuracy.figures(), tuning.Candidates[1].Accuracy.figures(), 1e-12)
}
