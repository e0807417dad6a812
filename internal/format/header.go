package format

import (
	"slices"
)

// maxPreambleRows bounds a file's preamble: the rows above its header or its data, such as a caption or a comment.
const maxPreambleRows = 10

// headerDeclared reports whether the user gave header=true.
func (rs *readState) headerDeclared() bool { return rs.Header != nil && *rs.Header }

// headerDenied reports whether the user gave header=false.
func (rs *readState) headerDenied() bool { return rs.Header != nil && !*rs.Header }

// findKnownHeader returns the index of the row that names the required fields, or -1. The rows above it are the
// preamble, so each must have fewer filled cells than it has.
func (rs *readState) findKnownHeader(sample []sampleRow) int {
	if rs.headerDenied() {
		return -1
	}

	found := -1
	mostFilled := 0
	for i, r := range sample[:min(len(sample), maxPreambleRows+1)] {
		filled := countFilled(r.cells)
		if filled > mostFilled && rs.isKnownHeader(r.cells) && !rs.isLikelierData(sample[i:]) {
			if filled > 1 {
				return i
			}
			found = i // A lone "Item" may yet turn out to be a caption above a wider header.
		}
		mostFilled = max(mostFilled, filled)
	}
	return found
}

func countFilled(cells [][]byte) int {
	filled := 0
	for _, text := range cells {
		if isFilled(text) {
			filled++
		}
	}
	return filled
}

// isKnownHeader reports whether a row is a header that says where the fields are. If columns= gives names, the row must
// have them all. Otherwise it must name each required field, and its names must be unlikely to be data.
func (rs *readState) isKnownHeader(cells [][]byte) bool {
	if rs.choosesByName() {
		for f, choice := range rs.choices {
			if choice.name != "" && len(rs.columnsNaming(f, cells)) == 0 {
				return false
			}
		}

		for _, choice := range rs.propertyChoices {
			isChosen := func(text []byte) bool { return choice.isNamed(string(text)) }
			if choice.name != "" && !slices.ContainsFunc(cells, isChosen) {
				return false
			}
		}
		return true
	}

	return rs.schema.namesRequired(cells, rs.schema.fieldByName) && rs.schema.hasConvincingNames(cells)
}

// namesRequired reports whether a row names each required field or a stand-in for it, by one way of matching names.
func (s *schema) namesRequired(cells [][]byte, fieldOf func(name string) int) bool {
	named := make([]bool, len(s.fields))
	for _, text := range cells {
		if f := fieldOf(string(text)); f >= 0 {
			named[f] = true
		}
	}

	isNamed := func(f int) bool { return named[f] }
	for f := range s.fields {
		if s.lacksRequired(f, isNamed) {
			return false
		}
	}
	return true
}

// isLikelierData reports whether the first row, which names the required fields, may do so by chance, as does
// "ann,book,1700000000,order". That takes a stand-in or a fallback alias, and nothing but weak names for those fields.
func (rs *readState) isLikelierData(sample []sampleRow) bool {
	s := rs.schema
	cells := sample[0].cells
	if rs.choosesByName() || s.namesRequired(cells, s.fieldByTellingName) {
		return false
	}

	for _, text := range cells {
		f := s.fieldByName(string(text))
		if f >= 0 && s.isRequiredOrStandIn(f) && !slices.Contains(s.fields[f].weakAliases, foldName(string(text))) {
			return false
		}
	}
	return !rs.looksLikeHeader(sample)
}

// declaresDefaultOrder reports whether header=true asks for a known header's columns to be read by position. It does
// if telling names are lacking for the required fields, and none contradicts that order, as in "order_id,product_id".
func (rs *readState) declaresDefaultOrder(header [][]byte) bool {
	if !rs.headerDeclared() || rs.choices != nil || rs.schema.namesRequired(header, rs.schema.fieldByTellingName) {
		return false
	}

	for column, name := range header {
		f := rs.schema.fieldByTellingName(string(name))
		if f >= 0 && rs.positionOf(f) != column {
			return false
		}
	}
	return true
}

// hasConvincingNames reports whether a row names fields in a way that data is unlikely to. Two names are enough, and
// so is one that is no weak alias or is the row's only cell. A row without names fails, as does "1,Heat,movie", where
// the weak alias "movie" is a category.
func (s *schema) hasConvincingNames(cells [][]byte) bool {
	names := 0
	for _, text := range cells {
		f := s.fieldByName(string(text))
		if f < 0 {
			continue
		}

		names++
		isWeak := slices.Contains(s.fields[f].weakAliases, foldName(string(text)))
		if names > 1 || len(cells) == 1 || !isWeak {
			return true
		}
	}
	return false
}

// columnsNaming returns the columns of a header that stand for field f. If a name in columns= is spelled exactly
// like a column, those that differ from it in case or punctuation do not count. In a kind with properties, a column with
// the field's own name likewise wins over those with an alias, which become properties.
func (rs *readState) columnsNaming(f int, header [][]byte) []int {
	var alike, exact []int
	for column, name := range header {
		if !rs.namesField(string(name), f) {
			continue
		}

		choice := rs.choice(f)
		if rs.choices != nil && !choice.isSet() && rs.chooses(func(c columnChoice) bool { return c.position == column+1 }) {
			continue
		}

		alike = append(alike, column)
		winsByOwnName := rs.schema.takesProperties && !choice.isSet() && rs.schema.fields[f].hasOwnName(string(name))
		if winsByOwnName || (choice.name != "" && choice.name == string(name)) {
			exact = append(exact, column)
		}
	}

	if len(exact) > 0 {
		return exact
	}

	if field := &rs.schema.fields[f]; len(alike) > 1 && !field.lenient && !rs.choice(f).isSet() {
		alike = keepBestRanked(field, alike, header)
	}

	if len(alike) > 1 && rs.takesOnlyLoneAlias(f) {
		return nil
	}
	return alike
}

// keepBestRanked drops the columns whose names for a field are worse than another's.
func keepBestRanked(f *field, columns []int, header [][]byte) []int {
	rank := func(column int) int { return f.rank(string(header[column])) }

	best := slices.MinFunc(columns, func(a, b int) int { return rank(a) - rank(b) })
	if !f.required && f.isFallbackName(string(header[best])) {
		return []int{best} // Such names must not make a file ambiguous.
	}

	bestRank := rank(best)
	return slices.DeleteFunc(columns, func(column int) bool { return rank(column) > bestRank })
}

// findNumberInTypedColumn returns a header's cell that is a number where a data row would have one, or nil.
func (rs *readState) findNumberInTypedColumn(header [][]byte) []byte {
	for column, text := range header {
		_, err := parseNumber(text)
		if err == nil && rs.isTypedColumn(column) {
			return text
		}
	}
	return nil
}

// isTypedColumn reports whether a column would hold a typed field if the file had no header.
func (rs *readState) isTypedColumn(column int) bool {
	for f, field := range rs.schema.fields {
		if field.typed && rs.positionOf(f) == column {
			return true
		}
	}
	return false
}

func hasDigit(text []byte) bool { return slices.ContainsFunc(text, isDigit) }
