package simd

import (
	"encoding/binary"
	"slices"
)

// sumTilesPortable is [SumTiles] for at most 255 rows. It uses each uint64 as eight counters of a byte (SIMD within a
// register), and goes through the tiles eight bytes at a time.
func sumTilesPortable(counts *[TileColumns]uint32, tiles []Tile, rows []int32) {
	const lowBits = 0x0101010101010101 // bit 0 of each byte

	for at := 0; at < tileBytes; at += 8 {
		// Each of these counts one bit of the eight bytes. An array would not be kept in registers.
		var s0, s1, s2, s3, s4, s5, s6, s7 uint64
		for _, row := range rows {
			word := binary.LittleEndian.Uint64(tiles[row][at:])
			s0 += word & lowBits
			s1 += word >> 1 & lowBits
			s2 += word >> 2 & lowBits
			s3 += word >> 3 & lowBits
			s4 += word >> 4 & lowBits
			s5 += word >> 5 & lowBits
			s6 += word >> 6 & lowBits
			s7 += word >> 7 & lowBits
		}

		for bit, sums := range [...]uint64{s0, s1, s2, s3, s4, s5, s6, s7} {
			for i := range 8 {
				counts[bit*tileBytes+at+i] += uint32(uint8(sums >> (8 * i)))
			}
		}
	}
}

// incrementPortable is [Increment], but returns how many columns it tracked.
func incrementPortable(
	counts *[NarrowColumns]uint8, tracked *[NarrowColumns + 1]int32,
	starts []int, columns []uint16, rows []int32, trackAt uint8,
) int {
	n := 0
	for _, row := range rows {
		for _, column := range columns[starts[row]:starts[row+1]] {
			count := counts[column] + 1
			counts[column] = count
			tracked[n] = int32(column)
			n += int((uint64(count^trackAt) - 1) >> 63) // 1 if they are equal, without a branch
		}
	}

	return n
}

func estimateAllPortable(estimates []int32, counts []uint32, scales []float32, minCount uint32) {
	for i := range estimates {
		count := counts[i]
		if count < minCount {
			count = 0
		}
		estimates[i] = Estimate(count, scales[i])
	}
}

func groupMaximaPortable(maxima, estimates []int32) {
	clear(maxima)
	for chunk := range slices.Chunk(estimates, len(maxima)) {
		for i, estimate := range chunk {
			maxima[i] = max(maxima[i], estimate)
		}
	}
}

func countAbovePortable(estimates []int32, threshold int32) int {
	n := 0
	for _, estimate := range estimates {
		n += exceeds(estimate, threshold)
	}

	return n
}

// abovePortable is [Above], but returns how many indexes it listed. It writes every index, and keeps one only by moving
// past it.
func abovePortable(indexes, estimates []int32, threshold int32) int {
	n := 0
	for i, estimate := range estimates {
		indexes[n] = int32(i)
		n += exceeds(estimate, threshold)
	}

	return n
}

// exceeds returns 1 if a > b and otherwise 0. It takes the sign of b − a, since a branch would often be mispredicted.
func exceeds(a, b int32) int { return int(uint64(int64(b)-int64(a)) >> 63) }
