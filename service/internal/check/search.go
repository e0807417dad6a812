package check

import (
	"unicode/utf8"

	"github.com/covisit/covisit/service/internal/problem"
)

// Search refuses a q that cannot be searched for among titles or names.
func Search(q string) error {
	// This is the length of the longest ID, and of a very long title.
	const maxBytes = 512

	if len(q) > maxBytes {
		return problem.BadParameter("q has %d bytes, but may have %d at most.", len(q), maxBytes)
	}

	if !utf8.ValidString(q) {
		return problem.BadParameter("q is not valid UTF-8; encode it as UTF-8 before percent-encoding it.")
	}

	return nil
}
