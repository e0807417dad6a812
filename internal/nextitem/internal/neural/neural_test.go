package neural

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func randomFloats(random *rand.Rand, n int, low, high float32) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = low + random.Float32()*(high-low)
	}

	return values
}

func randomBytes(random *rand.Rand, n int) []uint8 {
	values := make([]uint8, n)
	for i := range values {
		values[i] = uint8(random.Uint32())
	}

	return values
}

func TestKernelsGiveTheSameBits(t *testing.T) {
	tests := map[string]func(k kernels, random *rand.Rand, rows, width int) []float32{
		"addHits": func(k kernels, random *rand.Rand, rows, _ int) []float32 {
			features := randomFloats(random, 200, 0, 9)
			hits := make([]Hit, rows)
			for i := range hits {
				hits[i] = Hit{Offset: random.Int64N(200 - Lanes*Lanes), Codes: [Lanes]uint8(randomBytes(random, Lanes))}
			}
			k.addHits(features, hits, (*[Lanes]float32)(randomFloats(random, Lanes, 0, 1)))

			return features
		},
		"logs": func(k kernels, random *rand.Rand, rows, width int) []float32 {
			values := randomFloats(random, rows*width, 0, 99)
			k.logs(values, randomFloats(random, width, 0, 60), randomFloats(random, width, 80, 120))

			return values
		},
		"widen": func(k kernels, random *rand.Rand, rows, width int) []float32 {
			values := make([]float32, rows*width)
			k.widen(values, randomBytes(random, rows*width), randomFloats(random, width, 0, 1), randomFloats(random, width, -9, 9))

			return values
		},
		"gate": func(k kernels, random *rand.Rand, rows, width int) []float32 {
			values := randomFloats(random, rows*width, -1, 1)
			k.gate(values, randomFloats(random, rows*width, -1, 1))

			return values
		},
		"mulAdd": func(k kernels, random *rand.Rand, rows, width int) []float32 {
			depth := random.IntN(20)
			c, a := randomFloats(random, rows*width, -1, 1), randomFloats(random, rows*depth, -1, 1)
			k.mulAdd(c, a, randomFloats(random, depth*width, -1, 1), width, depth, 1)
			k.mulAdd(c, a, randomFloats(random, depth*width, -1, 1), width, 1, rows)

			return c
		},
	}

	for name, run := range tests {
		t.Run(name, func(t *testing.T) {
			for seed := range 24 {
				rows, width := seed%4*RowUnit, (1+seed%3)*columnUnit
				want := run(portable, rand.New(rand.NewPCG(uint64(seed), 0)), rows, width)

				require.Equal(t, want, run(fastest, rand.New(rand.NewPCG(uint64(seed), 0)), rows, width))
			}
		})
	}
}

func TestCodes(t *testing.T) {
	for value := float32(0.001); value < 900_000; value *= 1.013 {
		require.InEpsilon(t, value, Value(Code(value)), 0.063)
	}

	assert.Equal(t, []uint8{0, 0, 255}, []uint8{Code(0), Code(float32(math.NaN())), Code(1e30)})
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	const features, rows = Lanes, 5

	random := rand.New(rand.NewPCG(1, 0))
	list := List{Features: randomBytes(random, rows*features), Offsets: randomFloats(random, rows, 0, 1), Right: 2}
	network := NewNetwork(features, make([]float32, ParameterCount(features)))
	network.randomize(random)

	tr := &trainer{weights: network.weights, flat: network.all[2*features:]}
	tr.standardize([]List{list}, network)
	tr.prepare(Fit{Features: features, Lists: []List{list}})
	tr.transposeSecondLayer()
	s := &tr.shards[0]
	tr.addGradient(s, &list)

	loss := func() float64 {
		logits := tr.forward(s.inputs, PadRows(rows), s.activations)

		var total, right float64
		for row, offset := range list.Offsets {
			total += math.Exp(float64(logits[row] + offset))
			if row < list.Right {
				right += float64(logits[row]+offset) / float64(list.Right)
			}
		}

		return math.Log(total) - right
	}

	const step = 1e-3
	for i, weight := range tr.flat {
		tr.flat[i] = weight + step
		above := loss()
		tr.flat[i] = weight - step
		below := loss()
		tr.flat[i] = weight

		// Where a rectifier turns within the step, the gradient lies between the slopes on the two sides.
		up, down := (above-loss())/step, (loss()-below)/step
		require.InDelta(t, (up+down)/2, s.flat[i], 1e-3+math.Abs(up-down), "weight %d", i)
	}
}

func TestFitLearnsWhatIsNotLinear(t *testing.T) {
	const rows = 8

	// The right row is the one whose first two features are equal.
	random := rand.New(rand.NewPCG(2, 0))
	newRows := func() []float32 {
		values := randomFloats(random, rows*Lanes, 0, 8)
		values[1] = values[0]
		for i, value := range values {
			values[i] = float32(math.Exp2(float64(value)))
		}

		return values
	}

	lists := make([]List, 1000)
	for i := range lists {
		lists[i] = List{Features: Pack(nil, newRows()), Offsets: make([]float32, rows), Right: 1}
	}

	network, err := Fit{
		Features: Lanes, Lists: lists, Epochs: 20,
		Progress: func(done float64) float64 { return done },
		Parallel: func(tasks int, do func(task int)) error {
			for task := range tasks {
				do(task)
			}
			return nil
		},
	}.Run()
	require.NoError(t, err)

	hits := 0
	for range 200 {
		scores := network.Score(newRows(), NewActivations(rows))
		if scores[0] == slices.Max(scores) {
			hits++
		}
	}
	assert.Greater(t, hits, 120, "chance is 25")
}
