// Package mention finds an ID in a message that could not be parsed, so that erasing the ID can delete the message.
// Such a message has no known fields, and may be escaped in any of the usual ways.
package mention

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestEscape is the most bytes that endsInEscape needs to see.
const longestEscape = len(`\u0000`)

// endsInEscape matches text whose last letter or digit stands for something else, such as a quote.
var endsInEscape = regexp.MustCompile(`((%|\\x)[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\[bfnrt])$`)

// In reports whether a message holds an ID other than as a part of a longer word or number.
// Where the ID is itself escaped, any place counts.
func In(message, id string) bool {
	// masked is the message with the first byte of each rejected match replaced, so that the search for
	// an escaped ID does not find those again.
	var masked strings.Builder
	from := 0
	for {
		offset := strings.Index(message[from:], id)
		if offset < 0 {
			break
		}

		start := from + offset
		if standsAlone(message, id, start) {
			return true
		}

		masked.WriteString(message[from:start])
		masked.WriteByte(0)
		from = start + 1
	}

	masked.WriteString(message[from:])
	return containsEscaped(masked.String(), id)
}

// standsAlone reports whether the ID, which the message has at start, is no part of a longer word or number there.
func standsAlone(message, id string, start int) bool {
	before := message[max(0, start-longestEscape):start]
	after := message[start+len(id):]

	continuesLeft := formOneWord(before, id) && !endsInEscape.MatchString(before)
	return !continuesLeft && !formOneWord(id, after)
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
