package nextitem

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/nextitem/internal/neural"
)

const naiveItems = 12

type matrix [][]float64

func newMatrix() matrix {
	m := make(matrix, naiveItems)
	for a := range m {
		m[a] = make([]float64, naiveItems)
	}

	return m
}

func (m matrix) times(other matrix) matrix {
	product := newMatrix()
	for a, row := range m {
		for b, first := range row {
			for c, second := range other[b] {
				product[a][c] += first * second
			}
		}
	}

	return product
}

// naiveCounts counts the direct signals by their definitions. All the events have one time and one session.
func naiveCounts(log *Log) (signals [signalCount]matrix, visits, strong [naiveItems]float64) {
	for signal := range signals {
		signals[signal] = newMatrix()
	}

	for user := range log.users() {
		events := log.history(user)

		times, bought := map[int32]float64{}, map[int32]bool{}
		for _, event := range events {
			times[event.Item]++
			bought[event.Item] = bought[event.Item] || event.Type == 1
		}

		for i, a := range events {
			weight := 1 / math.Sqrt(times[a.Item])
			visits[a.Item] += weight
			strong[a.Item] += weight * float64(a.Type)

			for j, b := range events {
				distance := math.Abs(float64(i - j))
				switch {
				case distance > orderWindow:
				case j > i:
					signals[signalFollows][a.Item][b.Item] += weight / distance
				case j < i:
					signals[signalPrecedes][a.Item][b.Item] += weight / distance
				}
				if j == i+1 {
					signals[signalNext][a.Item][b.Item] += weight
				}
			}
		}

		for a := range times {
			for b := range times {
				weight := 1 / math.Sqrt(float64(len(times)))
				signals[signalTogether][a][b] += weight
				if bought[b] {
					signals[signalToStrong][a][b] += weight
				}
				if bought[a] && bought[b] {
					signals[signalBothStrong][a][b] += weight
				}
			}
		}
	}

	return signals, visits, strong
}

func naiveSignals(log *Log) [signalCount]matrix {
	signals, visits, strong := naiveCounts(log)

	walk := newMatrix()
	for a := range naiveItems {
		total := float64(walkShrinkage)
		for b := range naiveItems {
			var cell [signalCount]float32
			for signal := range cell {
				cell[signal] = float32(signals[signal][a][b])
			}
			if a != b {
				walk[a][b] = float64(directStrength(&cell)) * math.Pow(visits[b], -targetPower)
				total += walk[a][b]
			}

			source := 512 * math.Pow(visits[a], targetPower-1)
			for signal := range signalToStrong {
				signals[signal][a][b] *= source * math.Pow(visits[b], -targetPower)
			}
			signals[signalToStrong][a][b] *= 4 * source * math.Pow(strong[b]+1, -targetPower)
			signals[signalBothStrong][a][b] *= 512 / (strong[a] + 4)
		}

		for b := range naiveItems {
			walk[a][b] /= total
		}
	}

	two := walk.times(walk)
	for a := range naiveItems {
		two[a][a] = 0
	}
	three := two.times(walk)

	for a := range naiveItems {
		for b := range naiveItems {
			signals[signalTwoSteps][a][b], signals[signalThreeSteps][a][b] = 4096*two[a][b], 4096*three[a][b]
		}
	}

	return signals
}

func TestSignalsMatchNaiveCounts(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		log := Log{Items: naiveItems, Types: shop}
		for range 20 {
			events := make([]Event, 2+random.IntN(14))
			for i := range events {
				events[i] = Event{Item: random.Int32N(naiveItems), Type: uint8(random.IntN(4) / 3)}
			}
			log.addUser(events)
		}

		m, _ := train(t, log)
		want := naiveSignals(&log)

		for a, links := range m.links {
			require.Len(t, links, naiveItems-1)
			for _, l := range links {
				for signal, code := range l.Signals {
					value := want[signal][a][l.Item]
					require.InDelta(t, value, neural.Value(code), 0.07*value+0.001, "seed %d, signal %d", seed, signal)
				}
			}
		}
	}
}

func TestOneUserCannotOutweighMany(t *testing.T) {
	log := Log{Items: 3, Types: views}
	log.addRepeated(100, 0, 1)
	log.addUser(clicks(0, slices.Repeat([]int32{0, 2}, 100_000)...))

	m, _ := train(t, log)

	assert.Equal(t, []int32{1, 2}, slices.DeleteFunc(itemsOf(rank(m, clicks(0, 0))), func(i int32) bool { return i == 0 }))
	assert.EqualValues(t, 100_000, m.Count(2))
}

func TestLargestMatchesSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		keys := make([]key, random.IntN(400))
		for i := range keys {
			keys[i] = newKey(float32(random.IntN(50))/7, int32(i))
		}
		n := random.IntN(100)

		sorted := slices.Sorted(slices.Values(keys))
		want := slices.Clone(sorted)
		slices.Reverse(want)

		require.True(t, slices.Equal(want[:min(n, len(want))], largest(keys, n)))
		require.Equal(t, sorted, slices.Sorted(slices.Values(keys)), "no key is lost")
	}
}
