package compute

import (
	"sort"

	"github.com/covisit/covisit/compute/internal/simd"
)

// weigher is one worker's scratch space for building rows of neighbors: it counts a row of C, applies a formula to
// it, and selects the largest weights. Rows and columns are ranks.
type weigher struct {
	*pairCounter
	formula
	keep       int
	minSupport uint32
	weighRow   weighFunc

	sums        []float64 // by column: the sum of basketWeights over the shared baskets; nil without basketWeights
	columns     []int32   // the columns whose counts and sums the last row left above zero
	weights     []float64 // of the columns being weighed, in their order
	shortlister shortlister
	selector    selector
}

func newWeigher(x *pairIndex, f formula, keep, minSupport int) *weigher {
	w := &weigher{
		pairCounter: newPairCounter(x),
		formula:     f,
		keep:        keep,
		minSupport:  uint32(minSupport),
		weights:     make([]float64, len(x.items)),
	}

	// Only a formula that weights its baskets needs sums. The others work from the counts.
	if f.basketWeights != nil {
		w.sums = make([]float64, len(x.items))
	}
	w.weighRow = f.newWeighFunc(w.sums)

	return w
}

// weigherBytes returns about the most memory that a weigher takes.
func weigherBytes(x *pairIndex, f formula) int64 {
	bytes := bytesOf(x.width(), 4+4+8) + bytesOf(len(x.tiles), rowsPerChunk*simd.TileColumns*4) + f.workerBytes
	if f.basketWeights != nil {
		bytes += bytesOf(len(x.items), 8)
	}
	if x.narrowRanks != nil {
		bytes += simd.NarrowColumns * (1 + 4)
	}

	longestRow := 0
	for _, sum := range x.rowSums {
		longestRow = max(longestRow, min(sum, len(x.items)))
	}

	return bytes + selectorBytes(longestRow)
}

// countingMethod is a way to count a row. All give the same neighbors, and differ only in speed.
type countingMethod int

const (
	notCounted        countingMethod = iota // The row has fewer baskets than any pair must share.
	countedAroundHuge                       // One huge basket is most of the row, and is not read through.
	countedNarrow                           // By increments of bytes, tracking the columns.
	countedSparse                           // By increments, tracking the columns.
	countedDense                            // By tiles and increments, and then a scan of all columns.
)

// methodFor returns the fastest way to count a row that the formula allows.
func (w *weigher) methodFor(row int32) countingMethod {
	if len(w.holders(row)) < int(w.minSupport) {
		return notCounted
	}

	_, dominated := w.dominantHugeBasket(row)
	switch {
	case dominated && w.favorsRare:
		return countedAroundHuge
	case w.scales != nil && w.isNarrow(row):
		return countedNarrow
	case w.isSparse(row):
		return countedSparse
	default:
		return countedDense
	}
}

func (w *weigher) isCountedDense(row int32) bool { return w.methodFor(row) == countedDense }

// largestWeights returns a row's largest weights above 0 and off the diagonal, best first, with items rather than
// ranks. They, and w.sums, are valid until the next call.
func (w *weigher) largestWeights(row int32) []sortKey {
	w.zeroLastRow()

	var columns []int32
	switch method := w.methodFor(row); {
	case method == notCounted:
		return nil
	case method != countedAroundHuge && w.scales != nil:
		columns = w.shortlistRow(row, method)
	default:
		columns = w.listRow(row, method)
	}

	weights := w.weights[:len(columns)]
	w.weighRow(row, columns, weights)

	return w.selector.best(columns, weights, w.items, w.keep)
}

// zeroLastRow zeroes the counts and sums that listRow left behind.
func (w *weigher) zeroLastRow() {
	if len(w.columns) > 0 {
		zeroColumns(w.counts, w.columns)
		if w.sums != nil {
			zeroColumns(w.sums, w.columns)
		}
	}

	w.columns = nil
}

