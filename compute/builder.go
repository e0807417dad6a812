package compute

import (
	"context"
	"math"
	"slices"

	"github.com/covisit/covisit/internal/interruptible"
)

// modelSpec is all that decides a matrix of weights, besides the baskets.
type modelSpec struct {
	measure    Measure
	parameters Parameters
	keep       int
	minSupport int
}

// check returns an error if the measure is unknown, or a parameter is out of range.
func (m modelSpec) check() error {
	if err := m.measure.check(); err != nil {
		return err
	}

	return m.parameters.Check()
}

// part returns the spec of one measure of a blend, with the parameters of all other measures zero.
func (m modelSpec) part(measure Measure) modelSpec {
	m.measure = measure
	m.parameters = Parameters{}.with(measure, m.parameters)

	return m
}

// readyFunc is given each row of a model as soon as it is final, as [NeighborOptions] describes. It may be nil.
type readyFunc func(item int32, neighbors []int32, weights []float64)

// builder builds models of one set of baskets, one at a time.
type builder struct {
	*pairIndex
	workers int
	cache   stageCache
	// work has the cached stages, the model being built, and the scratch space for that.
	work account
}

// newBuilder prepares for the given measure. A builder for [Blend] serves them all.
func newBuilder(ctx context.Context, b *Baskets, measure Measure, workers int, memory *ledger) (*builder, error) {
	if needsCanonicalOrder(measure) {
		var err error
		b, err = inCanonicalOrder(ctx, b, &account{ledger: memory})
		if err != nil {
			return nil, err
		}
	}

	x, err := newPairIndex(ctx, b, defaultCosts, memory)
	if err != nil {
		return nil, err
	}

	return &builder{pairIndex: x, workers: workers, work: account{ledger: memory}}, nil
}

// needsCanonicalOrder reports whether a measure adds up floats over baskets, so that the order of the baskets would
// show in its rounding.
func needsCanonicalOrder(measure Measure) bool {
	return slices.Contains([]Measure{RP3, Ridge, Spectral, Blend}, measure)
}

// inCanonicalOrder returns a copy of the baskets in an order that their contents decide: by size, and then
// lexicographically. Sums of floats over them then round the same way, in whatever order the baskets came.
func inCanonicalOrder(ctx context.Context, b *Baskets, memory *account) (*Baskets, error) {
	entries := len(b.members.columns)
	scratch := bytesOf(b.Len(), 4) + bytesOf(b.Items(), intBytes)
	if err := memory.grow(matrixBytes(b.Len(), entries) + matrixBytes(b.Items(), entries) + scratch); err != nil {
		return nil, err
	}
	defer memory.free(scratch)

	order := make([]int32, b.Len())
	for i := range order {
		order[i] = int32(i)
	}
	err := interruptible.Sort(ctx, order, func(i, j int32) int {
		if longer := b.members.size(i) - b.members.size(j); longer != 0 {
			return longer
		}
		return slices.Compare(b.members.row(i), b.members.row(j))
	})
	if err != nil {
		return nil, err
	}

	members := emptyMatrix(b.Len(), entries)
	for _, basket := range order {
		members.appendRow(b.members.row(basket))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	return &Baskets{members: members, holders: members.transpose(b.Items())}, nil
}

// reserve adds to the builder's account. It gives up the index's shortcuts if that makes the room, so no job may be
// running.
func (b *builder) reserve(bytes int64) error {
	err := b.work.grow(bytes)
	if err == nil || b.shortcuts.bytes == 0 {
		return err
	}

	if err := b.work.growInPlaceOf(&b.shortcuts, bytes); err != nil {
		return err
	}
	b.dropShortcuts()

	return nil
}

// run runs a job whose workers each take so many bytes of scratch space. It starts fewer if not all have room.
func (b *builder) run(ctx context.Context, job rowJob, scratch int64, newWorker func() func(row int32)) error {
	workers, err := b.reserveWorkers(job, scratch, 0)
	if err != nil {
		return err
	}
	defer b.work.free(int64(workers) * scratch)

	job.workers = workers

	return job.run(ctx, newWorker)
}

// reserveWorkers reserves the scratch space of as many of a job's workers as have room, and returns their number.
// Those after the first must leave a margin free, for the job's result to grow into.
func (b *builder) reserveWorkers(job rowJob, scratch, margin int64) (int, error) {
	if err := b.reserve(scratch); err != nil {
		return 0, err
	}

	others := job.goroutines() - 1
	hasMargin := others > 0 && b.work.grow(margin) == nil
	if !hasMargin {
		return 1, nil
	}
	defer b.work.free(margin)

	return 1 + b.work.growByUpTo(others, 1, scratch), nil
}

// clamp returns the spec of the same model, with numbers that are safe to size buffers by.
func (b *builder) clamp(m modelSpec) modelSpec {
	m.keep = max(min(m.keep, len(b.items)), 1)
	m.minSupport = min(max(m.minSupport, 1), math.MaxInt32)

	return m
}

// build builds a model. If the builder has a cache, ready must be nil, since the rows may have been built before.
// Of all that it reserves, only the model and the stages that it has cached stay in the builder's account.
func (b *builder) build(ctx context.Context, m modelSpec, p progress, ready readyFunc) (*Neighbors, error) {
	uncached := b.work.bytes - b.cache.bytes()

	n, err := b.buildMeasure(ctx, b.clamp(m), p, ready)
	if err == nil && !b.cache.hasModel(n) {
		uncached += int64(n.Bytes())
	}
	b.work.shrinkTo(uncached + b.cache.bytes())

	return n, err
}

// buildMeasure sends a clamped spec to its measure's algorithm.
func (b *builder) buildMeasure(ctx context.Context, m modelSpec, p progress, ready readyFunc) (*Neighbors, error) {
	// Each measure has a few tables of factors, by item and by basket.
	if err := b.reserve(bytesOf(len(b.items), 24) + bytesOf(b.baskets.Len(), 8)); err != nil {
		return nil, err
	}

	switch m.measure {
	case RP3:
		return b.weigh(ctx, m, b.rp3Formula(m.parameters.RP3), p, ready)
	case Ridge:
		return b.ridge(ctx, m, p, ready)
	case Spectral:
		return memoize(b.cache.models, m.part(Spectral), func() (*Neighbors, error) {
			return b.spectral(ctx, m, p, ready)
		})
	case Blend:
		return b.blend(ctx, m, p, ready)
	default:
		return b.weigh(ctx, m, b.countFormula(m.measure), p, ready)
	}
}

// weigh builds the model that keeps the largest weights which a formula gives to each item's pairs.
func (b *builder) weigh(ctx context.Context, m modelSpec, f formula, p progress, ready readyFunc) (*Neighbors, error) {
	plan, err := b.planWeighing(ctx, f, m.keep, m.minSupport, p)
	if err != nil {
		return nil, err
	}

	return b.collectRows(ctx, plan, ready, func() rowFunc {
		w := newWeigher(b.pairIndex, f, m.keep, m.minSupport)
		return func(rank int32) (int32, []sortKey) { return b.items[rank], w.largestWeights(rank) }
	})
}

// countingJob is a job that counts each row of C. Its rows are ranks, so the costly ones come first.
func (b *builder) countingJob(p progress) rowJob {
	return rowJob{rows: len(b.items), workers: b.workers, cost: b.rowCost, progress: p}
}

// uniformJob is a job whose rows cost much the same.
func (b *builder) uniformJob(rows int, p progress) rowJob {
	return rowJob{rows: rows, workers: b.workers, cost: func(int32) int { return 1 }, progress: p}
}
