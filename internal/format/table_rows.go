package format

import (
	"bytes"
	"slices"
)

// Once a table has its columns, these methods turn its rows' cells into those of the fields.

// hasRightWidth reports whether a row has as many cells as the table, allowing for trailing separators.
func (t *table) hasRightWidth(cells [][]byte) bool {
	if t.header == nil || len(t.header) == t.width {
		return len(cells) == t.width
	}
	return len(cells) == len(t.header) || (len(cells) == t.width && allEmpty(cells[len(t.header):]))
}

// fillDataRow is fillRow for a row that is to be delivered. It rejects one that belongs to a header and not to the data.
func (t *table) fillDataRow(r *row, cells [][]byte, rs *readState) {
	if len(t.header) > 0 {
		// Where files were joined, each header may start with a BOM.
		firstCell := bytes.TrimPrefix(cells[0], []byte(utf8BOM))
		switch {
		case bytes.Equal(firstCell, t.header[0]) && slices.EqualFunc(cells[1:len(t.header)], t.header[1:], bytes.Equal):
			r.reject("", "the row repeats the header; remove it, or upload joined files one by one")
		case r.line == t.firstDataLine && len(cells) > 1 && onlyDashes(cells):
			r.reject("", "the row below the header holds only dashes; remove it")
		case r.line == t.firstDataLine && t.isSecondHeader(cells, rs.schema):
			r.reject("", "the row is a second header; remove it")
		}
	}
	t.fillRow(r, cells)

	if rs.schema.takesProperties {
		t.fillProperties(r, cells, rs)
	}
}

// isSecondHeader reports whether a row names two or more fields in their own columns, as a translation of the header does.
func (t *table) isSecondHeader(cells [][]byte, s *schema) bool {
	names := 0
	for f, column := range t.placed {
		if column < 0 {
			continue
		}

		folded := foldName(string(cells[column]))
		if s.fields[f].hasName(folded) && !slices.Contains(weakItemAliases, folded) {
			names++
		}
	}
	return names > 1
}

// fillRow gives each field its cell, from a row of the right width.
func (t *table) fillRow(r *row, cells [][]byte) {
	for f, column := range t.placed {
		if column < 0 {
			continue
		}

		// Hive and MySQL write \N for null, so it is read as an empty cell in a typed field, and throughout a kind
		// with free text. Elsewhere, as in the user or item of a rating or an event, it stays an ID.
		text := cells[column]
		if string(text) == `\N` && (r.freeText || r.fields[f].typed) {
			text = nil
		}

		// A cell's other members are the same in every row of a table, so they need no clearing.
		r.cells[f].text = text
		r.cells[f].present = true
	}

	for f, isFallback := range t.isFallback {
		r.cells[f].isFallback = isFallback
	}
}

// isGoodRow reports whether cells of the right width make a good record. It overwrites scratch.
func (t *table) isGoodRow(cells [][]byte, scratch *row, rs *readState) bool {
	scratch.reset()
	t.fillRow(scratch, cells)
	return rs.decodes(scratch)
}
