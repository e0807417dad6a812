package textindex

import (
	"context"
	"math"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/usage"
)

// rowsPerCheck is how many rows an index takes between two looks at its context.
const rowsPerCheck = 1 << 12

// TitleIndex finds the rows of a segment by the words of their titles. It never changes.
//
// An unspaced word is indexed by each pair of its characters, and by its last one. So every character begins some
// entry, and no dictionary of the language is needed.
type TitleIndex struct {
	// words has all distinct words in bytewise order, so that those with the same beginning are neighbors.
	words      string
	wordStarts []uint32
	postings   postings
	lengths    []titleLength
}

// titleLength counts a title's words, up to 255.
type titleLength struct {
	// main leaves out those in brackets.
	main, all uint8
}

func lengthOf(words []word) titleLength {
	main, all := 0, 0
	for _, w := range words {
		length := w.length()
		all += length

		if !w.bracketed {
			main += length
		}
	}

	return titleLength{main: uint8(min(main, math.MaxUint8)), all: uint8(min(all, math.MaxUint8))}
}

// NewTitleIndex indexes the titles of a segment's rows. What it keeps reserved is the index's own memory.
func NewTitleIndex(ctx context.Context, rows int32, title func(row int32) string, reserve usage.Reserve) (*TitleIndex, error) {
	kept, dictionaryMeter := reserve.NewMeter(), reserve.NewMeter()
	defer dictionaryMeter.Release()

	if err := kept.Add(2 * int64(rows)); err != nil {
		return nil, err
	}

	var (
		index      = &TitleIndex{lengths: make([]titleLength, rows)}
		builder    = newPostingsBuilder(reserve)
		dictionary ids.Table
		wordBytes  int
		splitter   splitter
	)
	add := func(entry []byte) {
		known := dictionary.Len()
		builder.add(dictionary.Add(entry))
		wordBytes += len(entry) * (dictionary.Len() - known)
	}

	for row := range rows {
		if row%rowsPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}

		words := splitter.split(title(row))
		index.lengths[row] = lengthOf(words)

		for _, w := range words {
			splitter.entries(w, add)
		}

		if err := builder.endRow(); err != nil {
			return nil, err
		}
		if err := dictionaryMeter.Raise(ids.TableBytes(dictionary.Len(), wordBytes)); err != nil {
			return nil, err
		}
	}

	if wordBytes > math.MaxUint32 {
		return nil, ErrTooLarge
	}
	if err := kept.Add(int64(wordBytes + 4*dictionary.Len())); err != nil {
		return nil, err
	}

	var err error
	index.postings, err = builder.finish(dictionary.Sort())
	if err != nil {
		return nil, err
	}

	index.copyWords(&dictionary, wordBytes)

	return index, nil
}

// entries yields what a word is indexed by.
func (s *splitter) entries(w word, yield func(entry []byte)) {
	if !w.unspaced {
		s.spellings(w, yield)
		return
	}

	characterPairs(w.text, yield)

	_, last := utf8.DecodeLastRune(w.text)
	yield(w.text[len(w.text)-last:])
}

func (x *TitleIndex) copyWords(sorted *ids.Table, wordBytes int) {
	var words strings.Builder
	words.Grow(wordBytes)

	x.wordStarts = make([]uint32, sorted.Len()+1)
	for number := range int32(sorted.Len()) {
		words.WriteString(sorted.Name(number))
		x.wordStarts[number+1] = uint32(words.Len())
	}

	x.words = words.String()
}

// Bytes returns the memory that the index takes.
func (x *TitleIndex) Bytes() int {
	return len(x.words) + 4*len(x.wordStarts) + x.postings.bytes() + 2*len(x.lengths)
}

func (x *TitleIndex) word(number int) string {
	return x.words[x.wordStarts[number]:x.wordStarts[number+1]]
}

// beginningWith returns the range of the words that begin with a prefix. The prefix itself would be the first.
func (x *TitleIndex) beginningWith(prefix string) (from, to int) {
	words := len(x.wordStarts) - 1
	from = sort.Search(words, func(i int) bool { return x.word(i) >= prefix })
	count := sort.Search(words-from, func(i int) bool { return !strings.HasPrefix(x.word(from+i), prefix) })

	return from, from + count
}
