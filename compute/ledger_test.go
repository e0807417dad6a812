package compute

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var errNoRoom = errors.New("no room")

// bound is a Reserve function's state. It refuses any total above limit.
type bound struct {
	limit          int64
	reserved, peak int64
	// refused is the last total that was refused.
	refused int64
}

func (b *bound) reserve(bytes int64) error {
	total := b.reserved + bytes
	if total > b.limit {
		b.refused = total
		return errNoRoom
	}

	b.reserved = total
	b.peak = max(b.peak, total)

	return nil
}

// heapWatch compares what some work has reserved with the live heap, whenever the work reserves or reports progress.
// The work must have one worker, and no other test may be running.
type heapWatch struct {
	bound
	base, peakHeap, mostUnreserved int64
	// measuredAt is what was reserved at the last measurement.
	measuredAt int64
}

func liveHeap() int64 {
	runtime.GC()

	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)

	return int64(stats.HeapAlloc)
}

func newHeapWatch() *heapWatch {
	runtime.GC() // A pool keeps its contents through one collection.
	return &heapWatch{bound: bound{limit: math.MaxInt64}, base: liveHeap()}
}

func (w *heapWatch) measure(float64) {
	w.measuredAt = w.reserved

	heap := liveHeap() - w.base
	w.peakHeap = max(w.peakHeap, heap)
	w.mostUnreserved = max(w.mostUnreserved, heap-w.reserved)
}

func (w *heapWatch) reserve(bytes int64) error {
	// Each measurement runs the collector, so the many small steps in which rows grow are passed over.
	if bytes < 0 || w.reserved+bytes > w.measuredAt+w.measuredAt/16 {
		w.measure(0)
	}

	return w.bound.reserve(bytes)
}

func (w *heapWatch) assertClose(t *testing.T) {
	t.Helper()

	t.Logf("reserved %d KiB for a heap of %d KiB, of which up to %d were not reserved",
		w.peak>>10, w.peakHeap>>10, w.mostUnreserved>>10)
	assert.Less(t, w.mostUnreserved, w.peakHeap/8, "too little was reserved")
	assert.Less(t, w.peak, w.peakHeap*3/2, "too much was reserved")
}

// withOneLargeBasket returns sparse baskets, and one more that holds the first items.
func withOneLargeBasket(items int) sample {
	s := skewed(500, 2*items, 5000)
	s.baskets = append(s.baskets, upTo(items))

	return s
}

func asRatings(s sample) Ratings {
	starts, members := flatten(s.baskets)
	return Ratings{Items: s.items, Starts: starts, Members: members, Values: slices.Repeat([]float64{1}, len(members))}
}

func parametersWith(candidates, vectors int) *Parameters {
	p := DefaultParameters()
	p.Ridge.Candidates = candidates
	p.Spectral.Vectors = vectors

	return &p
}

//nolint:paralleltest // It measures the heap of the whole process.
func TestABuildReservesAboutWhatItTakes(t *testing.T) {
	sparse, dense := skewed(2000, 1500, 20_000), skewed(6000, 400, 200_000)
	small := parametersWith(20, 16)

	type testCase struct {
		baskets sample
		options NeighborOptions
	}
	cases := map[string]testCase{
		"all neighbors":       {withOneLargeBasket(1100), NeighborOptions{Measure: Cosine, Keep: 100_000}},
		"a large min support": {withOneLargeBasket(3000), NeighborOptions{Measure: LLR, Keep: 100_000, MinSupport: 2}},
		"tiles":               {dense, NeighborOptions{Measure: Cosine, Keep: 1}},
		"many candidates": {
			skewed(100, 130, 4000), NeighborOptions{Measure: Ridge, Keep: 10, Parameters: parametersWith(1000, 1)},
		},
		"many vectors": {
			skewed(300, 20_000, 20_000), NeighborOptions{Measure: Spectral, Keep: 1, Parameters: parametersWith(1, 128)},
		},
	}
	for _, measure := range Measures() {
		cases[string(measure)] = testCase{sparse, NeighborOptions{Measure: measure, Keep: 100, Parameters: small}}
	}

	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			baskets := c.baskets.build(t)

			watch := newHeapWatch()
			c.options.Workers = 1
			c.options.Progress = watch.measure
			c.options.Reserve = watch.reserve
			_, err := baskets.Neighbors(t.Context(), c.options)
			require.NoError(t, err)

			watch.assertClose(t)
			runtime.KeepAlive(baskets)
		})
	}
}

