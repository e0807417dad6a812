package simd

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// paths switches to the portable code, and then to each kind of vector code that this processor runs.
func paths(yield func(name string) bool) {
	hasVectors, hasAVX512 := Vectors, useAVX512
	defer func() { Vectors, useAVX512 = hasVectors, hasAVX512 }()
	for i, name := range []string{"portable", "AVX2", "AVX-512"} {
		Vectors, useAVX512 = i > 0, i > 1
		supported := (hasVectors || !Vectors) && (hasAVX512 || !useAVX512)
		if !supported || !yield(name) {
			return
		}
	}
}

func onEveryPath(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name := range paths {
		t.Run(name, rapid.MakeCheck(property))
	}
}

func drawLanes[T any](t *rapid.T, element *rapid.Generator[T], mostVectors int) []T {
	n := Lanes * rapid.IntRange(0, mostVectors).Draw(t, "vectors")
	return rapid.SliceOfN(element, n, n).Draw(t, "elements")
}

func TestSumTilesEqualsNaive(t *testing.T) {
	onEveryPath(t, func(t *rapid.T) {
		sets := rapid.SliceOfN(rapid.SliceOfDistinct(rapid.IntRange(0, TileColumns-1), rapid.ID), 1, 5).Draw(t, "sets")
		tiles := make([]Tile, len(sets))
		for i, set := range sets {
			for _, column := range set {
				tiles[i].Add(column)
			}
		}

		rows := rapid.SliceOfN(rapid.Int32Range(0, int32(len(sets)-1)), 0, 9).Draw(t, "rows")
		rows = slices.Repeat(rows, rapid.SampledFrom([]int{1, 255, 256, 600}).Draw(t, "times")) // past what a byte holds
		got := [TileColumns]uint32{7: 1}
		want := got
		for _, row := range rows {
			for _, column := range sets[row] {
				want[column]++
			}
		}

		SumTiles(&got, tiles, rows)
		require.Equal(t, want, got)
	})
}

func TestIncrementEqualsNaive(t *testing.T) {
	counts, tracked := new([NarrowColumns]uint8), new([NarrowColumns + 1]int32)
	onEveryPath(t, func(t *rapid.T) {
		column := rapid.OneOf(rapid.Uint16Max(9), rapid.Uint16Min(NarrowColumns-3))
		sets := rapid.SliceOfN(rapid.SliceOfDistinct(column, rapid.ID), 1, 5).Draw(t, "sets")
		starts := []int{0}
		for i, set := range sets {
			starts = append(starts, starts[i]+len(set))
		}
		rows := rapid.SliceOfN(rapid.Int32Range(0, int32(len(sets)-1)), 0, math.MaxUint8).Draw(t, "rows")
		trackAt, want, reached := rapid.Uint8Min(1).Draw(t, "trackAt"), new([NarrowColumns]uint8), []int32{}
		for _, row := range rows {
			for _, column := range sets[row] {
				want[column]++
				if want[column] == trackAt {
					reached = append(reached, int32(column))
				}
			}
		}

		clear(counts[:])
		require.Equal(t, reached, Increment(counts, tracked, starts, slices.Concat(sets...), rows, trackAt))
		require.Equal(t, want[:], counts[:])
	})
}

func TestEstimateAllEqualsNaive(t *testing.T) {
	onEveryPath(t, func(t *rapid.T) {
		counts := drawLanes(t, rapid.Uint32Max(math.MaxInt32), 3)
		minCount := rapid.Uint32Range(1, math.MaxInt32).Draw(t, "minCount")
		scales := rapid.SliceOfN(rapid.Float32Range(1e-10, 2), len(counts), len(counts)).Draw(t, "scales")
		got, want := make([]int32, len(counts)), make([]int32, len(counts))
		for i, count := range counts {
			if count >= minCount {
				want[i] = int32(math.Float32bits(float32(count) * scales[i]))
			}
		}

		EstimateAll(got, counts, scales, minCount)
		require.Equal(t, want, got)
	})
}

func TestGroupMaximaEqualsNaive(t *testing.T) {
	onEveryPath(t, func(t *rapid.T) {
		estimates, width := drawLanes(t, rapid.Int32(), 7), Lanes*rapid.IntRange(1, 3).Draw(t, "width")
		got, want := slices.Repeat([]int32{99}, width), make([]int32, width)
		for i, estimate := range estimates {
			want[i%width] = max(want[i%width], estimate)
		}
		GroupMaxima(got, estimates)
		require.Equal(t, want, got)
	})
}

func TestAboveEqualsNaive(t *testing.T) {
	onEveryPath(t, func(t *rapid.T) {
		estimates, threshold, want := drawLanes(t, rapid.Int32(), 4), rapid.Int32().Draw(t, "threshold"), []int32{}
		for index, estimate := range estimates {
			if estimate > threshold {
				want = append(want, int32(index))
			}
		}

		buffer := make([]int32, len(estimates)+8)
		require.Equal(t, want, Above(buffer, estimates, threshold))
		require.Equal(t, make([]int32, 8), buffer[len(estimates):], "written past the length that it may use")
		require.Equal(t, len(want), CountAbove(estimates, threshold))
	})
}

func TestSortEqualsTheLibrarys(t *testing.T) {
	onEveryPath(t, func(t *rapid.T) {
		require.Equal(t, Vectors, CanSort(MaxSorted))
		require.False(t, CanSort(MaxSorted+1))

		if !Vectors {
			return
		}

		keys := drawLanes(t, rapid.Int32(), MaxSorted/Lanes)
		for i := range keys {
			keys[i] = keys[i]<<8 | int32(i)
		}
		got := make([]int32, len(keys))
		Sort(got, keys)
		slices.Sort(keys)
		require.True(t, slices.Equal(keys, got))
	})
}
