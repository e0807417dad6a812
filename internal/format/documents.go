package format

import (
	"bytes"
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

	start, err := lines.peek(headerBytes)
	if err != nil {
		return nil, err
	}
	width := textHeaderWidth(start)

	describesTable := rs.Columns != "" || rs.Separator != "" || rs.Header != nil
	if describesTable || (isTableType(rs.ContentType) && width > 0) {
		allowLongRecords(lines, rs)
		return openText(lines, rs)
	}

	if width > 1 || isTableType(rs.ContentType) {
		rs.note("The file may be a table, but was read as one text. If each row is a text, name its column as in " +
			"columns=text:body,* and upload it again, and erase this text or give mode=replace.")
	}
	return &documentSource{lines: lines, name: rs.Name, maxBytes: rs.Limits.TextBytes, memory: rs.newMeter()}, nil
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

// headerBytes is how much of a file's first line is looked at for a column of texts.
const headerBytes = 8 << 10

// textHeaderWidth returns how many columns a file's first line has if one is named as that of texts, and otherwise 0.
func textHeaderWidth(start []byte) int {
	line := firstLine(bytes.TrimLeft(firstBytes(start, headerBytes), "\r\n"))
	namesText := func(cell []byte) bool { return textFields[textContent].hasName(foldName(string(cell))) }

	for _, s := range separatorsButSpace {
		cutter := splitter{separator: s.text}
		if _, problem := cutter.splitQuoted(line, doubledQuotes); problem == quotesOK && slices.ContainsFunc(cutter.cells, namesText) {
			return len(cutter.cells)
		}
	}
	return 0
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
