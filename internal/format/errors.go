package format

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ErrorKind says whose fault an Error is.
type ErrorKind int

// The kinds of Error.
const (
	BadOption ErrorKind = iota + 1 // a parameter is wrong, whatever the file
	Unusable                       // the content cannot be read, or not without guessing
	TooLarge                       // the content is past one of the Limits
)

// Error is a file that cannot be read at all. Rows may have been delivered before it.
type Error struct {
	Kind    ErrorKind
	Code    string // stable, in snake_case
	Message string // the cause and the remedy
	Line    int    // 0 if no one line is to blame

	// isCutShort says that JSON has ended within a record.
	isCutShort bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// RowError is one bad row.
type RowError struct {
	Line    int    `json:"line"`   // the physical line on which the row starts
	Column  string `json:"column"` // the field's name; "" for the whole row
	Message string `json:"message"`
}

func badOption(code, format string, args ...any) error {
	return &Error{Kind: BadOption, Code: code, Message: fmt.Sprintf(format, args...)}
}

func unusable(code string, line int, format string, args ...any) error {
	return &Error{Kind: Unusable, Code: code, Line: line, Message: fmt.Sprintf(format, args...)}
}

func tooLarge(code string, line int, format string, args ...any) error {
	return &Error{Kind: TooLarge, Code: code, Line: line, Message: fmt.Sprintf(format, args...)}
}

func expandsTooFar(limit int64) error {
	return tooLarge("expands_too_far", 0,
		"the file expands to more than the limit of %d bytes; split it into several uploads", limit)
}

func rowTooLong(line, limit int) error {
	return tooLarge("line_too_long", line, "a row is longer than the limit of %d bytes; shorten it", limit)
}

// ignoreEOF returns nil for the regular end of input. A wrapped io.EOF, as from a lost connection, stays an error.
func ignoreEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // A wrapped io.EOF must not match.
		return nil
	}
	return err
}

// quote formats a user's text for a message: in quotes, and shortened if it is long.
func quote[Text string | []byte](text Text) string {
	const maxBytes = 40
	return strconv.Quote(Shorten(text, maxBytes))
}

// Shorten cuts a text that is longer than maxBytes between two characters, and ends it with an ellipsis.
func Shorten[Text string | []byte](text Text, maxBytes int) string {
	if len(text) <= maxBytes {
		return string(text)
	}

	end := maxBytes
	for end > maxBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return string(text[:end]) + "…"
}

// quoteAll formats the first few texts for a message.
func quoteAll[Text string | []byte](texts []Text) string {
	const maxTexts = 12
	var quoted []string
	for _, text := range texts[:min(len(texts), maxTexts)] {
		quoted = append(quoted, quote(text))
	}
	if len(texts) > maxTexts {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}
