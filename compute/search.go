package compute

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// errBudget ends a search whose time is up.
var errBudget = errors.New("the budget is spent")

// search looks for the best recipe by coordinate ascent. It keeps the best recipe so far of each measure, its
// incumbent, and changes one hyperparameter of that at a time for as long as the gain is significant.
//
// It runs in phases, which [search.run] lists. A stage is something else: an intermediate result of building a model,
// which a [stageCache] keeps from one recipe to the next.
//
// After an error it scores no more recipes, so its phases can run to their end without checking for one.
type search struct {
	TuneOptions
	*validation
	ctx   context.Context
	start time.Time
	err   error

	history    []*scoredRecipe // in the order scored; the first is the current recipe, if that had room
	known      map[Recipe]*scoredRecipe
	incumbents map[Measure]*scoredRecipe

	tooLarge []Recipe // those that were passed over for lack of memory
	refusal  error    // the error for the last of them

	progress   progress
	phasesDone float64 // as a fraction of all phases
}

// scoredRecipe is a recipe with its result.
type scoredRecipe struct {
	recipe Recipe
	result
	seconds float64
}

// exported returns r in the form in which [Tune] reports it.
func (r *scoredRecipe) exported() Candidate {
	return Candidate{Recipe: r.recipe, Accuracy: r.accuracy, Seconds: r.seconds}
}

// newSearch takes resolved options, and the time from which the budget runs.
func newSearch(ctx context.Context, o TuneOptions, v *validation, start time.Time) *search {
	return &search{
		TuneOptions: o,
		validation:  v,
		ctx:         ctx,
		start:       start,
		known:       map[Recipe]*scoredRecipe{},
		incumbents:  map[Measure]*scoredRecipe{},
		progress:    progress(o.Progress).inPercents(),
	}
}

// run scores the current recipe, and then searches. Running out of time is not an error.
func (s *search) run() error {
	// What is cheap and most often pays comes first, so that a search cut short at any point has spent its time well.
	phases := []func(){
		func() { s.tryMeasures(RP3, Ridge) },
		func() { s.climbCheapAxes(Ridge) },
		func() { s.tryMeasures(LLR, Cosine, Count, Jaccard, Lift) },
		s.climbContenders,
		s.growRidge,
		func() { s.tryMeasures(Spectral) },
		s.blendIncumbents,
		s.resizeSpectral,
		s.refineBest,
	}

	s.score(s.Current)
	for i, phase := range phases {
		s.phasesDone = float64(i) / float64(len(phases))
		phase()
	}

	err := cmp.Or(s.ctx.Err(), s.err)
	if errors.Is(err, errBudget) {
		return nil
	}
	if err == nil && len(s.history) == 0 {
		return s.refusal
	}

	return err
}

func (s *search) outOfTime() bool { return errors.Is(s.err, errBudget) }

// winner returns the index in the history of the recipe to use: the best of those that the search came up with if it
// clearly beats the current recipe, and otherwise the current one.
func (s *search) winner() int {
	const significance = 2 // standard errors

	// If the current recipe was scored, it has index 0, and the search's own start at 1, if there are any.
	_, hasCurrent := s.known[s.Current]
	best := 0
	if hasCurrent {
		best = min(1, len(s.history)-1)
	}

	for i := best; i < len(s.history); i++ {
		if s.history[i].accuracy.objective() > s.history[best].accuracy.objective() {
			best = i
		}
	}

	if !hasCurrent || s.history[best].beats(s.history[0].result, significance) {
		return best
	}
	return 0
}

// The phases.

// tryMeasures scores a first recipe for each of the measures that may be used, if only as a part of a blend.
func (s *search) tryMeasures(measures ...Measure) {
	for _, m := range measures {
		if s.allows(m) || s.allows(Blend) {
			s.challenge(s.firstRecipe(m), 0)
		}
	}
}

// firstRecipe returns the recipe from which a measure's search starts.
func (s *search) firstRecipe(m Measure) Recipe {
	r := Recipe{Measure: m, Parameters: DefaultParameters(), Keep: 200, MinSupport: 1, Preference: PreferBinary}

	switch m {
	case Lift:
		// Lift is highest for rare items that met by chance.
		r.MinSupport = 5
	case Ridge:
		// Regressions on few predictors are cheap to search with, and growRidge tries more later.
		r.Parameters.Ridge.Candidates = 50
		r.Parameters.Ridge.Alpha = 0.2
	case Spectral:
		// Spectral gains little from a small start, so it takes many vectors, up to a quarter of A's shorter side.
		b := s.folds[0].builder
		most := max(min(b.ranked.rows(), b.heldItems())/4, 4)
		vectors := 256
		for vectors > most {
			vectors /= 2
		}
		r.Parameters.Spectral.Vectors = vectors
	default:
	}

	return r
}

// climbContenders climbs the axis of RP3 that matters most, and the axes of any simple measure among the two best.
func (s *search) climbContenders() {
	s.climb(RP3, rp3BetaAxis)

	for position, m := range s.bestMeasures() {
		if position < 2 && m != RP3 && m != Ridge && s.isContender(m) {
			s.climbCheapAxes(m)
		}
	}
}

