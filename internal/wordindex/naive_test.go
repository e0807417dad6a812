package wordindex

import (
	"cmp"
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/contingency"
	"github.com/covisit/covisit/internal/contingency/contingencytest"
	"github.com/covisit/covisit/internal/tokenize"
)

// A token is one word of a made-up text, found by a regular expression.
type token struct {
	word       string
	start, end int
	line       int
}

// A sample is some made-up texts with their index, under the scope "line" and in lower case.
type sample struct {
	*Index
	options tokenize.Options
	texts   []string
	tokens  [][]token
	// chosen says which texts are in the subset.
	chosen []bool
	in     *Subset
}

const stopWord = "of"

var (
	vocabulary = []string{"a", "a", "A", "ab", "ab", "b", "ba", "abba", "é", "É", stopWord}
	separators = []string{" ", " ", " ", " ", ", ", "\r\n", "\n\n“", "—"}
	letters    = regexp.MustCompile(`\pL+`)
)

func index(t require.TestingT, o tokenize.Options, texts ...string) *Index {
	ctx := context.Background()

	stream, err := tokenize.Split(ctx, o, func(add func([]byte) error) error {
		for _, text := range texts {
			require.NoError(t, add([]byte(text)))
		}
		return nil
	})
	require.NoError(t, err)

	lexicon, err := tokenize.NewLexicon(ctx, stream, o)
	require.NoError(t, err)

	x, err := New(ctx, stream, lexicon, nil)
	require.NoError(t, err)
	return x
}

func drawSample(t *rapid.T) *sample {
	s := &sample{options: tokenize.Options{Tokenizer: "unicode", Scope: "line", Lowercase: true, StopWords: []string{stopWord}}}

	for range rapid.IntRange(1, 5).Draw(t, "texts") {
		var text strings.Builder
		text.WriteString(rapid.SampledFrom([]string{"", "“"}).Draw(t, "lead"))
		for range rapid.SampledFrom([]int{0, 1, 3, 20, 2*checkpointStep + 9}).Draw(t, "length") {
			text.WriteString(rapid.SampledFrom(vocabulary).Draw(t, "word") + rapid.SampledFrom(separators).Draw(t, "separator"))
		}

		var tokens []token
		for _, span := range letters.FindAllStringIndex(text.String(), -1) {
			word := strings.ToLower(text.String()[span[0]:span[1]])
			tokens = append(tokens, token{word, span[0], span[1], strings.Count(text.String()[:span[0]], "\n")})
		}

		s.texts = append(s.texts, text.String())
		s.tokens = append(s.tokens, tokens)
		s.chosen = append(s.chosen, true)
	}
	s.Index = index(t, s.options, s.texts...)

	if rapid.Bool().Draw(t, "filtered") {
		s.chosen = rapid.SliceOfN(rapid.Bool(), len(s.texts), len(s.texts)).Draw(t, "chosen")

		var err error
		s.in, err = s.Select(func(text int) bool { return s.chosen[text] }, nil)
		require.NoError(t, err)
	}
	return s
}

func (s *sample) drawPhrase(t *rapid.T, least, most int) ([]*regexp.Regexp, Phrase) {
	patterns := rapid.SampledFrom([]string{"a", "a", "ab", "b", "é", stopWord, "*", "*", "a*", "*a", "a*a", "*b*", "a*b*a", "zz"})

	var (
		naive  []*regexp.Regexp
		phrase Phrase
	)
	for _, pattern := range rapid.SliceOfN(patterns, least, most).Draw(t, "phrase") {
		naive = append(naive, regexp.MustCompile("^"+strings.ReplaceAll(pattern, "*", ".*")+"$"))
		phrase = append(phrase, s.WordsLike(pattern))
	}
	return naive, phrase
}

func startsWith(tokens []token, phrase []*regexp.Regexp) bool {
	for i, pattern := range phrase {
		if i >= len(tokens) || !pattern.MatchString(tokens[i].word) {
			return false
		}
	}
	return true
}

func wordsOf(tokens []token) (words []string) {
	for _, token := range tokens {
		words = append(words, token.word)
	}
	return words
}

func drawWindow(t *rapid.T) Window {
	return Window{Left: rapid.IntRange(0, 4).Draw(t, "left"), Right: rapid.IntRange(0, 4).Draw(t, "right")}
}

