package tokenize

import (
	"cmp"
	"context"
	"encoding/binary"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/interruptible"
	"github.com/covisit/covisit/internal/usage"
)

// A Lexicon is the words of a stream. A word is a spelling once it is normalized: with Lowercase, "The" and "the" are
// two spellings of one word.
type Lexicon struct {
	// Words are in bytewise order, and include those that are not counted.
	Words []string
	// WordOf has each spelling's word.
	WordOf []int32
	// Occurrences are by word.
	Occurrences []int32
	// Counted has each word's number among those that are counted, which are a Corpus's words. For a stop word or one
	// that is too long it has compute.TokenGap, and for the empty word compute.TokenBlank.
	Counted []int32

	// ownBytes is the length of the words that do not share their spelling's memory.
	ownBytes int
}

// lexiconWordBytes is what a word takes in a Lexicon's slices, and lexiconSpellingBytes what a spelling does.
const lexiconWordBytes, lexiconSpellingBytes = 16 + 4 + 4, 4

// Bytes returns about how much memory l occupies beside its stream.
func (l *Lexicon) Bytes() int64 {
	return int64(lexiconWordBytes*cap(l.Words) + lexiconSpellingBytes*len(l.WordOf) + l.ownBytes)
}

// NewLexicon finds the words of a stream, which was made under options of the same fingerprint.
func NewLexicon(ctx context.Context, s *Stream, o Options) (*Lexicon, error) {
	const entryBytes = 32

	memory := o.Reserve.NewMeter()
	perSpelling := int64(entryBytes+lexiconWordBytes+lexiconSpellingBytes) * int64(len(s.Spellings))
	if err := memory.Set(perSpelling + stringsBytes(s.Spellings)); err != nil {
		return nil, err
	}

	entries, err := o.sortedEntries(ctx, s.Spellings)
	if err != nil {
		return nil, err
	}

	l := &Lexicon{Words: make([]string, 0, len(entries)), WordOf: make([]int32, len(entries))}
	for i, entry := range entries {
		if i == 0 || entry.word != entries[i-1].word {
			l.Words = append(l.Words, entry.word)
			if entry.word != s.Spellings[entry.spelling] {
				l.ownBytes += len(entry.word)
			}
		}
		l.WordOf[entry.spelling] = int32(len(l.Words) - 1)
	}

	l.Occurrences = make([]int32, len(l.Words))
	for _, token := range s.Tokens {
		l.Occurrences[l.WordOf[token.Spelling()]]++
	}

	l.numberCountedWords(o.NewStopSet())
	memory.Lower(l.Bytes())

	return l, ctx.Err()
}

func (l *Lexicon) numberCountedWords(stopWords StopSet) {
	l.Counted = make([]int32, len(l.Words))

	var next int32
	for i, word := range l.Words {
		switch {
		case word == "":
			l.Counted[i] = compute.TokenBlank
		case len(word) > maxWordBytes || stopWords.Has(word):
			l.Counted[i] = compute.TokenGap
		default:
			l.Counted[i] = next
			next++
		}
	}
}

// Find returns the number of a word that is normalized already.
func (l *Lexicon) Find(word string) (number int32, found bool) {
	i, found := slices.BinarySearch(l.Words, word)

	return int32(i), found
}

// A wordEntry is a spelling with the word that it stands for.
type wordEntry struct {
	prefix   uint64 // the word's first eight bytes, which settle most comparisons without following a pointer
	word     string
	spelling int32
}

func (e wordEntry) firstByte() byte { return byte(e.prefix >> 56) }

// sortedEntries returns an entry for each spelling, in the order of their words.
func (o Options) sortedEntries(ctx context.Context, spellings []string) ([]wordEntry, error) {
	stop := stopper{ctx: ctx}

	entries := make([]wordEntry, len(spellings))
	for i, spelling := range spellings {
		if !stop.goesOn() {
			return nil, stop.err
		}

		word := o.wordOf(spelling)

		var prefix [8]byte
		copy(prefix[:], word)
		entries[i] = wordEntry{prefix: binary.BigEndian.Uint64(prefix[:]), word: word, spelling: int32(i)}
	}

	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, bucket := range bucketByFirstByte(entries) {
		group.Go(func() error { return interruptible.Sort(ctx, bucket, compareEntries) })
	}

	return entries, group.Wait()
}