// listRow counts a row, and returns the columns to weigh. It leaves their sums in w.sums or, under a formula without
// basket weights, their counts in w.weights.
func (w *weigher) listRow(row int32, method countingMethod) []int32 {
	switch method {
	case countedAroundHuge:
		w.countAroundHugeBasket(row)
	case countedSparse:
		w.columns = w.countSparse(row, noBasket, 1)
		w.sumBasketWeights(row, noBasket)
	default:
		w.countDense(row, w.isCountedDense)
		w.columns = nonZeroColumns(w.counts, w.tracked)
		w.sumBasketWeights(row, noBasket)
	}

	w.dropUnsupported(row)
	if w.sums == nil {
		copyCounts(w.weights, w.columns, w.counts)
	}

	return w.columns
}

// sumBasketWeights adds the weight of each of a row's baskets but one, which may be noBasket, to its members' sums.
func (w *weigher) sumBasketWeights(row, except int32) {
	if w.sums == nil {
		return
	}

	for _, basket := range w.holders(row) {
		if basket != except {
			addToEach(w.sums, w.ranked.row(basket), w.basketWeights[basket])
		}
	}
}

//go:noinline
func addToEach(sums []float64, columns []int32, value float64) {
	for _, column := range columns {
		sums[column] += value
	}
}

// countAroundHugeBasket counts a row that has a dominant huge basket, without reading that basket through. Otherwise
// one basket of n items would cost n² increments. It needs a formula that favors rare items.
func (w *weigher) countAroundHugeBasket(row int32) {
	huge, _ := w.dominantHugeBasket(row)

	// The columns that the other baskets touch are looked up in the huge one.
	w.columns = w.countSparse(row, huge, 1)
	w.sumBasketWeights(row, huge)
	inHuge := w.hugeBaskets[huge]
	for _, column := range w.columns {
		if inHuge.bit(column) == 1 {
			w.countShared(column, huge)
		}
	}

	// All its other members share just that basket with the row, so the best of them are the rarest or, if the formula
	// makes them all tie, the lowest items. One more than keep are listed, since the row's own item may be among them.
	w.listRarest(huge, w.keep+1)
	members := w.baskets.members.row(huge)
	for _, item := range members[:min(len(members), w.keep+1)] {
		w.listIfNew(w.ranks[item], huge)
	}
}

// listRarest adds to w.columns the n rarest members of a basket that are not listed yet. Among members that are
// equally rare it takes the lowest items, since those win ties.
func (w *weigher) listRarest(basket int32, n int) {
	enough := len(w.columns) + n

	// The ranks ascend, so the rarest members are a run at the end, and within that run the items ascend.
	remaining := w.ranked.row(basket)
	for len(remaining) > 0 && len(w.columns) < enough {
		fewest := len(w.holders(remaining[len(remaining)-1]))
		runStart := sort.Search(len(remaining), func(i int) bool { return len(w.holders(remaining[i])) == fewest })

		for i := runStart; i < len(remaining) && len(w.columns) < enough; i++ {
			w.listIfNew(remaining[i], basket)
		}
		remaining = remaining[:runStart]
	}
}

// listIfNew lists a column as one that shares just the given basket with the row, unless it is listed already.
func (w *weigher) listIfNew(column, basket int32) {
	if w.counts[column] == 0 {
		w.countShared(column, basket)
		w.columns = append(w.columns, column)
	}
}

// countShared counts one basket that a column shares with the row.
func (w *weigher) countShared(column, basket int32) {
	w.counts[column]++
	if w.sums != nil {
		w.sums[column] += w.basketWeights[basket]
	}
}

// dropUnsupported takes the diagonal, and the columns that share too few baskets, out of w.columns and zeroes them.
func (w *weigher) dropUnsupported(row int32) {
	counts, columns, minSupport := w.counts, w.columns, w.minSupport
	counts[row] = 0

	kept := 0
	for _, column := range columns {
		if counts[column] >= minSupport {
			columns[kept] = column
			kept++
			continue
		}

		counts[column] = 0
		if w.sums != nil {
			w.sums[column] = 0
		}
	}

	w.columns = columns[:kept]
}
