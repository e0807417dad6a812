package format

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The decoders in this file differ from the standard library's in that they never fail, and keep every byte that they
// cannot decode. A log holds whatever clients sent, and only the values that are used get checked.

// appendUnescaped undoes both nginx's \xHH and JSON's escapes. It need not know which kind of log it reads, because
// each kind escapes its backslashes and so cannot hold the other's escapes.
func appendUnescaped(dst, text []byte) []byte {
	// A backslash and a character of the first string stand for the character at the same index in the second.
	const shortEscapes, shortValues = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 || i == len(text)-1 {
			return append(dst, text...)
		}
		dst = append(dst, text[:i]...)
		text = text[i:]

		short := strings.IndexByte(shortEscapes, text[1])
		if short >= 0 {
			dst = append(dst, shortValues[short])
			text = text[len(`\n`):]
		} else if c, ok := parseHexEscape(text, `\x`, 2); ok {
			dst = append(dst, byte(c))
			text = text[len(`\xHH`):]
		} else if r, size, ok := parseUnicodeEscape(text); ok {
			dst = utf8.AppendRune(dst, r)
			text = text[size:]
		} else {
			dst = append(dst, '\\')
			text = text[1:]
		}
	}
}

// parseUnicodeEscape reads \uHHHH, or a surrogate pair of them, at the start of text.
func parseUnicodeEscape(text []byte) (r rune, size int, ok bool) {
	const escapeSize = len(`\uHHHH`)

	r, ok = parseHexEscape(text, `\u`, 4)
	if !ok || !utf16.IsSurrogate(r) {
		return r, escapeSize, ok
	}

	low, _ := parseHexEscape(text[escapeSize:], `\u`, 4) // If there is none, DecodeRune fails.
	r = utf16.DecodeRune(r, low)
	return r, 2 * escapeSize, r != utf8.RuneError
}

// appendPercentDecoded undoes %HH. A + or a lone % stays, as in a URL's path.
func appendPercentDecoded(dst, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, '%')
		if i < 0 {
			return append(dst, text...)
		}
		dst = append(dst, text[:i]...)
		text = text[i:]

		if c, ok := parseHexEscape(text, "%", 2); ok {
			dst = append(dst, byte(c))
			text = text[len("%HH"):]
		} else {
			dst = append(dst, '%')
			text = text[1:]
		}
	}
}

// parseHexEscape reads a prefix and then two or four hexadecimal digits, at the start of text.
func parseHexEscape(text []byte, prefix string, digits int) (rune, bool) {
	text, ok := bytes.CutPrefix(text, []byte(prefix))
	if !ok || len(text) < digits {
		return 0, false
	}

	var bigEndian [2]byte
	_, err := hex.Decode(bigEndian[2-digits/2:], text[:digits])
	return rune(bigEndian[0])<<8 | rune(bigEndian[1]), err == nil
}
