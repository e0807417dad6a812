package tokenize

import (
	"crypto/sha256"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func cutWith(d *Dictionary, run string) (words []string) {
	path := d.cut([]byte(run), nil)
	for at := 0; at < len(run); at = path[at].end {
		words = append(words, run[at:path[at].end])
	}
	return words
}

func cutChinese(run string) []string { return cutWith(chinese(), run) }

// Other dictionaries would cut stored texts differently at their next build, and unlinked ones are empty.
func TestDictionariesArePinned(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "1343ce142f3a1e0d4f9181311a71489935733c62b50b530d0320a39161fe99d5",
		fmt.Sprintf("%x", sha256.Sum256([]byte(simplified+traditional))))
}

func TestChineseIsCutIntoWords(t *testing.T) {
	t.Parallel()
	for _, want := range []string{
		"孔明 曰", "孔明 笑 曰", "玄德 大喜", "却说 曹操", "孔明 問 曰",
		"诸葛亮 与 司马懿", "司马昭 大喜", "我们 喜欢 自然语言", "我們 喜歡 學習",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, strings.Fields(want), cutChinese(strings.ReplaceAll(want, " ", "")))
		})
	}
}

func TestCutIsTheLikeliest(t *testing.T) {
	t.Parallel()
	characters := rapid.RuneFrom([]rune("天下大𠀀"))
	rapid.Check(t, func(t *rapid.T) {
		frequencies := rapid.MapOfN(rapid.StringOfN(characters, 1, 4, -1), rapid.IntRange(1, 99), 1, 20).
			Draw(t, "frequencies")
		var list strings.Builder
		total := 0.0
		for word, frequency := range frequencies {
			fmt.Fprintln(&list, word, frequency, "n")
			total += float64(frequency)
		}

		probability := func(word string) float64 {
			if len([]rune(word)) == 1 {
				return float64(max(frequencies[word], 1)) / total
			}
			return float64(frequencies[word]) / total
		}
		var likeliest func(run []rune) float64
		likeliest = func(run []rune) float64 {
			best := probability(string(run))
			for i := 1; i < len(run); i++ {
				best = math.Max(best, probability(string(run[:i]))*likeliest(run[i:]))
			}
			return best
		}

		run := rapid.StringOfN(characters, 1, 8, -1).Draw(t, "run")
		got := 1.0
		for _, word := range cutWith(newDictionary(list.String()), run) {
			got *= probability(word)
		}
		require.InEpsilon(t, likeliest([]rune(run)), got, 1e-4)
	})
}
