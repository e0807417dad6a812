package format

import "bytes"

// An escapeStyle is a way of writing a quote inside a quoted cell.
type escapeStyle int

const (
	doubledQuotes     escapeStyle = iota // "" only, as in RFC 4180
	backslashedQuotes                    // \" too, as in database dumps
)

// escapeStyles are tried in this order, so that valid RFC 4180 such as "C:\" is read as such.
var escapeStyles = [...]escapeStyle{doubledQuotes, backslashedQuotes}

// A quoteProblem is what is wrong with a row's quotes, as a message for the user.
type quoteProblem string

const (
	quotesOK      quoteProblem = ""
	unclosedQuote quoteProblem = `a quote opens a cell and nothing closes it; ` +
		`close it, or write a quote that is text as "" inside a quoted cell`
	textAfterQuote quoteProblem = `text follows a cell's closing quote; ` +
		`quote the whole cell and write the quotes inside it as ""`
)

// A splitter cuts one row of delimited text into cells. Spaces and tabs around a cell are dropped unless quoted.
type splitter struct {
	separator string

	// These describe the last row that was cut. The cells point into its text, or into unescaped.
	cells            [][]byte
	unescaped        []byte // backs the cells that held an escaped quote
	sawLiteralQuote  bool   // a quote was taken as text
	sawUnclosedQuote bool   // splitQuoted met a quote that its data does not close
}

// quotesMayBeText is true of the separators whose writers usually know no quoting. With them, a quote that does not
// enclose a whole cell is text. With the others, one that opens a cell must close it.
func (s *splitter) quotesMayBeText() bool { return s.separator == "\t" || s.separator == "::" }

// splitIgnoringQuotes cuts a line at every separator, which is all that most lines need. It reports whether the line
// has a quote.
func (s *splitter) splitIgnoringQuotes(line []byte) (hasQuote bool) {
	s.sawLiteralQuote = false
	separator := s.separator[0]
	if len(s.separator) > 1 || separator == ' ' {
		return s.splitAtWideSeparators(line)
	}

	cells := s.cells[:0]
	start := 0 // of the current cell
	i := 0

	// This is an upload's innermost loop, so it takes eight bytes at a time. matches has a bit set for each of them
	// that is the separator.
	for ; i+8 <= len(line); i += 8 {
		hasQuote = hasQuote || matchEightBytes(line[i:], '"') != 0
		matches := matchEightBytes(line[i:], separator)
		for matches != 0 {
			end := i + firstMatch(matches)
			cells = append(cells, trimPadding(line[start:end]))
			start = end + 1
			matches &= matches - 1 // This clears the first match.
		}
	}

	// The last few bytes are taken one by one.
	for ; i < len(line); i++ {
		switch line[i] {
		case '"':
			hasQuote = true
		case separator:
			cells = append(cells, trimPadding(line[start:i]))
			start = i + 1
		}
	}

	cells = append(cells, trimPadding(line[start:]))
	s.cells = cells
	return hasQuote
}

// splitAtWideSeparators is splitIgnoringQuotes for the separators that may take several bytes: "::", and spaces,
// of which a whole run is one separator.
func (s *splitter) splitAtWideSeparators(line []byte) (hasQuote bool) {
	first := s.separator[0]
	if first == ' ' {
		line = trimPadding(line)
	}

	cells := s.cells[:0]
	start := 0 // of the current cell
	for i, c := range line {
		switch {
		case c == '"':
			hasQuote = true
		case c != first: // It is part of a cell.
		case c == ' ' && i == start: // It continues a run of spaces.
			start++
		case c == ' ' || (i >= start && s.separatorAt(line, i)):
			cells = append(cells, trimPadding(line[start:i]))
			start = i + len(s.separator)
		}
	}

	cells = append(cells, trimPadding(line[start:]))
	s.cells = cells
	return hasQuote
}

// unquoteCells unquotes those cells of splitIgnoringQuotes that quotes enclose, and leaves other quotes as text.
// It reports whether some cell opens a quote without closing it, and so may go on past a separator or the line.
func (s *splitter) unquoteCells() (hasOpenQuote bool) {
	s.unescaped = s.unescaped[:0]
	for i, text := range s.cells {
		if len(text) > 0 && text[0] == '"' {
			style, enclosed, unclosed := classifyQuotes(text)
			if enclosed {
				s.cells[i] = s.unescape(text[1:len(text)-1], style)
				continue
			}
			if unclosed {
				hasOpenQuote = true
			}
		}

		if !s.sawLiteralQuote {
			s.sawLiteralQuote = bytes.IndexByte(text, '"') >= 0
		}
	}
	return hasOpenQuote
}

