package format

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/covisit/covisit/internal/usage"
)

// formatDocument is the Layout.Format of a file that is one text.
const formatDocument = "text"

// openDocuments opens a file that is one text or, if the caller says so, records of texts. The content alone cannot decide,
// because a text may itself look like JSON or like a table.
func openDocuments(lines *lineReader, rs *readState) (source, error) {
	if isJSONType(rs.ContentType) {
		return openJSONDocuments(lines, rs)
	}

	start, err := lines.peek(sampleBytes)
	if err != nil {
		return nil, err
	}
	shape := findTextTable(firstBytes(start, sampleBytes))

	isSaidToBeTable := isTableType(rs.ContentType) && !rs.NameIsGiven
	if rs.Columns != "" || rs.Separator != "" || rs.Header != nil || (isSaidToBeTable && shape.hasHeader) {
		allowLongRecords(lines, rs)
		return openText(lines, rs)
	}

	if shape.isRegular || isTableType(rs.ContentType) {
		rs.note("%s may be a table, but was read as one text. If each row is a text, upload it with their column named, as in "+
			"columns=text:body,*; if each describes a stored text, with properties_only=true. Then erase the one text.",
			cmp.Or(quoteUnlessEmpty(rs.Name), "The file"))
	}
	return &documentSource{lines: lines, name: rs.Name, maxBytes: rs.Limits.TextBytes, memory: rs.newMeter()}, nil
}

func quoteUnlessEmpty(name string) string {
	if name == "" {
		return ""
	}
	return quote(name)
}

func openJSONDocuments(lines *lineReader, rs *readState) (source, error) {
	start, err := lines.skipBlankLines()
	if err != nil {
		return nil, err
	}

	start = bytes.TrimSpace(start)
	if len(start) > 0 && !jsonStart.Match(firstBytes(start, sniffBytes)) {
		return nil, unusable("invalid_json", lines.line, "the Content-Type says JSON, but the body starts with %s; "+
			`send records such as {"name": "a", "text": "…"}, or send the text under Content-Type: text/plain`,
			quote(firstLine(start)))
	}

	allowLongRecords(lines, rs)
	return openJSON(lines, rs)
}

func allowLongRecords(lines *lineReader, rs *readState) {
	lines.maxLineBytes += 2 * rs.Limits.TextBytes // Escapes such as \n and \u5bab double a text.
}

// A textTable is what the start of a file shows of being a table of texts.
type textTable struct {
	// hasHeader says that one of the first rows names a column of texts.
	hasHeader bool
	// isRegular says that it has other columns too, and that there are rows below it, all of its width.
	isRegular bool
}

func findTextTable(start []byte) (found textTable) {
	namesText := func(cell []byte) bool { return textFields[textContent].hasName(foldName(string(cell))) }

	for _, s := range separatorsButSpace {
		rows := (&candidate{separator: s, holdsDocuments: true}).splitSample(start, 1)

		for i, header := range rows[:min(len(rows), maxPreambleRows+1)] {
			// A lone word below the first line is more likely a heading in a text.
			if !slices.ContainsFunc(header.cells, namesText) || (i > 0 && len(header.cells) == 1) {
				continue
			}

			below := rows[i+1:]
			found.hasHeader = true
			found.isRegular = len(header.cells) > 1 && len(below) > 0 && haveWidth(below, len(header.cells), len(start) >= sampleBytes)
			if found.isRegular {
				return found
			}
		}
	}
	return found
}

// haveWidth reports whether all rows have so many cells, but for the last if the sample was cut.
func haveWidth(rows []sampleRow, width int, lastIsCut bool) bool {
	if lastIsCut {
		rows = rows[:len(rows)-1]
	}
	return !slices.ContainsFunc(rows, func(r sampleRow) bool { return len(r.cells) != width })
}

// peekDocumentRows is peekSample for a table whose cells may be longer than a sample. It returns whole rows and at least
// one, as far as the quotes tell: a row ends at a line end that an even number of them precede.
func peekDocumentRows(lines *lineReader) ([]byte, error) {
	for size := sampleBytes; ; size *= 4 {
		data, err := lines.peek(size + 1)
		if err != nil || len(data) <= size {
			return data, err
		}

		end, isQuoted := 0, false
		for i := 0; i < size && (end == 0 || i < sampleBytes); i++ {
			isQuoted = isQuoted != (data[i] == '"')
			if !isQuoted && isLineEnd(data[i]) {
				end = i + 1
			}
		}

		if end > 0 {
			return data[:end], nil
		}
		if size > lines.maxLineBytes {
			return lines.peekSample()
		}
	}
}

// checkTextSize stops the read at a record whose text is longer than the limit.
func checkTextSize(r *row, limit int) error {
	if r.has(textContent) && len(r.cells[textContent].text) > limit {
		return textTooLong(r.line, limit)
	}
	return nil
}

func textTooLong(line, limit int) error {
	return tooLarge("text_too_long", line,
		"the text is longer than the limit of %d bytes; split it into several texts", limit)
}

// A documentSource yields the whole file as its only row.
type documentSource struct {
	lines    *lineReader
	name     string
	maxBytes int
	memory   usage.Meter
	done     bool
}

// next yields the whole file as one row, and then io.EOF. An empty file has no row.
func (d *documentSource) next(r *row) error {
	if d.done {
		return io.EOF
	}
	d.done = true

	content, err := d.readAll()
	if err != nil {
		return err
	}
	if len(content) == 0 {
		return io.EOF
	}

	r.line = 1
	r.cells[textName] = cell{text: []byte(d.name), present: true}
	r.cells[textContent] = cell{text: content, present: true}
	return nil
}

// readAll returns the rest of the file. It collects pieces and joins them last, because a growing buffer would take
// several times the limit in memory before a file that is too long could be refused.
func (d *documentSource) readAll() ([]byte, error) {
	var pieces [][]byte
	size := 0
	for {
		piece, err := d.lines.peek(sampleBytes)
		if err != nil {
			return nil, err
		}
		if len(piece) == 0 {
			return bytes.Join(pieces, nil), nil
		}
		if !d.lines.atEOF {
			piece = bytes.TrimSuffix(piece, []byte("\r")) // It may be half of a CRLF.
		}

		if before, _, found := bytes.Cut(piece, []byte{0}); found {
			return nil, unusable("invalid_text", d.lines.line+countLineEnds(before),
				"the file holds a NUL byte, so it is binary or UTF-16 without a BOM; "+
					"send plain text, or give encoding=utf-16le or encoding=utf-16be")
		}
		size += len(piece)
		if size > d.maxBytes {
			return nil, textTooLong(0, d.maxBytes)
		}

		// The text is held twice: as pieces and joined, and then joined and as the sink's copy.
		if err := d.memory.Set(2 * int64(size)); err != nil {
			return nil, err
		}

		pieces = append(pieces, bytes.Clone(piece))
		d.lines.consume(len(piece))
	}
}

func (d *documentSource) layout() Layout { return Layout{Format: formatDocument} }