func TestAConcordanceEqualsANaiveOne(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		patterns, phrase := s.drawPhrase(t, 1, 3)
		q := ConcordanceQuery{
			Phrase: phrase,
			In:     s.in,
			Window: drawWindow(t),
			Order:  rapid.SampledFrom([]Order{ByPosition, ByLeft, ByRight}).Draw(t, "order"),
			Width:  rapid.IntRange(0, 5).Draw(t, "width"),
			Limit:  rapid.SampledFrom([]int{1, 3, 20, math.MaxInt32}).Draw(t, "limit"),
		}
		if rapid.Bool().Draw(t, "near") {
			q.Near = new(s.WordsLike("b"))
		}

		type sortedLine struct {
			Line
			key []string
		}
		var want []sortedLine

		for number, tokens := range s.tokens {
			for i := range tokens {
				end := i + len(patterns)
				if !s.chosen[number] || !startsWith(tokens[i:], patterns) {
					continue
				}

				isNear := slices.ContainsFunc(tokens[max(i-q.Window.Left, 0):i], func(k token) bool {
					return k.word == "b" && k.line == tokens[i].line
				}) || slices.ContainsFunc(tokens[end:min(end+q.Window.Right, len(tokens))], func(k token) bool {
					return k.word == "b" && k.line == tokens[end-1].line
				})
				if q.Near != nil && !isNear {
					continue
				}

				text := s.texts[number]
				from, to := 0, len(text)
				if i-q.Width >= 0 {
					from = tokens[i-q.Width].start
				}
				if end+q.Width <= len(tokens) {
					to = tokens[end+q.Width-1].end
				}

				start, stop := tokens[i].start, tokens[end-1].end
				line := sortedLine{Line: Line{number, int64(start), text[from:start], text[start:stop], text[stop:to]}}
				switch q.Order {
				case ByLeft:
					line.key = wordsOf(tokens[max(i-q.Width, 0):i])
					slices.Reverse(line.key)
				case ByRight:
					line.key = wordsOf(tokens[end:min(end+q.Width, len(tokens))])
				default:
				}
				want = append(want, line)
			}
		}
		slices.SortStableFunc(want, func(a, b sortedLine) int { return slices.Compare(a.key, b.key) })

		starts, total, err := s.Concordance(t.Context(), q, nil)
		require.NoError(t, err)
		require.EqualValues(t, len(want), total)
		require.Len(t, starts, min(len(want), q.Limit))
		for i, start := range starts {
			require.Equal(t, want[i].Line, s.Line(q, start))
		}
	})
}

func TestNGramsEqualANaiveCount(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		n := rapid.IntRange(2, 6).Draw(t, "n")
		patterns, phrase := s.drawPhrase(t, 0, 2)
		q := NGramQuery{
			N:          n,
			Containing: phrase,
			In:         s.in,
			MinCount:   rapid.Int64Range(0, 3).Draw(t, "minCount"),
			Limit:      rapid.SampledFrom([]int{1, 3, 20, math.MaxInt32}).Draw(t, "limit"),
		}

		type row struct {
			words        string
			count, texts int
		}
		counts := map[string]row{}

		for number, tokens := range s.tokens {
			seen := map[string]bool{}
			for i := 0; i+n <= len(tokens) && s.chosen[number]; i++ {
				gram := tokens[i : i+n]

				hasPhrase := false
				for j := range gram {
					hasPhrase = hasPhrase || startsWith(gram[j:], patterns)
				}
				if !hasPhrase || gram[0].line != gram[n-1].line || slices.Contains(wordsOf(gram), stopWord) {
					continue
				}

				words := strings.Join(wordsOf(gram), " ")
				r := row{words, counts[words].count + 1, counts[words].texts}
				if !seen[words] {
					r.texts++
				}
				counts[words], seen[words] = r, true
			}
		}

		want := slices.SortedFunc(maps.Values(counts), func(a, b row) int {
			return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.words, b.words))
		})
		want = slices.DeleteFunc(want, func(r row) bool { return int64(r.count) < q.MinCount })

		grams, err := s.NGrams(t.Context(), q, nil)
		require.NoError(t, err)

		got := []row{}
		for gram := range grams {
			got = append(got, row{strings.Join(s.Words(gram, n), " "), int(gram.Count), int(gram.Texts)})
		}
		require.Equal(t, append([]row{}, want[:min(len(want), q.Limit)]...), got)
	})
}

// A build of only the chosen texts under the query's window is the other way to the same figures.
func TestNeighborsEqualThoseOfABuild(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		w := drawWindow(t)

		// The hadoop tokenizer makes a blank token of é.
		if rapid.Bool().Draw(t, "hadoop") {
			s.options.Tokenizer = "hadoop"
			s.Index = index(t, s.options, s.texts...)
			s.in, _ = s.Select(func(text int) bool { return s.chosen[text] }, nil)
		}

		corpus, err := tokenize.Read(t.Context(), s.options, func(add func([]byte) error) error {
			for i, text := range s.texts {
				if s.chosen[i] {
					require.NoError(t, add([]byte(text)))
				}
			}
			return nil
		})
		require.NoError(t, err)
		pairs, err := compute.CountWordPairs(t.Context(), corpus.Words.Len(), corpus.Tokens, compute.WindowOptions{Left: w.Left, Right: w.Right})
		require.NoError(t, err)

		by := contingency.Figure(rapid.IntRange(0, int(contingency.LLR)).Draw(t, "figure"))
		q := compute.CollocationQuery{Sort: compute.Figure(by), MinCount: rapid.Int64Range(0, 3).Draw(t, "minCount"), Limit: 4}

		for number := range int32(corpus.Words.Len()) {
			word, _ := s.lexicon.Find(corpus.Words.Name(number))
			n, err := s.Neighborhood(t.Context(), word, w, s.in, nil)
			require.NoError(t, err)
			require.Equal(t, pairs.Total(number), n.Total())

			want, got := pairs.Neighbors(number, q), n.Best(by, q.MinCount, q.Limit)
			require.Len(t, got, len(want))
			for i, neighbor := range got {
				require.Equal(t, corpus.Words.Name(want[i].Neighbor), s.lexicon.Words[neighbor])
				require.Equal(t, contingency.Table{
					Both: want[i].Count, Row: pairs.Total(number), Column: pairs.NeighborTotal(want[i].Neighbor), All: pairs.GrandTotal(),
				}, n.Table(neighbor))
			}
		}
	})
}

