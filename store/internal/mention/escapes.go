package mention

import (
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
)

var (
	// A run of JSON's escapes is decoded whole, since two of them may be one character.
	backslashes = regexp.MustCompile(`\\x[[:xdigit:]]{2}|(\\u[[:xdigit:]]{4}|\\["\\/bfnrt])+`)
	percents    = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

// A decoding is a message in which some escapes have been decoded.
type decoding struct {
	text string
	// escaped says of each byte of the text whether it came from an escape.
	escaped []bool
}

// decodings returns a message without the escapes of JSON and nginx, and then without those of a URL too.
// It leaves out a step that changes nothing.
func decodings(message string) []decoding {
	var all []decoding

	current := decoding{text: message, escaped: make([]bool, len(message))}
	for _, escapes := range []*regexp.Regexp{backslashes, percents} {
		matches := escapes.FindAllStringIndex(current.text, -1)
		if len(matches) > 0 {
			current = current.decode(matches)
			all = append(all, current)
		}
	}

	return all
}

// decode replaces the escapes that are at these ranges of the text.
func (d decoding) decode(matches [][]int) decoding {
	text := make([]byte, 0, len(d.text))
	escaped := make([]bool, 0, len(d.text))

	from := 0
	for _, match := range matches {
		start, end := match[0], match[1]
		text = append(text, d.text[from:start]...)
		escaped = append(escaped, d.escaped[from:start]...)

		text = append(text, unescape(d.text[start:end])...)
		for len(escaped) < len(text) {
			escaped = append(escaped, true)
		}

		from = end
	}

	text = append(text, d.text[from:]...)
	escaped = append(escaped, d.escaped[from:]...)

	return decoding{text: string(text), escaped: escaped}
}

// wasEscaped reports whether any part of an ID, which the text has at start, came from an escape.
func (d decoding) wasEscaped(id string, start int) bool {
	return slices.Contains(d.escaped[start:start+len(id)], true)
}

// unescape decodes a match of either pattern, which cannot fail.
func unescape(escape string) string {
	if escape[0] == '%' || escape[1] == 'x' {
		decoded, _ := hex.DecodeString(escape[len(escape)-2:])
		return string(decoded)
	}

	var text string
	_ = json.Unmarshal([]byte(`"`+escape+`"`), &text)
	return text
}
