package wordindex

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/internal/usage/usagetest"
)

// prose makes up a text whose words follow Zipf's law, with about twelve to a line.
func prose(tokens int, words uint64) string {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 2, words)
	after := []string{", ", ". ", "\n", "\n", " "}

	var text []byte
	for range tokens {
		text = fmt.Appendf(text, "w%x%s", zipf.Uint64(), after[min(random.IntN(25), len(after)-1)])
	}
	return string(text)
}

var byLine = tokenize.Options{Tokenizer: "unicode", Scope: "line"}

func TestAnIndexTakesUnderTenBytesAToken(t *testing.T) {
	const tokens = 1_000_000

	text := prose(tokens, 30_000)

	before := usagetest.LiveHeap()
	x := index(t, byLine, text)
	measured := usagetest.LiveHeap() - before

	assert.Less(t, measured, int64(10*tokens))
	assert.InEpsilon(t, measured, x.Bytes(), 0.1)
	runtime.KeepAlive(text)
}

func queries(x *Index) map[string]func(context.Context, usage.Reserve) error {
	return map[string]func(context.Context, usage.Reserve) error{
		"concordance": func(ctx context.Context, reserve usage.Reserve) error {
			q := ConcordanceQuery{Phrase: Phrase{x.WordsLike("w0")}, Order: ByRight, Width: 6, Limit: 10}
			_, _, err := x.Concordance(ctx, q, reserve)
			return err
		},
		"wildcards": func(ctx context.Context, reserve usage.Reserve) error {
			q := ConcordanceQuery{Phrase: Phrase{x.WordsLike("*"), x.WordsLike("w1*")}, Limit: 10}
			_, _, err := x.Concordance(ctx, q, reserve)
			return err
		},
		"trigrams": func(ctx context.Context, reserve usage.Reserve) error {
			_, err := x.NGrams(ctx, NGramQuery{N: 3, Limit: 10}, reserve)
			return err
		},
		"all trigrams": func(ctx context.Context, reserve usage.Reserve) error {
			_, err := x.NGrams(ctx, NGramQuery{N: 3, Limit: math.MaxInt32}, reserve)
			return err
		},
		"neighbors": func(ctx context.Context, reserve usage.Reserve) error {
			_, err := x.Neighborhood(ctx, 0, Window{Left: 5, Right: 5}, nil, reserve)
			return err
		},
		"word counts": func(ctx context.Context, reserve usage.Reserve) error {
			_, _, err := x.WordCounts(ctx, nil, reserve)
			return err
		},
		"precedence": func(ctx context.Context, reserve usage.Reserve) error {
			return x.EachPrecedence(ctx, 2, reserve, func(int32, []int64) {})
		},
	}
}

func TestAQueryEndsWithItsContextOrItsMemory(t *testing.T) {
	t.Parallel()

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	full := errors.New("no memory")

	for name, run := range queries(index(t, byLine, prose(200_000, 20))) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.ErrorIs(t, run(cancelled, nil), context.Canceled)
			assert.ErrorIs(t, run(t.Context(), func(int64) error { return full }), full)
		})
	}
}

func BenchmarkQueries(b *testing.B) {
	for name, run := range queries(index(b, byLine, prose(10_000_000, 200_000))) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, run(b.Context(), nil))
			}
		})
	}
}
