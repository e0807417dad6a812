package rank

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Entry is an item that competes for a place in a [Top]. The better of two entries has the higher score or, at
// equal scores, the lower item.
type Entry[Item cmp.Ordered] struct {
	Item Item
	// Ref is carried along for the caller, such as an index at which to find out more about the item.
	Ref   int32
	Score float64
}

// before returns 1 if e is better than other, and otherwise 0. It returns a number so that partition can add it to
// an index instead of branching on it: mispredicted branches are most of the cost of sorting.
func (e Entry[Item]) before(other Entry[Item]) int {
	better := e.Score > other.Score
	if e.Score == other.Score {
		better = e.Item < other.Item
	}

	if better {
		return 1
	}
	return 0
}

// Top selects the best k of a stream of entries (top-k selection). The zero value needs a Reset before use.
//
// Entries that beat a threshold are appended to a buffer, unordered. When it holds 2k, quickselect drops the worse
// half, and the worst entry left becomes the threshold. So most of a stream costs one comparison an entry, and the
// rest amortized constant time, where a heap would take log k.
//
// Testing and adding are separate steps, so that a costly filter need only see the entries that could be kept:
//
//	if top.Admits(item, score) && !skip(item) {
//		top.Add(Entry[string]{Item: item, Score: score})
//	}
//
// Package compute has a copy for int32 items, which is faster for those but would be slower for strings.
type Top[Item cmp.Ordered] struct {
	limit     int
	threshold Entry[Item]
	trimmed   bool // whether the threshold is a real entry, rather than just the floor
	buffer    []Entry[Item]
}

// Reset starts a selection of at most limit entries, among those that score above floor. A floor of -Inf lets every
// finite score in. A limit below 1 lets nothing in. The memory of the last selection is reused.
func (t *Top[Item]) Reset(limit int, floor float64) {
	if limit < 1 {
		limit, floor = 0, math.Inf(1)
	}

	*t = Top[Item]{limit: limit, threshold: Entry[Item]{Score: floor}, buffer: t.buffer[:0]}
}

// Admits reports whether an item with this score could still be among the best. It never admits NaN.
func (t *Top[Item]) Admits(item Item, score float64) bool {
	return score >= t.threshold.Score && (score > t.threshold.Score || t.trimmed && item < t.threshold.Item)
}

// Add takes an entry that t admits.
func (t *Top[Item]) Add(entry Entry[Item]) {
	t.buffer = append(t.buffer, entry)
	if len(t.buffer)/2 >= t.limit {
		t.trim()
	}
}

// Offer adds an entry if t admits it.
func (t *Top[Item]) Offer(entry Entry[Item]) {
	if t.Admits(entry.Item, entry.Score) {
		t.Add(entry)
	}
}

// trim drops all but the best limit entries, and raises the threshold to the worst of those.
func (t *Top[Item]) trim() {
	partialSort(t.buffer, t.limit-1, t.limit)
	t.buffer = t.buffer[:t.limit]
	t.threshold = t.buffer[t.limit-1]
	t.trimmed = true
}

// Best returns the selection, best first. It is valid until the next Add, Offer or Reset.
func (t *Top[Item]) Best() []Entry[Item] {
	n := min(t.limit, len(t.buffer))
	partialSort(t.buffer, 0, n)

	return t.buffer[:n]
}

// partialSort puts in entries[from:to] what a full sort would, with better entries before and worse ones after.
func partialSort[Item cmp.Ordered](entries []Entry[Item], from, to int) {
	introsort(entries, from, to, 2*bits.Len(uint(len(entries))))
}

// introsort is a quicksort that descends only into the parts that overlap entries[from:to]. After depth pivots it
// gives way to the library's sort, so that no input takes quadratic time.
func introsort[Item cmp.Ordered](entries []Entry[Item], from, to, depth int) {
	const maxInsertionSort = 8

	for ; from < len(entries) && to > 0; depth-- {
		if len(entries) <= maxInsertionSort {
			insertionSort(entries)
			return
		}
		if depth == 0 {
			slices.SortFunc(entries, func(a, b Entry[Item]) int { return b.before(a) - a.before(b) })
			return
		}

		// The left part is sorted by recursion, and the right part by the next turn of the loop.
		pivot := partition(entries)
		introsort(entries[:pivot], from, to, depth-1)

		entries = entries[pivot+1:]
		from -= pivot + 1
		to -= pivot + 1
	}
}

// partition moves the entries that are better than a pivot before it and the others after it, and returns the
// pivot's index. It is Lomuto's scheme without a branch: every entry is swapped, but only a better one moves the
// split along.
func partition[Item cmp.Ordered](entries []Entry[Item]) int {
	last := len(entries) - 1
	median := medianOfThree(entries, last/4, last/2, last-last/4)
	pivot := entries[median]
	entries[median] = entries[last]

	split := 0
	for i, entry := range entries[:last] {
		entries[i] = entries[split]
		entries[split] = entry
		split += entry.before(pivot)
	}

	entries[last] = entries[split]
	entries[split] = pivot

	return split
}

// medianOfThree returns whichever of the indexes has the entry that sorts between the other two.
func medianOfThree[Item cmp.Ordered](entries []Entry[Item], low, middle, high int) int {
	if entries[high].before(entries[low]) == 1 {
		low, high = high, low
	}
	if entries[middle].before(entries[low]) == 1 {
		middle = low
	}
	if entries[high].before(entries[middle]) == 1 {
		middle = high
	}

	return middle
}

func insertionSort[Item cmp.Ordered](entries []Entry[Item]) {
	for i, entry := range entries {
		for ; i > 0 && entry.before(entries[i-1]) == 1; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = entry
	}
}
