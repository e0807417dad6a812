package tokenize

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/compute"
)

func TestWorkedExamples(t *testing.T) {
	t.Parallel()
	check := func(tokenizer, text, word string, total int64, want map[string]int64) {
		t.Run(tokenizer+"/"+word, func(t *testing.T) {
			t.Parallel()
			corpus, err := Read(t.Context(), Options{Tokenizer: tokenizer, Scope: scopeLine}, eachOf(text))
			require.NoError(t, err)
			pairs, err := compute.CountWordPairs(
				t.Context(),
				corpus.Words.Len(),
				corpus.Tokens,
				compute.WindowOptions{Left: 2, Right: 2},
			)
			require.NoError(t, err)

			number, _ := corpus.Words.Number(word)
			got := map[string]int64{}
			for _, c := range pairs.Neighbors(number, compute.CollocationQuery{Limit: 10}) {
				got[corpus.Words.Name(c.Neighbor)] = c.Count
			}
			assert.Equal(t, want, got)
			assert.Equal(t, total, pairs.Total(number))
		})
	}

	for _, tokenizer := range tokenizers {
		check(tokenizer, "W1 W2 W3 W4 W5 W6", "W1", 2, map[string]int64{"W2": 1, "W3": 1})
		check(tokenizer, "W1 W2 W3 W4 W5 W6", "W3", 4, map[string]int64{"W1": 1, "W2": 1, "W4": 1, "W5": 1})
		check(tokenizer, "W1 W2 W3 W4 W5 W6", "W5", 3, map[string]int64{"W3": 1, "W4": 1, "W6": 1})
	}
	check(tokenizerUnicode, "java is great - java is fun", "java", 6, map[string]int64{"is": 3, "great": 2, "fun": 1})
	check(tokenizerHadoop, "java is great - java is fun", "java", 6, map[string]int64{"is": 2, "great": 2, "fun": 1})
}

func TestRules(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", maxWordBytes)
	for name, c := range map[string]struct{ tokenizer, scope, text, want string }{
		"line ends":                        {"unicode", "line", "a\nb\r\nc\rd", "a | b | c | d |"},
		"punctuation and emoji":            {"unicode", "line", "Can’t pay 1,000.50—e\u0301h? 🐋 ___", "Can’t pay 1,000.50 éh |"},
		"a word that is too long":          {"unicode", "line", long + " " + long + "x", long + " ~ |"},
		"a narrow space":                   {"unicode", "line", "chat\u202f! «\u202fchat\u202f» 10\u202f000", "chat chat 10 000 |"},
		"Latin in Chinese":                 {"unicode", "line", "用Go写", "用 Go 写 |"},
		"paragraphs":                       {"unicode", "paragraph", "a\r\nb\r\n \t\r\nc", "a b | c |"},
		"a document":                       {"unicode", "document", "a.\n\nB", "a B |"},
		"wrapped sentences":                {"unicode", "sentence", "Call me\r\nIshmael. Some\nyears, e.g.\nten\n\nago", "Call me Ishmael | Some years e.g ten | ago |"},
		"Chinese sentences":                {"unicode", "sentence", "孔明曰：“不可。”曹操，走！好？是", "孔明 曰 不可 | 曹操 走 | 好 | 是 |"},
		"endless spaces after a full stop": {"unicode", "sentence", "End." + strings.Repeat(" ", 1<<17) + "Next", "End | Next |"},
		"any white space":                  {"whitespace", "line", " a,\tb\u3000曹操说 e\u0301", "a, b 曹操说 e\u0301 |"},
		"a sentence ends in a token":       {"whitespace", "sentence", "Why?No one", "Why?No | one |"},
		"hadoop lines":                     {"hadoop", "line", "  a  don't \n alone \nb\tc é", "a dont | bc ∅ |"},
		"a hadoop document":                {"hadoop", "document", "a b\nalone\nc d", "a b c d |"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			corpus, err := Read(t.Context(), Options{Tokenizer: c.tokenizer, Scope: c.scope}, eachOf(c.text))
			require.NoError(t, err)

			markers := strings.NewReplacer(brk, "|", gap, "~", blank, "∅")
			assert.Equal(t, c.want, markers.Replace(strings.Join(spelled(t, corpus), " ")))
		})
	}
}

func TestQueriesAreCutAsTextsAre(t *testing.T) {
	t.Parallel()
	unicode := Options{Tokenizer: tokenizerUnicode, Scope: scopeLine, Lowercase: true}
	with := func(change func(*Options)) Options {
		o := unicode
		change(&o)
		return o
	}
	names := with(func(o *Options) {
		o.UserDictionary = NewUserDictionary([]string{"New York", "云长", "café-bar", "C++"}, true)
	})

	for name, c := range map[string]struct {
		options     Options
		query, want string
	}{
		"punctuation":          {unicode, "“White whale!”", "white|whale"},
		"wildcards":            {unicode, "sperm-whale (Harpoon*), * *ING", "sperm|whale|harpoon*|*|*ing"},
		"Chinese":              {unicode, "孔明曰 云*", "孔明|曰|云*"},
		"apostrophes kept":     {unicode, "l’eau", "l’eau"},
		"apostrophes folded":   {with(func(o *Options) { o.Apostrophes = apostrophesFold }), "l’eau ship’*", "l'eau|ship'*"},
		"apostrophes split":    {with(func(o *Options) { o.Apostrophes = apostrophesSplit }), "l’eau ship's*", "l|eau|ship|s*"},
		"the user's words":     {names, "in NEW  york, 关云长 c++ new yorker", "in|new york|关|云长|c++|new|yorker"},
		"a decomposed word":    {names, "cafe\u0301-bar", "café-bar"},
		"one word for hadoop":  {with(func(o *Options) { o.Tokenizer = tokenizerHadoop }), "Don't", "dont"},
		"a field as it stands": {with(func(o *Options) { o.Tokenizer = tokenizerWhitespace }), "A, b*!", "a,|b*!"},
		"no word":              {unicode, "?!", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			words, err := c.options.QueryWords(t.Context(), c.query)
			require.NoError(t, err)
			assert.Equal(t, c.want, strings.Join(words, "|"))
		})
	}
}

