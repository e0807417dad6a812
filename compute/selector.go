package compute

import (
	"math"
	"math/bits"
	"slices"

	"github.com/covisit/covisit/compute/internal/simd"
)

// selector is top-k selection from weights that are all in a slice, such as a row of neighbors.
//
// Unlike [top], it can pass over its input more than once, and so can use vector code: first to shortlist a few more
// than k, and then to sort those. With top in its place, building neighbors takes up to a third longer.
type selector struct {
	shortlister shortlister
	positive    []int32 // the indexes of all weights above 0, where a shortlist would not pay
	keys        []sortKey
	sorted      []sortKey
}

// selectorBytes returns the most memory that a selector takes for so many weights: an estimate, an index and a key
// for each, and the room that those slices grow by.
func selectorBytes(weights int) int64 { return bytesOf(weights, 32) }

// best returns the limit largest weights above 0, best first and valid until the next call. The item of
// weights[k] is itemOf[columns[k]], or columns[k] itself if itemOf is nil.
func (s *selector) best(columns []int32, weights []float64, itemOf []int32, limit int) []sortKey {
	// Shortlisting pays only where it can drop a third of the weights.
	var indexes []int32
	if len(weights)/3*2 > limit {
		indexes = s.shortlist(weights, limit)
	} else {
		indexes = s.allPositive(weights)
	}

	keys := resized(s.keys, len(indexes))
	for i, k := range indexes {
		item := columns[k]
		if itemOf != nil {
			item = itemOf[item]
		}
		keys[i] = newSortKey(item, weights[k])
	}
	s.keys = keys

	return s.sortBest(min(limit, len(keys)))
}

// shortlist returns the indexes of the limit largest weights above 0, and of a few more.
func (s *selector) shortlist(weights []float64, limit int) []int32 {
	// The high half of a positive float's bits never falls as the float rises, so these estimates need no margin.
	// Setting the lowest bit keeps the estimate of a tiny weight above 0.
	estimates := s.shortlister.resize(len(weights))
	for k, weight := range weights {
		estimate := int32(math.Float64bits(weight)>>32) | 1
		if !(weight > 0) { // true for NaN too
			estimate = 0
		}
		estimates[k] = estimate
	}

	return s.shortlister.shortlist(limit, 0)
}

// allPositive returns the indexes of the weights above 0.
func (s *selector) allPositive(weights []float64) []int32 {
	indexes := slices.Grow(s.positive[:0], len(weights))
	for k, weight := range weights {
		if weight > 0 {
			indexes = append(indexes, int32(k))
		}
	}
	s.positive = indexes

	return indexes
}

// sortBest returns the best n of s.keys, best first.
func (s *selector) sortBest(n int) []sortKey {
	const minVectorSort = 12 // Fewer keys are not worth abbreviating.

	keys := s.keys
	if len(keys) < minVectorSort || !simd.CanSort(len(keys)) {
		partialSort(keys, 0, n)
		return keys[:n]
	}

	// Sorting the abbreviations leaves only near ties out of order, which an insertion sort soon mends.
	var abbreviations, order [simd.MaxSorted]int32
	simd.Sort(order[:], abbreviate(&abbreviations, keys))

	s.sorted = resized(s.sorted, len(keys))
	for i := range s.sorted {
		s.sorted[i] = keys[uint8(order[i])]
	}
	insertionSort(s.sorted)

	return s.sorted[:n]
}

// abbreviate returns a 31-bit number for each key, in buffer and padded for vector code. The numbers are distinct, and
// sort nearly as the keys do. From the top, each holds the leading bits of the key's distance from the best score,
// the leading bits of its item, and in the low byte its index.
func abbreviate(buffer *[simd.MaxSorted]int32, keys []sortKey) []int32 {
	const scoreBits, itemBits, indexBits = 12, 11, 8

	lowest, highest := keys[0].score, keys[0].score
	var anyItem uint64 // has as many bits as the highest item
	for _, key := range keys {
		lowest = min(lowest, key.score)
		highest = max(highest, key.score)
		anyItem |= key.item
	}

	// The masks change nothing, but spare the compiler a check for overlong shifts.
	scoreShift := max(bits.Len64(highest-lowest)-scoreBits, 0) & 63
	itemShift := max(bits.Len64(anyItem)-itemBits, 0) & 63
	for k, key := range keys {
		score := (key.score - lowest) >> scoreShift
		item := key.item >> itemShift
		buffer[k] = int32((score<<itemBits|item)<<indexBits) | int32(k)
	}

	// The padding sorts last.
	padded := simd.Padded(len(keys))
	for k := len(keys); k < padded; k++ {
		buffer[k] = math.MaxInt32>>indexBits<<indexBits | int32(k)
	}

	return buffer[:padded]
}
