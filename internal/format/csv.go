package format

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/covisit/covisit/internal/usage"
)

// A csvSource is the source for delimited text: CSV, TSV and their relatives.
//
// It does not use encoding/csv, which knows neither the separator "::", runs of spaces, lone CRs nor \", and in which
// one stray quote swallows the rows after it.
type csvSource struct {
	rs        *readState
	scanner   csvScanner
	table     table
	ignored   []string // for Layout.IgnoredColumns
	knownUTF8 bool     // the line reader yields only valid UTF-8, so cells need no check of their own
}

// openCSV works out the separator and the columns from the first lines, and returns a source at the first row of data.
func openCSV(lines *lineReader, rs *readState) (source, error) {
	peek := (*lineReader).peekSample
	if rs.schema.documents {
		peek = peekDocumentRows
	}

	sample, err := peek(lines)
	if err != nil {
		return nil, err
	}

	// Detecting the separator holds the first row's cells several times over.
	const detectionCopies = 3
	cellsMemory := rs.newMeter()
	if err := cellsMemory.Raise(detectionCopies * cellsBytes(firstLine(sample), ",\t;|: ")); err != nil {
		return nil, err
	}

	if rs.Layout != "" {
		return openDelimitedItemLines(lines, sample, cellsMemory, rs)
	}

	detected, err := detectSeparator(sample, lines.line, rs)
	if err != nil {
		return nil, err
	}
	separator := detected.separator

	// Cut at spaces, any two words would pass for a record. Under a JSON Content-Type, they are more likely a mistake.
	guessedSpaces := separator == space && rs.separator == ""
	if guessedSpaces && detected.err == nil && detected.table.header == nil && strings.Contains(rs.ContentType, "json") {
		return nil, unusable("invalid_json", lines.line, "the Content-Type says JSON, but the body starts with %s; "+
			"send an object, an array or JSON Lines, or give separator=space", quote(firstLine(sample)))
	}

	if err := detected.table.adopt(detected.sample, detected.err, rs); err != nil {
		return nil, err
	}

	c := &csvSource{
		rs:      rs,
		table:   detected.table,
		ignored: detected.table.ignoredColumns(detected.sample),
		// The line reader has validated the text or converted it to UTF-8 (encoding.go), unless the schema allows
		// invalid bytes.
		knownUTF8: !rs.schema.allowInvalidUTF8,
	}

	// Skip the header, and any captions or comments above it.
	for lines.line < c.table.firstDataLine {
		_, size, err := lines.peekLine()
		if ignoreEOF(err) != nil {
			return nil, err
		}
		lines.consumeLine(size)
	}

	scratch := rs.newRow()
	c.scanner = csvScanner{
		splitter:  splitter{separator: separator.text},
		lines:     lines,
		memory:    cellsMemory,
		width:     c.table.width,
		isGoodRow: func(cells [][]byte) bool { return c.table.isGoodRow(cells, scratch, rs) },

		holdsDocuments: rs.schema.documents,
	}
	return c, nil
}

func (c *csvSource) next(r *row) error {
	if err := c.scanner.scan(); err != nil {
		return err
	}
	r.line = c.scanner.line
	r.knownUTF8 = c.knownUTF8

	switch {
	case c.scanner.problem != quotesOK:
		r.reject("", string(c.scanner.problem))
	case !c.table.hasRightWidth(c.scanner.cells):
		r.reject("", c.wrongWidthMessage(c.scanner.cells))
	default:
		c.table.fillDataRow(r, c.scanner.cells, c.rs)
	}
	return nil
}

func (c *csvSource) wrongWidthMessage(cells [][]byte) string {
	standard := "most rows have"
	width := c.table.width
	if c.table.header != nil {
		standard = "the header has"
		width = len(c.table.header)
	}

	remedy := "add the missing cells"
	if len(cells) > width {
		remedy = fmt.Sprintf("remove the extra cells, or quote a cell that holds %q", c.scanner.separator)
	}
	return fmt.Sprintf("%s %d columns, but this row has %d (%s); %s",
		standard, width, len(cells), quoteAll(cells), remedy)
}

func (c *csvSource) layout() Layout {
	return Layout{
		Format:    "csv",
		Separator: c.scanner.separator,
		Header:    c.table.header != nil,
		Columns:   c.table.labels,

		IgnoredColumns: c.ignored,
	}
}

// maxLinesPerRow bounds the search for a closing quote, which may start anew on every line.
const maxLinesPerRow = 1000

var backslashQuote = []byte(`\"`)

// A csvScanner finds the rows of delimited text, and has its splitter cut them into cells. A row is one line unless a
// quoted cell holds line ends. A quote that goes wrong spoils only its own line: the next row starts on the next line.
type csvScanner struct {
	splitter
	lines *lineReader
	// memory is that of the cells of long rows.
	memory usage.Meter

	// width and isGoodRow describe a good row, and so settle quotes that could be read in two ways.
	// They are unset while the separator is being detected.
	width     int
	isGoodRow func(cells [][]byte) bool
	// holdsDocuments says that a cell may be a whole book, any of whose lines could pass for a row.
	holdsDocuments bool

	// These describe the current row, beside the splitter's cells.
	line    int
	problem quoteProblem
}

