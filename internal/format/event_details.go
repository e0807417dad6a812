package format

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An event's details are its type, value, session, order and list ID. They are all lenient fields.

// decodeDetails sets the details that a row has.
func (k *eventKind) decodeDetails(r *row, event *Event) {
	if r.has(eventType) {
		event.Type = k.decodeType(r)
	}
	if r.has(eventValue) {
		event.Value, event.HasValue = decodeValue(r)
	}

	event.Session = r.lenientID(eventSession)
	event.Order = r.lenientID(eventOrder)
	event.ListID = r.lenientID(eventListID)
}

// hasDetails reports whether a row has a column or key for any detail.
func hasDetails(r *row) bool {
	return r.has(eventType) || r.has(eventValue) || r.has(eventSession) || r.has(eventOrder) || r.has(eventListID)
}

// decodeMissingUser returns the user of an event whose row names none. Without a column for the user, that is the
// session itself. Otherwise it is named after the session or the order, with a prefix that sets it apart from the users.
func (k *eventKind) decodeMissingUser(r *row, event *Event) []byte {
	var prefix string
	var id []byte

	switch {
	case !r.has(eventUser) && r.hasValue(eventSession):
		id = r.cells[eventSession].text
	case len(event.Session) > 0:
		prefix, id = "session:", event.Session
	case len(event.Order) > 0:
		prefix, id = "order:", event.Order
	}

	k.userBuffer = append(k.userBuffer[:0], prefix...)
	k.userBuffer = append(k.userBuffer, id...)
	r.check(eventUser, checkID(k.userBuffer))
	return k.userBuffer
}

// decodeType returns a row's type, or the upload's if the cell is empty or cannot be read.
func (k *eventKind) decodeType(r *row) string {
	// The memo is bounded, because a column that is misnamed may have any number of distinct cells.
	const maxMemoized = 256

	text := bytes.TrimSpace(r.lenientText(eventType))
	if len(text) == 0 {
		return k.defaultType
	}
	if known, ok := k.types[string(text)]; ok {
		return known
	}

	parsed, err := ParseEventType(string(text))
	if err != nil {
		r.leaveUnset(eventType, err)
		return k.defaultType
	}

	if k.types == nil {
		k.types = map[string]string{}
	}
	if len(k.types) < maxMemoized {
		k.types[string(text)] = parsed
	}
	return parsed
}

const maxTypeBytes = 64

// FoldEventType spells a type as it is stored: trimmed and in lower case.
func FoldEventType(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// ParseEventType returns an event's type as it is stored, or says why text cannot be one.
// It may be several words, since analytics tools have types such as "Order Completed".
func ParseEventType(text string) (string, error) {
	if !utf8.ValidString(text) {
		return "", fmt.Errorf("the type %s is not valid UTF-8; send it as UTF-8", quote(text))
	}

	parsed := FoldEventType(text)

	switch {
	case parsed == "":
		return "", errors.New("the type is empty; give a word such as view or purchase")
	case len(parsed) > maxTypeBytes:
		return "", fmt.Errorf("the type %s has %d bytes; shorten it to %d at most", quote(text), len(parsed), maxTypeBytes)
	case strings.ContainsFunc(parsed, unicode.IsControl) || !strings.ContainsFunc(parsed, isLetterOrDigit):
		return "", fmt.Errorf("the type %s is not a word; give one such as view or purchase", quote(text))
	default:
		return parsed, nil
	}
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// maxEventValue keeps sums of values finite.
const maxEventValue = 1e15

// decodeValue returns a row's value, and reports whether it has one.
func decodeValue(r *row) (value float64, ok bool) {
	text := bytes.TrimSpace(r.lenientText(eventValue))
	if len(text) == 0 {
		return 0, false
	}

	value, err := parseSignedAmount(text)
	if err != nil {
		r.leaveUnset(eventValue, err)
		return 0, false
	}
	if math.Abs(value) > maxEventValue {
		r.leaveUnset(eventValue, fmt.Errorf("%s is out of range; give a number between -1e15 and 1e15", quote(text)))
		return 0, false
	}

	if value == 0 {
		return 0, true // A refund of -0.00 is not below 0.
	}
	return value, true
}
