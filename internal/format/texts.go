package format

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/covisit/covisit/internal/usage"
)

// Text is one document.
type Text struct {
	Name    string // a hash of the content, if nothing names it
	Content []byte // UTF-8 without a BOM, its line ends untouched; valid only during the callback
}

// ReadTexts gives sink the whole file as one text, named by o.Name. Parquet, and a file whose ContentType is JSON or
// JSON Lines, hold records of name and text instead. Errors are as for ReadRatings.
func ReadTexts(r io.Reader, o Options, sink Sink[Text]) (Layout, error) {
	if o.Name != "" {
		if err := CheckID(o.Name); err != nil {
			return emptyLayout(), badOption("invalid_name", "name= cannot name a text: %v", err)
		}
	}
	return textKind.read(r, o, sink)
}

var textKind = kind[Text]{
	schema: schema{fields: textFields, documents: true, openText: openDocuments},
	decode: decodeText,
}

// These index textFields.
const (
	textName = iota
	textContent
)

var textFields = []field{
	textName:    {name: "name", aliases: []string{"filename"}},
	textContent: {name: "text", required: true, aliases: []string{"content", "body", "文本", "内容", "正文"}},
}

func decodeText(r *row, text *Text) {
	text.Content = bytes.TrimLeft(r.text(textContent), utf8BOM)

	if r.hasValue(textName) {
		text.Name = string(r.id(textName))
	} else {
		sum := sha256.Sum256(text.Content)
		text.Name = hex.EncodeToString(sum[:16])
	}
}

// openDocuments opens a file that is one document or, if the Content-Type says so, JSON records of documents.
// The content cannot decide, because a document may itself look like JSON.
func openDocuments(lines *lineReader, rs *readState) (source, error) {
	if !isJSONType(rs.ContentType) {
		return &documentSource{lines: lines, name: rs.Name, maxBytes: rs.Limits.TextBytes, memory: rs.newMeter()}, nil
	}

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

	lines.maxLineBytes += 2 * rs.Limits.TextBytes // Escapes such as \n and \u5bab double a text.
	return openJSON(lines, rs)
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

func (d *documentSource) layout() Layout { return Layout{Format: "text"} }
