package compute

import (
	"context"
	"slices"

	"github.com/covisit/covisit/compute/internal/dense"
)

// The ridge measure learns to predict whether a basket holds an item, the target, from the other items in it. It is a
// sparse relative of EASE: where that inverts the whole Gram matrix H = Aᵀ·diag(d^−γ)·A, this regresses each target i
// on a few nearby items S only, its predictors. [RidgeParameters.Candidates] is their number. It takes three stages:
//
//  1. choosePredictors finds each target's S, and H[S,i] with it.
//  2. solve solves (H[S,S] + λI)·w = H[S,i] for each target. Its w is a column of W.
//  3. keepBySource transposes those columns into rows, and keeps the largest weights of each.

// regressions holds each item's regression, by rank.
type regressions []regression

// regression is the regression of one target on its predictors.
type regression struct {
	sources []int32   // S: the predictors' ranks, descending
	values  []float64 // by source: H[S,i] at first, and w once solved
	parent  int32     // the nearest predictor that is more popular than the target, or else the target's own rank
}

// regressionHeaderBytes is the size of a regression without its predictors.
const regressionHeaderBytes = 7 * intBytes

// predictors returns how many the regressions have in all.
func (r regressions) predictors() int {
	n := 0
	for i := range r {
		n += len(r[i].sources)
	}

	return n
}

// bytes returns the memory that r occupies.
func (r regressions) bytes() int64 {
	return bytesOf(len(r), regressionHeaderBytes) + bytesOf(r.predictors(), neighborBytes)
}

// clone returns a copy that can be solved without changing r.
func (r regressions) clone() regressions {
	r = slices.Clone(r)
	for i := range r {
		r[i].values = slices.Clone(r[i].values)
	}

	return r
}

func (b *builder) ridge(ctx context.Context, m modelSpec, p progress, ready readyFunc) (*Neighbors, error) {
	solved, err := memoize(b.cache.fits, m.fitKey(), func() (regressions, error) { return b.fitRidge(ctx, m, p) })
	if err != nil {
		return nil, err
	}

	return b.keepBySource(ctx, solved, m, p.part(0.9, 1), ready)
}

// fitRidge runs the first two stages, which take p up to 0.9.
func (b *builder) fitRidge(ctx context.Context, m modelSpec, p progress) (regressions, error) {
	r, err := memoize(b.cache.predictors, m.predictorsKey(), func() (regressions, error) {
		return b.choosePredictors(ctx, m, p.part(0, 0.15))
	})
	if err != nil {
		return nil, err
	}

	// Solving overwrites the values, which the cache must keep for another λ.
	if b.cache.predictors != nil {
		// The copy shares the sources, but counts them too, since it may stay in the cache for longer.
		if err := b.reserve(r.bytes()); err != nil {
			return nil, err
		}
		r = r.clone()
	}
	if err := b.solve(ctx, r, m.parameters.Ridge, b.blockBudget(), p.part(0.15, 0.9)); err != nil {
		return nil, err
	}

	return r, nil
}

// choosePredictors returns each item's regression, unsolved.
func (b *builder) choosePredictors(ctx context.Context, m modelSpec, p progress) (regressions, error) {
	// The predictors are a target's best neighbors under this case of RP3, whose sums are a row of H.
	ridge := m.parameters.Ridge
	nearness := b.rp3Formula(RP3Parameters{Beta: ridge.Discount, Gamma: ridge.Gamma})

	plan, err := b.planWeighing(ctx, nearness, ridge.Candidates, m.minSupport, p)
	if err != nil {
		return nil, err
	}
	if err := b.reserve(bytesOf(len(b.items), regressionHeaderBytes)); err != nil {
		return nil, err
	}

	r := make(regressions, len(b.items))
	err = b.runWithSlabs(ctx, plan, func(slab *rowSlab) func(int32) {
		w := newWeigher(b.pairIndex, nearness, ridge.Candidates, m.minSupport)

		return func(target int32) {
			if nearest, ok := slab.store(w.largestWeights(target)); ok {
				r[target] = b.newRegression(target, nearest, w.sums)
			}
		}
	})
	if err != nil {
		return nil, err
	}

	return r, nil
}

