package format

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

type separator struct {
	text string // as it appears in a file
	name string // as separator= gives it
}

var (
	tab   = separator{"\t", "tab"}
	comma = separator{",", "comma"}
	space = separator{" ", "space"}

	// separators are tried in this order. Choosing among them relies on the tab being first and the space last.
	separators = []separator{tab, comma, {";", "semicolon"}, {"|", "pipe"}, {"::", "::"}, space}

	separatorsButSpace = separators[:len(separators)-1]
)

// parseSeparator returns the text of the separator that separator= gives, or "" if the parameter is absent.
func parseSeparator(given string) (string, error) {
	switch given {
	case "":
		return "", nil
	case `\t`:
		return tab.text, nil
	}

	for _, s := range separators {
		if given == s.text || strings.EqualFold(given, s.name) {
			return s.text, nil
		}
	}
	return "", badOption("invalid_separator",
		"separator=%s is unknown; give comma, tab, semicolon, pipe, space or ::", quote(given))
}

// detectSeparator finds the separator and the table of a sample that starts on the given line. Any separator may also
// occur inside IDs, so it cuts the sample with each and compares the results. Where two do equally well, it refuses
// the file and asks for separator=. The candidate that it returns may have an error of its own.
func detectSeparator(sample []byte, line int, rs *readState) (*candidate, error) {
	if rs.separator != "" {
		i := slices.IndexFunc(separators, func(s separator) bool { return s.text == rs.separator })
		given := newCandidate(separators[i], sample, line, rs)
		return given, nil
	}

	var candidates []*candidate
	for _, s := range separators {
		if !bytes.Contains(sample, []byte(s.text)) {
			continue
		}
		c := newCandidate(s, sample, line, rs)

		// A separator that reveals a header with the fields' names is the right one, with two exceptions.
		if c.table.knownHeader {
			if c.table.width == 1 { // A header of one name shows no separator.
				continue
			}
			// A sentence in one of another candidate's cells may well hold the words "user" and "movie".
			mayBeSentence := s == space && slices.ContainsFunc(candidates, (*candidate).splitsEveryRow)
			if !mayBeSentence {
				return c, nil
			}
		}

		// Under a wrong separator, the lines within a text are rows, and outnumber the real ones.
		if rs.schema.documents && s != space && c.tidyRows == c.rows && c.regularRows == len(c.table.dataRows(c.sample)) {
			return c, nil
		}

		if c.splitRows > 0 {
			candidates = append(candidates, c)
		}
	}

	if len(candidates) == 0 { // The file has one column, so any separator will do.
		c := newCandidate(comma, sample, line, rs)
		return c, nil
	}

	best, rival := chooseCandidate(candidates)
	if rival != nil {
		return nil, unusable("ambiguous_separator", line,
			"the columns of %s could be separated by %q or by %q; say which with separator=%s or separator=%s",
			quote(firstLine(sample)),
			best.separator.text, rival.separator.text, best.separator.name, rival.separator.name)
	}
	return best, nil
}

// A candidate is the sample as one separator cuts it, with the evidence that this separator is the right one.
type candidate struct {
	separator separator
	sample    []sampleRow
	table     table
	err       error // why the file is unusable, if this is its separator
	// holdsDocuments is as in a csvScanner.
	holdsDocuments bool

	rows      int
	splitRows int // rows of two cells or more
	tidyRows  int // of those, the rows in which no quote had to be taken as text

	regularRows int // rows of the table's width
	cleanIDRows int // of those, the rows whose IDs hold no other separator; counted only for kinds with free text
	goodRows    int // of the regular rows, those that decode
	typedRows   int // of the good rows, those in which a number or a time had to decode
}

func newCandidate(s separator, sample []byte, line int, rs *readState) *candidate {
	c := &candidate{separator: s, holdsDocuments: rs.schema.documents}
	c.sample = c.splitSample(sample, line)

	c.table, c.err = newTable(c.sample, rs)
	if c.table.columns != nil {
		c.decodeSample(c.sample, rs)
	}
	return c
}

// splitSample cuts the sample into rows, and counts how well that went.
func (c *candidate) splitSample(sample []byte, line int) []sampleRow {
	scanner := csvScanner{
		splitter:       splitter{separator: c.separator.text},
		lines:          newMemoryLineReader(sample, line),
		holdsDocuments: c.holdsDocuments,
	}

	var rows []sampleRow
	for len(rows) < maxSampleRows {
		if err := scanner.scan(); err != nil {
			break // In memory, the only error is the end.
		}

		current := sampleRow{line: scanner.line, nextLine: scanner.lines.line}
		if scanner.problem == quotesOK {
			current.cells = cloneCells(scanner.cells)
		}
		rows = append(rows, current)

		// The sample has ended within a long text, whose further lines are no rows.
		if scanner.holdsDocuments && scanner.problem == unclosedQuote {
			break
		}

		if len(current.cells) > 1 {
			c.splitRows++
			if !scanner.sawLiteralQuote {
				c.tidyRows++
			}
		}
	}

	c.rows = len(rows)
	return rows
}

