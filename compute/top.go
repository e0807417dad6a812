package compute

import (
	"math"
	"math/bits"
	"slices"
)

// top selects the best k of a stream of items (top-k selection): the highest scores, with ties to the lower item.
//
// Items that beat a threshold are appended to a buffer, unordered. When it holds 2k, quickselect drops the worse
// half, and the worst item left becomes the threshold. So most of a stream costs one comparison an item, and the
// rest amortized constant time.
//
// This is the algorithm of the generic Top in internal/rank, specialized to numbered items, which it can sort as
// plain integers (see [sortKey]). With the generic one, recommending from kept neighbors takes 5 to 20% longer, and
// keeping 500 neighbors an item 35 to 55% longer.
type top struct {
	limit     int
	threshold Scored
	buffer    []sortKey
}

// reset starts a selection of at most limit items, which must be positive, among those that score above floor.
func (t *top) reset(limit int, floor float64) {
	t.limit = limit
	t.threshold = Scored{Item: -1, Score: floor} // No item is lower, so a tie with the floor loses.
	t.buffer = t.buffer[:0]
}

// admits reports whether an item could still be among the best. It never admits NaN.
func (t *top) admits(item int32, score float64) bool {
	return score >= t.threshold.Score && (score > t.threshold.Score || item < t.threshold.Item)
}

// add takes an item that t admits.
func (t *top) add(item int32, score float64) {
	t.buffer = append(t.buffer, newSortKey(item, score))
	if len(t.buffer)/2 >= t.limit {
		t.trim()
	}
}

// trim drops all but the best limit items, and raises the threshold to the worst of those.
func (t *top) trim() {
	partialSort(t.buffer, t.limit-1, t.limit)
	t.buffer = t.buffer[:t.limit]
	t.threshold = t.buffer[t.limit-1].scored()
}

// tighten raises the threshold to the worst item of a full list.
func (t *top) tighten() {
	if len(t.buffer) >= t.limit {
		t.trim()
	}
}

// merge takes the best of another selection, which has the same limit and floor, and none of the same items.
func (t *top) merge(other *top) { t.buffer = append(t.buffer, other.best()...) }

// best returns the selection, best first. It is valid until the next reset.
func (t *top) best() []sortKey {
	n := min(t.limit, len(t.buffer))
	partialSort(t.buffer, 0, n)

	return t.buffer[:n]
}

// bestDividedBy returns a copy of the selection, best first, with its scores divided by scale.
func (t *top) bestDividedBy(scale float64) []Scored {
	best := t.best()

	result := make([]Scored, len(best))
	for i, key := range best {
		result[i] = key.scored()
		result[i].Score /= scale
	}

	return result
}

// sortKey is a [Scored] encoded as a 128-bit integer that is smaller for the better item: the score is its high
// half, and the item its low half. Integers compare without a branch, and mispredicted branches are most of the
// cost of sorting.
type sortKey struct{ score, item uint64 }

func newSortKey(item int32, score float64) sortKey {
	// Adding 0 turns -0 into 0, with which it must tie.
	return sortKey{score: reverseFloatOrder(math.Float64bits(score + 0)), item: uint64(item)}
}

func (k sortKey) scored() Scored {
	return Scored{Item: int32(k.item), Score: math.Float64frombits(reverseFloatOrder(k.score))}
}

// reverseFloatOrder maps the bits of floats to integers that sort in the opposite order. It is its own inverse.
//
// The bits of negative floats already sort that way, after all the others. Those of a positive float rise with it,
// so all but its sign bit are flipped.
func reverseFloatOrder(float uint64) uint64 {
	onesIfPositive := float>>63 - 1
	return float ^ onesIfPositive>>1
}

// before is 1 if k is better than other, and otherwise 0. That is the borrow out of the subtraction k − other.
func (k sortKey) before(other sortKey) int {
	_, borrow := bits.Sub64(k.item, other.item, 0)
	_, borrow = bits.Sub64(k.score, other.score, borrow)

	return int(borrow)
}

// partialSort puts in keys[from:to] what a full sort would, with better keys before and worse ones after.
func partialSort(keys []sortKey, from, to int) {
	introsort(keys, from, to, 2*bits.Len(uint(len(keys))))
}

// introsort is a quicksort that descends only into the parts that overlap keys[from:to]. After depth pivots it gives
// way to the library's sort, so that no input takes quadratic time.
func introsort(keys []sortKey, from, to, depth int) {
	const maxInsertionSort = 8

	for ; from < len(keys) && to > 0; depth-- {
		if len(keys) <= maxInsertionSort {
			insertionSort(keys)
			return
		}
		if depth == 0 {
			slices.SortFunc(keys, func(a, b sortKey) int { return b.before(a) - a.before(b) })
			return
		}

		// The left part is sorted by recursion, and the right part by the next turn of the loop.
		pivot := partition(keys)
		introsort(keys[:pivot], from, to, depth-1)

		keys = keys[pivot+1:]
		from -= pivot + 1
		to -= pivot + 1
	}
}

// partition moves the keys that are better than a pivot before it and the others after it, and returns the pivot's
// index. It is Lomuto's scheme without a branch: every key is swapped, but only a better one moves the split along.
func partition(keys []sortKey) int {
	last := len(keys) - 1

	// The pivot is the median of three keys.
	low, median, high := last/4, last/2, last-last/4
	if keys[high].before(keys[low]) == 1 {
		low, high = high, low
	}
	if keys[median].before(keys[low]) == 1 {
		median = low
	}
	if keys[high].before(keys[median]) == 1 {
		median = high
	}
	pivot := keys[median]
	keys[median] = keys[last]

	split := 0
	for i, key := range keys[:last] {
		keys[i] = keys[split]
		keys[split] = key
		split += key.before(pivot)
	}

	keys[last] = keys[split]
	keys[split] = pivot

	return split
}

func insertionSort(keys []sortKey) {
	for i, key := range keys {
		for ; i > 0 && key.before(keys[i-1]) == 1; i-- {
			keys[i] = keys[i-1]
		}
		keys[i] = key
	}
}
