package compute

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestBothConstructorsGiveTheSameBaskets(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		holders := make([][]int32, s.items)
		for basket, members := range s.baskets {
			for _, item := range members {
				holders[item] = append(holders[item], int32(basket))
			}
		}

		b := s.build(t)
		require.Equal(t, len(s.baskets), b.Len())
		require.Equal(t, s.items, b.Items())

		for item, want := range holders {
			require.Equal(t, want, append([]int32(nil), b.Holders(int32(item))...))
			holders[item] = rapid.Permutation(want).Draw(t, "holders")
		}

		starts, entries := flatten(holders)
		byItem, err := NewBasketsByItem(len(s.baskets), starts, entries)
		require.NoError(t, err)
		require.Equal(t, b.members.starts, byItem.members.starts)
		require.Equal(t, b.holders.starts, byItem.holders.starts)

		if len(entries) > 0 {
			require.Equal(t, b, byItem)
		}
	})
}

func TestMalformedBasketsAreRefused(t *testing.T) {
	t.Parallel()

	for message, c := range map[string]struct {
		items   int
		starts  []int
		members []int32
	}{
		"the number of items is -1":   {-1, []int{0}, nil},
		"begin with 0 and end with 0": {2, nil, nil},
		"begin with 0 and end with 1": {2, []int{1, 1}, []int32{0}},
		"begin with 0 and end with 2": {2, []int{0, 1}, []int32{0, 1}},
		"never decrease":              {2, []int{0, 5, 2}, []int32{0, 1}},
		"basket 0 lists item -1":      {2, []int{0, 1}, []int32{-1}},
		"basket 0 lists item 2":       {2, []int{0, 1}, []int32{2}},
		"basket 1 lists item 1 twice": {2, []int{0, 1, 4}, []int32{1, 1, 0, 1}},
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			_, err := NewBaskets(c.items, c.starts, c.members)
			require.ErrorContains(t, err, message)
		})
	}

	_, err := NewBasketsByItem(1, []int{0, 1}, []int32{3})
	assert.ErrorContains(t, err, "item 0 lists basket 3")
}

func TestNoBaskets(t *testing.T) {
	t.Parallel()

	b := sample{}.build(t)
	n, err := b.Neighbors(t.Context(), NeighborOptions{Keep: 10})
	require.NoError(t, err)
	q := Query{Preferences: []Scored{{0, 1}}, Limit: 10}
	assert.Empty(t, b.Recommend(q))
	assert.Empty(t, n.Recommend(q))
}

func TestBytesCountsBothOrientations(t *testing.T) {
	t.Parallel()

	b, err := NewBaskets(3, []int{0, 2}, []int32{2, 0})
	require.NoError(t, err)
	assert.Equal(t, (2+4)*intBytes+(2+2)*4, b.Bytes())
}
