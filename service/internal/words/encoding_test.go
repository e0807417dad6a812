package words

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/store"
)

// encodedText returns one text's tokens, and their encoding.
func encodedText(t *testing.T) (*tokenized, []byte) {
	t.Helper()

	options := tokenize.Options{Tokenizer: "unicode", Scope: "line"}
	stream, err := tokenize.Split(t.Context(), options, func(add func([]byte) error) error { return add([]byte("the sea, the sky")) })
	require.NoError(t, err)

	tokens := &tokenized{fingerprint: options.Fingerprint(), texts: []tokenizedText{{Name: "a", Hash: 7}}, stream: stream}

	var encoded bytes.Buffer
	require.NoError(t, tokens.encode(&encoded))

	return tokens, encoded.Bytes()
}

func TestDamagedTokensAreDecodedAsNone(t *testing.T) {
	t.Parallel()

	tokens, encoded := encodedText(t)

	whole, err := decodeTokenized(bytes.NewReader(encoded), nil)
	require.NoError(t, err)
	require.Equal(t, tokens, whole)

	for i := range encoded {
		cut, err := decodeTokenized(bytes.NewReader(encoded[:i]), nil)
		require.NoError(t, err, "cut at byte %d", i)
		require.Nil(t, cut, "cut at byte %d", i)

		for bit := range 8 {
			damaged := slices.Clone(encoded)
			damaged[i] ^= 1 << bit

			flipped, err := decodeTokenized(bytes.NewReader(damaged), nil)
			require.NoError(t, err, "bit %d of byte %d", bit, i)
			require.Nil(t, flipped, "bit %d of byte %d", bit, i)
		}
	}
}

func TestAFailureToReadTheTokensIsNotTakenForDamage(t *testing.T) {
	t.Parallel()

	_, encoded := encodedText(t)
	errLost := errors.New("the connection was lost")

	for i := range encoded {
		_, err := decodeTokenized(io.MultiReader(bytes.NewReader(encoded[:i]), iotest.ErrReader(errLost)), nil)
		require.ErrorIs(t, err, errLost, "after %d bytes", i)
	}
}

func TestTextsWhoseStoredTokensAreDamagedAreTokenizedAgain(t *testing.T) {
	t.Parallel()

	for name, damaged := range map[string]string{
		"cut short":      `substring(bytes FOR length(bytes) - 20)`,
		"a word changed": `overlay(bytes PLACING 'whole' FROM position('whale' IN bytes))`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			server, builder := newWorking(t, 0)
			_, err := builder.Upload(t.Context(), servicetest.UploadAndWait("a white whale"))
			require.NoError(t, err)

			conn, err := pgx.Connect(t.Context(), server.URL)
			require.NoError(t, err)
			defer conn.Close(t.Context())

			_, err = conn.Exec(t.Context(), `UPDATE covisit.token_stream_parts SET bytes = `+damaged)
			require.NoError(t, err)

			whales := func(s *Service) int64 {
				lines, err := s.Concordance(t.Context(), ConcordanceQuery{Dataset: servicetest.Dataset, Phrase: "whale", Page: paging.Page{Limit: 1}})
				require.NoError(t, err)

				return lines.Total
			}

			other := servicetest.New(t, servicetest.Options{URL: server.URL})
			assert.Equal(t, int64(1), whales(New(other.Store, other.Uploader, other.Models)), "on a server that loads the index")

			report, err := builder.Upload(t.Context(), servicetest.UploadAndWait("a blue whale"))
			require.NoError(t, err)
			require.Equal(t, store.JobDone, report.Job.State)
			assert.Equal(t, int64(2), whales(builder), "after the next build")
		})
	}
}
