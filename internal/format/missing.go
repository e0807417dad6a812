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
		if spelling = strings.TrimSpace(spelling); spelling != "" {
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
		if c := &r.cells[f]; c.present && isAmong(spellings, c.text) {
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

// standInsForMissing are what programs and people write in place of an ID that they do not have.
var standInsForMissing = slices.Concat(namesForNobody, []string{
	"NA", "N/A", "n/a", "#N/A", "#REF!", "<NA>", "NaN", "nan", "NULL", "null", "Null", "None", "none", "nil", `\N`, "-", "-1", "?",
	"undefined", "(not set)", "(null)",
})

// standInStarts has a bit for the length of each of those, by its first byte. It spares nearly every ID the search.
var standInStarts = func() (lengths [256]uint16) {
	for _, spelling := range standInsForMissing {
		lengths[spelling[0]] |= 1 << len(spelling)
	}
	return lengths
}()

// spellsMissing reports whether a text that is not empty is one of standInsForMissing.
func spellsMissing(text []byte) bool {
	return standInStarts[text[0]]>>len(text)&1 != 0 && isAmong(standInsForMissing, text)
}
