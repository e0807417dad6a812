//go:build !purego

package simd

import "golang.org/x/sys/cpu"

//go:generate go run ./generate -out kernels_amd64.s -stubs kernels_amd64.go -pkg simd

var (
	// Vectors reports whether vector code is in use.
	Vectors = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT
	// useAVX512 is for tiles alone, since some processors slow down while they run AVX-512.
	useAVX512 = Vectors && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW
)

// setBits lists, for each byte, the positions of its set bits. With it, AVX2 can turn the mask of a comparison into
// indexes, for which it has no instruction.
var setBits = func() (table [256][8]uint8) {
	for mask := range table {
		n := 0
		for bit := range uint8(8) {
			if mask>>bit&1 == 1 {
				table[mask][n] = bit
				n++
			}
		}
	}

	return table
}()

func sumTiles(counts *[TileColumns]uint32, tiles []Tile, rows []int32) {
	switch {
	case useAVX512:
		sumTilesAVX512(&counts[0], &tiles[0][0], rows)
	case Vectors:
		sumTilesAVX2(&counts[0], &tiles[0][0], rows)
	default:
		sumTilesPortable(counts, tiles, rows)
	}
}

func increment(
	counts *[NarrowColumns]uint8, tracked *[NarrowColumns + 1]int32,
	starts []int, columns []uint16, rows []int32, trackAt uint8,
) int {
	if Vectors {
		return incrementAMD64(&counts[0], &tracked[0], starts, columns, rows, trackAt)
	}
	return incrementPortable(counts, tracked, starts, columns, rows, trackAt)
}

func estimateAll(estimates []int32, counts []uint32, scales []float32, minCount uint32) {
	if Vectors {
		estimateAllAVX2(estimates, counts, scales, minCount-1)
		return
	}
	estimateAllPortable(estimates, counts, scales, minCount)
}

func groupMaxima(maxima, estimates []int32) {
	if Vectors {
		groupMaximaAVX2(maxima, estimates)
		return
	}
	groupMaximaPortable(maxima, estimates)
}

func countAbove(estimates []int32, threshold int32) int {
	if Vectors {
		return countAboveAVX2(estimates, threshold)
	}
	return countAbovePortable(estimates, threshold)
}

func above(indexes, estimates []int32, threshold int32) int {
	if Vectors {
		return aboveAVX2(indexes, estimates, threshold, &setBits[0][0])
	}
	return abovePortable(indexes, estimates, threshold)
}

func countSmaller(ranks, keys []int32) { countSmallerAVX2(ranks, keys) }
