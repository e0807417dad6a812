package textindex

import (
	"bytes"
	"iter"
	"math"
	"math/bits"
	"slices"
)

// Search is a query for titles. A title matches if each of the query's words begins one of its own. An unspaced word
// may be anywhere in one. A Search is not safe for concurrent use.
type Search struct {
	words  []word
	length int

	// prefixes must each begin an entry of the index. They are distinct.
	prefixes []prefix
	// substrings are the unspaced words of over two characters, whose pairs a title could have in other places.
	substrings [][]byte

	splitter splitter
}

type prefix struct {
	text string
	// canBeWhole says that a title is a better match if this is a whole word of it.
	canBeWhole bool
}

// NewSearch reads a query. One without a letter or a digit matches no title.
func NewSearch(query string) *Search {
	s := &Search{}

	var own splitter
	for _, w := range own.split(query) {
		w.text = bytes.ReplaceAll(w.text, apostrophe, nil)
		s.words = append(s.words, w)
		s.length += w.length()

		if !w.unspaced {
			s.require(prefix{text: string(w.text), canBeWhole: true})
			continue
		}

		characterPairs(w.text, func(pair []byte) { s.require(prefix{text: string(pair)}) })
		if w.length() > 2 {
			s.substrings = append(s.substrings, w.text)
		}
	}

	return s
}

func (s *Search) require(p prefix) {
	if !slices.Contains(s.prefixes, p) {
		s.prefixes = append(s.prefixes, p)
	}
}

// SearchBytes returns the memory that Matches takes for a segment of so many rows.
func SearchBytes(rows int32) int64 { return int64(rows) + 2*8*int64(bitmapWords(rows)) }

// Match is a row whose title matches.
type Match struct {
	Row int32
	// Bound is the most that the title's relevance can be, as far as the index alone tells.
	Bound float64

	wholeWords uint8
	length     titleLength
}

// Matches yields the rows of a segment whose titles match, in ascending order. It seldom reads a title.
func (s *Search) Matches(index *TitleIndex, title func(row int32) string) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		found := s.rowsWithPrefixes(index)
		if found == nil {
			return
		}

		wholeWords := s.countWholeWords(index)

		for i, word := range found {
			for ; word != 0; word &= word - 1 {
				row := int32(64*i + bits.TrailingZeros64(word))
				if len(s.substrings) > 0 && !s.hasSubstrings(title(row)) {
					continue
				}

				match := Match{Row: row, wholeWords: wholeWords[row], length: index.lengths[row]}
				match.Bound = match.relevance(max(int(match.length.main)-s.length, 0), beginsWithAll)

				if !yield(match) {
					return
				}
			}
		}
	}
}

// rowsWithPrefixes returns a bitmap of the rows that have all prefixes, or nil if there is none.
func (s *Search) rowsWithPrefixes(index *TitleIndex) []uint64 {
	var found []uint64

	withPrefix := make([]uint64, bitmapWords(index.postings.rows))
	for _, p := range s.prefixes {
		clear(withPrefix)

		from, to := index.beginningWith(p.text)
		for number := from; number < to; number++ {
			index.postings.list(int32(number)).markIn(withPrefix)
		}

		if found == nil {
			found = slices.Clone(withPrefix)
		}
		for i := range found {
			found[i] &= withPrefix[i]
		}

		if isEmpty(found) {
			return nil
		}
	}

	return found
}

// countWholeWords returns for each row how many of the query's words are whole words of its title.
func (s *Search) countWholeWords(index *TitleIndex) []uint8 {
	counts := make([]uint8, index.postings.rows)

	for _, p := range s.prefixes {
		first, _ := index.beginningWith(p.text)
		if p.canBeWhole && index.word(first) == p.text {
			index.postings.list(int32(first)).each(func(row int32) { counts[row] = min(counts[row], math.MaxUint8-1) + 1 })
		}
	}

	return counts
}

func (s *Search) hasSubstrings(title string) bool {
	s.splitter.split(title)

	for _, substring := range s.substrings {
		if !bytes.Contains(s.splitter.folded, substring) {
			return false
		}
	}

	return true
}

// How a title begins, from worst to best.
const (
	beginsOtherwise = iota
	beginsWithFirst
	beginsWithAll
)

// Relevance returns a number that is higher for a better match. These decide, in turn:
//
//  1. more of the query's words are whole words of the title;
//  2. outside its brackets, the title has fewer words besides the query's;
//  3. it begins with the query's words in their order, or else with the first;
//  4. it is shorter.
func (s *Search) Relevance(match Match, title string) float64 {
	words := s.splitter.split(title)

	inMain := 0
	for _, wanted := range s.words {
		if slices.ContainsFunc(words, func(w word) bool { return !w.bracketed && s.finds(wanted, w) }) {
			inMain += wanted.length()
		}
	}

	// Several words of the query may have found the same one, so the difference can be negative.
	difference := int(match.length.main) - inMain

	return match.relevance(max(difference, -difference), s.beginningOf(words))
}

// BelowExact returns a relevance that is above that of every title but those which, outside their brackets, have the
// query's words and no others.
func (s *Search) BelowExact() float64 {
	exact := Match{length: titleLength{all: math.MaxUint8}}
	for _, p := range s.prefixes {
		if p.canBeWhole && exact.wholeWords < math.MaxUint8 {
			exact.wholeWords++
		}
	}

	return exact.relevance(0, beginsOtherwise) - 1
}

func (m Match) relevance(otherWords, beginning int) float64 {
	const most = math.MaxUint8

	return float64(int(m.wholeWords)<<24 | (most-min(otherWords, most))<<16 | beginning<<8 | (most - int(m.length.all)))
}

func (s *Search) beginningOf(title []word) int {
	inOrder := 0
	for inOrder < min(len(s.words), len(title)) && s.begins(s.words[inOrder], title[inOrder]) {
		inOrder++
	}

	switch inOrder {
	case len(s.words):
		return beginsWithAll
	case 0:
		return beginsOtherwise
	default:
		return beginsWithFirst
	}
}

// finds reports whether a word of the query matches a word of a title.
func (s *Search) finds(wanted, w word) bool {
	if wanted.unspaced {
		return bytes.Contains(w.text, wanted.text)
	}

	return s.begins(wanted, w)
}

func (s *Search) begins(wanted, w word) bool {
	found := false
	s.splitter.spellings(w, func(spelling []byte) { found = found || bytes.HasPrefix(spelling, wanted.text) })

	return found
}
