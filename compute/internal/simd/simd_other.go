//go:build !amd64 || purego

package simd

var (
	// Vectors reports whether vector code is in use.
	Vectors = false
	// useAVX512 is here for the tests, which set it on every platform.
	useAVX512 = false
)

func sumTiles(counts *[TileColumns]uint32, tiles []Tile, rows []int32) {
	sumTilesPortable(counts, tiles, rows)
}

func increment(
	counts *[NarrowColumns]uint8, tracked *[NarrowColumns + 1]int32,
	starts []int, columns []uint16, rows []int32, trackAt uint8,
) int {
	return incrementPortable(counts, tracked, starts, columns, rows, trackAt)
}

func estimateAll(estimates []int32, counts []uint32, scales []float32, minCount uint32) {
	estimateAllPortable(estimates, counts, scales, minCount)
}

func groupMaxima(maxima, estimates []int32) { groupMaximaPortable(maxima, estimates) }

func countAbove(estimates []int32, threshold int32) int {
	return countAbovePortable(estimates, threshold)
}

func above(indexes, estimates []int32, threshold int32) int {
	return abovePortable(indexes, estimates, threshold)
}

func countSmaller(_, _ []int32) { panic("simd: Sort needs vector code") }
