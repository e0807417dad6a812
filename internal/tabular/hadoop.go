package tabular

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// Line is the shape of the lines that a MapReduce or Hive job writes. They have no header and no quoting.
type Line struct {
	// Pattern names some of the columns, in their order, and ends with one: "{user}\t{item}:{score}".
	Pattern string
	// Separators are the characters that no ID may hold. In a Prose column they become spaces.
	Separators string
	// Counts says that the Float columns hold counts, which are written without a point.
	Counts bool
}

// SeparatorError says that an ID would break its line.
type SeparatorError struct {
	Column, ID string
	Separator  byte
}

func (e *SeparatorError) Error() string {
	return fmt.Sprintf("the %s %q holds the separator %q", e.Column, e.ID, e.Separator)
}

// Check returns a *SeparatorError for an ID that cannot be written.
func (l Line) Check(column, id string) error {
	i := strings.IndexAny(id, l.Separators)
	if i >= 0 {
		return &SeparatorError{Column: column, ID: id, Separator: id[i]}
	}
	return nil
}

type hadoopWriter struct {
	lineWriter
	line       Line
	separators *byteSet
	columns    []hadoopColumn
	err        error // for an ID that cannot be written; EndRow returns it
}

// A hadoopColumn is a column with its part in the line's pattern.
type hadoopColumn struct {
	Column
	inPattern bool
	prefix    string // the pattern's text between the column before and this one
}

// NewHadoop returns a writer of such lines. Its EndRow fails with a *SeparatorError.
func NewHadoop(to io.Writer, columns []Column, line Line) Writer {
	w := &hadoopWriter{lineWriter: lineWriter{to: to}, line: line, separators: newByteSet(line.Separators)}

	pattern := line.Pattern
	for _, column := range columns {
		before, after, found := strings.Cut(pattern, "{"+column.Name+"}")
		w.columns = append(w.columns, hadoopColumn{Column: column, inPattern: found, prefix: before})
		if found {
			pattern = after
		}
	}
	return w
}

// startCell moves on to the next column, and reports whether its value is to be written.
func (w *hadoopWriter) startCell() bool {
	column := &w.columns[w.column]
	w.column++

	if column.inPattern {
		w.buffer = append(w.buffer, column.prefix...)
	}
	return column.inPattern
}

func (w *hadoopWriter) Text(text string) {
	if !w.startCell() {
		return
	}

	for {
		i := w.separators.index(text)
		if i < 0 {
			w.buffer = append(w.buffer, text...)
			return
		}

		// An ID must not be altered, but in other text a space can stand in for the separator.
		column := &w.columns[w.column-1]
		if column.Type == ID {
			w.err = w.line.Check(column.Name, text)
			return
		}
		w.buffer = append(w.buffer, text[:i]...)
		w.buffer = append(w.buffer, ' ')
		text = text[i+1:]
	}
}

// Float writes a whole number as Java does, with ".0", unless the line holds counts.
func (w *hadoopWriter) Float(v float64) {
	if !w.startCell() {
		return
	}

	start := len(w.buffer)
	w.buffer = appendDecimal(w.buffer, v)
	if !w.line.Counts && bytes.IndexByte(w.buffer[start:], '.') < 0 {
		w.buffer = append(w.buffer, ".0"...)
	}
}

func (w *hadoopWriter) Int(n int64) {
	if w.startCell() {
		w.buffer = strconv.AppendInt(w.buffer, n, 10)
	}
}

func (w *hadoopWriter) Bool(b bool)        { w.Text(strconv.FormatBool(b)) }
func (w *hadoopWriter) Time(t time.Time)   { w.Text(string(appendTime(nil, t))) }
func (w *hadoopWriter) List(list []string) { w.Text(strings.Join(list, "|")) }
func (w *hadoopWriter) Null()              { w.startCell() }

func (w *hadoopWriter) EndRow() error {
	if w.err != nil {
		return w.err
	}
	return w.lineWriter.EndRow()
}