// newRegression turns a target's nearest neighbors into its regression, in the same memory. gramRow is the target's
// row of H.
func (x *pairIndex) newRegression(target int32, nearest neighborRow, gramRow []float64) regression {
	r := regression{sources: nearest.items, values: nearest.weights, parent: target}
	for k, item := range nearest.items {
		r.sources[k] = x.ranks[item]
	}

	if k := slices.IndexFunc(r.sources, func(source int32) bool { return source < target }); k >= 0 {
		r.parent = r.sources[k]
	}

	slices.Sort(r.sources)
	slices.Reverse(r.sources)
	for k, source := range r.sources {
		r.values[k] = gramRow[source]
	}

	return r
}

// blockBudget is how many cells of H[S,S] blocks to hold at once. Each batch of blocks takes a pass over the baskets,
// so larger data gets larger batches.
func (b *builder) blockBudget() int { return max(8<<20, 4*len(b.ranked.columns)) }

// solve replaces the values of the regressions by their solutions. Neither H nor all the blocks H[S,S] would fit in
// memory, so it works in batches of about budget cells, or in smaller ones if there is no room for those.
func (b *builder) solve(ctx context.Context, r regressions, ridge RidgeParameters, budget int, p progress) error {
	total, largest := 0, 0
	for _, regression := range r {
		total += dense.TriangleSize(len(regression.sources))
		largest = max(largest, len(regression.sources))
	}

	defer b.work.shrinkTo(b.work.bytes)
	budget, workers, err := b.reserveBatch(r, min(budget, total), total, largest)
	if err != nil {
		return err
	}

	// The last block of a batch may go over the budget.
	batch := gramBlocks{
		builder:       b,
		basketWeights: b.ranked.sizePowers(-ridge.Gamma),
		cells:         make([]float64, min(total, budget+dense.TriangleSize(largest))),
		batchWorkers:  workers,
	}

	unsolved := r.clustered()
	for done := 0; done < total; {
		cells := batch.layOut(unsolved, budget)
		batchProgress := p.part(float64(done)/float64(total), float64(done+cells)/float64(total))

		if err := batch.fill(ctx, batchProgress.step(0, 2)); err != nil {
			return err
		}
		if err := batch.solve(ctx, ridge.Lambda, batchProgress.step(1, 2)); err != nil {
			return err
		}

		unsolved = unsolved[len(batch.regressions):]
		done += cells
	}

	return nil
}

// reserveBatch makes room for a batch of up to so many cells, and for its workers. It returns how many of each there
// may be. total is the cells of all blocks, and largest the most predictors that a regression has.
func (b *builder) reserveBatch(r regressions, cells, total, largest int) (budget, workers int, err error) {
	// Each batch takes a pass over the baskets, so with a smaller one the build would be too slow to be of use.
	const leastCells = 1 << 20

	// Besides the cells there are the regressions in clustered order, and the tables that lay a batch out.
	uses := int64(r.predictors()) * int64(cells) / int64(max(total, 1))
	layout := bytesOf(len(r), regressionHeaderBytes+4*intBytes) + 8*uses
	least := min(cells, leastCells)
	if err := b.reserve(layout + bytesOf(least+dense.TriangleSize(largest), 8)); err != nil {
		return 0, 0, err
	}

	scratch := max(bytesOf(len(b.items), 8), dense.SolverBytes(largest))
	workers, err = b.reserveWorkers(b.uniformJob(len(r), nil), scratch, 0)
	if err != nil {
		return 0, 0, err
	}

	return least + b.work.growByUpTo(cells-least, 1+least/16, 8), workers, nil
}

