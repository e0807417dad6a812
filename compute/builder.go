package compute

import (
	"context"
	"math"
	"slices"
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
}

// newBuilder prepares for the given measure. A builder for [Blend] serves them all.
func newBuilder(b *Baskets, measure Measure, workers int) *builder {
	// These measures add up floats over baskets, so the order of the baskets would show in their rounding.
	if slices.Contains([]Measure{RP3, Ridge, Spectral, Blend}, measure) {
		b = b.canonical()
	}

	return &builder{pairIndex: newPairIndex(b, defaultCosts), workers: workers}
}

// clamp returns the spec of the same model, with numbers that are safe to size buffers by.
func (b *builder) clamp(m modelSpec) modelSpec {
	m.keep = max(min(m.keep, len(b.items)), 1)
	m.minSupport = min(max(m.minSupport, 1), math.MaxInt32)

	return m
}

// build builds a model. If the builder has a cache, ready must be nil, since the rows may have been built before.
func (b *builder) build(ctx context.Context, m modelSpec, p progress, ready readyFunc) (*Neighbors, error) {
	m = b.clamp(m)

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
	return collectRows(ctx, b.countingJob(p), ready, func() rowFunc {
		w := newWeigher(b.pairIndex, f, m.keep, m.minSupport)
		return func(rank int32) (int32, []sortKey) { return b.items[rank], w.largestWeights(rank) }
	})
}

// rowFunc computes one row of a job. It returns the item that the row belongs to, and that item's neighbors, best
// first. Those need only be valid until the next call.
type rowFunc func(row int32) (item int32, best []sortKey)

// collectRows is the last step of every measure. It runs a job that has a row for each item, stores the rows, and
// hands each to ready.
func collectRows(ctx context.Context, job rowJob, ready readyFunc, newWorker func() rowFunc) (*Neighbors, error) {
	n := &Neighbors{rows: make([]neighborRow, job.rows)}

	err := job.run(ctx, func() func(int32) {
		computeRow := newWorker()
		var slab rowSlab

		return func(i int32) {
			item, best := computeRow(i)
			row := slab.store(best)
			n.rows[item] = row
			if ready != nil {
				ready(item, row.items, row.weights)
			}
		}
	})
	if err != nil {
		return nil, err
	}

	return n, nil
}

// countingJob is a job that counts each row of C. Its rows are ranks, so the costly ones come first.
func (b *builder) countingJob(p progress) rowJob {
	return rowJob{rows: len(b.items), workers: b.workers, cost: b.rowCost, progress: p}
}

// uniformJob is a job whose rows cost much the same.
func (b *builder) uniformJob(rows int, p progress) rowJob {
	return rowJob{rows: rows, workers: b.workers, cost: func(int32) int { return 1 }, progress: p}
}
