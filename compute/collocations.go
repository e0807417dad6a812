package compute

import (
	"context"
	"slices"

	"github.com/covisit/covisit/internal/contingency"
)

// Figure names a field of [Collocation] to rank by.
type Figure int

// The figures that pairs can be ranked by.
const (
	ByCount             = Figure(contingency.Count)
	ByRelativeFrequency = Figure(contingency.RelativeFrequency)
	ByPMI               = Figure(contingency.PMI)
	ByLogDice           = Figure(contingency.LogDice)
	ByTScore            = Figure(contingency.TScore)
	ByLLR               = Figure(contingency.LLR)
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
	best, _ := p.NeighborsContext(context.Background(), word, q) // Its only errors are the context's.
	return best
}

// NeighborsContext is [WordPairs.Neighbors], but returns the context's error if ctx ends first.
func (p *WordPairs) NeighborsContext(ctx context.Context, word int32, q CollocationQuery) ([]Collocation, error) {
	from, to := p.cells.starts[word], p.cells.starts[word+1]
	return pageSearch{pairs: p, query: q, from: from, to: to, bucketSize: cellsPerBucket}.find(ctx)
}

// Strongest returns the best of all pairs, best first, working on all cores. Ties go to the lower word, then
// to the lower neighbor. Its memory grows with the limit, and not with the offset. If ctx ends first, it returns the
// context's error.
func (p *WordPairs) Strongest(ctx context.Context, q CollocationQuery) ([]Collocation, error) {
	return p.StrongestAmong(ctx, q, nil)
}

// StrongestAmong is [WordPairs.Strongest] for the pairs that pass a test, which is called on several goroutines at once.
// It is given a pair's index among all [WordPairs.Len] of them, in order of word and then of neighbor. Nil passes all.
func (p *WordPairs) StrongestAmong(ctx context.Context, q CollocationQuery, passes func(pair int) bool) ([]Collocation, error) {
	return pageSearch{pairs: p, query: q, passes: passes, to: p.Len(), bucketSize: cellsPerBucket}.find(ctx)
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
		Count:             c.Both,
		RelativeFrequency: ByRelativeFrequency.of(c),
		PMI:               c.PMI(),
		LogDice:           c.LogDice(),
		TScore:            c.TScore(),
		LLR:               c.LLR(),
	}
}

// table returns the contingency table of a cell in a word's row.
func (p *WordPairs) table(word int32, cell int) contingency.Table {
	return contingency.Table{
		Both:   int64(p.counts[cell]),
		Row:    p.totals[word],
		Column: p.neighborTotals[p.cells.columns[cell]],
		All:    p.grandTotal,
	}
}

// of returns the figure of a table.
func (f Figure) of(c contingency.Table) float64 { return c.Figure(contingency.Figure(f)) }
