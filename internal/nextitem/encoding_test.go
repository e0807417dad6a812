package nextitem

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/checksummed"
)

func TestRoundTrip(t *testing.T) {
	eachRanker(t, func(t *testing.T, m *Model) {
		t.Helper()

		m = m.WithNewItems([][]Term{shelfTerms(12)})
		written := encode(t, m)

		var held int64
		read, err := Read(bytes.NewReader(written), func(bytes int64) error {
			held += bytes
			return nil
		})
		require.NoError(t, err)

		assert.True(t, bytes.Equal(written, encode(t, read)))
		assert.Equal(t, rank(m, clicks(0, 11, 45)), rank(read, clicks(0, 11, 45)))
		assert.Equal(t, []uint8{0, otherType}, []uint8{read.Type("view"), read.Type("wish")})
		assert.Equal(t, m.Bytes(), read.Bytes())
		assert.EqualValues(t, m.Bytes(), held)
	})
}

func TestReadRefusesDamage(t *testing.T) {
	m, _ := train(t, browsingLog(5))
	written := encode(t, m)

	read := func(t *testing.T, data []byte) error {
		t.Helper()

		var held int64
		_, err := Read(bytes.NewReader(data), func(bytes int64) error {
			held += bytes
			return nil
		})
		require.Zero(t, held)

		return err
	}

	t.Run("a changed byte", func(t *testing.T) {
		for at := 0; at < len(written); at += 47 {
			damaged := slices.Clone(written)
			damaged[at] ^= 0x40
			require.ErrorIs(t, read(t, damaged), checksummed.ErrDamaged, "byte %d", at)
		}
	})

	t.Run("an early end", func(t *testing.T) {
		for length := len(written) - 1; length >= 0; length -= 151 {
			require.ErrorIs(t, read(t, written[:length]), io.ErrUnexpectedEOF)
		}
	})

	t.Run("another version", func(t *testing.T) {
		other := slices.Clone(written)
		other[len(magic)] = 99
		assert.ErrorContains(t, read(t, other), "version 99")
	})

	t.Run("no memory", func(t *testing.T) {
		shortage := errors.New("no memory")
		_, err := Read(bytes.NewReader(written), func(int64) error { return shortage })
		assert.ErrorIs(t, err, shortage)
	})

	// These have the right checksums.
	for name, spoil := range map[string]func(m *Model){
		"a link to no item":     func(m *Model) { m.links[0] = []link{{Item: browsedItems}} },
		"a strength of NaN":     func(m *Model) { m.links[0] = []link{{Strength: float32(math.NaN())}} },
		"an item listed twice":  func(m *Model) { m.popular[1] = m.popular[0] },
		"a term that is not in": func(m *Model) { m.content.vectors.entries[0].Number = 999 },
		"rows that overlap":     func(m *Model) { m.cold.starts[1] = 9999 },
		"a group of no types":   func(m *Model) { m.profile.Types[0].Group = typeGroups },
	} {
		t.Run(name, func(t *testing.T) {
			spoiled, err := Read(bytes.NewReader(written), nil)
			require.NoError(t, err)
			spoil(spoiled)

			assert.ErrorIs(t, read(t, encode(t, spoiled)), checksummed.ErrDamaged)
		})
	}
}
