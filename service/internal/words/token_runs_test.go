package words

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

func TestStreamedTokensAreThoseOfWholeTexts(t *testing.T) {
	pieces := []string{"a ", "a ", "The ", "cat ", "b", "é", "e\u0301", "12 ", "Mr. ", ". ", "? ", "--", "'", " ", "\n", "\n", "\r\n", "\r", "\n\n", "我们", "，", "。"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 150), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		current := settings.Texts{
			Window:    rapid.IntRange(1, 5).Draw(t, "window"),
			Scope:     rapid.SampledFrom([]string{"line", "sentence", "paragraph", "document"}).Draw(t, "scope"),
			Tokenizer: rapid.SampledFrom([]string{"unicode", "whitespace", "hadoop"}).Draw(t, "tokenizer"),
			Lowercase: rapid.Bool().Draw(t, "lowercase"), StopWords: []string{"cat"},
		}
		texts := rapid.SliceOfN(text, 0, 6).Draw(t, "texts")

		var got [][]store.Token
		writer := newRunWriter(current, func(run store.TokenRun) error {
			if run.Repeated == 0 {
				got = append(got, nil)
			}
			scope := &got[len(got)-1]
			require.Equal(t, min(len(*scope), current.Window), run.Repeated)
			require.True(t, slices.Equal((*scope)[len(*scope)-run.Repeated:], run.Tokens[:run.Repeated]))
			*scope = append(*scope, run.Tokens[run.Repeated:]...)
			return nil
		})
		writer.batchBytes, writer.runTokens = rapid.IntRange(1, 200).Draw(t, "batch"), rapid.IntRange(1, 8).Draw(t, "run")
		size := rapid.IntRange(5, 40).Draw(t, "part")
		for _, text := range texts {
			for ; len(text) > size; text = text[size:] {
				require.NoError(t, writer.write(t.Context(), []byte(text[:size]), false))
			}
			require.NoError(t, writer.write(t.Context(), []byte(text), true))
		}
		require.NoError(t, writer.close(t.Context()))

		var want [][]store.Token
		for _, text := range texts {
			corpus, err := tokenize.Read(t.Context(), tokenizerOptions(current), func(add func([]byte) error) error { return add([]byte(text)) })
			require.NoError(t, err)
			var scope []store.Token
			for _, token := range corpus.Tokens {
				switch {
				case token == compute.TokenBreak:
					want, scope = append(want, scope), nil
				case token >= 0:
					scope = append(scope, store.Token{Word: corpus.Words.Name(token)})
				default:
					scope = append(scope, store.Token{Gap: token == compute.TokenGap})
				}
			}
		}
		require.Equal(t, want, got)
	})
}

func TestALongTextIsNeverHeldWhole(t *testing.T) {
	current := settings.Texts{Window: 2, Scope: "line", Tokenizer: "whitespace"}
	writer := newRunWriter(current, func(store.TokenRun) error { return nil })
	part := []byte(strings.Repeat("all on one line ", 1<<14))
	for range 12 {
		require.NoError(t, writer.write(t.Context(), part, false))
		require.Less(t, len(writer.text), tokenBatchBytes)
	}

	var err error
	for written := 0; err == nil && written <= maxUncutBytes; written += 1 << 20 {
		err = writer.write(t.Context(), []byte(strings.Repeat("-", 1<<20)), false)
	}
	require.ErrorContains(t, err, "upload it as several texts")
}
