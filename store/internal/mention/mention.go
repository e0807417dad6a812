// Package mention finds IDs in a message that could not be parsed, so that erasing an ID can delete the message.
// Such a message has no known fields, and may be escaped in any of the usual ways.
package mention

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"sort"
	"unicode"
	"unicode/utf8"
)

// longestEscape is the most bytes that endsInEscape needs to see.
const longestEscape = len(`\u0000`)

// endsInEscape matches text whose last letter or digit stands for something else, such as a quote.
var endsInEscape = regexp.MustCompile(`((%|\\x)[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\[bfnrt])$`)

// A Set is IDs to look for. The time that a search takes grows only with the logarithm of their number.
type Set struct {
	// ids are sorted and distinct.
	ids []string
	// firstBytes has the bytes that some ID starts with, which rules out most places in a message at once.
	firstBytes [256]bool
}

// NewSet returns a set of IDs. It leaves out an empty one.
func NewSet(ids []string) *Set {
	s := &Set{ids: slices.Compact(slices.Sorted(slices.Values(ids)))}
	s.ids = slices.DeleteFunc(s.ids, func(id string) bool { return id == "" })

	for _, id := range s.ids {
		s.firstBytes[id[0]] = true
	}

	return s
}

// In returns the IDs that a message holds other than as a part of a longer word or number, in no order.
// Where an ID is itself escaped, as JSON, nginx or a URL would write it, any place counts.
func (s *Set) In(message string) []string {
	found := map[string]bool{}

	for start, id := range s.occurrences(message) {
		if !found[id] && standsAlone(message, id, start) {
			found[id] = true
		}
	}

	for _, decoded := range decodings(message) {
		for start, id := range s.occurrences(decoded.text) {
			if decoded.wasEscaped(id, start) {
				found[id] = true
			}
		}
	}

	return slices.Collect(maps.Keys(found))
}

// occurrences yields each place at which a text has one of the IDs, with that ID.
func (s *Set) occurrences(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := range len(text) {
			if !s.firstBytes[text[start]] {
				continue
			}

			// The candidates start with the text that has been read from here on, and are longer than it.
			candidates := s.ids
			for read := 0; len(candidates) > 0 && start+read < len(text); read++ {
				candidates = withByteAt(candidates, read, text[start+read])

				// An ID that ends here sorts before those that go on.
				if len(candidates) > 0 && len(candidates[0]) == read+1 {
					if !yield(start, candidates[0]) {
						return
					}
					candidates = candidates[1:]
				}
			}
		}
	}
}

// withByteAt returns those of some sorted IDs that have the byte b at an index. They all agree before that index.
func withByteAt(ids []string, index int, b byte) []string {
	from := sort.Search(len(ids), func(i int) bool { return ids[i][index] >= b })
	ids = ids[from:]

	to := sort.Search(len(ids), func(i int) bool { return ids[i][index] > b })
	return ids[:to]
}

// standsAlone reports whether the ID, which the message has at start, is no part of a longer word or number there.
func standsAlone(message, id string, start int) bool {
	before := message[max(0, start-longestEscape):start]
	after := message[start+len(id):]

	if formOneWord(id, after) {
		return false
	}
	return !formOneWord(before, id) || endsInEscape.MatchString(before)
}

// formOneWord reports whether two texts meet within a word, or at a point between digits, as in HTTP/1.1.
func formOneWord(left, right string) bool {
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)

	switch {
	case last == '.':
		last, _ = utf8.DecodeLastRuneInString(left[:len(left)-1])
	case first == '.':
		first, _ = utf8.DecodeRuneInString(right[1:])
	default:
		return unicode.In(last, unicode.Letter, unicode.Digit) && unicode.In(first, unicode.Letter, unicode.Digit)
	}

	return unicode.IsDigit(last) && unicode.IsDigit(first)
}
