package textindex

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// maxTextBytes is how much of a title or another text is read. It bounds the work for one item.
const maxTextBytes = 4096

// A word is a run of folded letters and digits, which may have apostrophes inside it.
type word struct {
	text []byte
	// unspaced marks a run of a script such as Chinese, which may hold any number of real words.
	unspaced bool
	// bracketed marks a word such as the year in "Heat (1995)".
	bracketed bool
}

// length is what the word adds to the length of a title. In an unspaced script, each character counts.
func (w word) length() int {
	if w.unspaced {
		return utf8.RuneCount(w.text)
	}

	return 1
}

// A splitter cuts one text after another into words. It is not safe for concurrent use.
type splitter struct {
	folded []byte
	words  []word
	joined []byte
}

// split returns a text's words, which are valid until the next call.
func (s *splitter) split(text string) []word {
	s.folded = appendFolded(s.folded[:0], text[:min(len(text), maxTextBytes)])
	s.words = s.words[:0]

	depth := 0
	for rest := s.folded; len(rest) > 0; {
		size := 1

		switch rest[0] {
		case ' ', '\'':
		case '(':
			depth++
		case ')':
			depth = max(depth-1, 0)
		default:
			w := firstWord(rest)
			w.bracketed = depth > 0
			s.words = append(s.words, w)
			size = len(w.text)
		}

		rest = rest[size:]
	}

	return s.words
}

// firstWord returns the word that a folded text starts with.
func firstWord(folded []byte) word {
	first, end := utf8.DecodeRune(folded)
	unspaced := isUnspaced(first)

	for end < len(folded) {
		r, size := utf8.DecodeRune(folded[end:])
		if r == ' ' || r == '(' || r == ')' || isUnspaced(r) != unspaced {
			break
		}

		end += size
	}

	for folded[end-1] == '\'' {
		end--
	}

	return word{text: folded[:end], unspaced: unspaced}
}

// Korean has spaces, but joins nouns and their endings without any.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func isUnspaced(r rune) bool {
	const firstThai = 0x0e00

	return r >= firstThai && (isCommonHan(r) || r == 'ー' || unicode.In(r, unspacedScripts...))
}

var apostrophe = []byte{'\''}

// spellings yields the ways in which a word can be searched for. "d'amelie" is also "damelie", "d" and "amelie". Each is
// valid until the next.
func (s *splitter) spellings(w word, yield func(spelling []byte)) {
	if bytes.IndexByte(w.text, '\'') < 0 {
		yield(w.text)
		return
	}

	s.joined = s.joined[:0]
	for piece := range bytes.SplitSeq(w.text, apostrophe) {
		if len(piece) > 0 {
			yield(piece)
			s.joined = append(s.joined, piece...)
		}
	}

	yield(s.joined)
}

// characterPairs yields each two neighboring characters of an unspaced word, or else its only one.
func characterPairs(text []byte, yield func(pair []byte)) {
	_, first := utf8.DecodeRune(text)
	if first == len(text) {
		yield(text)
	}

	for first < len(text) {
		_, second := utf8.DecodeRune(text[first:])
		yield(text[:first+second])

		text = text[first:]
		first = second
	}
}
