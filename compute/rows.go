package compute

import (
	"context"
	"slices"
	"sync"
)

const (
	rowHeaderBytes = 6 * intBytes // two slice headers
	neighborBytes  = 4 + 8        // an item and a weight
)

// rowPlan is a job that stores a row of neighbors for each item, with the memory that it will take.
type rowPlan struct {
	job rowJob
	// neighbors is about how many the rows will have in all, and uncertain how many more they well might. Room for
	// those is reserved as they come.
	neighbors, uncertain int64
	// scratch is the bytes that each worker takes.
	scratch int64
}

// rowFunc computes one row of a job. It returns the item that the row belongs to, and that item's neighbors, best
// first. Those need only be valid until the next call.
type rowFunc func(row int32) (item int32, best []sortKey)

// collectRows is the last step of every measure. It runs a job that has a row for each item, stores the rows, and
// hands each to ready.
func (b *builder) collectRows(
	ctx context.Context, plan rowPlan, ready readyFunc, newWorker func() rowFunc,
) (*Neighbors, error) {
	if err := b.reserve(bytesOf(plan.job.rows, rowHeaderBytes)); err != nil {
		return nil, err
	}
	n := &Neighbors{rows: make([]neighborRow, plan.job.rows)}

	err := b.runWithSlabs(ctx, plan, func(slab *rowSlab) func(int32) {
		computeRow := newWorker()

		return func(i int32) {
			item, best := computeRow(i)
			row, ok := slab.store(best)
			if !ok {
				return
			}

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

// runWithSlabs runs a job, and gives each worker a slab for its rows. The job ends early if a slab is refused a block.
// The rows stay in the builder's account.
func (b *builder) runWithSlabs(ctx context.Context, plan rowPlan, newWorker func(*rowSlab) func(int32)) error {
	prepaid := plan.neighbors * neighborBytes
	if err := b.reserve(prepaid); err != nil {
		return err
	}

	job := plan.job
	workers, err := b.reserveWorkers(job, plan.scratch, plan.uncertain*neighborBytes+prepaid/8)
	if err != nil {
		return err
	}
	job.workers = workers

	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var (
		mu      sync.Mutex
		refusal error
	)
	allowBlock := func(bytes int64) bool {
		mu.Lock()
		defer mu.Unlock()

		covered := min(bytes, prepaid)
		prepaid -= covered
		if refusal == nil {
			refusal = b.work.grow(bytes - covered)
		}
		if refusal != nil {
			stop()
		}

		return refusal == nil
	}

	err = job.run(ctx, func() func(int32) { return newWorker(&rowSlab{allowBlock: allowBlock}) })
	b.work.free(prepaid + int64(workers)*plan.scratch)
	if refusal != nil {
		return refusal
	}

	return err
}

// planWeighing plans the job that keeps the largest weights which a formula gives to each item's pairs.
func (b *builder) planWeighing(ctx context.Context, f formula, keep, minSupport int, p progress) (rowPlan, error) {
	plan := rowPlan{job: b.countingJob(p), scratch: weigherBytes(b.pairIndex, f)}
	if b.work.ledger.reserve == nil {
		return plan, nil
	}

	if err := b.reserve(plan.scratch); err != nil {
		return rowPlan{}, err
	}
	defer b.work.free(plan.scratch)

	var err error
	plan.neighbors, plan.uncertain, err = b.expectedNeighbors(ctx, f, keep, minSupport)

	return plan, err
}

// expectedNeighbors estimates how many neighbors all rows will keep, so that a model which is far too large is refused
// before it is counted, and by its true size. For a model that is sure to be small, it only returns an upper bound,
// as the number that is uncertain.
//
// Each row has an upper bound, but their sum can be a thousand times too high, as it is under a large minSupport. So
// a few rows are counted, each with a chance in proportion to its bound, and the sum is scaled by how full they are.
func (x *pairIndex) expectedNeighbors(
	ctx context.Context, f formula, keep, minSupport int,
) (expected, uncertain int64, err error) {
	const samples, smallModel = 64, 1 << 20

	bound := func(row int32) int64 {
		holders := len(x.holders(row))
		if holders < minSupport {
			return 0
		}

		// Off the diagonal, each neighbor takes at least minSupport of the row's sum.
		return int64(min(keep, len(x.items)-1, (x.rowSums[row]-holders)/minSupport))
	}

	var total int64
	for row := range int32(len(x.items)) {
		total += bound(row)
	}
	if total <= smallModel {
		return 0, total, nil
	}

	// Tiles are summed for a whole chunk of rows at a time, which would be wasted on a single row.
	untiled := *x
	untiled.tiles = nil
	w := newWeigher(&untiled, f, keep, minSupport)

	// The bounds are laid end to end and cut into equal parts. The row in the middle of each part is counted.
	part := total / samples
	fullness := make([]float64, 0, samples)
	var end int64
	for row := range int32(len(x.items)) {
		end += bound(row)
		for len(fullness) < samples && int64(len(fullness))*part+part/2 < end {
			if err := ctx.Err(); err != nil {
				return 0, 0, err
			}
			fullness = append(fullness, float64(len(w.largestWeights(row)))/float64(bound(row)))
		}
	}

	// The fullest is left out, so that one lucky draw among empty rows cannot get a model refused that would fit.
	slices.Sort(fullness)
	sum := 0.0
	for _, share := range fullness[:samples-1] {
		sum += share
	}

	return int64(sum / (samples - 1) * float64(total)), 0, nil
}

// rowSlab is a slab allocator for one worker's rows: it cuts them from large blocks. So a row is written once, where
// it stays, although neither its length nor the total is known beforehand.
type rowSlab struct {
	allowBlock func(bytes int64) bool
	free       neighborRow // what is left of the current block
	stored     int         // the number of neighbors in all its rows
}

// store returns a copy of the keys, as a row, or false if there is no memory for it.
func (s *rowSlab) store(best []sortKey) (neighborRow, bool) {
	// An empty row is nil, rather than an empty slice of whichever block is current, so that equal results are equal.
	n := len(best)
	if n == 0 {
		return neighborRow{}, true
	}

	if n > len(s.free.items) {
		size := s.blockSize(n)
		if !s.allowBlock(bytesOf(size, neighborBytes)) {
			return neighborRow{}, false
		}
		s.free = neighborRow{items: make([]int32, size), weights: make([]float64, size)}
	}
	s.stored += n

	row := neighborRow{items: s.free.items[:n:n], weights: s.free.weights[:n:n]}
	s.free = neighborRow{items: s.free.items[n:], weights: s.free.weights[n:]}

	for i, key := range best {
		neighbor := key.scored()
		row.items[i] = neighbor.Item
		row.weights[i] = neighbor.Score
	}

	return row, true
}

// blockSize returns the size of the next block, which starts with a row of n neighbors. The unused end of the last
// block is wasted, so a block is small beside all that is stored. So is the end of any block that is too short for
// the next row, so it has room for a whole number of such rows, and for several long ones.
func (s *rowSlab) blockSize(n int) int {
	const usualSize, leastRows = 1 << 15, 16

	rows := min(s.stored/16/n, max(usualSize/n, leastRows))

	return n * max(rows, 1)
}
