package tabular

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

var (
	// formulaStarts are the first characters that make a spreadsheet run a cell as a formula.
	formulaStarts = newByteSet("=+-@\t\r")
	// needQuotes includes the semicolon and the tab, because some spreadsheets split at those too.
	needQuotes = newByteSet(",;\t\"\r\n")
)

type csvWriter struct{ lineWriter }

// NewCSV returns a writer of CSV for spreadsheets, with a header. Without a byte order mark Excel misreads all but
// ASCII, and with one many programs misread the header. So where bom is nil, there is one only if the start of the
// file needs it.
func NewCSV(to io.Writer, columns []Column, bom *bool) Writer {
	w := &csvWriter{lineWriter{to: &bomWriter{to: to, wanted: bom}}}
	for _, column := range columns {
		w.Text(column.Name)
	}
	w.endLine()
	return w
}

// startCell moves on to the next column. It returns the buffer with any comma appended, for the caller to append the
// value and store the result.
func (w *csvWriter) startCell() []byte {
	w.column++
	if w.column > 1 {
		return append(w.buffer, ',')
	}
	return w.buffer
}

func (w *csvWriter) Text(text string) {
	w.buffer = w.startCell()
	if text == "" {
		return
	}

	if formulaStarts[text[0]] {
		text = "'" + text
	}

	// Many readers drop the spaces around a cell that is not quoted.
	if needQuotes.index(text) >= 0 || text[0] == ' ' || text[len(text)-1] == ' ' {
		w.buffer = appendQuoted(w.buffer, text)
		return
	}
	w.buffer = append(w.buffer, text...)
}

// appendQuoted appends text in quotes, with its own quotes doubled.
func appendQuoted(dst []byte, text string) []byte {
	// Growing once, with room for the line end too, keeps a huge text from being copied several times.
	dst = slices.Grow(dst, len(text)+strings.Count(text, `"`)+len(`""`+"\n"))

	dst = append(dst, '"')
	for piece := range strings.SplitAfterSeq(text, `"`) {
		dst = append(dst, piece...)
		dst = append(dst, '"') // This doubles the quote that ends the piece or, after the last piece, closes the cell.
	}
	return dst
}

// List writes a|b, or a JSON array where an upload would misread that.
func (w *csvWriter) List(list []string) {
	text := strings.Join(list, "|")

	memberHasPipe := strings.Count(text, "|") > max(len(list)-1, 0)
	if memberHasPipe || strings.HasPrefix(text, "[") {
		text = string(appendJSONArray(nil, list))
	}
	w.Text(text)
}

func (w *csvWriter) Time(t time.Time) {
	w.buffer = w.startCell()
	if !t.IsZero() {
		w.buffer = appendTime(w.buffer, t)
	}
}

func (w *csvWriter) Int(n int64)     { w.buffer = strconv.AppendInt(w.startCell(), n, 10) }
func (w *csvWriter) Float(v float64) { w.buffer = appendNumber(w.startCell(), v) }
func (w *csvWriter) Bool(b bool)     { w.buffer = strconv.AppendBool(w.startCell(), b) }
func (w *csvWriter) Null()           { w.buffer = w.startCell() }

// A bomWriter may put a byte order mark before the first write.
type bomWriter struct {
	to      io.Writer
	wanted  *bool // if nil, there is a mark if the first write has other than ASCII
	started bool
}

func (b *bomWriter) Write(p []byte) (int, error) {
	isFirst := !b.started
	b.started = true

	if isFirst && b.needsBOM(p) {
		if _, err := io.WriteString(b.to, "\ufeff"); err != nil {
			return 0, err
		}
	}
	return b.to.Write(p)
}

func (b *bomWriter) needsBOM(start []byte) bool {
	if b.wanted != nil {
		return *b.wanted
	}
	return utf8.RuneCount(start) < len(start)
}
