package compute

import (
	"context"
	"math"
)

// EvaluateOptions are the options of [Evaluate].
type EvaluateOptions struct {
	Holdout Holdout
	Recipe  Recipe
	// Workers, Progress and Reserve are as in [NeighborOptions].
	Workers  int
	Progress func(done float64)
	Reserve  func(bytes int64) error
}

// Evaluation is the result of [Evaluate].
type Evaluation struct {
	// Holdout is the one asked for, with its defaults filled in.
	Holdout Holdout
	// Users is the number of users scored.
	Users int
	// Trained and HeldOut are numbers of ratings.
	Trained, HeldOut int
	// Accuracy is the recipe's, and Baseline that of listing the most popular items that a user has not seen.
	Accuracy, Baseline Accuracy
}

// Evaluate builds a recipe on some of the ratings and scores its lists on the rest. A list is the unseen
// items that score above 0, topped up with popular ones. If ctx ends first, it returns the context's error.
func Evaluate(ctx context.Context, r Ratings, o EvaluateOptions) (Evaluation, error) {
	recipe, err := o.Recipe.resolve()
	if err != nil {
		return Evaluation{}, err
	}
	holdout, err := o.Holdout.resolve(r)
	if err != nil {
		return Evaluation{}, err
	}

	f, err := newFold(ctx, r, 0, foldOptions{
		holdout:  holdout,
		maxUsers: math.MaxInt,
		measure:  recipe.Measure,
		workers:  o.Workers,
		memory:   &ledger{reserve: o.Reserve},
	})
	if err != nil {
		return Evaluation{}, err
	}

	p := progress(o.Progress).inPercents()
	baselineScores, err := f.scoreBaseline(ctx, p.part(0, 0.05))
	if err != nil {
		return Evaluation{}, err
	}
	baseline := f.accuracy(baselineScores)

	scores, err := f.scoreRecipe(ctx, recipe, p.part(0.05, 1))
	if err != nil {
		return Evaluation{}, err
	}
	progress(o.Progress).report(1)

	return Evaluation{
		Holdout:  holdout,
		Users:    len(f.users),
		Trained:  f.trained(),
		HeldOut:  f.heldOut,
		Accuracy: f.accuracy(scores),
		Baseline: baseline,
	}, nil
}
