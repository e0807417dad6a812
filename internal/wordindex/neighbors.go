package wordindex

import (
	"context"
	"math"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/contingency"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/internal/usage"
)

// Window is how many positions to each side of a word hold its neighbors, within its scope.
type Window struct{ Left, Right int }

// around returns the first position in the window around some tokens, and the one after its last.
func (x *Index) around(start, end int32, w Window) (from, to int32) {
	from = start
	for int(start-from) < w.Left && x.continuesScope(from) {
		from--
	}

	to = end
	for int(to-end) < w.Right && x.continuesScope(to) {
		to++
	}

	return from, to
}

// hasNeighbor reports whether one of some words is in the window around some tokens.
func (x *Index) hasNeighbor(start, end int32, w Window, words WordSet) bool {
	from, to := x.around(start, end, w)
	for position := from; position < to; position++ {
		if (position < start || position >= end) && words.has(x.wordAt(position)) {
			return true
		}
	}

	return false
}

// Neighborhood is what compute.CountWordPairs would count for one word. The letters are those of compute.WordPairs.
type Neighborhood struct {
	counts         []int64 // N, by word
	neighborTotals []int64 // K, by word
	total          int64   // R
	grandTotal     int64   // T
}

// Neighborhood counts the neighbors of a counted word in a subset. K and T take a pass over all of the subset's tokens,
// whose cost does not depend on the window.
func (x *Index) Neighborhood(ctx context.Context, word int32, w Window, in *Subset, reserve usage.Reserve) (*Neighborhood, error) {
	const countsAndEntryBytes = 8 + 8 + 16

	memory := reserve.NewMeter()
	if err := memory.Set(countsAndEntryBytes * int64(len(x.lexicon.Words))); err != nil {
		return nil, err
	}

	n := &Neighborhood{counts: make([]int64, len(x.lexicon.Words)), neighborTotals: make([]int64, len(x.lexicon.Words))}

	err := x.eachNeighbor(ctx, word, w, in, func(neighbor int32, _ bool) {
		if x.isCounted(neighbor) {
			n.counts[neighbor]++
		}
		if x.lexicon.Counted[neighbor] != compute.TokenGap {
			n.total++
		}
	})
	if err != nil {
		return nil, err
	}

	return n, x.eachScope(ctx, in, func(start, end int32) { x.addTotals(n, start, end, w) })
}

// eachNeighbor calls visit with every token in the window around each of a word's occurrences.
func (x *Index) eachNeighbor(ctx context.Context, word int32, w Window, in *Subset, visit func(neighbor int32, isAfter bool)) error {
	steps := 0
	for position := range x.positionsOf(word) {
		steps++
		if steps%positionsPerCheck == 1 && ctx.Err() != nil {
			return ctx.Err()
		}

		if !in.has(position) {
			continue
		}

		from, to := x.around(position, position+1, w)
		for other := from; other < to; other++ {
			if other != position {
				visit(x.wordAt(other), other > position)
			}
		}
	}

	return nil
}

// addTotals adds to K and T how often each token of a scope is a neighbor. That is once for every counted word in the
// mirror image of the window around it, and their number is kept up as the window slides along.
func (x *Index) addTotals(n *Neighborhood, start, end int32, w Window) {
	from, to := start, start
	var counted int64

	for position := start; position < end; position++ {
		for ; to < end && int(to-position) <= w.Left; to++ {
			counted += x.oneIfCounted(to)
		}
		for ; int(position-from) > w.Right; from++ {
			counted -= x.oneIfCounted(from)
		}

		switch word := x.wordAt(position); x.lexicon.Counted[word] {
		case compute.TokenGap:
		case compute.TokenBlank:
			n.grandTotal += counted
		default:
			n.neighborTotals[word] += counted - 1
			n.grandTotal += counted - 1
		}
	}
}

func (x *Index) oneIfCounted(position int32) int64 {
	if x.isCounted(x.wordAt(position)) {
		return 1
	}

	return 0
}

// Total returns R.
func (n *Neighborhood) Total() int64 { return n.total }

// Table returns the contingency table of one neighbor.
func (n *Neighborhood) Table(neighbor int32) contingency.Table {
	return contingency.Table{Both: n.counts[neighbor], Row: n.total, Column: n.neighborTotals[neighbor], All: n.grandTotal}
}

// Best returns the neighbors that have the highest figure, among those that occur often enough. Ties go to the lower word.
func (n *Neighborhood) Best(by contingency.Figure, minCount int64, limit int) []int32 {
	var top rank.Top[int32]
	top.Reset(limit, math.Inf(-1))

	for neighbor, count := range n.counts {
		if count >= max(minCount, 1) {
			top.Offer(rank.Entry[int32]{Item: int32(neighbor), Score: n.Table(int32(neighbor)).Figure(by)})
		}
	}

	var best []int32
	for _, entry := range top.Best() {
		best = append(best, entry.Item)
	}

	return best
}

// EachPrecedence calls visit with each counted word and, by word, how much more often another comes after it than before it,
// within a distance. The slice is valid only during the call.
func (x *Index) EachPrecedence(
	ctx context.Context, distance int, reserve usage.Reserve, visit func(word int32, afterLessBefore []int64),
) error {
	const perWordBytes = 8 + 4 + 1

	words := len(x.lexicon.Words)

	memory := reserve.NewMeter()
	if err := memory.Set(perWordBytes * int64(words)); err != nil {
		return err
	}
	defer memory.Release()

	balance := make([]int64, words)
	isTouched := make([]bool, words)
	touched := make([]int32, 0, words)

	count := func(neighbor int32, isAfter bool) {
		if !isTouched[neighbor] {
			isTouched[neighbor] = true
			touched = append(touched, neighbor)
		}

		if isAfter {
			balance[neighbor]++
		} else {
			balance[neighbor]--
		}
	}

	for word := range int32(words) {
		if !x.isCounted(word) {
			continue
		}

		if err := x.eachNeighbor(ctx, word, Window{Left: distance, Right: distance}, nil, count); err != nil {
			return err
		}
		visit(word, balance)

		for _, neighbor := range touched {
			balance[neighbor] = 0
			isTouched[neighbor] = false
		}
		touched = touched[:0]
	}

	return nil
}
