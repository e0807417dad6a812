package compute

import (
	"context"
	"math"
)

// These decide how much cross-validation a budget pays for.
const (
	maxFolds = 5
	// A budget of t seconds scores usersPerRootSecond·√t users for each recipe.
	usersPerRootSecond = 1000
	// foldWorkPerSecond is the size, in ratings, that all folds may have together for each second of the budget.
	foldWorkPerSecond = 6500
	// itemWork is how many ratings an item counts as in the size of a fold.
	itemWork = 10
)

// validation is the folds on which a search scores all its recipes (cross-validation).
type validation struct {
	folds       []*fold
	options     foldOptions
	userIndexes map[int32]int // numbers, from 0, the users that are scored in any fold
	scoredUsers int           // summed over the folds, so a user who is scored in two counts twice
	results     account       // has the users' indexes, and the result of each recipe
}

// newValidation splits the ratings once, and again for as long as too few users are scored, and the budget and the
// memory allow. It takes resolved options.
func newValidation(ctx context.Context, r Ratings, o TuneOptions) (*validation, error) {
	seconds := max(o.Budget.Seconds(), 1)
	wantedUsers := int(usersPerRootSecond * math.Sqrt(seconds))

	foldWork := max(len(r.Members)+itemWork*r.Items, 1)
	foldLimit := min(max(int(foldWorkPerSecond*seconds)/foldWork, 1), maxFolds)
	if o.Holdout.Split == SplitByTime {
		foldLimit = 1 // Every fold would hold out the same ratings.
	}

	memory := &ledger{reserve: o.Reserve}
	options := foldOptions{holdout: o.Holdout, maxUsers: wantedUsers, measure: Blend, workers: o.Workers, memory: memory}

	v := &validation{options: options, userIndexes: map[int32]int{}, results: account{ledger: memory}}
	for len(v.folds) < foldLimit && v.scoredUsers < wantedUsers {
		before := memory.total

		f, err := v.nextFold(ctx, r, options)
		if isRefusal(err) && len(v.folds) > 0 {
			memory.rollBackTo(before)
			break
		}
		if err != nil {
			return nil, err
		}
		v.addFold(f)
	}

	return v, nil
}

// nextFold makes a fold. One after the first is refused unless it leaves as much memory for models as the folds take.
func (v *validation) nextFold(ctx context.Context, r Ratings, o foldOptions) (*fold, error) {
	const userIndexBytes = 32

	f, err := newFold(ctx, r, len(v.folds), o)
	if err != nil {
		return nil, err
	}

	if len(v.folds) > 0 {
		models := account{ledger: o.memory}
		if err := models.grow(o.memory.total); err != nil {
			return nil, err
		}
		models.shrinkTo(0)
	}

	return f, v.results.grow(bytesOf(len(f.users), userIndexBytes))
}

func (v *validation) addFold(f *fold) {
	f.builder.cache = newStageCache()
	v.folds = append(v.folds, f)
	v.scoredUsers += len(f.users)

	for _, user := range f.users {
		if _, ok := v.userIndexes[user]; !ok {
			v.userIndexes[user] = len(v.userIndexes)
		}
	}
}

// result is how a recipe did on all folds.
type result struct {
	accuracy Accuracy
	byUser   []float64 // by user index: the user's objective, summed over the folds
}

// scoreRecipe trains and scores a resolved recipe on every fold. First it evicts the cached stages that neither the
// recipe nor the retained models are made from.
//
// Cached stages only save time. So if memory is refused, it tries again with the recipe's own stages alone, and then
// without a cache.
func (v *validation) scoreRecipe(ctx context.Context, r Recipe, retained []modelSpec, p progress) (result, error) {
	score := func() (result, error) {
		return v.averageFolds(p, func(f *fold, p progress) (*fold, foldScores, error) {
			scores, err := f.scoreRecipe(ctx, r, p)
			return f, scores, err
		})
	}

	v.retainStages(append(retained, r.spec()))
	outcome, err := score()

	if isRefusal(err) && v.retainStages([]modelSpec{r.spec()}) {
		outcome, err = score()
	}

	if isRefusal(err) && len(r.spec().stageKeys()) > 0 {
		v.replaceCaches(func() stageCache { return stageCache{} })
		defer v.replaceCaches(newStageCache)

		outcome, err = score()
	}

	return outcome, err
}

// retainStages evicts every stage that none of the models is made from, and reports whether there was any.
func (v *validation) retainStages(models []modelSpec) (evicted bool) {
	for _, f := range v.folds {
		before := f.builder.work.bytes
		f.builder.retainStages(models)
		evicted = evicted || f.builder.work.bytes < before
	}

	return evicted
}

func (v *validation) replaceCaches(newCache func() stageCache) {
	for _, f := range v.folds {
		f.builder.cache = newCache()
		f.builder.freeUncached()
	}
}

// scoreBaseline scores lists of the most popular items on every fold.
func (v *validation) scoreBaseline(ctx context.Context) (result, error) {
	return v.averageFolds(nil, func(f *fold, p progress) (*fold, foldScores, error) {
		scores, err := f.scoreBaseline(ctx, p)
		return f, scores, err
	})
}

// scoreCountingAll is scoreRecipe for a recipe that also learns from the ratings below MinRating. Only one recipe of a
// search does, so its training sets are made one at a time, and are not kept.
func (v *validation) scoreCountingAll(ctx context.Context, r Recipe, p progress) (result, error) {
	options := v.options
	options.measure = r.Measure

	return v.averageFolds(p, func(f *fold, p progress) (*fold, foldScores, error) {
		defer options.memory.rollBackTo(options.memory.total)

		all, err := f.countingAll(ctx, options)
		if err != nil {
			return nil, foldScores{}, err
		}

		scores, err := all.scoreRecipe(ctx, r, p)
		return all, scores, err
	})
}

// A foldScorer scores some lists on a fold's held-out ratings. It also returns the fold that the lists were trained
// on, since coverage and popularity are relative to its training set.
type foldScorer func(*fold, progress) (trainedOn *fold, _ foldScores, _ error)

// averageFolds scores each fold, and combines the scores. The accuracy is a mean in which each fold is weighted by its
// number of users. byUser is not averaged: it sums each user's objective over the folds that score that user.
func (v *validation) averageFolds(p progress, score foldScorer) (result, error) {
	resultBytes := bytesOf(len(v.userIndexes), 8)
	if err := v.results.grow(resultBytes); err != nil {
		return result{}, err
	}

	r := result{byUser: make([]float64, len(v.userIndexes))}
	for i, f := range v.folds {
		trainedOn, scores, err := score(f, p.step(i, len(v.folds)))
		if err != nil {
			v.results.free(resultBytes)
			return result{}, err
		}

		shareOfUsers := float64(len(f.users)) / float64(v.scoredUsers)
		r.accuracy.addWeighted(trainedOn.accuracy(scores), shareOfUsers)

		for k, user := range f.users {
			r.byUser[v.userIndexes[user]] += scores.users[k].objective()
		}
	}

	return r, nil
}

// beats reports whether r's objective is above the other's by more than the given number of standard errors.
//
// It is a paired test: each user is compared with the same user, which cancels most of the noise. For n differences d,
// the standard error of their sum is √(Σd² − (Σd)²/n).
func (r result) beats(other result, standardErrors float64) bool {
	var sum, squares float64
	for user, objective := range r.byUser {
		difference := objective - other.byUser[user]
		sum += difference
		squares += float64(difference * difference)
	}

	standardError := math.Sqrt(max(squares-sum*sum/float64(len(r.byUser)), 0))
	return sum > standardErrors*standardError
}
