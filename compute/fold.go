package compute

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/covisit/covisit/internal/interruptible"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/internal/splitmix"
)

// fold is one split of the ratings into a training set and a held-out set, ready for recipes to be scored on.
type fold struct {
	ratings   Ratings
	roles     []role // by rating
	heldOut   int    // the number of ratings held out
	k         int    // the length of a list
	discounts discounts
	users     []int32  // those to score, ascending
	builder   *builder // of the ratings trained on, and no others
	popular   []int32  // the items trained on, the most popular first
}

// foldOptions are what all the folds of one evaluation or tuning have in common.
type foldOptions struct {
	holdout  Holdout
	maxUsers int     // the most to score
	measure  Measure // as for newBuilder
	workers  int
	memory   *ledger
}

// newFold makes the fold of the given number, from 0.
func newFold(ctx context.Context, r Ratings, number int, o foldOptions) (*fold, error) {
	h := o.holdout

	trainingSet, err := reserveFold(r, o.memory)
	if err != nil {
		return nil, err
	}

	roles, err := h.roles(ctx, r, number)
	if err != nil {
		return nil, err
	}

	f := &fold{ratings: r, roles: roles, k: h.K, discounts: newDiscounts(h.K)}
	training := f.separateRatings()

	// Later folds only add to the users of the first.
	if number == 0 && len(f.users) < minScoredUsers {
		ratingsNeeded := max(math.Ceil(1/h.Share), 2)
		return nil, fmt.Errorf(
			"%w: %d of %d users have a rating to hold out, but at least %d must; that takes about %.0f ratings each",
			ErrTooLittleData, len(f.users), r.users(), minScoredUsers, ratingsNeeded)
	}

	f.users, err = sampleUsers(ctx, f.users, o.maxUsers, h.Seed)
	if err != nil {
		return nil, err
	}

	if err := f.indexTrainingSet(ctx, training, trainingSet, o); err != nil {
		return nil, err
	}

	return f, nil
}

// countingAll returns a fold that holds out the same ratings and scores the same users, but also trains on the
// ratings below MinRating.
func (f *fold) countingAll(ctx context.Context, o foldOptions) (*fold, error) {
	trainingSet, err := reserveFold(f.ratings, o.memory)
	if err != nil {
		return nil, err
	}

	all := &fold{ratings: f.ratings, roles: slices.Clone(f.roles), k: f.k, discounts: f.discounts}
	for i, role := range all.roles {
		if role == onlySeen {
			all.roles[i] = trained
		}
	}

	training := all.separateRatings()
	all.users = f.users

	if err := all.indexTrainingSet(ctx, training, trainingSet, o); err != nil {
		return nil, err
	}

	return all, nil
}

// reserveFold makes room for a fold's roles, users and training set. It returns the account of the training set, which
// also covers the scratch space of the split: that is smaller, and is done with first.
func reserveFold(r Ratings, memory *ledger) (*account, error) {
	lasting, trainingSet := &account{ledger: memory}, &account{ledger: memory}
	if err := lasting.grow(bytesOf(len(r.Members), 1) + bytesOf(r.users(), 4)); err != nil {
		return nil, err
	}
	if err := trainingSet.grow(matrixBytes(r.users(), len(r.Members)) + bytesOf(r.Items, 3*intBytes)); err != nil {
		return nil, err
	}

	return trainingSet, nil
}

// indexTrainingSet gives the fold its builder and its popular items. trainingSet is the account that holds training.
func (f *fold) indexTrainingSet(ctx context.Context, training matrix, trainingSet *account, o foldOptions) error {
	if err := trainingSet.grow(bytesOf(len(training.columns), 4)); err != nil {
		return err
	}
	baskets := &Baskets{members: training, holders: training.sortAndTranspose(f.ratings.Items)}

	var err error
	f.builder, err = newBuilder(ctx, baskets, o.measure, o.workers, o.memory)
	if err != nil {
		return err
	}
	if needsCanonicalOrder(o.measure) {
		trainingSet.shrinkTo(0) // The builder has a copy of its own.
	}
	f.popular = f.builder.items[:f.builder.heldItems()]

	return nil
}

