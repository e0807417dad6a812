package compute

import (
	"fmt"
	"math"
	"slices"
)

// WordPairs holds N(w, n): how often word n is a neighbor of word w. Its methods take the numbers of words
// that it has. It is immutable and safe for concurrent use.
type WordPairs struct {
	cells          matrix  // each word's neighbors, ascending
	counts         []int32 // N, by cell: a cell is an index in cells.columns
	totals         []int64 // R, by word
	neighborTotals []int64 // K, by word
	grandTotal     int64   // T
}

// NewWordPairs restores pairs from their rows, laid end to end: what [WordPairs.Row] gave for word w is at
// [starts[w]:starts[w+1]] of neighbors and of counts, and what [WordPairs.Total] gave is totals[w]. It takes
// ownership of the slices.
func NewWordPairs(starts []int, neighbors, counts []int32, totals []int64) (*WordPairs, error) {
	p := &WordPairs{cells: matrix{starts: starts, columns: neighbors}, counts: counts, totals: totals}
	if err := p.check(); err != nil {
		return nil, fmt.Errorf("malformed word pairs: %w", err)
	}
	p.sumTotals()

	return p, nil
}

func (p *WordPairs) check() error {
	if err := p.cells.check(len(p.totals), "word", "neighbor"); err != nil {
		return err
	}

	switch {
	case p.cells.rows() != len(p.totals):
		return fmt.Errorf("there are %d rows but %d totals", p.cells.rows(), len(p.totals))
	case len(p.counts) != p.Len():
		return fmt.Errorf("there are %d neighbors but %d counts", p.Len(), len(p.counts))
	case p.Len() > math.MaxInt32:
		return fmt.Errorf("there are %d pairs: the most is %d", p.Len(), math.MaxInt32)
	}

	return p.checkRows()
}

// checkRows returns an error unless every row ascends, has positive counts, and has a total that covers them.
func (p *WordPairs) checkRows() error {
	room := int64(math.MaxInt64) // what the grand total can still take without overflowing
	for word, total := range p.totals {
		neighbors, counts := p.Row(int32(word))
		if !slices.IsSorted(neighbors) {
			return fmt.Errorf("the neighbors of word %d must ascend", word)
		}

		var sum int64
		for _, count := range counts {
			if count < 1 {
				return fmt.Errorf("word %d has a count of %d: it must be at least 1", word, count)
			}
			sum += int64(count)
		}

		if total < sum || total > room {
			return fmt.Errorf("word %d has a total of %d: it must be from %d to %d", word, total, sum, room)
		}
		room -= total
	}

	return nil
}

// sumTotals works out K and T.
func (p *WordPairs) sumTotals() {
	p.neighborTotals = make([]int64, len(p.totals))
	for cell, neighbor := range p.cells.columns {
		p.neighborTotals[neighbor] += int64(p.counts[cell])
	}

	for _, total := range p.totals {
		p.grandTotal += total
	}
}

// Row returns a word's neighbors, ascending, and their counts. The caller must not change them.
func (p *WordPairs) Row(word int32) (neighbors, counts []int32) {
	from, to := p.cells.starts[word], p.cells.starts[word+1]
	return p.cells.columns[from:to:to], p.counts[from:to:to]
}

// Total returns R: the sum of a word's row, plus its neighbors that are a [TokenBlank].
func (p *WordPairs) Total(word int32) int64 { return p.totals[word] }

// NeighborTotal returns K: how often a word is the neighbor of any word.
func (p *WordPairs) NeighborTotal(word int32) int64 { return p.neighborTotals[word] }

// GrandTotal returns T: the sum of R over all words.
func (p *WordPairs) GrandTotal() int64 { return p.grandTotal }

// Len returns the number of ordered pairs that occur.
func (p *WordPairs) Len() int { return len(p.cells.columns) }

// Bytes returns the memory that p occupies.
func (p *WordPairs) Bytes() int {
	return p.cells.bytes() + 4*cap(p.counts) + 8*(cap(p.totals)+cap(p.neighborTotals))
}
