package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func BenchmarkSumTiles(b *testing.B) {
	tiles, rows := make([]Tile, 6000), make([]int32, 1000)
	for i := range rows {
		rows[i] = rand.Int32N(int32(len(tiles)))
	}

	slices.Sort(rows)
	for name := range paths {
		b.Run(name, func(b *testing.B) {
			var counts [TileColumns]uint32
			for b.Loop() {
				SumTiles(&counts, tiles, rows)
			}
		})
	}
}
