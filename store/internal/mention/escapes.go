package mention

import (
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"
)

var (
	// A run of JSON's escapes is decoded whole, since two of them may be one character.
	backslashes = regexp.MustCompile(`\\x[[:xdigit:]]{2}|(\\u[[:xdigit:]]{4}|\\["\\/bfnrt])+`)
	percents    = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

// containsEscaped reports whether a message holds text as it is, or as JSON, nginx or a URL would write it.
func containsEscaped(message, text string) bool {
	if strings.Contains(message, text) {
		return true
	}

	message = backslashes.ReplaceAllStringFunc(message, unescape)
	if strings.Contains(message, text) {
		return true
	}

	message = percents.ReplaceAllStringFunc(message, unescape)
	return strings.Contains(message, text)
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
