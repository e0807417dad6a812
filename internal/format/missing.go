package format

import (
	"slices"
	"strings"
)

// parseMissing checks the values of missing=, and drops the spaces around them, as those around a cell are.
func parseMissing(given []string) ([]string, error) {
	const maxSpellings = 20
	if len(given) > maxSpellings {
		return nil, badOption("invalid_missing", "missing= is given %d times; give it %d times at most", len(given), maxSpellings)
	}

	var spellings []string
	for _, spelling := range given {
		spelling = strings.TrimSpace(spelling)
		if spelling != "" {
			spellings = append(spellings, spelling)
		}
	}
	return spellings, nil
}

// isMissing reports whether missing= says that a cell is empty.
func (rs *readState) isMissing(text []byte) bool { return isAmong(rs.Missing, text) }

func isAmong(spellings []string, text []byte) bool {
	return slices.ContainsFunc(spellings, func(spelling string) bool { return string(text) == spelling })
}

// clearMissing empties the row's cells and properties that have one of the spellings.
func (r *row) clearMissing(spellings []string) {
	if len(spellings) == 0 {
		return
	}

	for f := range r.cells {
		c := &r.cells[f]
		if c.present && isAmong(spellings, c.text) {
			c.text = nil
		}
	}

	for i, p := range r.properties {
		if slices.Contains(spellings, p.Text) {
			r.properties[i] = Property{Name: p.Name}
		}
	}
}

// namesForNobody are what shops write for all who are not logged in, though one user could be called so too.
var namesForNobody = []string{"unknown", "Unknown", "anonymous", "Anonymous", "guest", "Guest"}

// placeholders are what programs and people write in place of an ID that they do not have.
var placeholders = slices.Concat(namesForNobody, []string{
	"NA", "N/A", "n/a", "#N/A", "#REF!", "<NA>", "NaN", "nan", "NULL", "null", "Null", "None", "none", "nil", `\N`, "-", "-1", "?",
	"undefined", "(not set)", "(null)",
})

// placeholderLengths says, by first byte, which lengths the placeholders have: bit n is set for n bytes. It rules out
// nearly every ID without a search of the list.
var placeholderLengths = func() (lengths [256]uint16) {
	for _, spelling := range placeholders {
		lengths[spelling[0]] |= 1 << len(spelling)
	}
	return lengths
}()

// isPlaceholder reports whether a text that is not empty is one of the placeholders.
func isPlaceholder(text []byte) bool {
	return placeholderLengths[text[0]]>>len(text)&1 != 0 && isAmong(placeholders, text)
}