// separateRatings returns the training set, with a basket for each user who has a rating to train on. It also counts
// the ratings held out, and lists their users.
func (f *fold) separateRatings() matrix {
	r := f.ratings
	training := emptyMatrix(r.users(), len(r.Members))

	var basket []int32
	for user := range int32(r.users()) {
		basket = basket[:0]
		hidden := 0
		for i := r.Starts[user]; i < r.Starts[user+1]; i++ {
			switch f.roles[i] {
			case trained:
				basket = append(basket, r.Members[i])
			case heldOut:
				hidden++
			case onlySeen:
			}
		}

		if len(basket) > 0 {
			training.appendRow(basket)
		}
		if hidden > 0 {
			f.users = append(f.users, user)
			f.heldOut += hidden
		}
	}

	return training
}

// sampleUsers returns at most n of the ascending users, still ascending. It takes those with the lowest hashes, so all
// folds of one seed take much the same users.
func sampleUsers(ctx context.Context, users []int32, n int, seed uint64) ([]int32, error) {
	if len(users) <= n {
		return users, ctx.Err()
	}

	// The seed is inverted so that these hashes are unrelated to those that split the ratings.
	hash := func(user int32) uint64 { return splitmix.Hash(splitmix.Hash(^seed) + uint64(user)) }
	byHash := func(a, b int32) int { return cmp.Compare(hash(a), hash(b)) }
	if err := interruptible.Sort(ctx, users, byHash); err != nil {
		return nil, err
	}

	sample := users[:n]
	slices.Sort(sample)

	return sample, nil
}

// trained returns the number of ratings trained on.
func (f *fold) trained() int { return len(f.builder.ranked.columns) }

// popularity returns the number of users whose rating of an item is trained on.
func (f *fold) popularity(item int32) int { return f.builder.baskets.holders.size(item) }

// recommender is the Recommend method of a model.
type recommender func(Query) []Scored

// scoreRecipe trains a resolved recipe and scores it.
func (f *fold) scoreRecipe(ctx context.Context, r Recipe, p progress) (foldScores, error) {
	defer f.builder.freeUncached()

	recommend, err := f.train(ctx, r, p.part(0, 0.6))
	if err != nil {
		return foldScores{}, err
	}

	// The scorer has a sum for each item and, against the whole of C, a sum and a weight for each basket.
	scorer := bytesOf(f.ratings.Items, 10)
	if r.Keep == 0 {
		scorer += bytesOf(f.builder.baskets.Len(), 32)
	}

	return f.scoreLists(ctx, recommend, scorer, r.Preference, p.part(0.6, 1))
}

// scoreBaseline scores lists that have only the most popular items.
func (f *fold) scoreBaseline(ctx context.Context, p progress) (foldScores, error) {
	recommendNothing := func(Query) []Scored { return nil }
	return f.scoreLists(ctx, recommendNothing, 0, PreferBinary, p)
}

// train builds the model of a resolved recipe.
func (f *fold) train(ctx context.Context, r Recipe, p progress) (recommender, error) {
	if r.Keep == 0 {
		return f.builder.baskets.Recommend, nil
	}

	n, err := f.builder.build(ctx, r.spec(), p, nil)
	if err != nil {
		return nil, err
	}

	return n.Recommend, nil
}

// scoreLists makes each user's list, and scores it against the user's held-out ratings. scorerBytes is the scratch
// space that one call of the model takes.
func (f *fold) scoreLists(
	ctx context.Context, model recommender, scorerBytes int64, pref Preference, p progress,
) (foldScores, error) {
	b := f.builder

	// The caller is done with the scores before anything else is allocated.
	defer b.work.shrinkTo(b.work.bytes)
	if err := b.reserve(bytesOf(len(f.users), 16+2*intBytes) + bytesOf(f.ratings.Items, 4)); err != nil {
		return foldScores{}, err
	}
	scores := foldScores{users: make([]userScore, len(f.users)), listed: make([]atomicFlag, f.ratings.Items)}

	scratch := scorerBytes + bytesOf(f.ratings.Items, 2)
	err := b.run(ctx, b.uniformJob(len(f.users), p), scratch, func() func(int32) {
		e := newUserEvaluator(f, model, pref)
		return func(i int32) { scores.users[i] = e.evaluate(f.users[i], scores.listed) }
	})

	return scores, err
}

