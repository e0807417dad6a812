package tokenize

import (
	"context"
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"
	"github.com/clipperhouse/uax29/v2/words"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/compute"
)

// How spelled writes the markers. No word has a space in it.
const (
	brk   = "< break >"
	gap   = "< gap >"
	blank = "< blank >"
)

var (
	tokenizers = []string{tokenizerUnicode, tokenizerWhitespace, tokenizerHadoop}
	scopes     = []string{scopeLine, scopeSentence, scopeParagraph, scopeDocument}
)

func eachOf(texts ...string) func(func([]byte) error) error {
	return func(add func([]byte) error) error {
		for _, text := range texts {
			buffer := []byte(text)
			if err := add(buffer); err != nil {
				return err
			}
			clear(buffer)
		}
		return nil
	}
}

// spelled writes out a corpus's tokens, and checks its words and counts against them.
func spelled(t require.TestingT, c *Corpus) (tokens []string) {
	markers := map[int32]string{compute.TokenBreak: brk, compute.TokenGap: gap, compute.TokenBlank: blank}
	counts := make([]int64, c.Words.Len())
	for _, token := range c.Tokens {
		if token < 0 {
			tokens = append(tokens, markers[token])
		} else {
			tokens = append(tokens, c.Words.Name(token))
			counts[token]++
		}
	}

	require.True(t, slices.Equal(counts, c.Counts), "want counts %v, got %v", counts, c.Counts)
	require.NotContains(t, counts, int64(0))
	for word := int32(1); int(word) < len(counts); word++ {
		require.Less(t, c.Words.Name(word-1), c.Words.Name(word))
	}
	return tokens
}

type placed struct {
	start int
	text  string
}

func matches(pattern *regexp.Regexp, text string) (found []placed) {
	for _, match := range pattern.FindAllStringIndex(text, -1) {
		found = append(found, placed{match[0], text[match[0]:match[1]]})
	}
	return found
}

var (
	endedLine   = regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)`)
	lineContent = regexp.MustCompile(`[^\r\n]+`)
	nonSpaces   = regexp.MustCompile(`[^\s\v\x{85}\pZ]+`)
	hadoopField = regexp.MustCompile(`[^ ]+`)
	nonWord     = regexp.MustCompile(`\W`)
	wordLike    = regexp.MustCompile(`[\pL\pN]`)
)

func naiveTokens(o Options, text string) (tokens []placed) {
	switch o.Tokenizer {
	case tokenizerWhitespace:
		return matches(nonSpaces, text)
	case tokenizerHadoop:
		for _, line := range matches(lineContent, text) {
			fields := matches(hadoopField, line.text)
			if len(fields) >= 2 {
				for _, field := range fields {
					tokens = append(tokens, placed{line.start + field.start, nonWord.ReplaceAllString(field.text, "")})
				}
			}
		}
		return tokens
	}

	parting := regexp.MustCompile(`\x{202f}`)
	if o.Apostrophes == apostrophesSplit {
		parting = regexp.MustCompile(`[\x{202f}'’‘ʼ＇]`)
	}
	masked := parting.ReplaceAllStringFunc(text, func(mark string) string { return strings.Repeat(" ", len(mark)) })

	var segments []placed
	for found := words.FromString(masked + "\n"); found.Next(); {
		segments = append(segments, placed{found.Start(), found.Value()})
	}

	run := ""
	for i := 0; i < len(segments); i++ {
		segment := segments[i]
		userWordEnd := naiveUserWord(o, text, segments, i)
		if userWordEnd == i && isIdeograph([]byte(segment.text)) {
			run += segment.text
			continue
		}
		for _, word := range cutChinese(run) {
			tokens = append(tokens, placed{segment.start - len(run), word})
			run = run[len(word):]
		}

		if userWordEnd > i {
			tokens = append(tokens, placed{segment.start, text[segment.start:segments[userWordEnd].start]})
			i = userWordEnd - 1
		} else if wordLike.MatchString(segment.text) {
			start, end := segment.start+len(segment.text)-len(strings.TrimLeft(segment.text, " ")), segment.start+len(segment.text)
			tokens = append(tokens, placed{start, text[start:end]})
		}
	}
	return tokens
}

