package compute

import (
	"slices"
	"sort"

	"github.com/covisit/covisit/compute/internal/simd"
)

// shortlister narrows many weights down to a few more than are wanted, so that only those need sorting.
//
// It works on estimates: int32s that sort as the weights do, except for near ties, and that vector code can compare
// eight at a time. An estimate of 0 is never shortlisted.
type shortlister struct {
	estimates []int32 // padded with zeros for vector code
	maxima    []int32
	indexes   []int32
}

// resize makes room for n estimates and returns it, for the caller to fill in. It keeps those that are there already.
func (s *shortlister) resize(n int) []int32 {
	padded := simd.Padded(n)
	s.estimates = slices.Grow(s.estimates, max(padded-len(s.estimates), 0))[:padded]
	clear(s.estimates[n:])

	return s.estimates
}

// shortlist returns the indexes of the limit highest estimates, of all that are within margin of those, and of a few
// more. The result is valid until the next call.
func (s *shortlister) shortlist(limit int, margin int32) []int32 {
	return s.above(s.threshold(limit, margin))
}

// above returns the indexes of the estimates that exceed threshold.
func (s *shortlister) above(threshold int32) []int32 {
	s.indexes = slices.Grow(s.indexes[:0], len(s.estimates))
	return simd.Above(s.indexes, s.estimates, threshold)
}

// threshold returns a value that is exceeded by the limit highest estimates, by all that are within margin of those,
// and by few others. It is 0 if no more than limit estimates are above 0.
func (s *shortlister) threshold(limit int, margin int32) int32 {
	// To save time, the estimates are dealt into 4·limit groups, and only each group's maximum is looked at. If limit
	// maxima exceed a threshold, so do at least limit estimates; and with so many groups, not many more do.
	sample := s.estimates
	groups := simd.Padded(4 * min(limit, len(sample)))
	if groups < len(sample) {
		s.maxima = resized(s.maxima, groups)
		simd.GroupMaxima(s.maxima, s.estimates)
		sample = s.maxima
	}

	// A binary search sets the threshold's bits from the top, and stops once few enough pass.
	var threshold int32
	passed := simd.CountAbove(sample, threshold)
	for bit := int32(1 << 30); bit > margin && passed > limit+limit/16; bit /= 2 {
		n := simd.CountAbove(sample, threshold+bit)
		if n >= limit {
			threshold += bit
			passed = n
		}
	}

	return max(threshold-margin, 0)
}

// The rest of this file shortlists a row of C straight from its counts, before anything is weighed.
//
// That is possible for count, cosine and lift. Within one row, each of them orders the columns as the pair's count
// times a factor that depends only on the column, its scale (see [formula.scales]). Cosine, for one, is c / √(ab) with
// a fixed for the row, so its scale is 1 / √b. A column's estimate is its count times its scale, as a float32.

// roundingMargin is a number of units in the last place (ULPs) of a float32. Two estimates' rounding errors add up to
// fewer than this, so a shortlist with this margin misses nothing.
const roundingMargin = 16

// A row is counted in one of two widths: uint8 counters with uint16 ranks (see [pairIndex.isNarrow]), or else
// uint32 counters with int32 ranks.
type (
	countType interface{ uint8 | uint32 }
	rankType  interface{ uint16 | int32 }
)

// shortlistRow counts a row, and returns only the columns that could be kept. It leaves their counts in w.weights,
// and the counters zero.
func (w *weigher) shortlistRow(row int32, method countingMethod) []int32 {
	// A sparse row tracks a column only once it is repeated: most columns count 1, and few of those can be kept.
	trackAt := max(w.minSupport, 2)

	switch method {
	case countedNarrow:
		repeated := w.countNarrow(row, uint8(trackAt))
		return shortlistSparse(w, row, repeated, w.narrowCounts[:len(w.counts)], w.narrowRanks)
	case countedSparse:
		repeated := w.countSparse(row, noBasket, trackAt)
		return shortlistSparse(w, row, repeated, w.counts, w.ranked.columns)
	default:
		w.countDense(row, w.isCountedDense)
		return w.shortlistDense(row)
	}
}

// shortlistDense shortlists a counted row by estimating all of its columns.
func (w *weigher) shortlistDense(row int32) []int32 {
	w.counts[row] = 0 // An item is not its own neighbor.
	simd.EstimateAll(w.shortlister.resize(len(w.items)), w.counts, w.scales, w.minSupport)
	shortlist := w.shortlister.shortlist(w.keep, roundingMargin)

	copyCounts(w.weights, shortlist, w.counts)
	zeroRow(w.pairIndex, w.counts, row)

	return shortlist
}

// shortlistSparse shortlists a counted row, given its repeated columns, which must be at the start of w.tracked. The
// ranks are the columns of w.ranked, in either width.
//
// The repeated columns set a first threshold. A column that counts 1 can pass that only by a large scale, which only
// the rarest items have. Those stand at the end of each basket, so the rest of the basket is not read again.
func shortlistSparse[C countType, R rankType](w *weigher, row int32, repeated []int32, counts []C, ranks []R) []int32 {
	counts[row] = 0 // An item is not its own neighbor.

	columns := repeated
	estimateColumns(w.shortlister.resize(len(columns)), columns, counts, w.scales)
	threshold := w.shortlister.threshold(w.keep, roundingMargin)

	// firstRare is the first column whose scale is so large that a count of 1 passes the threshold.
	firstRare := sort.Search(len(w.items), func(column int) bool {
		return simd.Estimate(1, w.scales[column]) > threshold
	})
	if w.minSupport == 1 && firstRare < len(w.items) {
		// The rare columns that count 1 are listed in w.tracked, after the repeated ones.
		starts := w.ranked.starts
		listed := len(repeated)
		for _, basket := range w.holders(row) {
			basketRanks := ranks[starts[basket]:starts[basket+1]]
			added := listSingles(counts, basketRanks, w.tracked[listed:], R(firstRare))
			listed += added
		}
		columns = w.tracked[:listed]

		estimates := w.shortlister.resize(listed)
		estimateColumns(estimates[len(repeated):], columns[len(repeated):], counts, w.scales)
		threshold = w.shortlister.threshold(w.keep, roundingMargin)
	}

	// The shortlister returns indexes into columns, which are replaced by the columns themselves.
	shortlist := w.shortlister.above(threshold)
	for i, index := range shortlist {
		shortlist[i] = columns[index]
	}

	copyCounts(w.weights, shortlist, counts)
	zeroRow(w.pairIndex, counts, row)

	return shortlist
}

// listSingles writes to listed those of the ascending columns that are at least first and count 1. It returns how
// many they are.
//
//go:noinline
func listSingles[C countType, R rankType](counts []C, columns []R, listed []int32, first R) int {
	n := 0
	for i := len(columns) - 1; i >= 0 && columns[i] >= first; i-- {
		// Every column is written, but the next one overwrites it unless n moves on. That avoids a branch.
		listed[n] = int32(columns[i])
		n += oneIfEqual(uint32(counts[columns[i]]), 1)
	}

	return n
}

// estimateColumns sets estimates[k] to the estimate of columns[k].
//
//go:noinline
func estimateColumns[C countType](estimates, columns []int32, counts []C, scales []float32) {
	// Cutting the slices to length lets the compiler drop checks of bounds.
	estimates = estimates[:len(columns)]
	scales = scales[:len(counts)]

	for k, column := range columns {
		estimates[k] = simd.Estimate(uint32(counts[column]), scales[column])
	}
}
