package compute

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryMeasure(t *testing.T) {
	t.Parallel()

	for _, measure := range Measures() {
		p := DefaultParameters()
		p.Ridge.Candidates, p.Spectral.Vectors = 30, 20
		o := modelSpec{measure: measure, parameters: p, keep: 20}.options()
		t.Run(string(measure)+" ignores workers and the order of baskets", func(t *testing.T) {
			t.Parallel()
			s, o := skewed(400, 300, 5000), o
			o.Workers = 1
			want, err := s.build(t).Neighbors(t.Context(), o)
			require.NoError(t, err)

			rand.New(rand.NewPCG(1, 1)).Shuffle(len(s.baskets), func(i, j int) {
				s.baskets[i], s.baskets[j] = s.baskets[j], s.baskets[i]
			})
			var reports []float64
			o.Workers, o.Progress = 5, func(done float64) { reports = append(reports, done) }
			got, err := s.build(t).Neighbors(t.Context(), o)
			require.NoError(t, err)
			assert.Equal(t, want, got)
			assert.Positive(t, got.total())
			assert.IsIncreasing(t, reports)
			assert.Equal(t, 1.0, reports[len(reports)-1])
		})

		t.Run(string(measure)+" stops when cancelled", func(t *testing.T) {
			t.Parallel()
			for _, at := range []float64{0, 0.3, 0.7} {
				t.Run(fmt.Sprint("after ", at), func(t *testing.T) {
					t.Parallel()
					ctx, cancel := context.WithCancel(t.Context())
					o, last := o, 0.0
					o.Workers, o.Progress = 1, func(done float64) {
						last = done
						if done > at {
							cancel()
						}
					}
					_, err := skewed(400, 300, 5000).build(t).Neighbors(ctx, o)
					cancel()
					require.ErrorIs(t, err, context.Canceled)
					assert.Less(t, last, at+0.2)
				})
			}
		})

		t.Run(string(measure)+" takes degenerate baskets", func(t *testing.T) {
			t.Parallel()
			for name, s := range map[string]sample{
				"nothing":    {},
				"no baskets": {items: 3},
				"one item":   {items: 1, baskets: [][]int32{{0}}},
				"no pairs":   {items: 3, baskets: [][]int32{{}, {1}, {2}}},
			} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					n, err := s.build(t).Neighbors(t.Context(), o)
					require.NoError(t, err)
					assert.Len(t, n.rows, s.items)
					assert.Zero(t, n.total())
				})
			}
		})
	}
}

func TestItemsThatAreAlikeWeighAlike(t *testing.T) {
	t.Parallel()

	everything := slices.Repeat([][]int32{upTo(8)}, 5)
	for name, s := range map[string]sample{
		"everything rated by everyone": {items: 8, baskets: everything},
		"identical items":              {items: 9, baskets: append(everything, []int32{8})},
		"one huge basket":              {items: 2101, baskets: [][]int32{upTo(2100), {2100}}},
	} {
		for _, measure := range Measures() {
			t.Run(name+"/"+string(measure), func(t *testing.T) {
				t.Parallel()
				p := DefaultParameters()
				p.Ridge.Lambda, p.Ridge.Candidates, p.Spectral.Vectors = 0.001, 7, 8
				n, err := s.build(t).Neighbors(t.Context(), NeighborOptions{Measure: measure, Parameters: &p, Keep: 3})
				require.NoError(t, err)
				row := rowOf(n, 0)
				if measure == LLR && len(s.baskets[0]) == s.items {
					assert.Empty(t, row, "no pair is above chance")
					return
				}
				require.Len(t, row, 3)
				assert.Positive(t, row[2].Score)
				if measure != Blend { // whose parts may keep different ones of the items that tie
					assert.InEpsilon(t, row[0].Score, row[2].Score, 1e-5)
				}
			})
		}
	}
}

func TestBadMeasuresAndParametersAreRefused(t *testing.T) {
	t.Parallel()

	for message, spoil := range map[string]func(*modelSpec){
		"ridge.lambda is -1, but must be from 0.001 to 1000000": func(m *modelSpec) { m.parameters.Ridge.Lambda = -1 },
		"rp3.beta is NaN":         func(m *modelSpec) { m.parameters.RP3.Beta = math.NaN() },
		"spectral.vectors is 513": func(m *modelSpec) { m.parameters.Spectral.Vectors = 513 },
		"blend.llr is -0.5":       func(m *modelSpec) { m.parameters.Blend.LLR = -0.5 },
		"every share in blend":    func(m *modelSpec) { m.parameters.Blend = BlendParameters{} },
		`measure is "ease"`:       func(m *modelSpec) { m.measure = "ease" },
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			m := modelSpec{parameters: DefaultParameters(), keep: 1}
			spoil(&m)
			_, err := sample{}.build(t).Neighbors(t.Context(), m.options())
			assert.ErrorContains(t, err, message)
		})
	}
}