func TestPrecedenceEqualsANaiveCount(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		distance := rapid.IntRange(1, 4).Draw(t, "distance")

		want := map[[2]string]int64{}
		for _, tokens := range s.tokens {
			for i, first := range tokens {
				for _, second := range tokens[i+1 : min(i+1+distance, len(tokens))] {
					if first.line == second.line {
						want[[2]string{first.word, second.word}]++
						want[[2]string{second.word, first.word}]--
					}
				}
			}
		}
		maps.DeleteFunc(want, func(pair [2]string, balance int64) bool { return balance == 0 || pair[0] == stopWord })

		got := map[[2]string]int64{}
		require.NoError(t, s.EachPrecedence(t.Context(), distance, nil, func(word int32, balances []int64) {
			for other, balance := range balances {
				if balance != 0 {
					got[[2]string{s.lexicon.Words[word], s.lexicon.Words[other]}] = balance
				}
			}
		}))
		require.Equal(t, want, got)
	})
}

func TestKeywordsEqualNaiveFigures(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)

		var sizes [2]int64
		counts := map[string][2]int64{}
		for number, tokens := range s.tokens {
			side := 1
			if s.chosen[number] {
				side = 0
			}
			for _, token := range tokens {
				if count := counts[token.word]; token.word != stopWord {
					count[side]++
					sizes[side]++
					counts[token.word] = count
				}
			}
		}

		inside, outside, err := s.WordCounts(t.Context(), s.in, nil)
		require.NoError(t, err)
		require.Equal(t, sizes[0], SumCounts(inside))
		require.Equal(t, sizes[1], SumCounts(outside))
		if sizes[0] == 0 || sizes[1] == 0 {
			return
		}

		q := KeywordQuery{Corpus: inside, Reference: outside, ByLogRatio: rapid.Bool().Draw(t, "byLogRatio"), Limit: math.MaxInt32}
		keywords, err := Keywords(t.Context(), q, nil)
		require.NoError(t, err)
		require.Len(t, keywords, len(counts))

		for _, k := range keywords {
			a, b := counts[k.Word][0], counts[k.Word][1]
			require.Equal(t, a, k.Count)
			require.Equal(t, b, k.ReferenceCount)

			table := contingency.Table{Both: a, Row: a + b, Column: sizes[0], All: sizes[0] + sizes[1]}
			require.InDelta(t, contingencytest.NaiveLLR(table), k.LLR, 1e-9)
			require.Equal(t, a*sizes[1] < b*sizes[0], k.LLR < 0)

			here, there := max(float64(a), 0.5)/float64(sizes[0]), max(float64(b), 0.5)/float64(sizes[1])
			require.InDelta(t, math.Log2(here/there), k.LogRatio, 1e-9)
		}

		require.True(t, slices.IsSortedFunc(keywords, func(a, b Keyword) int {
			if q.ByLogRatio {
				return cmp.Or(cmp.Compare(b.LogRatio, a.LogRatio), cmp.Compare(a.Word, b.Word))
			}
			return cmp.Or(cmp.Compare(b.LLR, a.LLR), cmp.Compare(a.Word, b.Word))
		}))
	})
}

func TestALineShortensWhatIsVeryLongAndKeepsItsOffset(t *testing.T) {
	t.Parallel()

	dots := strings.Repeat("。", 10_000)
	x := index(t, tokenize.Options{Tokenizer: "unicode", Scope: "line"}, "a"+dots+"b "+strings.Repeat("x", 10_000))

	q := ConcordanceQuery{Phrase: Phrase{x.WordsLike("b")}, Width: 1, Limit: 1}
	line := x.Line(q, 1)

	assert.EqualValues(t, 1+len(dots), line.Offset)
	assert.Equal(t, "a"+strings.Repeat("。", 85)+"…"+strings.Repeat("。", 85), line.Left)
	assert.Equal(t, " "+strings.Repeat("x", 256)+"…"+strings.Repeat("x", 256), line.Right)
}