// naiveUserWord returns the segment after the longest word of the user's that starts with segment i, or else i.
func naiveUserWord(o Options, text string, segments []placed, i int) int {
	if o.UserDictionary == nil {
		return i
	}

	for end := min(i+8, len(segments)-1); end > i; end-- {
		written := foldApostrophes(text[segments[i].start:segments[end].start])
		for _, word := range o.UserDictionary.words {
			if written == word || (o.Lowercase && strings.EqualFold(written, word)) {
				return end
			}
		}
	}
	return i
}

func naiveScopeEnds(scope, text string) (ends []int) {
	for _, line := range matches(endedLine, text) {
		if scope == scopeLine || (scope != scopeDocument && strings.TrimFunc(line.text, unicode.IsSpace) == "") {
			ends = append(ends, line.start+len(line.text))
		}
	}
	ends = append(ends, len(text))
	if scope == scopeSentence {
		unwrapped := strings.NewReplacer("\r", " ", "\n", " ").Replace(text)
		from := 0
		for _, to := range slices.Clone(ends) {
			for found := sentences.FromString(unwrapped[from:to]); found.Next(); {
				ends = append(ends, from+found.End())
			}
			from = to
		}
		slices.Sort(ends)
	}
	return ends
}

// naiveRead takes each text whole, and asks the library about every character.
func naiveRead(o Options, texts []string) (stream []string) {
	for _, text := range texts {
		if o.Tokenizer == tokenizerUnicode {
			text = norm.NFC.String(text)
		}
		tokens := naiveTokens(o, text)
		for _, end := range naiveScopeEnds(o.Scope, text) {
			before := len(stream)
			for ; len(tokens) > 0 && tokens[0].start < end; tokens = tokens[1:] {
				word := o.Normalize(tokens[0].text)
				if word == "" {
					word = blank
				} else if len(word) > maxWordBytes ||
					slices.ContainsFunc(o.StopWords, func(stop string) bool { return o.Normalize(stop) == word }) {
					word = gap
				}
				stream = append(stream, word)
			}
			if len(stream) > before {
				stream = append(stream, brk)
			}
		}
	}
	return stream
}

// written puts a stream's texts together again.
func written(s *Stream) (texts []string) {
	for i, text := range s.Texts {
		whole := []string{s.Separators[text.Lead]}
		following := s.followingOf(i)
		for _, token := range s.Tokens[text.Start:text.End] {
			separator, size := binary.Uvarint(following)
			following = following[size:]
			whole = append(whole, s.Spellings[token.Spelling()], s.Separators[separator])
		}
		texts = append(texts, strings.Join(whole, ""))
	}
	return texts
}

func corpusOf(t require.TestingT, s *Stream, o Options) *Corpus {
	lexicon, err := NewLexicon(context.Background(), s, o)
	require.NoError(t, err)
	corpus, err := NewCorpus(s, lexicon, o.Reserve)
	require.NoError(t, err)
	return corpus
}

func requireNaive(t require.TestingT, o Options, workers, batchBytes int, texts []string) {
	stream, err := split(context.Background(), o, limits{workers, batchBytes, math.MaxInt32}, eachOf(texts...))
	require.NoError(t, err)
	require.True(t, slices.Equal(texts, written(stream)), "want texts %q, got %q", texts, written(stream))
	require.Equal(t, naiveRead(o, texts), spelled(t, corpusOf(t, stream, o)))
}

var fragments = []string{
	" ", " ", " ", "\n", "\r\n", "\r", "\n\n", "\t", "\u00a0", "\u2028", "\u3000", "\u202f", "\u0085",
	"a", "the", "The ", "a b c ", "B", "1", "42", "_", ".", ". ", "? ", ",", ";", ":", "'", `"`, ")", "-", "’", "—",
	"é", "e\u0301", "\u0301", "\u00ad", "\u200d", "\uff9e", "ΟΣ", "İ", "א", "カ", "\u1100", "\u1161", "٣", "ℹ", "🇫",
	"曹操", "孔明", "曰", "天", "下", "，", "、", "。", "！", "”", "\uf9b4", "a-b", "A B", "l’a", strings.Repeat("x", maxWordBytes-1),
}

