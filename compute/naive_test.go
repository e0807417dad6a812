package compute

import (
	"cmp"
	"slices"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// sample is baskets in their plainest form, with the naive mathematics that the package is held to.
type sample struct {
	items   int
	baskets [][]int32
}

// drawSample mixes small baskets with large ones, and popular items with rare and unheld ones.
func drawSample(t *rapid.T) sample {
	s := sample{items: rapid.IntRange(1, 60).Draw(t, "items")}
	item := rapid.Int32Range(0, int32(s.items-1))
	label := rapid.Permutation(upTo(s.items)).Draw(t, "labels")
	for range rapid.IntRange(0, 150).Draw(t, "baskets") {
		basket := rapid.SliceOfNDistinct(item, 0, s.items, rapid.ID).Draw(t, "basket")
		for i := range basket {
			basket[i] = label[basket[i]]
		}
		s.baskets = append(s.baskets, basket)
	}
	if rapid.Bool().Draw(t, "huge basket") {
		s.baskets = append(s.baskets, label[rapid.IntRange(0, s.items/2).Draw(t, "left out"):])
	}

	return s
}

func upTo(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}

	return numbers
}

func flatten(rows [][]int32) (starts []int, entries []int32) {
	starts = []int{0}
	for _, row := range rows {
		entries = append(entries, row...)
		starts = append(starts, len(entries))
	}

	return starts, entries
}

func (s sample) build(t require.TestingT) *Baskets {
	starts, members := flatten(s.baskets)
	b, err := NewBaskets(s.items, starts, members)
	require.NoError(t, err)
	return b
}

// counts returns C.
func (s sample) counts() [][]int {
	c := make([][]int, s.items)
	for i := range c {
		c[i] = make([]int, s.items)
	}

	for _, basket := range s.baskets {
		for _, i := range basket {
			for _, j := range basket {
				c[i][j]++
			}
		}
	}

	return c
}

// neighbors returns each item's whole row, best first.
func (s sample) neighbors(minSupport int) [][]Scored {
	rows := make([][]Scored, s.items)
	for j, counts := range s.counts() {
		for i, count := range counts {
			if i != j && count >= max(minSupport, 1) {
				rows[j] = append(rows[j], Scored{Item: int32(i), Score: float64(count)})
			}
		}

		rows[j] = naiveBest(rows[j], s.items)
	}

	return rows
}

func naiveBest(all []Scored, limit int) []Scored {
	sorted := append([]Scored{}, all...)
	slices.SortFunc(sorted, func(a, b Scored) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item))
	})
	return sorted[:min(limit, len(sorted))]
}

func rowOf(n *Neighbors, item int) []Scored {
	items, weights := n.Row(int32(item))
	row := make([]Scored, len(items))
	for i := range row {
		row[i] = Scored{Item: items[i], Score: weights[i]}
	}

	return row
}
