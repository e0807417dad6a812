package rank

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// Boost multiplies the scores that are above 0.
type Boost[Item comparable] struct {
	// Of returns an item's factor, which is finite and not below 0.
	Of func(Item) float64
	// Max returns an upper bound on the factors of the items that the cap still lets through. It is at least 1, and may
	// be infinite. The lower it is, the fewer candidates a source must give.
	Max func() float64
}

func boosted(score, factor float64) float64 {
	if score > 0 {
		return score * factor
	}

	return score
}

const (
	// A boost or a cap mostly needs a few times as many candidates as rows, so the first batch has that many. A list that
	// needs more mostly needs only a few more. But asking a source again can cost as much as the first time, so each batch
	// grows by twice the factor of the last, up to maxGrowth.
	firstBatchFactor = 3
	maxGrowth        = 8
	// maxBatch bounds that growth, and so the memory that is reserved for candidates which may not exist.
	maxBatch = 1 << 17
)

// A fetcher takes candidates from one source after another, in batches.
type fetcher[Item cmp.Ordered] struct {
	*Pipeline[Item]
	// fetched has every item that a source has given.
	fetched map[Item]bool
}

// ranked yields a source's rows in their order after the boost. It expects about so many to be wanted.
//
// This is the threshold algorithm. A source gives its best first, so what it has not given scores at most its last
// score times the largest boost. The rows above that threshold are in their final order.
func (f *fetcher[Item]) ranked(source Source[Item], wanted int) iter.Seq[Row[Item]] {
	return func(yield func(Row[Item]) bool) {
		var (
			pending []Row[Item]
			index   int
		)

		for limit := range f.batchSizes(wanted) {
			batch := f.fetch(source, limit)
			pending = f.addBoosted(pending, batch, source.Name, index)
			index += len(batch)

			// Without a boost, nothing that comes later can overtake a row.
			exhausted := len(batch) < limit
			allFinal := exhausted || f.Boost == nil

			var below threshold[Item]
			for ; len(pending) > 0; pending = pending[1:] {
				row := pending[0]

				// The rows before this one may have filled a group of the cap, and so have lowered the largest boost.
				if !allFinal && !below.isPassedBy(row) {
					below = newThreshold(batch[len(batch)-1], f.Boost.Max())
					if !below.isPassedBy(row) {
						break
					}
				}

				if source.Fallback {
					row.Score = 0
				}
				if !yield(row) {
					return
				}
			}

			if exhausted {
				return
			}
		}
	}
}

// batchSizes yields how many candidates to ask a source for, one time after another, without end.
func (f *fetcher[Item]) batchSizes(wanted int) iter.Seq[int] {
	return func(yield func(int) bool) {
		largest := max(wanted, maxBatch)

		size := wanted
		if f.Boost != nil || f.Cap != nil {
			size = min(firstBatchFactor*wanted, largest)
		}

		for growth := 2; yield(size); growth = min(2*growth, maxGrowth) {
			size = min(size*growth, largest)
		}
	}
}

// fetch returns a source's next candidates.
func (f *fetcher[Item]) fetch(source Source[Item], limit int) []Candidate[Item] {
	if f.Reserve != nil && !f.Reserve(len(f.fetched)+min(limit, maxBatch)) {
		return nil
	}

	skip := f.drops
	if len(f.fetched) > 0 {
		// A group that is full stays full, so its items need not be fetched.
		skip = func(item Item) bool { return f.fetched[item] || f.drops(item) || f.isCapped(item) }
	}

	batch := source.Best(Query[Item]{Limit: limit, Skip: skip, Among: f.Among})
	if f.Reserve != nil && !f.Reserve(len(f.fetched)+len(batch)) {
		return nil
	}

	if f.fetched == nil {
		f.fetched = make(map[Item]bool, len(batch))
	}
	for _, candidate := range batch {
		f.fetched[candidate.Item] = true
	}

	return batch
}

// addBoosted adds a batch to the rows that wait, and keeps those in order. index is that of the batch's first candidate.
func (f *fetcher[Item]) addBoosted(pending []Row[Item], batch []Candidate[Item], source string, index int) []Row[Item] {
	pending = slices.Grow(pending, len(batch))

	for i, candidate := range batch {
		factor := 1.0
		if f.Boost != nil && candidate.Score > 0 {
			factor = f.Boost.Of(candidate.Item)
		}

		pending = append(pending, Row[Item]{
			Item: candidate.Item, Score: candidate.Score * factor, Source: source, Index: index + i, Boost: factor,
		})
	}

	if f.Boost != nil {
		slices.SortFunc(pending, compareRows)
	}

	return pending
}

func compareRows[Item cmp.Ordered](a, b Row[Item]) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}

	return cmp.Compare(a.Item, b.Item)
}

// A threshold is the best that a candidate could do which a source has not given yet. No row passes the zero value.
type threshold[Item cmp.Ordered] struct {
	known bool
	score float64
	// If decidesTies is set, only an item after lastItem could reach that very score.
	decidesTies bool
	lastItem    Item
}

func newThreshold[Item cmp.Ordered](last Candidate[Item], maxBoost float64) threshold[Item] {
	score := boosted(last.Score, maxBoost)

	// A lower score can be rounded to the same product, and its item could be any.
	nextLower := boosted(math.Nextafter(last.Score, math.Inf(-1)), maxBoost)

	return threshold[Item]{known: true, score: score, decidesTies: nextLower < score, lastItem: last.Item}
}

func (t threshold[Item]) isPassedBy(row Row[Item]) bool {
	winsTie := t.decidesTies && row.Score == t.score && row.Item <= t.lastItem

	return t.known && (row.Score > t.score || winsTie)
}