// cloneCells copies all the cells' bytes into one allocation.
func cloneCells(cells [][]byte) [][]byte {
	joined := bytes.Join(cells, nil)
	clones := make([][]byte, len(cells))
	for i, cell := range cells {
		clones[i] = joined[:len(cell)]
		joined = joined[len(cell):]
	}
	return clones
}

// decodeSample counts the rows that make sense in the candidate's table.
func (c *candidate) decodeSample(rows []sampleRow, rs *readState) {
	scratch := rs.newRow()
	for _, current := range rows {
		if len(current.cells) != c.table.width {
			continue
		}

		c.regularRows++
		if c.table.isGoodRow(current.cells, scratch, rs) {
			c.goodRows++
		}
		if rs.schema.freeText && hasCleanIDs(scratch) {
			c.cleanIDRows++
		}
	}

	if c.table.hasTypedColumn {
		c.typedRows = c.goodRows
	}
}

// hasCleanIDs reports whether a row's IDs are free of separators. That tells "1,Heat,Crime|Drama" cut at its commas
// from the same line cut at its pipe.
func hasCleanIDs(r *row) bool {
	for f, field := range r.fields {
		isID := field.required && !field.typed
		text := r.cells[f].text
		if isID && (bytes.ContainsAny(text, "\t,;|") || bytes.Contains(text, []byte("::"))) {
			return false
		}
	}
	return true
}

func (c *candidate) splitsEveryRow() bool { return c.splitRows == c.rows }

// typedEvidence returns the number of typed rows, or 0 if they are so few that they may be chance.
func (c *candidate) typedEvidence() int {
	if 2*c.typedRows < c.rows {
		return 0
	}
	return c.typedRows
}

// chooseCandidate returns the best of some candidates, which come in the order of separators. If another is as good,
// it returns that as the rival.
func chooseCandidate(candidates []*candidate) (best, rival *candidate) {
	candidates = dropOverruledSpaces(candidates)

	first := candidates[0] // If the tab is a candidate, it is this one. Sorting may move it.
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return compareCandidates(b, a) })
	best = candidates[0]

	// IDs hardly ever hold tabs, so tabs win if they work for most rows. The best of the others is their rival only if
	// it finds numbers or times where they find none.
	if first.separator == tab && isMajority(first.tidyRows, first.rows) && isMajority(first.goodRows, first.rows) {
		if first.typedEvidence() == 0 && best.typedEvidence() > 0 {
			return first, best
		}
		return first, nil
	}

	// A tie is ambiguous, unless the tab is in it.
	if len(candidates) > 1 && best.separator != tab && compareCandidates(best, candidates[1]) == 0 {
		return best, candidates[1]
	}
	return best, nil
}

// dropOverruledSpaces removes the candidate that cuts at spaces, which can only be the last, if another rules it out.
func dropOverruledSpaces(candidates []*candidate) []*candidate {
	last := candidates[len(candidates)-1]
	if last.separator != space {
		return candidates
	}

	others := candidates[:len(candidates)-1]
	if slices.ContainsFunc(others, func(c *candidate) bool { return c.overrulesSpaces(last) }) {
		return others
	}
	return candidates
}

// overrulesSpaces reports whether c is plausible enough to rule out the candidate that cuts at spaces, which are common
// inside IDs. "Ann Lee,Rocky 2" is two IDs, though spaces would cut it into two IDs and a number.
func (c *candidate) overrulesSpaces(spaces *candidate) bool {
	if 2*c.splitRows < c.rows {
		return false
	}
	return spaces.table.knownHeader || spaces.typedRows <= c.tidyRows || spaces.tidyRows < c.tidyRows
}

// compareCandidates is positive if a is the better. The strongest evidence comes first.
func compareCandidates(a, b *candidate) int {
	return cmp.Or(
		cmp.Compare(a.cleanIDRows, b.cleanIDRows),
		cmp.Compare(a.typedEvidence(), b.typedEvidence()),
		cmp.Compare(a.splitRows, b.splitRows),
		cmp.Compare(a.tidyRows, b.tidyRows),
		cmp.Compare(a.regularRows, b.regularRows),
	)
}