// clustered returns the regressions in an order that keeps similar ones together, so that those in a batch share most
// of their predictors and need few rows of H. The order is a preorder walk of the forest that their parents make.
//
// A parent has a lower rank than its children, so two plain loops do the work of a recursion.
func (r regressions) clustered() regressions {
	descendants := make([]int, len(r))
	for rank, regression := range slices.Backward(r) {
		if int(regression.parent) < rank {
			descendants[regression.parent] += descendants[rank] + 1
		}
	}

	// Each regression takes the next free slot in its parent's range, and reserves those after it for its descendants.
	walk := make(regressions, len(r))
	nextChildSlot := make([]int, len(r))
	nextRootSlot := 0
	for rank, regression := range r {
		slot := &nextRootSlot
		if int(regression.parent) < rank {
			slot = &nextChildSlot[regression.parent]
		}

		walk[*slot] = regression
		nextChildSlot[rank] = *slot + 1
		*slot += descendants[rank] + 1
	}

	return walk
}

// gramBlocks holds the upper triangle of the block H[S,S] for each regression in a batch. A row of H is summed once
// for the batch, and copied to every block that has a part of it.
type gramBlocks struct {
	*builder
	basketWeights []float64 // d^−γ
	regressions   regressions
	starts        []int     // of each block in cells
	cells         []float64 // the triangles, each row by row from the diagonal on
	batchWorkers  int       // how many have room for their scratch space

	// uses[useStarts[rank]:useStarts[rank+1]] are the rows of blocks that come from that row of H.
	uses      []blockRow
	useStarts []int
}

// blockRow names a row of a block.
type blockRow struct{ block, row int32 }

// layOut makes a batch of the first regressions, up to the one that uses up the budget. It returns the batch's number
// of cells.
func (g *gramBlocks) layOut(r regressions, budget int) int {
	cells := 0
	g.starts = g.starts[:0]
	for i := 0; i < len(r) && cells < budget; i++ {
		g.starts = append(g.starts, cells)
		cells += dense.TriangleSize(len(r[i].sources))
	}

	g.regressions = r[:len(g.starts)]
	g.indexUses()

	return cells
}

// indexUses groups the rows of all blocks by their rank, with a counting sort.
func (g *gramBlocks) indexUses() {
	g.useStarts = resized(g.useStarts, len(g.items)+1)
	clear(g.useStarts)
	for _, regression := range g.regressions {
		for _, source := range regression.sources {
			g.useStarts[source]++
		}
	}

	// This gives the end of each group. Filling the group backward moves that to its start.
	prefixSums(g.useStarts)

	g.uses = resized(g.uses, g.useStarts[len(g.items)])
	for block, regression := range g.regressions {
		for row, source := range regression.sources {
			g.useStarts[source]--
			g.uses[g.useStarts[source]] = blockRow{block: int32(block), row: int32(row)}
		}
	}
}

// batchJob is a job for the workers that the batch has room for.
func (g *gramBlocks) batchJob(rows int, p progress) rowJob {
	job := g.uniformJob(rows, p)
	job.workers = g.batchWorkers

	return job
}

// fill computes the cells of all blocks.
func (g *gramBlocks) fill(ctx context.Context, p progress) error {
	return g.batchJob(len(g.items), p).run(ctx, func() func(int32) {
		sums := make([]float64, len(g.items))
		return func(rank int32) { g.fillFromRow(rank, sums) }
	})
}