// userEvaluator is one worker's scratch space for making users' lists and scoring them. The lists come from the same
// pipeline as those that are served: the model's items first, topped up with popular ones.
type userEvaluator struct {
	*fold
	recommend  recommender
	preference Preference
	pipeline   rank.Pipeline[int32]

	// These describe the current user.
	preferences []Scored
	relevant    []bool // by item: the user's rating is held out, so listing the item is a hit
	excluded    []bool // by item: the user has seen it, or it is listed already

	// These are reused from one list to the next.
	candidates []rank.Candidate[int32]
	rows       []rank.Row[int32]
}

func newUserEvaluator(f *fold, recommend recommender, preference Preference) *userEvaluator {
	e := &userEvaluator{
		fold:       f,
		recommend:  recommend,
		preference: preference,
		relevant:   make([]bool, f.ratings.Items),
		excluded:   make([]bool, f.ratings.Items),
	}
	e.pipeline = rank.Pipeline[int32]{
		Sources: []rank.Source[int32]{
			{Name: "model", Best: e.modelCandidates},
			{Name: "popular", Best: e.popularCandidates, Fallback: true},
		},
		Drop:    func(item int32) bool { return e.excluded[item] },
		Exclude: func(item int32) { e.excluded[item] = true },
		Limit:   f.k,
	}

	return e
}

// evaluate makes a user's list and scores it. listed has a flag for each item, which it sets for those in the list, so
// that the fold can tell how many items were ever recommended.
func (e *userEvaluator) evaluate(user int32, listed []atomicFlag) userScore {
	relevantCount := e.loadUser(user)
	e.rows = e.pipeline.RunInto(e.rows)

	var hits, gain float64
	popularity := 0
	for position := range e.rows {
		item := e.rows[position].Item
		if e.relevant[item] {
			hits++
			gain += e.discounts.gain[position]
		}
		popularity += e.popularity(item)
		listed[item].set()
	}

	e.unloadUser(user)

	return userScore{
		recall:     hits / float64(relevantCount),
		ndcg:       gain / e.discounts.ideal[min(relevantCount, e.k)],
		listed:     len(e.rows),
		popularity: popularity,
	}
}

// loadUser flags a user's items and collects the user's preferences. It returns how many items are relevant.
func (e *userEvaluator) loadUser(user int32) int {
	r := &e.ratings
	relevantCount := 0
	e.preferences = e.preferences[:0]

	for i := r.Starts[user]; i < r.Starts[user+1]; i++ {
		item := r.Members[i]
		switch e.roles[i] {
		case trained:
			e.excluded[item] = true
			e.preferences = append(e.preferences, Scored{Item: item, Score: e.preference.Of(r.Values[i])})
		case onlySeen:
			e.excluded[item] = true
		case heldOut:
			e.relevant[item] = true
			relevantCount++
		}
	}

	return relevantCount
}

// unloadUser clears the flags that loadUser and the pipeline have set.
func (e *userEvaluator) unloadUser(user int32) {
	for _, item := range e.ratings.byUser().row(user) {
		e.relevant[item] = false
		e.excluded[item] = false
	}
	for i := range e.rows {
		e.excluded[e.rows[i].Item] = false
	}
}

// modelCandidates is the source of the model's best items for the current user.
func (e *userEvaluator) modelCandidates(q rank.Query[int32]) []rank.Candidate[int32] {
	best := e.recommend(Query{Preferences: e.preferences, Limit: q.Limit, Skip: q.Skip})

	e.candidates = resized(e.candidates, len(best))
	for i, scored := range best {
		e.candidates[i] = rank.Candidate[int32](scored)
	}

	return e.candidates
}

// popularCandidates is the source of the most popular items. It does not use [rank.Query.First], which would allocate
// for every user.
func (e *userEvaluator) popularCandidates(q rank.Query[int32]) []rank.Candidate[int32] {
	candidates := e.candidates[:0]
	for _, item := range e.popular {
		if len(candidates) == q.Limit {
			break
		}
		if !q.Skip(item) {
			candidates = append(candidates, rank.Candidate[int32]{Item: item})
		}
	}
	e.candidates = candidates

	return candidates
}
