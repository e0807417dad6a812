package tokenize

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/usage/usagetest"
)

func distinctWords(count int, separator string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "Word%x%s", i, separator)
	}
	return text.String()
}

func readOne(ctx context.Context, o Options, text []byte) (*Stream, error) {
	l := limits{workers: 2, batchBytes: 64 << 10, tokens: math.MaxInt32}
	return split(ctx, o, l, func(add func([]byte) error) error { return add(text) })
}

func TestAReadReservesWhatItTakes(t *testing.T) {
	for name, c := range map[string]struct{ text, tokenizer, scope string }{
		"few words":                 {strings.Repeat("a b c\n", 500_000), tokenizerUnicode, scopeLine},
		"distinct words":            {distinctWords(200_000, " "), tokenizerUnicode, scopeDocument},
		"distinct words and no cut": {distinctWords(200_000, "-"), tokenizerUnicode, scopeSentence},
		"many lines and no cut":     {strings.Repeat(";\n", 1_500_000), tokenizerWhitespace, scopeLine},
		"nothing but line ends":     {strings.Repeat("\n", 4_000_000), tokenizerHadoop, scopeParagraph},
		"masked text with no cut":   {strings.Repeat("e\u202f-", 700_000), tokenizerUnicode, scopeLine},
	} {
		t.Run(name, func(t *testing.T) {
			text := []byte(c.text)

			recorder := usagetest.NewRecorder()
			o := Options{Tokenizer: c.tokenizer, Scope: c.scope, Lowercase: true, Reserve: recorder.Reserve}
			stream, err := readOne(t.Context(), o, text)
			require.NoError(t, err)
			lexicon, err := NewLexicon(t.Context(), stream, o)
			require.NoError(t, err)
			corpus, err := NewCorpus(stream, lexicon, o.Reserve)
			require.NoError(t, err)

			recorder.Sample()
			recorder.Check(t, 2) // No sample sees the moment when all tokens are held twice.
			runtime.KeepAlive(stream)
			runtime.KeepAlive(lexicon)
			runtime.KeepAlive(corpus)
			runtime.KeepAlive(text)
		})
	}
}

func TestTheDictionaryIsAsLargeAsIsReserved(t *testing.T) {
	before := usagetest.LiveHeap()
	d := LoadDictionary()
	measured := usagetest.LiveHeap() - before

	t.Logf("the dictionary takes %d bytes, and says %d", measured, d.Bytes())
	assert.InEpsilon(t, measured, d.Bytes(), 0.25)
	assert.InEpsilon(t, DictionaryLoadBytes, 1.4*float64(measured), 0.15, "loading also takes the frequencies and old tables")
}

func TestATextWithNoCutIsGivenUpPartWay(t *testing.T) {
	t.Parallel()

	text := []byte(distinctWords(300_000, "-"))
	full := errors.New("no memory")

	for name, wanted := range map[string]error{"cancelled": context.Canceled, "refused": full} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()

			// A scanner reserves once for each step of words, so the calls tell how far it got.
			var calls atomic.Int64
			o := Options{Tokenizer: tokenizerUnicode, Scope: scopeDocument, Reserve: func(bytes int64) error {
				if calls.Add(1) < 20 || bytes < 0 {
					return nil
				}
				if errors.Is(wanted, full) {
					return full
				}

				cancel()
				return nil
			}}

			_, err := readOne(ctx, o, text)
			require.ErrorIs(t, err, wanted)
			assert.Less(t, calls.Load(), int64(100_000/wordsPerStep))
		})
	}
}
