// Package simd holds the inner loops of counting pairs and of selecting the best.
//
// This file has the functions to call, and portable.go says in plain Go what each does. On amd64, simd_amd64.go chooses
// at run time between those and the vector code in kernels_amd64.s, which gives the same results. That assembly is
// written by the program in the generate folder: change the program, and run go generate. The build tag purego leaves
// the assembly out.
package simd

import (
	"math"
	"slices"
)

const (
	// Lanes is how many elements the vector code takes at a time. It must divide the length of every slice of
	// estimates or keys: see [Padded].
	Lanes = 32
	// TileColumns is how many columns a [Tile] has.
	TileColumns = 8 * tileBytes
	// NarrowColumns is how many columns 16 bits can number.
	NarrowColumns = 1 << 16
	// MaxSorted is the most keys that [Sort] takes. Its time is quadratic.
	MaxSorted = 256

	tileBytes = 64
)

// Tile is a bitmap of columns that fills one cache line. Column c is bit c/64 of byte c%64, so that one shift and one
// mask line up 64 consecutive columns with as many counters of a byte each.
type Tile [tileBytes]byte

// Add adds a column.
func (t *Tile) Add(column int) { t[column%tileBytes] |= 1 << (column / tileBytes) }

// SumTiles adds 1 to the count of each column in tiles[row], for each of the rows, which must all exist. This is known
// as a positional population count.
func SumTiles(counts *[TileColumns]uint32, tiles []Tile, rows []int32) {
	// The kernels count in bytes before they add to counts.
	for chunk := range slices.Chunk(rows, math.MaxUint8) {
		sumTiles(counts, tiles, chunk)
	}
}

// Increment adds 1 to the counts, which start at 0, of columns[starts[row]:starts[row+1]] for each of up to 255 rows,
// which must all exist and repeat no column. It returns the columns whose counts reach trackAt, in tracked.
func Increment(
	counts *[NarrowColumns]uint8, tracked *[NarrowColumns + 1]int32,
	starts []int, columns []uint16, rows []int32, trackAt uint8,
) []int32 {
	n := increment(counts, tracked, starts, columns, rows, trackAt)
	return tracked[:n]
}

// Estimate returns count × scale as the bits of a float32. The product is never negative, so its bits sort as it does.
func Estimate(count uint32, scale float32) int32 {
	return int32(math.Float32bits(float32(int32(count)) * scale))
}

// EstimateAll fills estimates with the [Estimate] of each count and scale, or with 0 where the count is below minCount,
// which must be positive.
func EstimateAll(estimates []int32, counts []uint32, scales []float32, minCount uint32) {
	estimateAll(wholeLanes(estimates), counts[:len(estimates)], scales[:len(estimates)], minCount)
}

// GroupMaxima sets maxima[i] to the largest of 0, estimates[i], estimates[i+len(maxima)] and so on.
func GroupMaxima(maxima, estimates []int32) { groupMaxima(wholeLanes(maxima), wholeLanes(estimates)) }

// CountAbove counts the estimates that exceed threshold.
func CountAbove(estimates []int32, threshold int32) int {
	return countAbove(wholeLanes(estimates), threshold)
}

// Above returns the indexes of the estimates that exceed threshold, in a buffer that has room for all estimates.
func Above(buffer, estimates []int32, threshold int32) []int32 {
	n := above(buffer[:len(estimates)], wholeLanes(estimates), threshold)
	return buffer[:n]
}

// CanSort reports whether [Sort] can take n keys. It has no portable version, since it pays only in vector code.
func CanSort(n int) bool { return Vectors && n <= MaxSorted }

// Sort puts distinct keys into sorted, ascending. [CanSort] must allow it.
//
// It is an enumeration sort: each key goes to the index that is the number of smaller keys. That compares all pairs,
// but takes no branch.
func Sort(sorted, keys []int32) {
	keys = wholeLanes(keys)

	var ranks [MaxSorted]int32
	countSmaller(ranks[:len(keys)], keys)
	for i, key := range keys {
		sorted[ranks[i]] = key
	}
}

// Padded rounds a length up to a multiple of [Lanes].
func Padded(n int) int { return (n + Lanes - 1) / Lanes * Lanes }

// wholeLanes cuts s to a multiple of Lanes, so that a caller's mistake cannot send vector code past its end.
func wholeLanes(s []int32) []int32 { return s[:len(s)/Lanes*Lanes] }