// classifyQuotes examines a cell that starts with a quote, in each style of escaping. If in some style that quote
// closes at the cell's very end, the cell is enclosed, and that style is returned. Otherwise the style means nothing,
// and unclosed says whether in some style the quote does not close at all.
func classifyQuotes(text []byte) (style escapeStyle, enclosed, unclosed bool) {
	for _, style := range escapeStyles {
		closing := findClosingQuote(text, 1, style)
		if closing == len(text)-1 {
			return style, true, false
		}
		if closing < 0 {
			unclosed = true
		}
	}
	return doubledQuotes, false, unclosed
}

// splitQuoted cuts the row at the start of data, which runs to the first line end outside quotes.
// It returns the row's size without that line end.
func (s *splitter) splitQuoted(data []byte, style escapeStyle) (size int, problem quoteProblem) {
	s.cells = s.cells[:0]
	s.unescaped = s.unescaped[:0]
	s.sawLiteralQuote = false
	s.sawUnclosedQuote = false

	i := 0
	for {
		i = s.skipPadding(data, i)
		if s.separator == " " && rowEndsAt(data, i) { // Spaces at the end of a row start no cell.
			return i, quotesOK
		}

		i, problem = s.appendCell(data, i, style)
		if problem != quotesOK || rowEndsAt(data, i) {
			return i, problem
		}
		i += len(s.separator)
	}
}

// appendCell adds the cell that starts at data[start], and returns the index of the separator or line end after it.
func (s *splitter) appendCell(data []byte, start int, style escapeStyle) (end int, problem quoteProblem) {
	if start < len(data) && data[start] == '"' {
		closing := findClosingQuote(data, start+1, style)
		if closing < 0 {
			s.sawUnclosedQuote = true
			problem = unclosedQuote
		} else {
			end = closing + 1
			if s.separator != " " {
				end = s.skipPadding(data, end)
			}
			if rowEndsAt(data, end) || s.separatorAt(data, end) {
				s.cells = append(s.cells, s.unescape(data[start+1:closing], style))
				return end, quotesOK
			}
			problem = textAfterQuote
		}

		if !s.quotesMayBeText() {
			return start, problem
		}
	}

	// The cell is not quoted, so any quote in it is text.
	for end = start; !rowEndsAt(data, end) && !s.separatorAt(data, end); end++ {
		if data[end] == '"' {
			s.sawLiteralQuote = true
		}
	}
	s.cells = append(s.cells, trimPadding(data[start:end]))
	return end, quotesOK
}

// findClosingQuote returns the index of the first unescaped quote from data[i] on, or -1.
func findClosingQuote(data []byte, i int, style escapeStyle) int {
	for ; i < len(data); i++ {
		if escapesNext(data, i, style) {
			i++
		} else if data[i] == '"' {
			return i
		}
	}
	return -1
}

// escapesNext reports whether data[i] starts "" or, in the style with backslashes, \" or \\.
func escapesNext(data []byte, i int, style escapeStyle) bool {
	if i+1 == len(data) {
		return false
	}
	c, next := data[i], data[i+1]
	return (c == '"' && next == '"') || (c == '\\' && style == backslashedQuotes && (next == '"' || next == '\\'))
}

// unescape returns the inside of a quoted cell with each escaped quote as a plain one.
func (s *splitter) unescape(text []byte, style escapeStyle) []byte {
	if bytes.IndexByte(text, '"') < 0 {
		return text
	}

	start := len(s.unescaped)
	for i := 0; i < len(text); i++ {
		if escapesNext(text, i, style) {
			i++
			if text[i] == '\\' { // \\ stays two characters, as it does in rows without \".
				s.unescaped = append(s.unescaped, '\\')
			}
		}
		s.unescaped = append(s.unescaped, text[i])
	}
	return s.unescaped[start:]
}

func (s *splitter) separatorAt(data []byte, i int) bool {
	end := i + len(s.separator)
	return data[i] == s.separator[0] && end <= len(data) && string(data[i:end]) == s.separator
}

// skipPadding returns the first index from i on that is neither a space nor a tab. A tab that separates is no padding.
func (s *splitter) skipPadding(data []byte, i int) int {
	for i < len(data) && (data[i] == ' ' || (data[i] == '\t' && s.separator != "\t")) {
		i++
	}
	return i
}

func rowEndsAt(data []byte, i int) bool { return i == len(data) || isLineEnd(data[i]) }

// trimPadding is bytes.Trim(text, " \t"), in a form that the compiler inlines.
func trimPadding(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	return text
}
