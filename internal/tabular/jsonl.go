package tabular

import (
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

type jsonWriter struct {
	lineWriter
	columns  []Column
	prefixes []string // by column: what precedes its value, such as `{"user":` or `,"item":`
}

// NewJSONLines returns a writer of one object a line, each with every key.
func NewJSONLines(to io.Writer, columns []Column) Writer {
	w := &jsonWriter{lineWriter: lineWriter{to: to}, columns: columns}
	for i, column := range columns {
		punctuation := ","
		if i == 0 {
			punctuation = "{"
		}
		key := appendJSONString(nil, column.Name)
		w.prefixes = append(w.prefixes, punctuation+string(key)+":")
	}
	return w
}

// startCell moves on to the next column. It returns the buffer with the key appended, for the caller to append the
// value and store the result.
func (w *jsonWriter) startCell() []byte {
	prefix := w.prefixes[w.column]
	w.column++
	return append(w.buffer, prefix...)
}

func (w *jsonWriter) Text(text string) {
	if text == "" && w.columns[w.column].Optional {
		w.Null()
		return
	}
	w.buffer = appendJSONString(w.startCell(), text)
}

func (w *jsonWriter) Time(t time.Time) {
	if t.IsZero() && w.columns[w.column].Optional {
		w.Null()
		return
	}

	buffer := append(w.startCell(), '"')
	buffer = appendTime(buffer, t)
	buffer = append(buffer, '"')
	w.buffer = buffer
}

func (w *jsonWriter) Int(n int64)        { w.buffer = strconv.AppendInt(w.startCell(), n, 10) }
func (w *jsonWriter) Float(v float64)    { w.buffer = appendNumber(w.startCell(), v) }
func (w *jsonWriter) Bool(b bool)        { w.buffer = strconv.AppendBool(w.startCell(), b) }
func (w *jsonWriter) List(list []string) { w.buffer = appendJSONArray(w.startCell(), list) }
func (w *jsonWriter) Null()              { w.buffer = append(w.startCell(), "null"...) }

func (w *jsonWriter) EndRow() error {
	w.buffer = append(w.buffer, '}')
	return w.lineWriter.EndRow()
}

func appendJSONString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // It objects only to invalid UTF-8, which no upload lets in.
	return dst
}

func appendJSONArray(dst []byte, list []string) []byte {
	dst = append(dst, '[')
	for i, text := range list {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendJSONString(dst, text)
	}
	return append(dst, ']')
}