//nolint:paralleltest // It measures the heap of the whole process.
func TestTrialsReserveAboutWhatTheyTake(t *testing.T) {
	for name, recipe := range map[string]Recipe{"exact": {}, "rp3": {Measure: RP3, Keep: 100}} {
		t.Run("evaluating "+name, func(t *testing.T) {
			r := asRatings(skewed(2000, 4000, 60_000))

			watch := newHeapWatch()
			_, err := Evaluate(t.Context(), r, EvaluateOptions{
				Recipe: recipe, Workers: 1, Progress: watch.measure, Reserve: watch.reserve,
			})
			require.NoError(t, err)

			watch.assertClose(t)
			runtime.KeepAlive(r)
		})
	}

	t.Run("cached stages", func(t *testing.T) {
		r := asRatings(skewed(600, 2000, 12_000))
		recipe, err := Recipe{Measure: Blend, Parameters: *parametersWith(20, 16), Keep: 50}.resolve()
		require.NoError(t, err)

		watch := newHeapWatch()
		o, err := TuneOptions{Budget: 10 * time.Second, Workers: 1, Reserve: watch.reserve}.resolve(r)
		require.NoError(t, err)
		v, err := newValidation(t.Context(), r, o)
		require.NoError(t, err)
		require.Len(t, v.folds, 2)

		first := recipe.spec()
		for _, lambda := range []float64{25, 50, 100} {
			recipe.Parameters.Ridge.Lambda = lambda
			_, err = v.scoreRecipe(t.Context(), recipe, []modelSpec{first}, nil)
			require.NoError(t, err)
		}

		watch.assertClose(t)
	})
}

func TestAModelThatIsFarTooLargeIsRefusedAtOnceByItsSize(t *testing.T) {
	t.Parallel()

	const items = 30_000
	baskets := withOneLargeBasket(items).build(t)

	for _, measure := range []Measure{Count, Cosine, Jaccard, Lift, RP3} {
		t.Run(string(measure), func(t *testing.T) {
			t.Parallel()

			memory := bound{limit: 744 << 20}
			_, err := baskets.Neighbors(t.Context(), NeighborOptions{
				Measure: measure, Keep: 100_000, Reserve: memory.reserve,
				Ready: func(int32, []int32, []float64) { assert.Fail(t, "a row was stored") },
			})

			require.ErrorIs(t, err, errNoRoom)
			assert.InEpsilon(t, int64(items*items*neighborBytes), memory.refused, 0.02)
			assert.Less(t, memory.peak, int64(10<<20))
		})
	}
}

func TestALargeMinSupportIsNotRefusedForWhatItLeavesOut(t *testing.T) {
	t.Parallel()

	// Each of the first items is in two large baskets, but shares both with only a few others.
	const side = 60
	s := sample{items: side * side * 4, baskets: make([][]int32, 2*side)}
	for item := range int32(s.items) {
		row, column := item%side, side+item/side%side
		s.baskets[row] = append(s.baskets[row], item)
		s.baskets[column] = append(s.baskets[column], item)
	}

	memory := bound{limit: 4 << 20}
	n, err := s.build(t).Neighbors(t.Context(),
		NeighborOptions{Measure: Cosine, Keep: 100_000, MinSupport: 2, Reserve: memory.reserve})
	require.NoError(t, err)

	neighbors, _ := n.Row(0)
	assert.Len(t, neighbors, 3)
}

func TestUnderAnyBoundABuildIsRefusedOrGivesTheSameResult(t *testing.T) {
	t.Parallel()

	baskets := skewed(3000, 300, 40_000).build(t)

	for _, measure := range []Measure{Cosine, Jaccard, Blend} {
		t.Run(string(measure), func(t *testing.T) {
			t.Parallel()

			ample := bound{limit: math.MaxInt64}
			o := NeighborOptions{Measure: measure, Keep: 50, Parameters: parametersWith(100, 8), Workers: 8}
			o.Reserve = ample.reserve
			want, err := baskets.Neighbors(t.Context(), o)
			require.NoError(t, err)

			fitted := 0
			for limit := ample.peak * 9 / 10; limit > 10_000; limit = limit * 3 / 4 {
				o.Reserve = (&bound{limit: limit}).reserve
				o.Ready = func(item int32, neighbors []int32, _ []float64) {
					wanted, _ := want.Row(item)
					assert.Equal(t, wanted, neighbors)
				}

				got, err := baskets.Neighbors(t.Context(), o)
				if err != nil {
					require.ErrorIs(t, err, errNoRoom)
					continue
				}
				require.Equal(t, want, got)
				fitted++
			}

			assert.Positive(t, fitted, "fewer workers, smaller batches and no tiles should take less")
		})
	}
}

