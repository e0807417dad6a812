package purchases_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/purchases"
)

func encoded(t require.TestingT, model *purchases.Model) []byte {
	var buffer bytes.Buffer

	written, err := model.WriteTo(&buffer)
	require.NoError(t, err)
	require.Equal(t, int64(buffer.Len()), written)

	return buffer.Bytes()
}

func TestAModelIsReadAsItWasWritten(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		// The larger number of items takes more than one chunk.
		items := rapid.SampledFrom([]int{5, 2500}).Draw(t, "items")
		model := count(t, items, drawHistories(t, items)...)

		ample := budget{limit: 1 << 30}
		read, err := purchases.Read(bytes.NewReader(encoded(t, model)), ample.reserve)
		require.NoError(t, err)
		require.Equal(t, model, read)
		require.Equal(t, read.Bytes(), ample.used)
	})
}

func TestAModelDoesNotShowWhoseOrdersItHasOrWhen(t *testing.T) {
	t.Parallel()

	a, b, c := []int32{0, 1}, []int32{2}, []int32{3, 4}
	later := ordersOf(a)
	for i := range later {
		later[i].Time += 1e15
	}

	assert.Equal(t,
		encoded(t, count(t, 5, ordersOf(a, b), ordersOf(c))),
		encoded(t, count(t, 5, ordersOf(c, b), later)))
}

func TestDamagedBytesAreRefused(t *testing.T) {
	t.Parallel()

	data := encoded(t, count(t, 3, ordersOf([]int32{0, 1}, []int32{2})))
	ample := budget{limit: 1 << 20}

	for i := range data {
		_, err := purchases.Read(bytes.NewReader(data[:i]), ample.reserve)
		require.ErrorIs(t, err, io.ErrUnexpectedEOF, "cut at byte %d", i)

		damaged := slices.Clone(data)
		damaged[i] ^= 0x40
		_, err = purchases.Read(bytes.NewReader(damaged), ample.reserve)
		require.Error(t, err, "byte %d changed", i)
		require.NotErrorIs(t, err, errFull, "a damaged size is never reserved")
	}
	assert.Zero(t, ample.used)

	var none budget
	_, err := purchases.Read(bytes.NewReader(data), none.reserve)
	require.ErrorIs(t, err, errFull)
}

func TestAnImpossibleModelIsRefusedDespiteItsChecksums(t *testing.T) {
	t.Parallel()

	// These are the positions of words, for three items and the orders {1}, {2} and {0, 1}.
	const version, items, firstChecksum, usual, habits, ends, lines, lastChecksum = 1, 2, 5, 6, 8, 14, 17, 21

	for name, c := range map[string]struct {
		word  int
		value uint32
		want  string
	}{
		"a later version":       {version, 2, "has version 2"},
		"a negative size":       {items, math.MaxUint32, "cannot have -1 items"},
		"no chance of a repeat": {usual, 0, "all items are out of range"},
		"an interval of NaN":    {habits + 1, math.Float32bits(float32(math.NaN())), "item 0 are out of range"},
		"an empty order":        {ends, 0, "order 0 has an impossible size"},
		"an overlong order":     {ends, 9, "order 0 has an impossible size"},
		"a line in no order":    {ends + 2, 3, "do not end with its lines"},
		"unsorted orders":       {lines + 1, 0, "order 1 is out of sequence"},
		"an unknown item":       {lines + 3, 3, "order 2 has an item"},
		"an item twice":         {lines + 3, 0, "order 2 has an item"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			data := encoded(t, count(t, 3, ordersOf([]int32{0, 1}, []int32{2}, []int32{1})))
			binary.LittleEndian.PutUint32(data[4*c.word:], c.value)
			for _, word := range []int{firstChecksum, lastChecksum} {
				binary.LittleEndian.PutUint32(data[4*word:], crc32.ChecksumIEEE(data[:4*word]))
			}

			_, err := purchases.Read(bytes.NewReader(data), nil)
			require.ErrorContains(t, err, c.want)
		})
	}
}