// fillFromRow sums one row of H, if any block uses it, and copies it to those blocks. The sums are scratch space, zero
// before and after.
func (g *gramBlocks) fillFromRow(rank int32, sums []float64) {
	uses := g.uses[g.useStarts[rank]:g.useStarts[rank+1]]
	if len(uses) == 0 {
		return
	}

	// A block's sources descend, so its upper triangle needs the row of H only up to the diagonal.
	sums = sums[:rank+1]
	additions := 0
	for _, basket := range g.holders(rank) {
		additions += addWithin(sums, g.ranked.row(basket), g.basketWeights[basket])
	}

	for _, use := range uses {
		// This row and those below it make a smaller triangle, at the end of the block.
		sources := g.regressions[use.block].sources
		fromDiagonal := sources[use.row:]
		blockEnd := g.starts[use.block] + dense.TriangleSize(len(sources))
		gather(g.cells[blockEnd-dense.TriangleSize(len(fromDiagonal)):], sums, fromDiagonal)
	}

	if clearIfFaster(sums, additions) {
		return
	}
	for _, basket := range g.holders(rank) {
		for _, column := range g.ranked.row(basket) {
			if column > rank {
				break
			}
			sums[column] = 0
		}
	}
}

// addWithin adds value to those of the ascending columns that sums has, and returns how many they are.
//
//go:noinline
func addWithin(sums []float64, columns []int32, value float64) int {
	for i, column := range columns {
		if uint(column) >= uint(len(sums)) {
			return i
		}
		sums[column] += value
	}

	return len(columns)
}

// gather sets out[i] to values[indexes[i]].
//
//go:noinline
func gather(out, values []float64, indexes []int32) {
	out = out[:len(indexes)]
	for i, index := range indexes {
		out[i] = values[index]
	}
}

// solve solves each regression of a filled batch.
func (g *gramBlocks) solve(ctx context.Context, lambda float64, p progress) error {
	return g.batchJob(len(g.regressions), p).run(ctx, func() func(int32) {
		var solver dense.RidgeSolver
		return func(i int32) { solver.Solve(g.cells[g.starts[i]:], lambda, g.regressions[i].values) }
	})
}

// keepBySource turns the solved regressions, which are columns of W, into its rows, and keeps the best of each.
func (b *builder) keepBySource(
	ctx context.Context, r regressions, m modelSpec, p progress, ready readyFunc,
) (*Neighbors, error) {
	targets, weights, err := b.transposeWeights(ctx, r, m.parameters.Ridge)
	if err != nil {
		return nil, err
	}

	plan := rowPlan{job: b.uniformJob(len(r), p)}
	for source := range int32(len(r)) {
		plan.neighbors += int64(min(targets.size(source), m.keep))
		plan.scratch = max(plan.scratch, selectorBytes(targets.size(source)))
	}

	return b.collectRows(ctx, plan, ready, func() rowFunc {
		var s selector
		return func(source int32) (int32, []sortKey) {
			rowWeights := weights[targets.starts[source]:targets.starts[source+1]]
			return b.items[source], s.best(targets.row(source), rowWeights, b.items, m.keep)
		}
	})
}

// transposeWeights returns, for each source, the targets whose coefficient w on it is positive. Beside each entry of
// that matrix it returns the final weight, w · a^−α · b^−β.
func (b *builder) transposeWeights(ctx context.Context, r regressions, p RidgeParameters) (matrix, []float64, error) {
	starts := make([]int, len(r)+1)
	for _, regression := range r {
		for k, source := range regression.sources {
			if regression.values[k] > 0 {
				starts[source+1]++
			}
		}
	}
	prefixSums(starts)

	if err := b.reserve(bytesOf(len(starts), 2*intBytes) + bytesOf(starts[len(r)], neighborBytes)); err != nil {
		return matrix{}, nil, err
	}

	sourceFactors := b.popularityPowers(-p.Alpha)
	targetFactors := b.popularityPowers(-p.Beta)

	targets := make([]int32, starts[len(r)])
	weights := make([]float64, len(targets))
	next := slices.Clone(starts)
	for target, regression := range r {
		if err := ctx.Err(); err != nil {
			return matrix{}, nil, err
		}

		for k, source := range regression.sources {
			if w := regression.values[k]; w > 0 {
				targets[next[source]] = int32(target)
				weights[next[source]] = w * sourceFactors[source] * targetFactors[target]
				next[source]++
			}
		}
	}

	return matrix{starts: starts, columns: targets}, weights, nil
}