// growRidge settles λ while that is cheap, and then tries more predictors for each item.
func (s *search) growRidge() {
	if s.climb(Ridge, ridgeLambdaAxis) {
		s.climbCheapAxes(Ridge)
	}

	if !s.isContender(Ridge) {
		return
	}
	if s.lineSearch(Ridge, ridgeGrowthAxis, up) {
		s.climbCheapAxes(Ridge)
	}
}

// blendIncumbents starts a blend from the best measure alone. It tries adding the two next best, and spectral, which
// sees what the others miss.
func (s *search) blendIncumbents() {
	measures := slices.DeleteFunc(s.bestMeasures(), func(m Measure) bool { return m == Blend })
	if !s.allows(Blend) || len(measures) == 0 {
		return
	}

	// The first blend has only the best measure in it. It ranks exactly as that measure does, so the measure's result
	// is copied instead of being scored again.
	blend := *s.incumbents[measures[0]]

	// The recipe gets the best parameters found for every measure, so that one that is added below comes in tuned.
	for _, m := range measures {
		blend.recipe.Parameters = blend.recipe.Parameters.with(m, s.incumbents[m].recipe.Parameters)
	}
	blend.recipe = blend.recipe.asBlend()

	// If the search had a blend already, that is restored when the new one turns out worse.
	previous := s.incumbents[Blend]
	s.incumbents[Blend] = &blend
	for position, m := range measures {
		if position > 0 && (position <= 2 || m == Spectral) {
			s.climb(Blend, shareAxis(m))
		}
	}

	if previous != nil && previous.beats(s.incumbents[Blend].result, 0) {
		s.incumbents[Blend] = previous
	}
}

// resizeSpectral gives spectral a second chance with other numbers of vectors, unless it is in the blend already.
func (s *search) resizeSpectral() {
	if blend, ok := s.incumbents[Blend]; ok && blend.recipe.uses(Spectral) {
		return
	}

	if s.climb(Spectral, spectralVectorsAxis) {
		s.blendIncumbents()
	}
}

// refineBest climbs every axis of the best measure, in several rounds, since each one's best depends on the others.
func (s *search) refineBest() {
	const maxRounds = 3

	measures := s.bestMeasures()
	if len(measures) == 0 {
		return
	}
	m := measures[0]

	for range maxRounds {
		movedCheap := s.climbCheapAxes(m)
		movedOther := s.climb(m, s.otherAxes(s.incumbents[m].recipe)...)
		if !movedCheap && !movedOther {
			break
		}
	}

	// Count alone can also be served from the whole of C.
	if m == Count && s.allows(Count) {
		exact := s.incumbents[m].recipe
		exact.Keep = 0
		exact.MinSupport = 1
		s.score(exact)
	}
}

// The axes of each measure.

// climbCheapAxes climbs the axes of a measure along which its cached stages stay valid. It reports whether the
// incumbent changed.
func (s *search) climbCheapAxes(m Measure) bool {
	switch m {
	case RP3:
		return s.climb(m, rp3BetaAxis, rp3AlphaAxis, rp3GammaAxis)
	case Ridge:
		return s.climb(m, ridgeAlphaAxis, ridgeBetaAxis)
	case Spectral:
		return false
	case Blend:
		var axes []axis
		if s.incumbents[m].recipe.uses(Ridge) {
			axes = append(axes, ridgeBetaAxis, ridgeAlphaAxis)
		}
		if s.incumbents[m].recipe.uses(RP3) {
			axes = append(axes, rp3BetaAxis, rp3AlphaAxis, rp3GammaAxis)
		}
		return s.climb(m, axes...)
	default:
		return s.climb(m, minSupportAxis, keepAxis)
	}
}

// otherAxes returns the axes that refineBest climbs after the cheap ones, roughly from the cheapest.
func (s *search) otherAxes(r Recipe) []axis {
	var axes []axis

	// If all ratings are equal, every preference ranks alike.
	values := s.folds[0].ratings.Values
	if slices.Min(values) != slices.Max(values) {
		axes = append(axes, preferenceAxis)
	}

	if r.Measure == Blend {
		for _, part := range r.Parameters.Blend.present() {
			axes = append(axes, shareAxis(part.measure))
		}
	}
	if r.uses(Ridge) {
		axes = append(axes, ridgeLambdaAxis, ridgeGammaAxis(s.folds[0].builder.ranked), ridgeDiscountAxis)
	}
	if r.uses(Spectral) {
		axes = append(axes, spectralVectorsAxis)
	}
	axes = append(axes, keepAxis, minSupportAxis)
	if r.uses(Ridge) {
		axes = append(axes, ridgePredictorsAxis)
	}

	return axes
}

// The moves that the phases are made of.

// climb moves a measure's incumbent along each axis in turn: up for as long as that gains, or else down. It reports
// whether the incumbent changed.
func (s *search) climb(m Measure, axes ...axis) (moved bool) {
	if s.incumbents[m] == nil {
		return false
	}

	for _, a := range axes {
		for _, d := range []direction{up, down} {
			if s.lineSearch(m, a, d) {
				moved = true
				break
			}
		}
	}

	return moved
}