// scan moves to the next row that is not blank, or returns io.EOF.
func (s *csvScanner) scan() error {
	for {
		line, size, err := s.lines.peekLine()
		if err != nil {
			return err
		}
		s.line = s.lines.line
		s.problem = quotesOK

		if err := s.reserveCells(line); err != nil {
			return err
		}

		hasQuote := s.splitIgnoringQuotes(line)
		if hasQuote {
			return s.scanQuoted(line, size)
		}

		s.lines.consumeLine(size)
		if !allEmpty(s.cells) {
			return nil
		}
	}
}

// longRowBytes is the length from which a row's cells may take more memory than every read has for its work.
const longRowBytes = 4 << 10

// reserveCells is called before text is cut into cells.
func (s *csvScanner) reserveCells(text []byte) error {
	if len(text) < longRowBytes {
		return nil
	}
	return s.memory.Raise(cellsBytes(text, s.separator[:1]))
}

// bytesPerCell is the size of a slice, in a list that append is growing.
const bytesPerCell = 24 * 9 / 4

// cellsBytes returns the most memory that the cells of a long text take, if it is cut at any of these bytes.
func cellsBytes(text []byte, separators string) int64 {
	if len(text) < longRowBytes {
		return 0
	}

	cells := 1
	for i := range len(separators) {
		cells += bytes.Count(text, []byte{separators[i]})
	}
	return bytesPerCell * int64(cells)
}

// scanQuoted finishes scan for a line that has a quote, and so may be only the first line of its row.
func (s *csvScanner) scanQuoted(line []byte, size int) error {
	hasOpenQuote := s.splitAsWholeRow(line)

	// Even a line that seems complete may not be, if the quote that closed its last cell was an escaped one.
	if hasOpenQuote || bytes.Contains(line, backslashQuote) {
		singleLineSize := len(line)
		if hasOpenQuote {
			singleLineSize = 0
		}
		joined, err := s.scanMultiline(singleLineSize)
		if joined || err != nil {
			return err
		}

		// The line is a row by itself after all. Looking ahead has moved the buffer and overwritten the cells.
		line, _, _ = s.lines.peekLine() // It was read before, so this cannot fail.
		s.splitIgnoringQuotes(line)
		s.splitAsWholeRow(line)
	}

	s.lines.consumeLine(size)
	return nil
}

// splitAsWholeRow cuts a line with quotes as a row of its own, right after splitIgnoringQuotes has cut it.
// It reports whether a quote is left open, so that the row may instead go on in the next line.
func (s *csvScanner) splitAsWholeRow(line []byte) (hasOpenQuote bool) {
	// Where writers seldom quote, prefer to keep the cuts at every separator.
	if s.quotesMayBeText() {
		hasOpenQuote = s.unquoteCells()
		if len(s.cells) == s.width || (s.width == 0 && !hasOpenQuote) {
			return hasOpenQuote
		}
	}

	for _, style := range escapeStyles {
		_, s.problem = s.splitQuoted(line, style)
		if s.problem == quotesOK && s.hasRightWidth() {
			return s.sawUnclosedQuote
		}
		if s.sawUnclosedQuote {
			hasOpenQuote = true
		}
	}

	// Neither style gives a good row. If either can read the quotes, keep its cells so that the width gets the blame.
	for _, style := range escapeStyles {
		_, s.problem = s.splitQuoted(line, style)
		if s.problem == quotesOK {
			break
		}
	}
	return hasOpenQuote
}

func (s *csvScanner) hasRightWidth() bool { return s.width == 0 || len(s.cells) == s.width }

// scanMultiline consumes a row of several lines if there is a plausible one, and reports whether it did.
// singleLineSize is the length of the first line if that could be a row by itself, and otherwise 0.
//
// RFC 4180's reading of the quotes wins, unless it ends the row at a \" and leaves the real closing quote over.
func (s *csvScanner) scanMultiline(singleLineSize int) (joined bool, err error) {
	rfcSize := singleLineSize // of the row as RFC 4180 reads it, or 0 if it cannot
	if singleLineSize == 0 {
		data, size, err := s.peekMultiline(doubledQuotes)
		if err != nil {
			return false, err
		}
		if size > 0 && !bytes.Contains(data[:size], backslashQuote) {
			s.consumeRow(data, size)
			return true, nil
		}
		rfcSize = size
	}

	data, size, err := s.peekMultiline(backslashedQuotes)
	if err != nil {
		return false, err
	}
	if size > rfcSize && (rfcSize == 0 || s.hasStrayQuote(data[rfcSize:size])) {
		s.consumeRow(data, size)
		return true, nil
	}

	if rfcSize == singleLineSize { // Neither style found a row of several lines.
		return false, nil
	}

	// RFC 4180's row stands. It must be cut again, because the other style has overwritten its cells.
	data, size, err = s.peekMultiline(doubledQuotes)
	if err != nil || size == 0 {
		return false, err
	}
	s.consumeRow(data, size)
	return true, nil
}

