// Package property holds the typed values that describe an item, such as its price or its brand. It does no I/O, and
// imports nothing else of ours.
package property

import (
	"cmp"
	"iter"
	"math"
	"strings"
	"time"
)

// Type is what a property holds. The zero Type is that of a value which is unset.
type Type uint8

// The types of property.
const (
	Number Type = iota + 1
	Text
	Boolean
	Time
	List
)

var typeNames = [...]string{0: "unset", Number: "number", Text: "text", Boolean: "boolean", Time: "time", List: "list"}

// String returns the type's name in the API.
func (t Type) String() string { return typeNames[t] }

// ParseType returns the type that has a name in the API.
func ParseType(name string) (_ Type, known bool) {
	for t := Number; t <= List; t++ {
		if t.String() == name {
			return t, true
		}
	}

	return 0, false
}

// Value is one item's value of one property. The zero Value is unset. Equal values are ==, so one can be a map's key.
//
// Exported names of service and store lead to Value and Type, which makes their methods a promise. What only this
// module needs is therefore a function.
type Value struct {
	kind Type
	// bits holds a number's bits, a time's Unix microseconds, or 1 for true.
	bits uint64
	// text holds a text, or a list's elements with a separator between them.
	text string
}

// separator can be in no element of a list, since Postgres cannot store it.
const separator = "\x00"

// NewNumber returns the value of a finite number.
func NewNumber(number float64) Value {
	return Value{kind: Number, bits: math.Float64bits(number + 0)} // Adding 0 turns -0 into 0.
}

// NewText returns the value of a text. An empty one is unset.
func NewText(text string) Value {
	if text == "" {
		return Value{}
	}

	return Value{kind: Text, text: text}
}

// NewBoolean returns true or false as a value.
func NewBoolean(truth bool) Value {
	if truth {
		return Value{kind: Boolean, bits: 1}
	}

	return Value{kind: Boolean}
}

// NewTime returns the value of a time, to the microsecond.
func NewTime(t time.Time) Value { return Value{kind: Time, bits: uint64(t.UnixMicro())} }

// NewList returns the value of a list of texts, none of which may be empty or hold a NUL. The list may be empty.
func NewList(elements []string) Value {
	return Value{kind: List, text: strings.Join(elements, separator)}
}

// Type returns the value's type, or 0 if it is unset.
func (v Value) Type() Type { return v.kind }

// IsSet reports whether there is a value.
func (v Value) IsSet() bool { return v.kind != 0 }

// Number returns a value of the type Number.
func (v Value) Number() float64 { return math.Float64frombits(v.bits) }

// Text returns a value of the type Text.
func (v Value) Text() string { return v.text }

// Boolean returns a value of the type Boolean.
func (v Value) Boolean() bool { return v.bits == 1 }

// Time returns a value of the type Time, in UTC.
func (v Value) Time() time.Time { return time.UnixMicro(UnixMicro(v)).UTC() }

// UnixMicro returns a value of the type Time as microseconds since 1970.
func UnixMicro(v Value) int64 { return int64(v.bits) }

// Elements yields the texts of a value of the type List.
func (v Value) Elements() iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := TextsOf(v); rest != ""; {
			var element string
			element, rest = rest.Cut()

			if !yield(element) {
				return
			}
		}
	}
}

// Compare orders two values of one type. Texts and lists go bytewise, and false comes before true.
func Compare(a, b Value) int {
	switch a.kind {
	case Number:
		return cmp.Compare(a.Number(), b.Number())
	case Text, List:
		return strings.Compare(a.text, b.text)
	default:
		return cmp.Compare(int64(a.bits), int64(b.bits))
	}
}

// Values holds an item's properties by name. It has none that is unset.
type Values map[string]Value
