package property

import (
	"slices"
	"strings"
	"unicode"
)

// SimplifyName removes a name's case, spacing and punctuation.
func SimplifyName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}

		return unicode.ToLower(r)
	}, name)
}

// IsMisspelling reports whether two names differ by one letter that is added, lost, changed or swapped with the next.
// Short names do so by chance, and a digit, as in image2, is meant.
func IsMisspelling(name, intended string) bool {
	const minLetters = 4

	a, b := []rune(name), []rune(intended)
	if max(len(a), len(b)) < minLetters {
		return false
	}

	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}

	if slices.ContainsFunc(a, unicode.IsDigit) || slices.ContainsFunc(b, unicode.IsDigit) {
		return false
	}

	isSwap := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]

	return isSwap || max(len(a), len(b)) == 1
}

// IsNearMiss reports whether two names differ, but only in case, spacing and punctuation, and at most a misspelling.
func IsNearMiss(name, other string) bool {
	a, b := SimplifyName(name), SimplifyName(other)

	return name != other && (a == b || IsMisspelling(a, b))
}
