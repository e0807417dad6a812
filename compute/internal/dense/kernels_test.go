package dense

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func noise[T float32 | float64](random *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(random.NormFloat64())
	}

	return values
}

func TestAddRowsEqualsNaiveToTheBit(t *testing.T) {
	t.Parallel()

	const stride, height = 120, 9
	random := rand.New(rand.NewPCG(1, 1))
	for width := 0; width <= stride; width += lanes {
		for _, rows := range [][]int32{nil, {8}, {3, 0, 8, 3, 5}} {
			cells := noise[float64](random, stride*height)
			factors := noise[float64](random, len(rows))
			start := noise[float64](random, stride)
			want := slices.Clone(start)
			for k, row := range rows {
				for i := range width {
					want[i] += float64(factors[k] * cells[int(row)*stride+i])
				}
			}
			for _, kernel := range []func([]float64, []float64, int, []int32, []float64){addRows, addRowsPortable} {
				got := slices.Clone(start)
				kernel(got[:width], cells, stride, rows, factors)
				require.Equal(t, want, got)
			}
		}
	}
}

func TestDotEqualsNaive(t *testing.T) {
	t.Parallel()

	random := rand.New(rand.NewPCG(1, 1))
	for length := 0; length <= 8*Panel; length += Panel {
		x, y, want := noise[float32](random, length), noise[float32](random, length), 0.0
		for i := range x {
			want += float64(x[i]) * float64(y[i])
		}
		require.InDelta(t, want, Dot(x, y), 1e-4)
		require.Equal(t, dotPortable(x, y), Dot(x, y))
	}
}