// consumeRow accepts the row of the given size that was just cut from the start of data.
func (s *csvScanner) consumeRow(data []byte, size int) {
	s.problem = quotesOK
	s.lines.consume(nextLineStart(data, size))
}

// peekMultiline is peekRow for a plausible row of several lines. The size is 0 for any other.
func (s *csvScanner) peekMultiline(style escapeStyle) (data []byte, size int, err error) {
	data, size, err = s.peekRow(style)
	if err != nil {
		return nil, 0, err
	}
	if size <= lineEnd(data) || !s.hasRightWidth() || s.swallowsGoodRows(data[:size]) {
		return data, 0, nil
	}
	return data, size, nil
}

// peekRow cuts the next row into cells without consuming it. It returns the unconsumed data and the size of the row
// at its start, which is 0 if the row is malformed or too long.
func (s *csvScanner) peekRow(style escapeStyle) (data []byte, size int, err error) {
	// Most rows end soon, so look a short way first, and further only if need be.
	for lookahead := 256; ; lookahead *= 4 {
		lookahead = min(lookahead, s.lines.maxLineBytes)
		data, err = s.lines.peek(lookahead + len("\r\n"))
		if err != nil {
			return nil, 0, err
		}

		seen := firstBytes(data, lookahead+1)
		if err := s.reserveCells(seen); err != nil {
			return nil, 0, err
		}
		size, problem := s.splitQuoted(seen, style)

		unfinished := s.sawUnclosedQuote || size > lookahead
		tooWide := s.width > 0 && len(s.cells) > s.width
		canLookFurther := len(data) > lookahead && lookahead < s.lines.maxLineBytes
		if unfinished && !tooWide && canLookFurther && !s.hasTooManyLines(seen, maxLinesPerRow+1) {
			continue
		}

		if problem != quotesOK || size > lookahead || s.hasTooManyLines(seen[:size], maxLinesPerRow) {
			return data, 0, nil
		}
		return data, size, nil
	}
}

// hasTooManyLines reports whether a row's text has that many line ends. For documents the width alone bounds the search.
func (s *csvScanner) hasTooManyLines(text []byte, lineEnds int) bool {
	return !s.holdsDocuments && countLineEnds(text) >= lineEnds
}

// hasStrayQuote reports whether the first quote in some lines stands where no cell starts.
func (s *csvScanner) hasStrayQuote(lines []byte) bool {
	separator := []byte(s.separator)
	before, _, found := bytes.Cut(lines, []byte(`"`))
	if !found || bytes.HasSuffix(before, separator) {
		return false
	}

	// Spaces may pad the start of a cell.
	before = bytes.TrimRight(before, " ")
	startsLine := len(before) == 0 || isLineEnd(before[len(before)-1])
	return !startsLine && !bytes.HasSuffix(before, separator)
}

// swallowsGoodRows reports whether at least two, and at least half, of the lines of the row that was just cut are
// good rows by themselves. Two stray quotes are then likelier than one long cell, though RFC 4180 would pair them.
func (s *csvScanner) swallowsGoodRows(text []byte) bool {
	if s.holdsDocuments {
		return s.swallowsDocuments(text)
	}

	single := splitter{separator: s.separator}
	var lines, goodRows int
	for line := range bytes.FieldsFuncSeq(text, isLineEndRune) {
		lines++
		single.splitIgnoringQuotes(line)
		if len(single.cells) != len(s.cells) {
			continue
		}

		for i, cell := range single.cells {
			unquoted := bytes.Trim(cell, `"`)
			if len(unquoted) > 0 {
				single.cells[i] = unquoted
			}
		}
		if s.isGoodRow == nil || s.isGoodRow(single.cells) {
			goodRows++
		}
	}
	return goodRows >= 2 && 2*goodRows >= lines
}

// swallowsDocuments is the same for a table of texts, in which any line with a comma could pass for a row. So it doubts
// only a separator whose writers seldom quote, and only if every line is a row that does not start with indentation.
func (s *csvScanner) swallowsDocuments(text []byte) bool {
	if !s.quotesMayBeText() {
		return false
	}

	single := splitter{separator: s.separator}
	for line := range bytes.FieldsFuncSeq(text, isLineEndRune) {
		single.splitIgnoringQuotes(line)
		if len(single.cells) != len(s.cells) || len(single.cells[0]) == 0 {
			return false
		}
	}
	return len(s.cells) > 1
}
