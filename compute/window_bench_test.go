package compute

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// skewedTokens makes lines of eleven words, whose frequencies follow Zipf's law.
func skewedTokens(words, length int) []int32 {
	random := rand.New(rand.NewPCG(1, 2))
	zipf, numbers := rand.NewZipf(random, 1.1, 2, uint64(words-1)), random.Perm(words)
	tokens := make([]int32, length)
	for i := range tokens {
		tokens[i] = int32(numbers[zipf.Uint64()])
		if i%12 == 11 {
			tokens[i] = TokenBreak
		}
	}

	return tokens
}

// BenchmarkWordPairs works on as many tokens and words as a long novel has.
func BenchmarkWordPairs(b *testing.B) {
	const words = 20_000
	tokens, o := skewedTokens(words, 240_000), WindowOptions{Left: 2, Right: 2}
	p, err := CountWordPairs(b.Context(), words, tokens, o)
	require.NoError(b, err)
	b.Run("count", func(b *testing.B) {
		for b.Loop() {
			_, err := CountWordPairs(b.Context(), words, tokens, o)
			require.NoError(b, err)
		}
	})

	b.Run("count 40 novels", func(b *testing.B) {
		tokens := skewedTokens(words, 40*len(tokens))
		for b.Loop() {
			_, err := CountWordPairs(b.Context(), words, tokens, o)
			require.NoError(b, err)
		}
	})

	b.Run("strongest", func(b *testing.B) {
		for b.Loop() {
			_, err := p.Strongest(b.Context(), CollocationQuery{Sort: ByLLR, Limit: 100})
			require.NoError(b, err)
		}
	})
}
