package compute

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// DefaultBudget is the time that [Tune] may take unless it is told otherwise.
const DefaultBudget = 2 * time.Minute

// TuneOptions are the options of [Tune].
type TuneOptions struct {
	Holdout Holdout
	// Current is the recipe in use. It is scored first, and stays the best unless another clearly beats it.
	Current Recipe
	// CurrentCountsAll says that Current is in use without the holdout's MinRating, which only the other recipes will
	// get. It then learns from the lower ratings too, but is scored on the same held-out ones as they are.
	CurrentCountsAll bool
	// Measures are those to try. The default is all. A blend may have any other measure as a part.
	Measures []Measure
	// Budget is the time by which the search stops, though not before it has scored the current recipe and
	// one other. It leaves up to a sixth for building the best. A longer budget also scores more users and
	// folds. The default is [DefaultBudget].
	Budget time.Duration
	// Workers and Progress are as in [NeighborOptions].
	Workers  int
	Progress func(done float64)
	// Tried, unless nil, is told of each candidate once it is scored, one call at a time.
	Tried func(Candidate)
	// Reserve is as in [NeighborOptions].
	Reserve func(bytes int64) error
	// PassOver, unless nil, is asked about each recipe that does not fit in memory, with an error that wraps Reserve's.
	// If it returns true, the search goes on without that recipe, even the current one. Otherwise, or if no recipe
	// fits, the search ends with the error.
	PassOver func(r Recipe, refusal error) bool
}

// Candidate is a recipe that [Tune] tried.
type Candidate struct {
	Recipe   Recipe
	Accuracy Accuracy
	Seconds  float64
}

// Tuning is the result of [Tune].
type Tuning struct {
	// Holdout is the one asked for, with its defaults filled in.
	Holdout Holdout
	// Users is the number of users scored, and Folds the number of splits that each accuracy is a mean over.
	Users, Folds int
	// Candidates are in the order tried. The first is the current recipe, unless that was passed over.
	Candidates []Candidate
	// Best is the index in Candidates of the recipe to use.
	Best int
	// Baseline is the accuracy of listing the most popular items that a user has not seen.
	Baseline Accuracy
	// CutShort says that the budget ended the search.
	CutShort bool
}

// Tune searches for the recipe with the best sum of NDCG and recall on held-out ratings. The same ratings and
// options give the same candidates, as far as the budget lets it get. If ctx ends first, it returns the
// context's error.
func Tune(ctx context.Context, r Ratings, o TuneOptions) (Tuning, error) {
	start := time.Now()
	o, err := o.resolve(r)
	if err != nil {
		return Tuning{}, err
	}

	v, err := newValidation(ctx, r, o)
	if err != nil {
		return Tuning{}, err
	}
	baseline, err := v.scoreBaseline(ctx)
	if err != nil {
		return Tuning{}, err
	}

	s := newSearch(ctx, o, v, start)
	if err := s.run(); err != nil {
		return Tuning{}, err
	}

	t := Tuning{
		Holdout:  o.Holdout,
		Users:    len(v.userIndexes),
		Folds:    len(v.folds),
		Best:     s.winner(),
		Baseline: baseline.accuracy,
		CutShort: s.outOfTime(),
	}
	for _, scored := range s.history {
		t.Candidates = append(t.Candidates, scored.exported())
	}
	progress(o.Progress).report(1)

	return t, nil
}

// resolve returns o with its defaults filled in, or what is wrong with it or the ratings.
func (o TuneOptions) resolve(r Ratings) (TuneOptions, error) {
	o.Budget = cmp.Or(o.Budget, DefaultBudget)
	if o.Budget < 0 {
		return o, fmt.Errorf("budget is %v, but must be above 0", o.Budget)
	}

	if len(o.Measures) == 0 {
		o.Measures = Measures()
	}
	for _, m := range o.Measures {
		if err := m.check(); err != nil {
			return o, err
		}
	}

	var err error
	o.Current, err = o.Current.resolve()
	if err != nil {
		return o, err
	}

	// A recipe should find both what users take next and what they have missed.
	o.Holdout.Split = cmp.Or(o.Holdout.Split, SplitMixed)
	o.Holdout, err = o.Holdout.resolve(r)

	return o, err
}