// lineSearch moves a measure's incumbent in one direction until a step fails to gain. It reports whether it moved.
func (s *search) lineSearch(m Measure, a axis, d direction) (moved bool) {
	for {
		r := s.incumbents[m].recipe
		if !a.step(&r, d) {
			return moved
		}
		if !s.challenge(r, a.significance) {
			return moved
		}
		moved = true
	}
}

// challenge scores a recipe. It makes the recipe the incumbent of its measure, and returns true, if there is none yet
// or it beats that by the given number of standard errors.
func (s *search) challenge(r Recipe, significance float64) bool {
	// Any recipe that is scored could win, so a measure that is allowed only in a blend is scored as one.
	servable := r
	if !s.allows(r.Measure) {
		servable = r.asBlend()
	}
	scored := s.score(servable)
	if scored == nil {
		return false
	}

	if incumbent, ok := s.incumbents[r.Measure]; ok && !scored.beats(incumbent.result, significance) {
		return false
	}
	s.incumbents[r.Measure] = &scoredRecipe{recipe: r, result: scored.result}

	return true
}

// score returns a resolved recipe with its result, which it works out at most once. It returns nil for a new recipe
// once the search is over, and for one that is too large for the memory.
func (s *search) score(r Recipe) *scoredRecipe {
	if scored, ok := s.known[r]; ok {
		return scored
	}
	if s.err != nil || slices.Contains(s.tooLarge, r) {
		return nil
	}

	start := time.Now()
	result, err := s.scoreWithinBudget(r)
	if s.mayPassOver(r, err) {
		s.tooLarge = append(s.tooLarge, r)
		s.refusal = err
		return nil
	}
	if err != nil {
		s.err = err
		return nil
	}

	scored := &scoredRecipe{recipe: r, result: result, seconds: time.Since(start).Seconds()}
	s.history = append(s.history, scored)
	s.known[r] = scored
	if s.Tried != nil {
		s.Tried(scored.exported())
	}

	return scored
}

// mayPassOver reports whether the search can go on after a recipe's error. A Reserve function that waits for memory
// also fails when the context ends, which says nothing of the recipe.
func (s *search) mayPassOver(r Recipe, err error) bool {
	return isRefusal(err) && s.ctx.Err() == nil && s.PassOver != nil && s.PassOver(r, err)
}

// scoreWithinBudget scores a recipe on all folds, or returns errBudget if the time runs out first.
func (s *search) scoreWithinBudget(r Recipe) (result, error) {
	report := func(float64) { s.reportProgress() }
	if s.CurrentCountsAll && r == s.Current {
		return s.scoreCountingAll(s.ctx, r, report)
	}

	// There is no timeout until there is an incumbent: however short the budget, one recipe is set against the current.
	ctx := s.ctx
	if len(s.incumbents) > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.timeLeft())
		defer cancel()
	}

	// Later recipes will be variations of the incumbents, so those keep their cached stages.
	var retained []modelSpec
	for _, incumbent := range s.incumbents {
		retained = append(retained, incumbent.recipe.spec())
	}

	outcome, err := s.scoreRecipe(ctx, r, retained, report)
	if errors.Is(err, context.DeadlineExceeded) {
		return result{}, errBudget
	}

	return outcome, err
}

// timeLeft returns what is left of the budget, less the time that the caller will need to build the best recipe. That
// is taken to be what the two slowest recipes took on one fold, but at most a sixth of the budget.
func (s *search) timeLeft() time.Duration {
	var slowest, secondSlowest float64
	for _, scored := range s.history {
		secondSlowest = max(secondSlowest, min(slowest, scored.seconds))
		slowest = max(slowest, scored.seconds)
	}
	build := time.Duration((slowest + secondSlowest) / float64(len(s.folds)) * float64(time.Second))

	return s.Budget - min(build, s.Budget/6) - time.Since(s.start)
}

// reportProgress reports the share of the phases or of the budget that is used up. The search ends with the first of
// them to run out, so it is as far along as the larger.
func (s *search) reportProgress() {
	budgetSpent := time.Since(s.start).Seconds() / s.Budget.Seconds()
	s.progress.report(max(s.phasesDone, budgetSpent))
}

func (s *search) allows(m Measure) bool { return slices.Contains(s.Measures, m) }

// bestMeasures returns the measures that have an incumbent, best first.
func (s *search) bestMeasures() []Measure {
	measures := slices.DeleteFunc(Measures(), func(m Measure) bool { return s.incumbents[m] == nil })
	slices.SortStableFunc(measures, func(a, b Measure) int {
		return cmp.Compare(s.incumbents[b].accuracy.objective(), s.incumbents[a].accuracy.objective())
	})

	return measures
}

// isContender reports whether a measure comes near enough to the best for its parameters to be worth searching.
func (s *search) isContender(m Measure) bool {
	const minShareOfBest = 0.8

	incumbent, ok := s.incumbents[m]
	if !ok {
		return false
	}
	best := s.incumbents[s.bestMeasures()[0]]

	return incumbent.accuracy.objective() >= minShareOfBest*best.accuracy.objective()
}
