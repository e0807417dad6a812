package compute

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// withRole returns each user's items that have a role.
func withRole(r Ratings, roles []role, wanted role) sample {
	s := sample{items: r.Items, baskets: make([][]int32, len(r.Starts)-1)}
	for user := range s.baskets {
		for index := r.Starts[user]; index < r.Starts[user+1]; index++ {
			if roles[index] == wanted {
				s.baskets[user] = append(s.baskets[user], r.Members[index])
			}
		}
	}

	return s
}

// naiveAccuracy ranks every item for every user: by its score under w, then by popularity.
func naiveAccuracy(r Ratings, roles []role, w weights, preference Preference, k int) (a Accuracy) {
	training := withRole(r, roles, trained)
	counts, listed := training.counts(), map[int32]bool{}
	var users, entries, popularity float64
	for user, targets := range withRole(r, roles, heldOut).baskets {
		if len(targets) == 0 {
			continue
		}
		from, to := r.Starts[user], r.Starts[user+1]
		var scored, popular []Scored
		for _, item := range upTo(r.Items) {
			if slices.Contains(r.Members[from:to], item) && !slices.Contains(targets, item) {
				continue
			}
			score := 0.0
			for index := from; index < to; index++ {
				if roles[index] == trained {
					score += preference.Of(r.Values[index]) * w[r.Members[index]][item]
				}
			}
			if score > 0 {
				scored = append(scored, Scored{item, score})
			} else if counts[item][item] > 0 {
				popular = append(popular, Scored{item, float64(counts[item][item])})
			}
		}

		list := naiveBest(scored, k)
		var hits, dcg, ideal float64
		for i, entry := range append(list, naiveBest(popular, k-len(list))...) {
			if slices.Contains(targets, entry.Item) {
				hits++
				dcg += 1 / math.Log2(float64(i+2))
			}
			listed[entry.Item] = true
			entries++
			popularity += float64(counts[entry.Item][entry.Item])
		}

		for i := range min(k, len(targets)) {
			ideal += 1 / math.Log2(float64(i+2))
		}
		users++
		a.Recall += hits / float64(len(targets))
		a.NDCG += dcg / ideal
		a.HitRate += min(hits, 1)
	}

	all, usual := slices.Concat(training.baskets...), 0.0
	for _, item := range all {
		usual += float64(counts[item][item]) / float64(len(all))
	}

	slices.Sort(all)
	return Accuracy{
		Recall: a.Recall / users, NDCG: a.NDCG / users, HitRate: a.HitRate / users,
		Coverage: float64(len(listed)) / float64(len(slices.Compact(all))), PopularityBias: popularity / entries / usual,
	}
}

func (a Accuracy) figures() []float64 {
	return []float64{a.Recall, a.NDCG, a.HitRate, a.Coverage, a.PopularityBias}
}

func TestEvaluateEqualsNaive(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		r := tastes(60, 60, rapid.Uint64().Draw(t, "data"))
		o := EvaluateOptions{
			Holdout: Holdout{
				K: rapid.IntRange(1, 70).Draw(t, "k"), Share: 0.4, Seed: rapid.Uint64().Draw(t, "seed"),
				Split:     rapid.SampledFrom([]string{SplitByTime, SplitRandom, SplitMixed}).Draw(t, "split"),
				MinRating: rapid.SampledFrom([]*float64{nil, new(2.0)}).Draw(t, "min rating"),
			},
			Recipe: Recipe{
				Keep:       rapid.IntRange(0, 6).Draw(t, "keep"),
				Preference: rapid.SampledFrom([]Preference{PreferRating, PreferBinary}).Draw(t, "preference"),
			},
			Workers: rapid.IntRange(1, 4).Draw(t, "workers"),
		}
		e, err := Evaluate(t.Context(), r, o)
		require.NoError(t, err)

		roles := rolesOf(t, o.Holdout, r, 0)
		training := withRole(r, roles, trained)
		w, none := training.gram(0), training.table(func(int, int) float64 { return 0 })
		if o.Recipe.Keep > 0 {
			for j, row := range training.neighbors(1) {
				clear(w[j])
				for _, kept := range naiveBest(row, o.Recipe.Keep) {
					w[j][kept.Item] = kept.Score
				}
			}
		}

		accuracy := naiveAccuracy(r, roles, w, o.Recipe.Preference, o.Holdout.K)
		baseline := naiveAccuracy(r, roles, none, PreferBinary, o.Holdout.K)
		require.InDeltaSlice(t, accuracy.figures(), e.Accuracy.figures(), 1e-12)
		require.InDeltaSlice(t, baseline.figures(), e.Baseline.figures(), 1e-12)
		require.Len(t, slices.Concat(training.baskets...), e.Trained)
		require.Len(t, slices.Concat(withRole(r, roles, heldOut).baskets...), e.HeldOut)
	})
}

