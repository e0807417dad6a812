package compute

import (
	"cmp"
	"context"
	"fmt"
)

// Neighbors is a sparse item-by-item matrix W that keeps each item's largest weights. It is immutable and
// safe for concurrent use.
type Neighbors struct {
	rows []neighborRow
}

type neighborRow struct {
	items   []int32
	weights []float64
}

// NeighborOptions are the options of [Baskets.Neighbors].
type NeighborOptions struct {
	// Measure weighs the pairs. The default is [Count].
	Measure Measure
	// Parameters are those of the measure. The default is [DefaultParameters].
	Parameters *Parameters
	// Keep is the most neighbors that an item keeps. It must be at least 1.
	Keep int
	// MinSupport is the fewest baskets that a pair must share. The default is 1.
	MinSupport int
	// Workers is the number of goroutines that count. The default is GOMAXPROCS.
	Workers int
	// Progress, unless nil, is told the fraction done: up to 100 times, rising to 1, one call at a time.
	Progress func(done float64)
	// Ready, unless nil, is given each item's row as soon as that is final, in any order and from any goroutine.
	Ready func(item int32, neighbors []int32, weights []float64)
	// Reserve, unless nil, bounds the memory that the work takes, besides its input. It is told, one call at a time,
	// about how many more bytes the work is going to take, or by a negative number how many it has let go. If it
	// refuses more with an error, the work goes on by a slower way that takes less, or else ends with an error that
	// wraps that one. What is reserved when the work ends is not given back, and includes the result.
	Reserve func(bytes int64) error
}

// Neighbors finds, for each item j, the other items i with the largest weights above 0 from j to i. If ctx
// ends first, it returns the context's error.
func (b *Baskets) Neighbors(ctx context.Context, o NeighborOptions) (*Neighbors, error) {
	spec, err := o.spec()
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	builder, err := newBuilder(ctx, b, spec.measure, o.Workers, &ledger{reserve: o.Reserve})
	if err != nil {
		return nil, err
	}

	p := progress(o.Progress)
	n, err := builder.build(ctx, spec, p.inPercents(), o.Ready)
	if err != nil {
		return nil, err
	}
	p.report(1)

	return n, nil
}

// spec returns the model that the options ask for, with the defaults filled in, or what is wrong with them.
func (o NeighborOptions) spec() (modelSpec, error) {
	if o.Keep < 1 {
		return modelSpec{}, fmt.Errorf("cannot keep %d neighbors: Keep must be at least 1", o.Keep)
	}

	spec := modelSpec{
		measure:    cmp.Or(o.Measure, Count),
		parameters: DefaultParameters(),
		keep:       o.Keep,
		minSupport: o.MinSupport,
	}
	if o.Parameters != nil {
		spec.parameters = *o.Parameters
	}

	return spec, spec.check()
}

// NewNeighbors restores neighbors from their rows, laid end to end: what [Neighbors.Row] gave for item j
// is at [starts[j]:starts[j+1]] of items and of weights. It takes ownership of the slices.
func NewNeighbors(starts []int, items []int32, weights []float64) (*Neighbors, error) {
	m := matrix{starts: starts, columns: items}
	if err := m.check(max(m.rows(), 0), "item", "neighbor"); err != nil {
		return nil, fmt.Errorf("malformed neighbors: %w", err)
	}
	if len(weights) != len(items) {
		return nil, fmt.Errorf("malformed neighbors: %d weights for %d neighbors", len(weights), len(items))
	}
	if i := firstNonFinite(weights); i >= 0 {
		return nil, fmt.Errorf("malformed neighbors: weight %d is %v, not a finite number", i, weights[i])
	}

	n := &Neighbors{rows: make([]neighborRow, m.rows())}
	for item := range n.rows {
		from, to := starts[item], starts[item+1]
		n.rows[item] = neighborRow{items: items[from:to:to], weights: weights[from:to:to]}
	}

	return n, nil
}

// Row returns the neighbors of item and their weights, best first. The caller must not change them.
func (n *Neighbors) Row(item int32) (items []int32, weights []float64) {
	return n.rows[item].items, n.rows[item].weights
}

// Bytes returns roughly the memory that n occupies.
func (n *Neighbors) Bytes() int {
	total := len(n.rows) * rowHeaderBytes
	for _, row := range n.rows {
		total += len(row.items) * neighborBytes
	}

	return total
}

// total returns the sum of all weights.
func (n *Neighbors) total() float64 {
	sum := 0.0
	for _, row := range n.rows {
		for _, weight := range row.weights {
			sum += weight
		}
	}

	return sum
}
