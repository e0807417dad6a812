package compute

import (
	"cmp"
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/contingency"
	"github.com/covisit/covisit/internal/contingency/contingencytest"
)

// naiveWordPairs counts into a full matrix, whose last column is for blanks.
func naiveWordPairs(words int, tokens []int32, o WindowOptions) [][]int64 {
	counts := make([][]int64, words)
	for word := range counts {
		counts[word] = make([]int64, words+1)
	}

	for i, word := range tokens {
		for j, neighbor := range tokens {
			switch {
			case word < 0 || i == j || i-j > o.Left || j-i > o.Right:
			case slices.Contains(tokens[min(i, j):max(i, j)], TokenBreak):
			case neighbor == TokenBlank:
				counts[word][words]++
			case neighbor >= 0:
				counts[word][neighbor]++
			}
		}
	}

	return counts
}

func drawWordPairs(t *rapid.T) (*WordPairs, [][]int64) {
	words := rapid.IntRange(1, 9).Draw(t, "words")
	tokens := rapid.SliceOfN(rapid.Int32Range(TokenBlank, int32(words-1)), 0, 80).Draw(t, "tokens")
	reach := rapid.SampledFrom([]int{0, 1, 2, 5, math.MaxInt})
	o := WindowOptions{
		Left:    reach.Draw(t, "left"),
		Right:   reach.Draw(t, "right"),
		Workers: rapid.IntRange(0, 3).Draw(t, "workers"),
	}
	p, err := CountWordPairs(context.Background(), words, tokens, o)
	require.NoError(t, err)
	return p, naiveWordPairs(words, tokens, o)
}

func sumOf(counts []int64) (sum int64) {
	for _, count := range counts {
		sum += count
	}

	return sum
}

func TestWordPairsFollowTheDefinitions(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		p, counts := drawWordPairs(t)
		all, cells := sumOf(slices.Concat(counts...)), 0
		require.Equal(t, all, p.GrandTotal())

		for neighbor := range int32(len(counts)) {
			var column int64
			for _, row := range counts {
				column += row[neighbor]
			}
			require.Equal(t, column, p.NeighborTotal(neighbor))
			for word := range int32(len(counts)) {
				got, count := p.Pair(word, neighbor), counts[word][neighbor]
				require.Equal(t, sumOf(counts[word]), p.Total(word))
				if count == 0 {
					require.Equal(t, Collocation{Word: word, Neighbor: neighbor}, got)
					continue
				}
				cells++
				n, r, k := float64(count), float64(p.Total(word)), float64(column)
				e := r * k / float64(all)
				llr := contingencytest.NaiveLLR(contingency.Table{Both: count, Row: p.Total(word), Column: column, All: all})
				want := []float64{n, n / r, math.Log2(n / e), 14 + math.Log2(2*n/(r+k)), (n - e) / math.Sqrt(n), llr}
				require.InDeltaSlice(t, want, figuresOf(got), 1e-9)
			}
		}

		require.Equal(t, cells, p.Len())
	})
}

// figuresOf is indexed by [Figure].
func figuresOf(c Collocation) []float64 {
	return []float64{float64(c.Count), c.RelativeFrequency, c.PMI, c.LogDice, c.TScore, c.LLR}
}

func TestCollocationsRankAsAFullSortDoes(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		p, counts := drawWordPairs(t)
		q := CollocationQuery{
			Sort:     Figure(rapid.IntRange(0, int(ByLLR)).Draw(t, "sort")),
			MinCount: rapid.Int64Range(0, 3).Draw(t, "minCount"),
			Limit:    rapid.SampledFrom([]int{0, 1, 2, 7, math.MaxInt}).Draw(t, "limit"),
		}
		check := func(all, got []Collocation) {
			slices.SortStableFunc(all, func(a, b Collocation) int {
				return cmp.Compare(figuresOf(b)[q.Sort], figuresOf(a)[q.Sort])
			})
			want := all[:min(len(all), q.Limit)]
			require.True(t, slices.Equal(want, got), "want %v, got %v", want, got)
		}
		var all []Collocation
		for word := range int32(len(counts)) {
			var row []Collocation
			for neighbor := range int32(len(counts)) {
				if counts[word][neighbor] >= max(q.MinCount, 1) {
					row = append(row, p.Pair(word, neighbor))
				}
			}
			all = append(all, row...)
			check(row, p.Neighbors(word, q))
		}

		strongest, err := p.Strongest(context.Background(), q)
		require.NoError(t, err)
		check(all, strongest)
	})
}