func TestNothingHeldOutReachesTheModel(t *testing.T) {
	t.Parallel()

	// Every user's latest rating, and no other, is of item 0. A model that saw any would list it first.
	r := Ratings{Items: 9, Starts: []int{0}}
	for user := range int32(40) {
		r.Members = append(r.Members, 1+user%8, 1+(user+1)%8, 1+(user+3)%8, 0)
		r.Values, r.Times = append(r.Values, 1, 1, 1, 1), append(r.Times, 1, 2, 3, 4)
		r.Starts = append(r.Starts, len(r.Members))
	}

	for _, measure := range Measures() {
		t.Run(string(measure), func(t *testing.T) {
			t.Parallel()
			o := EvaluateOptions{Holdout: Holdout{Share: 0.25}, Recipe: Recipe{Measure: measure, Keep: 9}}
			e, err := Evaluate(t.Context(), r, o)
			require.NoError(t, err)
			assert.Equal(t, SplitByTime, e.Holdout.Split)
			assert.Equal(t, 40, e.Users)
			assert.Zero(t, e.Accuracy.HitRate+e.Baseline.HitRate, measure)

			o.Holdout.Split = SplitRandom
			e, err = Evaluate(t.Context(), r, o)
			require.NoError(t, err)
			assert.Positive(t, e.Accuracy.HitRate, measure)
		})
	}
}

func TestEvaluateReportsProgressAndStops(t *testing.T) {
	t.Parallel()

	r, reports := tastes(200, 100, 1), []float64{}
	r.Times = nil
	o := EvaluateOptions{
		Recipe:   Recipe{Measure: RP3, Keep: 10},
		Progress: func(done float64) { reports = append(reports, done) },
	}
	e, err := Evaluate(t.Context(), r, o)
	require.NoError(t, err)
	assert.Equal(t, Holdout{K: 20, Share: 0.2, Split: SplitRandom}, e.Holdout)
	assert.IsIncreasing(t, reports)
	assert.Equal(t, 1.0, reports[len(reports)-1])

	ctx, cancel := context.WithCancel(t.Context())
	o.Progress = func(float64) { cancel() }
	_, err = Evaluate(ctx, r, o)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestEvaluateSaysWhatIsWrong(t *testing.T) {
	t.Parallel()

	const tooFewUsers = "too little data: 5 of 5 users have a rating to hold out, but at least 20 must; " +
		"that takes about 5 ratings each"

	for message, spoil := range map[string]func(*Ratings, *EvaluateOptions){
		tooFewUsers:                     func(r *Ratings, _ *EvaluateOptions) { *r = tastes(5, 200, 1) },
		"too little data: 0 of 0 users": func(r *Ratings, _ *EvaluateOptions) { *r = tastes(0, 0, 1) },
		"too little data: no rating has a time": func(r *Ratings, o *EvaluateOptions) {
			r.Times = nil
			o.Holdout.Split = SplitByTime
		},
		"value 3 is NaN":                   func(r *Ratings, _ *EvaluateOptions) { r.Values[3] = math.NaN() },
		"but there are 2, numbered from 0": func(r *Ratings, _ *EvaluateOptions) { r.Items = 2 },
		"and 1 times":                      func(r *Ratings, _ *EvaluateOptions) { r.Times = r.Times[:1] },
		"k is 1001":                        func(_ *Ratings, o *EvaluateOptions) { o.Holdout.K = 1001 },
		"share is 1,":                      func(_ *Ratings, o *EvaluateOptions) { o.Holdout.Share = 1 },
		`split is "even"`:                  func(_ *Ratings, o *EvaluateOptions) { o.Holdout.Split = "even" },
		"cannot keep 0 neighbors":          func(_ *Ratings, o *EvaluateOptions) { o.Recipe.Measure = Cosine },
		`preference is "stars"`:            func(_ *Ratings, o *EvaluateOptions) { o.Recipe.Preference = "stars" },
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			r, o := tastes(50, 60, 1), EvaluateOptions{}
			spoil(&r, &o)
			_, err := Evaluate(t.Context(), r, o)
			assert.ErrorContains(t, err, message)
		})
	}

	_, err := Evaluate(t.Context(), tastes(5, 200, 1), EvaluateOptions{})
	assert.ErrorIs(t, err, ErrTooLittleData)
}
