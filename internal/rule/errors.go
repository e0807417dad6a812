package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	// maxEcho is how many characters of a name or a text a message repeats, and maxCause how many of a library's message.
	maxEcho  = 64
	maxCause = 120
	// maxNearest is how many names are suggested.
	maxNearest = 3
)

// Error is a mistake in an expression.
type Error struct {
	// Position is in characters, from 1.
	Position int
	// Message has the cause and the remedy.
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("at position %d: %s", e.Position, e.Message) }

// errorAt returns an *Error at an offset in characters, from 0.
func errorAt(offset int, format string, arguments ...any) error {
	return &Error{Position: offset + 1, Message: fmt.Sprintf(format, arguments...)}
}

// shorten makes a caller's text fit for a message: not too long, and on one line.
func shorten(s string, most int) string {
	var short []rune

	for _, r := range s {
		if len(short) == most {
			return string(short) + "…"
		}

		if !unicode.IsPrint(r) {
			r = ' '
		}

		short = append(short, r)
	}

	return string(short)
}

func quote(s string) string { return `"` + shorten(s, maxEcho) + `"` }

// suggest ends a message about an unknown name.
func suggest(name string, among []string) string {
	nearest := Nearest(name, among)
	for i, candidate := range nearest {
		nearest[i] = quote(candidate)
	}

	switch len(nearest) {
	case 0:
		return ""
	case 1:
		return "; the nearest is " + nearest[0]
	default:
		return "; the nearest are " + strings.Join(nearest, ", ")
	}
}

// Nearest returns up to three of some names, the most like a given one first, whatever their case. If any are close, as a
// typing mistake or a part of a name is, it returns only those. It is empty only if among is.
func Nearest(name string, among []string) []string {
	type candidate struct {
		name     string
		distance int
	}

	var near, far []candidate

	wanted := shorten(strings.ToLower(name), maxEcho)
	length := len([]rune(wanted))

	for _, other := range among {
		folded := shorten(strings.ToLower(other), maxEcho)
		distance := editDistance([]rune(wanted), []rune(folded))
		overlaps := min(len(wanted), len(folded)) >= 3 && (strings.Contains(folded, wanted) || strings.Contains(wanted, folded))

		if overlaps || distance <= max(1, length/3) {
			near = append(near, candidate{other, distance})
		} else {
			far = append(far, candidate{other, distance})
		}
	}

	if len(near) == 0 {
		near = far
	}

	slices.SortFunc(near, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.name, b.name))
	})

	var names []string
	for _, found := range near[:min(len(near), maxNearest)] {
		names = append(names, found.name)
	}

	return names
}

// editDistance counts the insertions, deletions, substitutions and swaps of neighbors that turn a into b.
func editDistance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}

	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1

		for j := range b {
			substitution := previous[j]
			if a[i] != b[j] {
				substitution++
			}

			row[j+1] = min(substitution, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}

	return row[len(b)]
}
