package compute

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// skewed makes up about the given number of entries, with log-normal basket sizes and a long tail of items.
func skewed(baskets, items, entries int) sample {
	random := rand.New(rand.NewPCG(1, 2))
	popularity := rand.NewZipf(random, 1.1, 40, uint64(items-1))
	label := random.Perm(items)
	s := sample{items: items, baskets: make([][]int32, baskets)}
	lastIn := make([]int, items)
	for b := range s.baskets {
		size := float64(entries) / float64(baskets) * math.Exp(random.NormFloat64()-0.5)
		for len(s.baskets[b]) < min(int(size)+1, items/2) {
			if item := label[popularity.Uint64()]; lastIn[item] != b+1 {
				lastIn[item] = b + 1
				s.baskets[b] = append(s.baskets[b], int32(item))
			}
		}
	}

	return s
}

func forEachShape(b *testing.B, run func(*testing.B, sample)) {
	b.Helper()
	b.Run("sparse", func(b *testing.B) { run(b, skewed(30_000, 41_000, 1_000_000)) })
	b.Run("dense", func(b *testing.B) { run(b, skewed(6000, 3700, 1_000_000)) })
	b.Run("huge basket", func(b *testing.B) {
		s := skewed(10_000, 100_000, 200_000)
		s.baskets = append(s.baskets, upTo(s.items))
		run(b, s)
	})

	b.Run("universal item", func(b *testing.B) {
		s := skewed(200_000, 20_000, 800_000)
		for i := range s.baskets {
			s.baskets[i] = append(s.baskets[i], int32(s.items))
		}
		s.items++
		run(b, s)
	})
}

func BenchmarkNeighbors(b *testing.B) {
	forEachShape(b, func(b *testing.B, s sample) {
		b.Helper()
		baskets := s.build(b)
		for _, measure := range []Measure{Count, Cosine, RP3} {
			b.Run(string(measure), func(b *testing.B) {
				for b.Loop() {
					_, err := baskets.Neighbors(b.Context(), NeighborOptions{Measure: measure, Keep: 100})
					require.NoError(b, err)
				}
			})
		}
	})
}

func BenchmarkRecommendExact(b *testing.B) {
	forEachShape(b, func(b *testing.B, s sample) {
		b.Helper()
		benchmarkQueries(b, s, s.build(b).Recommend)
	})
}

func BenchmarkRecommendKept(b *testing.B) {
	forEachShape(b, func(b *testing.B, s sample) {
		b.Helper()
		n, err := s.build(b).Neighbors(b.Context(), NeighborOptions{Keep: 100})
		require.NoError(b, err)
		benchmarkQueries(b, s, n.Recommend)
	})
}

func benchmarkQueries(b *testing.B, s sample, recommend func(Query) []Scored) {
	b.Helper()
	random := rand.New(rand.NewPCG(3, 4))
	queries := make([]Query, 1000)
	for i := range queries {
		queries[i].Limit = 20
		for _, item := range s.baskets[random.IntN(len(s.baskets))] {
			queries[i].Preferences = append(queries[i].Preferences, Scored{item, float64(1+random.IntN(10)) / 2})
		}
	}

	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		recommend(queries[i%len(queries)])
	}
}
