package format

import (
	"regexp"
	"slices"
	"strings"
)

// Only missing= makes a cell of any field empty. The lists in this file are guesses, each for one purpose, and they differ
// because a wrong guess costs more in some places than in others:
//
//	placeholders    an ID that gets a note, and that says nothing of what its column holds
//	isMissingValue  a property's cell that is left unset, unless the property is a text or a list
//	missingPrice    a dish that has no price, rather than a bad row
//	missingNumber   a cell that makes the first row data, rather than a header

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

// isMissingValue reports whether a property's cell is what programs and people write for a number or a time that is not
// there. In a text or a list it is a value like any other: NA is also North America.
func isMissingValue(text string) bool {
	if len(text) > len("-infinity") || isDigit(text[0]) {
		return false
	}

	switch strings.ToLower(text) {
	case "na", "n/a", "#n/a", "<na>", "nat", "none", "nil", "-", "–", "—", "?",
		"inf", "+inf", "-inf", "infinity", "-infinity", "#div/0!", "#value!", "#ref!", "#num!", "#name?":
		return true
	default:
		return isNull(text)
	}
}

// isNull reports whether a text is one of the spellings of a missing value that mean nothing else.
func isNull(text string) bool {
	return strings.EqualFold(text, "null") || text == "NaN" || text == "nan" || text == `\N`
}

// missingPrice matches what people write for a dish without a price.
var missingPrice = regexp.MustCompile(`^(?i:null|none|nan|n/?a|-)$`)

// missingNumber matches the words that stand in a row of data for a number that is missing, and so are no header's names.
var missingNumber = regexp.MustCompile(`^(?i:[+-]?(nan|inf|infinity)|null|none|nil|n/?a|\\N|[-?])$`)