func compareEntries(a, b wordEntry) int {
	if a.prefix != b.prefix {
		return cmp.Compare(a.prefix, b.prefix)
	}

	return strings.Compare(a.word, b.word)
}

// bucketByFirstByte puts entries in order of their words' first bytes, in place, and returns those of each such byte. The
// buckets can then be sorted side by side.
func bucketByFirstByte(entries []wordEntry) (buckets [][]wordEntry) {
	var sizes [256]int
	for _, entry := range entries {
		sizes[entry.firstByte()]++
	}

	// Each of these is the part of a bucket that does not hold its own entries yet.
	var unfilled [256][]wordEntry
	for b, size := range sizes {
		unfilled[b], entries = entries[:size], entries[size:]
		if size > 0 {
			buckets = append(buckets, unfilled[b])
		}
	}

	for b := range unfilled {
		for len(unfilled[b]) > 0 {
			home := unfilled[b][0].firstByte()
			unfilled[b][0], unfilled[home][0] = unfilled[home][0], unfilled[b][0]
			unfilled[home] = unfilled[home][1:]
		}
	}

	return buckets
}

// wordOf returns the word that a token stands for.
func (o Options) wordOf(spelling string) string {
	if o.Tokenizer == tokenizerHadoop {
		spelling = strings.Map(keepASCIIWordCharacter, spelling)
	}

	// Normalizing could not make this short enough to be counted, and it may be as long as a whole text.
	if len(spelling) > utf8.UTFMax*maxWordBytes {
		return spelling
	}

	return o.Normalize(spelling)
}

func keepASCIIWordCharacter(r rune) rune {
	if r < utf8.RuneSelf && asciiClasses[r]&asciiWord != 0 {
		return r
	}

	return -1
}

// Corpus is texts in the form in which compute counts their pairs.
type Corpus struct {
	Words  *ids.Table // the counted ones, in bytewise order
	Counts []int64    // occurrences, by word
	Tokens []int32    // word numbers and compute's markers; one break follows each scope that has tokens
}

// Bytes returns about how much memory c occupies.
func (c *Corpus) Bytes() int64 {
	return int64(c.Words.Bytes() + 8*cap(c.Counts) + tokenBytes*cap(c.Tokens))
}

// NewCorpus makes the corpus of a stream.
func NewCorpus(s *Stream, l *Lexicon, reserve usage.Reserve) (*Corpus, error) {
	const countBytes = 8

	length := len(s.Tokens)
	for _, token := range s.Tokens {
		if token.StartsScope() {
			length++
		}
	}

	memory := reserve.NewMeter()
	if err := memory.Set(ids.TableBytes(len(l.Words), 0) + int64(countBytes*len(l.Words)+tokenBytes*length)); err != nil {
		return nil, err
	}

	words, counts := l.countedWords()

	return &Corpus{Words: words, Counts: counts, Tokens: l.countedTokens(s, length)}, nil
}

func (l *Lexicon) countedWords() (words *ids.Table, counts []int64) {
	words = new(ids.Table)
	words.Grow(len(l.Words))
	counts = make([]int64, 0, len(l.Words))

	for i, word := range l.Words {
		if l.Counted[i] >= 0 {
			words.Append(word)
			counts = append(counts, int64(l.Occurrences[i]))
		}
	}

	return words, counts
}

// countedTokens returns the tokens of a stream's corpus, given how many those are.
func (l *Lexicon) countedTokens(s *Stream, length int) []int32 {
	tokens := make([]int32, 0, length)

	for i, token := range s.Tokens {
		if token.StartsScope() && i > 0 {
			tokens = append(tokens, compute.TokenBreak)
		}
		tokens = append(tokens, l.Counted[l.WordOf[token.Spelling()]])
	}
	if len(tokens) > 0 {
		tokens = append(tokens, compute.TokenBreak)
	}

	return tokens
}

// Read makes the corpus of some texts, which each passes to add as for [Split].
func Read(ctx context.Context, o Options, each func(add func(text []byte) error) error) (*Corpus, error) {
	stream, err := Split(ctx, o, each)
	if err != nil {
		return nil, err
	}

	lexicon, err := NewLexicon(ctx, stream, o)
	if err != nil {
		return nil, err
	}

	return NewCorpus(stream, lexicon, o.Reserve)
}
