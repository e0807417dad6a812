package compute

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
)

const (
	// cellsPerBlock is how many cells make one row of a parallel job, and so how often it looks at its context.
	cellsPerBlock = 1024
	// cellsPerBucket is the mean distance in rank between two splitters.
	cellsPerBucket = 4096
)

// A pageSearch finds one page in the ranking of some consecutive cells, in memory that does not grow with the offset.
//
// A page near the top takes one pass of top-k selection. For a deeper one, a random sample of the cells first splits the
// ranking into buckets, as in a sample sort, and an extra pass counts the cells in each. The selection then leaves out
// the buckets that lie wholly before the page. The sample affects only the cost, and never the result.
//
// The items that are ranked are the numbers of cells. Those ascend by word and then by neighbor, so ties fall as they
// should.
type pageSearch struct {
	pairs    *WordPairs
	query    CollocationQuery
	from, to int // the cells
	// passes, unless nil, leaves some cells out.
	passes func(cell int) bool
	// bucketSize is cellsPerBucket, except in tests.
	bucketSize int
}

// find returns the page, best first.
func (s pageSearch) find(ctx context.Context) ([]Collocation, error) {
	offset := max(s.query.Offset, 0)
	limit := min(s.query.Limit, s.to-s.from)
	if limit <= 0 {
		return nil, nil
	}
	if offset >= s.to-s.from {
		return []Collocation{}, ctx.Err()
	}

	var start sortKey // No key is better than the zero one.
	if offset > s.bucketSize {
		splitter, before, err := s.lastSplitterWithin(ctx, offset)
		if err != nil {
			return nil, err
		}

		start = splitter
		offset -= before
	}

	best, err := s.selectFrom(ctx, start, offset+limit)
	if err != nil {
		return nil, err
	}

	best = best[min(offset, len(best)):]
	page := make([]Collocation, len(best))
	for i, key := range best {
		cell := int(key.item)
		page[i] = s.pairs.describe(s.pairs.wordOf(cell), cell)
	}

	return page, nil
}

// lastSplitterWithin returns the worst key of a random sample that at most offset cells rank before, and how many do.
func (s pageSearch) lastSplitterWithin(ctx context.Context, offset int) (splitter sortKey, before int, err error) {
	splitters := make([]sortKey, (s.to-s.from)/s.bucketSize)
	for i := range splitters {
		cell := s.from + rand.IntN(s.to-s.from)
		splitters[i] = newSortKey(int32(cell), s.query.Sort.of(s.pairs.table(s.pairs.wordOf(cell), cell)))
	}
	partialSort(splitters, 0, len(splitters))

	// Bucket i has the cells that rank before splitter i, but not before splitter i-1.
	newBuckets := func() []int { return make([]int, len(splitters)+1) }
	workers, err := scanCells(ctx, s, newBuckets, func(buckets []int, cell int32, score float64) {
		buckets[countNotAfter(splitters, newSortKey(cell, score))]++
	})
	if err != nil {
		return sortKey{}, 0, err
	}

	total := 0
	for i := range splitters {
		for _, buckets := range workers {
			total += buckets[i]
		}
		if total > offset {
			break
		}

		splitter = splitters[i]
		before = total
	}

	return splitter, before, nil
}

// countNotAfter returns how many of the sorted keys are at least as good as key.
func countNotAfter(sorted []sortKey, key sortKey) int {
	count, _ := slices.BinarySearchFunc(sorted, key, func(candidate, key sortKey) int {
		return 2*key.before(candidate) - 1
	})

	return count
}

// selectFrom returns the best limit cells among those that do not rank before start.
func (s pageSearch) selectFrom(ctx context.Context, start sortKey, limit int) ([]sortKey, error) {
	newSelection := func() *top {
		selection := new(top)
		selection.reset(limit, math.Inf(-1))

		return selection
	}

	workers, err := scanCells(ctx, s, newSelection, func(selection *top, cell int32, score float64) {
		if selection.admits(cell, score) && newSortKey(cell, score).before(start) == 0 {
			selection.add(cell, score)
		}
	})
	if err != nil {
		return nil, err
	}

	best := newSelection()
	for _, selection := range workers {
		best.merge(selection)
	}

	return best.best(), nil
}

// scanCells visits every cell that the query lets through, with its score. Each worker has a state of its own, and
// those are returned.
func scanCells[State any](
	ctx context.Context, s pageSearch, newState func() State, visit func(state State, cell int32, score float64),
) ([]State, error) {
	scanBlock := func(state State, block int32) {
		p := s.pairs
		first := s.from + int(block)*cellsPerBlock

		word := p.wordOf(first)
		for cell := first; cell < min(first+cellsPerBlock, s.to); cell++ {
			for cell >= p.cells.starts[word+1] {
				word++
			}
			if int64(p.counts[cell]) >= s.query.MinCount && (s.passes == nil || s.passes(cell)) {
				visit(state, int32(cell), s.query.Sort.of(p.table(word, cell)))
			}
		}
	}

	// Most words have few neighbors, and starting a goroutine would take longer than scanning them.
	blocks := (s.to - s.from + cellsPerBlock - 1) / cellsPerBlock
	if blocks <= rowsPerChunk {
		state := newState()
		for block := range int32(blocks) {
			scanBlock(state, block)
		}

		return []State{state}, ctx.Err()
	}

	var (
		mu     sync.Mutex
		states []State
	)
	job := rowJob{rows: blocks, cost: func(int32) int { return 1 }}
	err := job.run(ctx, func() func(int32) {
		state := newState()

		mu.Lock()
		defer mu.Unlock()
		states = append(states, state)

		return func(block int32) { scanBlock(state, block) }
	})

	return states, err
}