func TestTuningPassesOverWhatDoesNotFit(t *testing.T) {
	t.Parallel()

	r := tastes(60, 900, 1)
	current, err := Recipe{Measure: Ridge, Keep: 100_000}.resolve()
	require.NoError(t, err)
	o := TuneOptions{Current: current, Measures: []Measure{RP3, Ridge}, Budget: 8 * time.Second, Workers: 1}

	o.Reserve = (&bound{limit: 3 << 20}).reserve
	_, err = Tune(t.Context(), r, o)
	require.ErrorIs(t, err, errNoRoom, "nothing is passed over unless the caller agrees")

	var tooLarge []Recipe
	o.PassOver = func(r Recipe, refusal error) bool {
		tooLarge = append(tooLarge, r)
		return errors.Is(refusal, errNoRoom)
	}
	o.Reserve = (&bound{limit: 3 << 20}).reserve
	tuning := tuneOnFakeClock(t, r, o)

	require.Len(t, tooLarge, 2)
	assert.Equal(t, current, tooLarge[0])
	assert.Equal(t, Ridge, tooLarge[1].Measure)
	for _, c := range tuning.Candidates {
		assert.Equal(t, RP3, c.Recipe.Measure)
		assert.LessOrEqual(t, c.Accuracy.objective(), tuning.best().Accuracy.objective())
	}

	o.Reserve = (&bound{limit: 400 << 10}).reserve
	_, err = Tune(t.Context(), r, o)
	assert.ErrorIs(t, err, errNoRoom)
}

func TestTuningGivesUpCachedStagesBeforeARecipe(t *testing.T) {
	t.Parallel()

	r := tastes(60, 600, 1)
	recipe, err := Recipe{Measure: Ridge, Parameters: *parametersWith(8, 1), Keep: 5}.resolve()
	require.NoError(t, err)

	// score tries three values of λ, and retains the stages of all.
	score := func(memory *bound, cached bool) (results []result) {
		o, err := TuneOptions{Budget: time.Second, Workers: 1, Reserve: memory.reserve}.resolve(r)
		require.NoError(t, err)
		v, err := newValidation(t.Context(), r, o)
		require.NoError(t, err)
		if !cached {
			v.replaceCaches(func() stageCache { return stageCache{} })
		}

		var retained []modelSpec
		for _, lambda := range []float64{25, 50, 100} {
			recipe.Parameters.Ridge.Lambda = lambda
			outcome, err := v.scoreRecipe(t.Context(), recipe, retained, nil)
			require.NoError(t, err)

			results = append(results, outcome)
			retained = append(retained, recipe.spec())
		}

		return results
	}

	uncached := bound{limit: math.MaxInt64}
	want := score(&uncached, false)

	tight := bound{limit: uncached.peak}
	assert.Equal(t, want, score(&tight, true))
	assert.Positive(t, tight.refused)
}

func TestTuningMakesFewerFoldsWhereMemoryIsShort(t *testing.T) {
	t.Parallel()

	r := tastes(500, 60, 1)
	o := TuneOptions{Measures: []Measure{RP3}, Budget: 20 * time.Second, Workers: 1}
	require.Equal(t, maxFolds, tuneOnFakeClock(t, r, o).Folds)

	o.Reserve = (&bound{limit: 600 << 10}).reserve
	tuning := tuneOnFakeClock(t, r, o)

	assert.Less(t, tuning.Folds, maxFolds)
}

// endingContext ends once it has been asked a number of times whether it has.
type endingContext struct {
	context.Context
	checksLeft atomic.Int64
}

func endingAfter(t *testing.T, checks int64) *endingContext {
	t.Helper()

	ctx := &endingContext{Context: t.Context()}
	ctx.checksLeft.Store(checks)

	return ctx
}

func (c *endingContext) Err() error {
	if c.checksLeft.Add(-1) < 0 {
		return context.Canceled
	}

	return nil
}

func TestTheStepsBeforeCountingEndWithTheirContext(t *testing.T) {
	t.Parallel()

	s := skewed(5000, 2000, 20_000)
	baskets := s.build(t)

	for name, step := range map[string]func(context.Context) error{
		"splitting": func(ctx context.Context) error {
			_, err := Holdout{Share: 0.2, Split: SplitMixed}.roles(ctx, asRatings(s), 0)
			return err
		},
		"sampling users": func(ctx context.Context) error {
			_, err := sampleUsers(ctx, upTo(5000), 10, 0)
			return err
		},
		"ordering baskets": func(ctx context.Context) error {
			_, err := inCanonicalOrder(ctx, baskets, &account{ledger: &ledger{}})
			return err
		},
		"indexing": func(ctx context.Context) error {
			_, err := newPairIndex(ctx, baskets, defaultCosts, &ledger{})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			assert.ErrorIs(t, step(endingAfter(t, 10)), context.Canceled)
		})
	}
}
