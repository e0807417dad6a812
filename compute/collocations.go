package compute

import (
	"context"
	"math"
	"slices"
	"sync"
)

// Figure names a field of [Collocation] to rank by.
type Figure int

// The figures that pairs can be ranked by.
const (
	ByCount Figure = iota
	ByRelativeFrequency
	ByPMI
	ByLogDice
	ByTScore
	ByLLR
)

// Collocation says how strongly a neighbor goes with a word. R, K and T are the totals of [WordPairs], and
// E is R·K/T. Every figure is finite, and 0 where Count is 0.
type Collocation struct {
	Word, Neighbor    int32
	Count             int64   // N
	RelativeFrequency float64 // N/R
	PMI               float64 // pointwise mutual information: log₂(N/E)
	LogDice           float64 // 14 + log₂(2N/(R+K))
	TScore            float64 // (N−E)/√N
	LLR               float64 // Dunning's G² of (N, R−N, K−N, T−R−K+N), negative where N < E
}

// CollocationQuery asks for the best pairs among those that occur.
type CollocationQuery struct {
	// Sort is the figure to rank by, highest first. Negative figures are listed too.
	Sort Figure
	// MinCount leaves out the pairs that occur less often.
	MinCount int64
	// Limit is the most pairs to return, after leaving out the best Offset.
	Limit, Offset int
}

// Pair describes one word as the neighbor of another.
func (p *WordPairs) Pair(word, neighbor int32) Collocation {
	i, found := slices.BinarySearch(p.cells.row(word), neighbor)
	if !found {
		return Collocation{Word: word, Neighbor: neighbor}
	}

	return p.describe(word, p.cells.starts[word]+i)
}

// Neighbors returns a word's best neighbors, best first. Ties go to the lower neighbor.
func (p *WordPairs) Neighbors(word int32, q CollocationQuery) []Collocation {
	if q.Limit <= 0 {
		return nil
	}

	best := newCellSelection(q)
	p.offerRow(best, word, q)

	return p.describeBest(best, q.Offset)
}

// Strongest returns the best of all pairs, best first, working on all cores. Ties go to the lower word, then
// to the lower neighbor. If ctx ends first, it returns the context's error.
func (p *WordPairs) Strongest(ctx context.Context, q CollocationQuery) ([]Collocation, error) {
	if q.Limit <= 0 {
		return nil, nil
	}

	// Each worker selects the best of its own rows.
	var (
		mu         sync.Mutex
		selections []*top
	)
	job := rowJob{rows: p.cells.rows(), cost: func(word int32) int { return p.cells.size(word) + 1 }}
	err := job.run(ctx, func() func(int32) {
		selection := newCellSelection(q)

		mu.Lock()
		defer mu.Unlock()
		selections = append(selections, selection)

		return func(word int32) { p.offerRow(selection, word, q) }
	})
	if err != nil {
		return nil, err
	}

	best := newCellSelection(q)
	for _, selection := range selections {
		best.merge(selection)
	}

	return p.describeBest(best, q.Offset), nil
}

// newCellSelection starts a selection whose items are the numbers of cells. Those ascend by word and then by neighbor,
// so ties fall as they should.
func newCellSelection(q CollocationQuery) *top {
	// No more pairs than this can exist, and capping both terms keeps their sum from overflowing.
	limit := min(q.Limit, math.MaxInt32)
	offset := min(max(q.Offset, 0), math.MaxInt32)

	t := new(top)
	t.reset(limit+offset, math.Inf(-1))

	return t
}

// offerRow offers a word's cells to a selection.
func (p *WordPairs) offerRow(t *top, word int32, q CollocationQuery) {
	for cell := p.cells.starts[word]; cell < p.cells.starts[word+1]; cell++ {
		if int64(p.counts[cell]) < q.MinCount {
			continue
		}

		score := q.Sort.of(p.table(word, cell))
		if t.admits(int32(cell), score) {
			t.add(int32(cell), score)
		}
	}
}

// describeBest describes the selected cells after the first offset, best first.
func (p *WordPairs) describeBest(t *top, offset int) []Collocation {
	best := t.best()
	best = best[min(max(offset, 0), len(best)):]

	result := make([]Collocation, len(best))
	for i, key := range best {
		cell := int(key.scored().Item)
		result[i] = p.describe(p.wordOf(cell), cell)
	}

	return result
}

// wordOf returns the word in whose row a cell is: the last one that starts at or before it.
func (p *WordPairs) wordOf(cell int) int32 {
	next, _ := slices.BinarySearch(p.cells.starts, cell+1)
	return int32(next - 1)
}

func (p *WordPairs) describe(word int32, cell int) Collocation {
	c := p.table(word, cell)

	return Collocation{
		Word:              word,
		Neighbor:          p.cells.columns[cell],
		Count:             c.both,
		RelativeFrequency: ByRelativeFrequency.of(c),
		PMI:               c.pmi(),
		LogDice:           c.logDice(),
		TScore:            c.tScore(),
		LLR:               c.llr(),
	}
}

// table returns the contingency table of a cell in a word's row.
func (p *WordPairs) table(word int32, cell int) contingency {
	return contingency{
		both:   int64(p.counts[cell]),
		row:    p.totals[word],
		column: p.neighborTotals[p.cells.columns[cell]],
		all:    p.grandTotal,
	}
}

// of returns the figure of a table.
func (f Figure) of(c contingency) float64 {
	switch f {
	case ByRelativeFrequency:
		return float64(c.both) / float64(c.row)
	case ByPMI:
		return c.pmi()
	case ByLogDice:
		return c.logDice()
	case ByTScore:
		return c.tScore()
	case ByLLR:
		return c.llr()
	default:
		return float64(c.both)
	}
}