func TestStopLists(t *testing.T) {
	t.Parallel()
	for _, name := range StopListNames() {
		assert.Greater(t, len(stopLists[name]()), 40, name)
	}

	set := Options{Tokenizer: tokenizerUnicode, StopWords: []string{"ye"}, StopLists: []string{"english", "chinese", "klingon"}}.NewStopSet()
	for word, want := range map[string]bool{
		"the": true, "The": true, "don’t": true, "的": true, "ye": true, "Ye": false, "whale": false, "der": false, "snowball": false,
	} {
		assert.Equal(t, want, set.Has(word), word)
	}
}

func TestOnlyOptionsThatCutDifferentlyHaveAnotherFingerprint(t *testing.T) {
	t.Parallel()
	base := Options{Tokenizer: tokenizerUnicode, Scope: scopeLine}

	same := Options{Tokenizer: tokenizerUnicode, Scope: scopeLine, Lowercase: true, Apostrophes: apostrophesFold, StopLists: []string{"english"}}
	assert.Equal(t, base.Fingerprint(), same.Fingerprint())

	seen := map[string]bool{base.Fingerprint(): true}
	for _, other := range []Options{
		{Tokenizer: tokenizerHadoop, Scope: scopeLine},
		{Tokenizer: tokenizerUnicode, Scope: scopeSentence},
		{Tokenizer: tokenizerUnicode, Scope: scopeLine, Apostrophes: apostrophesSplit},
		{Tokenizer: tokenizerUnicode, Scope: scopeLine, UserDictionary: NewUserDictionary([]string{"a-b"}, false)},
		{Tokenizer: tokenizerUnicode, Scope: scopeLine, UserDictionary: NewUserDictionary([]string{"a-b"}, true)},
		{Tokenizer: tokenizerUnicode, Scope: scopeLine, UserDictionary: NewUserDictionary([]string{"a-c"}, true)},
	} {
		assert.False(t, seen[other.Fingerprint()], "%+v", other)
		seen[other.Fingerprint()] = true
	}
}

func TestNormalize(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "É", Options{Tokenizer: tokenizerUnicode}.Normalize("E\u0301"))
	assert.Equal(t, "e\u0301", Options{Tokenizer: tokenizerWhitespace, Lowercase: true}.Normalize("E\u0301"))
	for word, want := range map[string]string{"Whale": "whale", "ΟΔΟΣ": "οδος", "J\u030c": "\u01f0"} {
		t.Run(word, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, want, Options{Tokenizer: tokenizerUnicode, Lowercase: true}.Normalize(word))
		})
	}
}

func TestALongLineIsCutIntoPieces(t *testing.T) {
	t.Parallel()
	english := []byte(strings.Repeat("W1 w2. ", 999))
	han := []byte(strings.Repeat("天下，大势。", 999))

	for _, scope := range scopes {
		t.Run(scope, func(t *testing.T) {
			t.Parallel()
			for _, tokenizer := range tokenizers {
				assert.Less(t, Options{Tokenizer: tokenizer, Scope: scope}.nextCut(english, 100, &stopper{ctx: t.Context()}), 120, tokenizer)
			}
			assert.Less(t, Options{Tokenizer: tokenizerUnicode, Scope: scope}.nextCut(han, 100, &stopper{ctx: t.Context()}), 120)
		})
	}
}

func TestReadFails(t *testing.T) {
	t.Parallel()
	o := Options{Tokenizer: tokenizerWhitespace, Scope: scopeLine}
	endless := func(add func([]byte) error) error {
		for {
			if err := add([]byte("a b")); err != nil {
				return err
			}
		}
	}

	_, err := split(t.Context(), o, limits{workers: 2, batchBytes: 10, tokens: 100}, endless)
	assert.ErrorContains(t, err, "over 100 tokens")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Read(ctx, o, endless)
	assert.ErrorIs(t, err, context.Canceled)

	broken := errors.New("broken")
	_, err = Read(t.Context(), o, func(func([]byte) error) error { return broken })
	assert.ErrorIs(t, err, broken)

	_, err = Read(t.Context(), Options{Tokenizer: "x", Scope: scopeLine}, endless)
	assert.ErrorContains(t, err, "unknown tokenizer")
	_, err = Read(t.Context(), Options{Tokenizer: tokenizerHadoop}, endless)
	assert.ErrorContains(t, err, "unknown scope")
}

// BenchmarkRead reads made-up prose with about the length and the vocabulary of a long novel.
func BenchmarkRead(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 2, 25_000)
	after := []string{", ", ". W", "\n", "\n", "’s ", " "}
	var text []byte
	for range 220_000 {
		text = fmt.Appendf(text, "w%x%s", zipf.Uint64()*41, after[min(random.IntN(25), len(after)-1)])
	}
	for _, tokenizer := range tokenizers {
		for _, scope := range []string{scopeLine, scopeSentence} {
			b.Run(tokenizer+"/"+scope, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					_, err := Read(
						b.Context(),
						Options{Tokenizer: tokenizer, Scope: scope},
						func(add func([]byte) error) error { return add(text) },
					)
					require.NoError(b, err)
				}
			})
		}
	}
}

func BenchmarkDictionary(b *testing.B) {
	for b.Loop() {
		newDictionary(simplified, traditional)
	}
}
