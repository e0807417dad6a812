package format

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// A row holds the cell of each field. A source fills the cells, and a kind's decoder reads them through the getters
// below. A getter that finds a bad value rejects the row and carries on, so that a decoder is a list of assignments.
type row struct {
	line  int
	cells []cell // by field
	// properties are the cells that no field takes, in a kind that has properties.
	properties    []Property
	propertyBytes int

	// unread are the cells of lenient fields that did not decode.
	unread []unreadCell
	// oddities are what the decoder found that may be unintended.
	oddities []oddity

	// rejection is the first thing that was found wrong with the row, or nil.
	rejection *RowError
	// ignored says that the row is well-formed, but holds no record.
	ignored bool
	// knownUTF8 says that the source has checked the cells' encoding already.
	knownUTF8 bool

	// These are the same for every row of a file.
	fields   []field
	times    *timeParser
	freeText bool // as in the schema
	// These are as in the readState.
	categorySeparator string
	export            *knownExport
}

// A cell is the value of one field in one row. Unless it is present, its other members are left from an earlier row.
type cell struct {
	text []byte
	// list takes the place of text for an array.
	list []string
	// decodedBytes is, for a URI in a log, how much of its start nginx has percent-decoded already.
	decodedBytes int
	// present is false if there is no such column or key, which differs from an empty cell.
	present bool
	// unfit says, for a lenient field, that the source had a value which cannot be a cell, such as a JSON object.
	unfit bool
	// isFallback says that its column or key has only a fallback name of the field.
	isFallback bool
}

func (r *row) reset() {
	for f := range r.cells {
		r.cells[f].present = false
	}
	r.properties = r.properties[:0]
	r.propertyBytes = 0
	r.unread = r.unread[:0]
	r.oddities = r.oddities[:0]
	r.rejection = nil
	r.ignored = false
}

// reject marks the row as bad, unless it is already. The column is a field's name, or "" for the whole row.
func (r *row) reject(column, message string) {
	if r.rejection == nil {
		r.rejection = &RowError{Line: r.line, Column: column, Message: message}
	}
}

// check rejects the row, and blames field f, if err is not nil.
func (r *row) check(f int, err error) {
	// This much is inlined, and is all that a good row needs.
	if err != nil {
		r.blame(f, err)
	}
}

// blame is kept out of line, so that check stays small enough to be inlined.
//
//go:noinline
func (r *row) blame(f int, err error) { r.reject(r.fields[f].name, err.Error()) }

// has reports whether the row has a column or key for field f, even an empty one.
func (r *row) has(f int) bool { return r.cells[f].present }

// hasValue reports whether field f is neither absent nor empty.
func (r *row) hasValue(f int) bool { return r.cells[f].present && len(r.cells[f].text) > 0 }

// id returns the ID in a field that is present.
func (r *row) id(f int) []byte {
	text := r.cells[f].text
	if !isValidASCIIID(text) {
		r.check(f, checkID(text))
	}
	return text
}

// text returns a field's free text, or nil if the field is absent.
func (r *row) text(f int) []byte {
	if !r.has(f) {
		return nil
	}

	text := r.cells[f].text
	if !r.knownUTF8 || bytes.IndexByte(text, 0) >= 0 {
		r.check(f, checkText(text))
	}
	return text
}

// trimmed returns a cell, unchecked, without the spaces around it. It returns nil if the field is absent.
func (r *row) trimmed(f int) []byte {
	if !r.has(f) {
		return nil
	}
	return bytes.TrimSpace(r.cells[f].text)
}

// number returns the number in a field that is present.
func (r *row) number(f int) float64 {
	v, err := parseFormattedNumber(r.cells[f].text)
	r.check(f, err)
	return v
}

// optionalTime returns the zero time for an absent or empty cell.
func (r *row) optionalTime(f int) time.Time {
	if !r.hasValue(f) {
		return time.Time{}
	}

	t, err := r.times.parse(bytes.TrimSpace(r.cells[f].text))
	r.check(f, err)
	return t
}

// boolean returns false for an absent or empty cell.
func (r *row) boolean(f int) bool {
	text := r.trimmed(f)

	truth, ok := parseBoolean(string(text))
	if !ok && len(text) > 0 {
		r.check(f, fmt.Errorf("%s is neither true nor false; give true, false, 1, 0, yes or no", quote(text)))
	}
	return truth
}

func parseBoolean(text string) (truth, ok bool) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1", "1.0", "是":
		return true, true
	case "false", "f", "no", "n", "0", "0.0", "否":
		return false, true
	default:
		return false, false
	}
}

const maxIDBytes = 512

// CheckID says why id cannot be an ID, if it cannot. An ID is 1 to 512 bytes of UTF-8 without NUL, which Postgres
// cannot store.
func CheckID(id string) error { return checkID([]byte(id)) }

func checkID(id []byte) error {
	switch {
	case len(id) == 0:
		return errors.New("the ID is empty; give one of 1 to 512 bytes")
	case len(id) > maxIDBytes:
		return fmt.Errorf("the ID %s has %d bytes; shorten it to %d at most", quote(id), len(id), maxIDBytes)
	case bytes.IndexByte(id, 0) >= 0:
		return fmt.Errorf("the ID %s holds a NUL character, which cannot be stored; remove it", quote(id))
	case !utf8.Valid(id):
		return fmt.Errorf("the ID %s is not valid UTF-8; send it as UTF-8", quote(id))
	}
	return nil
}

// From these on, not every integer is a float.
const (
	firstInexactFloat32 = 1 << 24
	firstInexactFloat64 = 1 << 53
)

func inexactIDError(id []byte) error {
	return fmt.Errorf("the ID %s is stored as a floating-point number, and is so long that it may have lost digits; "+
		"store the IDs as text or integers", quote(id))
}

// isValidASCIIID is a fast path for checkID. Most IDs are ASCII, and pass in this one inlined loop.
func isValidASCIIID(id []byte) bool {
	for _, c := range id {
		if c == 0 || c >= utf8.RuneSelf {
			return false
		}
	}
	return len(id) > 0 && len(id) <= maxIDBytes
}

// checkText says why Postgres cannot store a text, if it cannot.
func checkText(text []byte) error {
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return fmt.Errorf("the text %s holds a NUL character, which cannot be stored; remove it", quote(text))
	case !utf8.Valid(text):
		return fmt.Errorf("the text %s is not valid UTF-8; send it as UTF-8", quote(text))
	}
	return nil
}