// A large vocabulary has rows both short enough to sort and long enough for the bitset.
func TestStoredWordPairsRestore(t *testing.T) {
	t.Parallel()

	const words = 300_000
	p, err := CountWordPairs(t.Context(), words, skewedTokens(words, 50_000), WindowOptions{Left: 1, Right: 3})
	require.NoError(t, err)
	starts := []int{0}
	var neighbors, counts []int32
	var totals []int64
	for word := range int32(words) {
		n, c := p.Row(word)
		neighbors, counts, totals = append(neighbors, n...), append(counts, c...), append(totals, p.Total(word))
		starts = append(starts, len(neighbors))
	}

	restored, err := NewWordPairs(starts, neighbors, counts, totals)
	require.NoError(t, err)
	assert.Equal(t, p, restored)
	assert.Greater(t, p.Bytes(), 8*p.Len())
}

func TestNewWordPairsRefusesMalformedRows(t *testing.T) {
	t.Parallel()

	for message, p := range map[string]struct {
		starts            []int
		neighbors, counts []int32
		totals            []int64
	}{
		"starts must begin":        {nil, nil, nil, nil},
		"1 rows but 2 totals":      {[]int{0, 0}, nil, nil, []int64{0, 0}},
		"lists neighbor 1":         {[]int{0, 1}, []int32{1}, []int32{1}, []int64{1}},
		"1 neighbors but 0 counts": {[]int{0, 1}, []int32{0}, nil, []int64{1}},
		"must ascend":              {[]int{0, 2, 2}, []int32{1, 0}, []int32{1, 1}, []int64{2, 0}},
		"a count of 0":             {[]int{0, 1}, []int32{0}, []int32{0}, []int64{1}},
		"a total of 1":             {[]int{0, 1}, []int32{0}, []int32{2}, []int64{1}},
		"from 0 to 0":              {[]int{0, 0, 0}, nil, nil, []int64{math.MaxInt64, 1}},
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			_, err := NewWordPairs(p.starts, p.neighbors, p.counts, p.totals)
			assert.ErrorContains(t, err, message)
		})
	}
}

func TestCountWordPairsRefuses(t *testing.T) {
	t.Parallel()

	const limit = 5
	o := WindowOptions{Left: 2, Right: 2}
	for message, tokens := range map[string][]int32{
		"token 1 is 3":           {0, 3},
		"token 0 is -4":          {TokenBlank - 1},
		"occurs over 5 times":    {0, 0, 0},
		"over 5 different pairs": {0, 1, 2},
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			_, err := countWordPairs(t.Context(), 3, tokens, o, limit)
			assert.ErrorContains(t, err, message)
		})
	}

	_, err := CountWordPairs(t.Context(), 1, nil, WindowOptions{Left: -1})
	assert.ErrorContains(t, err, "negative")
}

func TestWordPairsReportProgressAndStop(t *testing.T) {
	t.Parallel()

	const words = 1000
	tokens, done := skewedTokens(words, 10_000), 0.0
	p, err := CountWordPairs(t.Context(), words, tokens, WindowOptions{Left: 2, Progress: func(d float64) { done = d }})
	require.NoError(t, err)
	assert.Equal(t, 1.0, done)

	ctx, cancel := context.WithCancel(t.Context())
	_, err = CountWordPairs(ctx, words, tokens, WindowOptions{Left: 2, Progress: func(float64) { cancel() }})
	assert.ErrorIs(t, err, context.Canceled)

	_, err = p.Strongest(ctx, CollocationQuery{Limit: 1})
	assert.ErrorIs(t, err, context.Canceled)
}
