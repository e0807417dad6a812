package words

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/store"
)

func TestTextsMayChangeBetweenTheTwoPassesOfABuild(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	s := New(server.Store, server.Uploader, server.Models)

	// A text's length stands for its hash.
	tokenizeTexts := func(earlier *tokenized, listed, read map[string]string) *tokenized {
		passes := func(_ context.Context, r store.TextReader) error {
			var wanted []string
			for _, name := range slices.Sorted(maps.Keys(listed)) {
				isWanted, err := r.Wants(store.TextSummary{Name: name}, int64(len(listed[name])))
				require.NoError(t, err)

				if _, exists := read[name]; isWanted && exists {
					wanted = append(wanted, name)
				}
			}

			return r.Read(func(visit func(string, int64, []byte) error) error {
				for _, name := range wanted {
					require.NoError(t, visit(name, int64(len(read[name])), []byte(read[name])))
				}
				return nil
			})
		}

		result, _, err := s.tokenizeChanged(t.Context(), passes, tokenize.Options{Tokenizer: "unicode", Scope: "line"}, earlier, func(float64) {})
		require.NoError(t, err)

		return result
	}

	before := map[string]string{"b": "kept"}
	listed := map[string]string{"a": "erased", "b": "kept", "c": "first", "d": "erased"}
	after := map[string]string{"b": "kept", "c": "replaced"}

	got := tokenizeTexts(tokenizeTexts(nil, before, before), listed, after)
	assert.Equal(t, []tokenizedText{{Name: "b", Hash: 4}, {Name: "c", Hash: 8}}, got.texts)
	assert.Equal(t, []string{"kept", "replaced"}, got.stream.Spellings)

	withoutEarlier := tokenizeTexts(nil, listed, after)
	assert.Equal(t, got.texts, withoutEarlier.texts)
	assert.Equal(t, got.stream.Tokens, withoutEarlier.stream.Tokens)
}