func textsOf(least, most int) *rapid.Generator[string] {
	return rapid.Map(
		rapid.SliceOfN(rapid.SampledFrom(fragments), least, most),
		func(parts []string) string { return strings.Join(parts, "") },
	)
}

func TestReadEqualsNaive(t *testing.T) {
	t.Parallel()
	text := rapid.OneOf(textsOf(10, 60), textsOf(10, 60), textsOf(0, 2))
	userWords := rapid.SliceOfN(rapid.SampledFrom([]string{"a-b", "a b", "a b c", "操孔", "天，下", "明", "l'a", "1."}), 0, 3)
	for _, tokenizer := range tokenizers {
		for _, scope := range scopes {
			t.Run(tokenizer+"/"+scope, func(t *testing.T) {
				t.Parallel()
				rapid.Check(t, func(t *rapid.T) {
					o := Options{
						Tokenizer: tokenizer,
						Scope:     scope,
						Lowercase: rapid.Bool().Draw(t, "lowercase"),
						StopWords: rapid.SliceOfN(rapid.SampledFrom([]string{"", "The", "b", "e\u0301", "曰"}), 0, 3).
							Draw(t, "stop"),
					}
					o.Apostrophes = rapid.SampledFrom([]string{"keep", apostrophesFold, apostrophesSplit}).Draw(t, "apostrophes")
					o.UserDictionary = NewUserDictionary(userWords.Draw(t, "dictionary"), o.Lowercase)

					batchBytes := rapid.SampledFrom([]int{1, 2, 7, 40, 1 << 16}).Draw(t, "batchBytes")
					requireNaive(t, o, rapid.IntRange(1, 3).Draw(t, "workers"), batchBytes,
						rapid.SliceOfN(text, 0, 4).Draw(t, "texts"))
				})
			})
		}
	}
}

func TestJoiningTextsOfStreamsEqualsSplittingThem(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		o := Options{Tokenizer: rapid.SampledFrom(tokenizers).Draw(t, "tokenizer"), Scope: rapid.SampledFrom(scopes).Draw(t, "scope")}

		var (
			picks []Pick
			texts []string
		)
		for range 2 {
			all := rapid.SliceOfN(textsOf(0, 30), 1, 4).Draw(t, "texts")
			stream, err := Split(t.Context(), o, eachOf(all...))
			require.NoError(t, err)

			for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(all)-1), 0, 4).Draw(t, "picked") {
				at := rapid.IntRange(0, len(picks)).Draw(t, "at")
				picks = slices.Insert(picks, at, Pick{Stream: stream, Text: i})
				texts = slices.Insert(texts, at, all[i])
			}
		}

		joined, err := Join(t.Context(), picks, nil)
		require.NoError(t, err)
		want, err := Split(t.Context(), o, eachOf(texts...))
		require.NoError(t, err)
		require.Equal(t, want, joined)
	})
}

// Every ASCII character, between each two of the kinds that could treat it differently.
func TestASCIIPathEqualsLibrary(t *testing.T) {
	t.Parallel()
	sides := []string{"", "a", "1", "_", "a.", ",1", " ", "é", "٣", "א", "\u00ad", "\uff9e"}
	var texts []string
	for middle := range rune(utf8.RuneSelf) {
		for _, left := range sides {
			for _, right := range sides {
				texts = append(texts, left+string(middle)+right)
			}
		}
	}
	requireNaive(t, Options{Tokenizer: tokenizerUnicode, Scope: scopeDocument}, 2, 1<<10, texts)
}

func FuzzRead(f *testing.F) {
	f.Add("Mr. Smith can't pay 1,000.50\r\nfor it.  Why?\n\n- a_b e.g. this", uint8(1), uint8(0))
	f.Add("孔明曰：“不可。”曹操，e\u0301 ΟΣ\rx", uint8(13), uint8(3))
	f.Fuzz(func(t *testing.T, text string, settings, batchBytes uint8) {
		// A longer text could hold a stretch that ends a sentence by its length alone.
		text = strings.ToValidUTF8(text[:min(len(text), 256)], "")
		o := Options{Tokenizer: tokenizers[settings/4%3], Scope: scopes[settings%4], Lowercase: settings >= 128}
		requireNaive(t, o, 2, int(batchBytes%16)+1, []string{text})
	})
}
