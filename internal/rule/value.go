package rule

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/covisit/covisit/internal/property"
)

// kind is a set of types. A value has exactly one, and a node has all those that its value may have.
type kind uint8

const (
	missing kind = 1 << iota
	number
	text
	boolean
	instant
	duration
	list
	object

	anyKind = number | text | boolean | instant | duration | list | object
	// numeric values are ordered by their field number.
	numeric = number | instant | duration
)

var kindNames = [...]string{"nil", "a number", "text", "true or false", "a time", "a duration", "a list", "an object"}

func (k kind) String() string {
	if k&anyKind == anyKind {
		return "a value"
	}

	var names []string

	for bit, name := range kindNames {
		if k&(1<<bit) != 0 {
			names = append(names, name)
		}
	}

	return strings.Join(names, " or ")
}

// value is what an expression gives. The zero value is missing, which also stands for what cannot be worked out.
//
// It has four words, which is the most that Go keeps in registers. That is why the kind is behind the pointer.
type value struct {
	shape *shape
	// number holds a number, a time's Unix microseconds, a duration's microseconds, or 1 for true. It is never NaN.
	number float64
	// text holds a text, or the property.Texts of a record's list.
	text string
}

// shape holds a value's kind, and the contents of a list or an object. It is not changed once a value has it.
type shape struct {
	kind     kind
	elements []value
	// keys are an object's keys in order. Their values are the elements.
	keys []string
	// texts and numbers index the elements of a long list that is searched for many records.
	texts   map[string]struct{}
	numbers map[float64]struct{}
	// bytes is the size of the contents, with a part that is there twice counted twice.
	bytes int
}

// All values of one simple kind share a shape.
var (
	numberShape   = &shape{kind: number}
	textShape     = &shape{kind: text}
	booleanShape  = &shape{kind: boolean}
	instantShape  = &shape{kind: instant}
	durationShape = &shape{kind: duration}
	textsShape    = &shape{kind: list}
)

const (
	valueBytes = 32
	shapeBytes = 80
	// shortList is the longest list that is quicker to search than to look up in a map.
	shortList = 4
	// maxMicroseconds keeps times and durations, and sums of two, within an int64.
	maxMicroseconds = 4e18
)

func numberOf(x float64) value {
	if math.IsNaN(x) {
		return value{}
	}

	return value{shape: numberShape, number: x}
}

func integerOf(x int) value { return value{shape: numberShape, number: float64(x)} }

func textOf(s string) value { return value{shape: textShape, text: s} }

func booleanOf(truth bool) value {
	if truth {
		return value{shape: booleanShape, number: 1}
	}

	return value{shape: booleanShape}
}

// numericOf returns a number, a time or a duration, which is missing if it is out of range.
func numericOf(k kind, x float64) value {
	switch {
	case k == number:
		return numberOf(x)
	case k == instant && math.Abs(x) <= maxMicroseconds:
		return value{shape: instantShape, number: x}
	case k == duration && math.Abs(x) <= maxMicroseconds:
		return value{shape: durationShape, number: x}
	default:
		return value{}
	}
}

func instantOf(t time.Time) value { return numericOf(instant, float64(t.UnixMicro())) }

func listOf(elements []value) value {
	return value{shape: &shape{kind: list, elements: elements, bytes: bytesOf(elements)}}
}

func objectOf(members map[string]value) value {
	contents := &shape{kind: object, keys: make([]string, 0, len(members)), elements: make([]value, 0, len(members))}
	for key := range members {
		contents.keys = append(contents.keys, key)
	}

	slices.Sort(contents.keys)

	for _, key := range contents.keys {
		contents.elements = append(contents.elements, members[key])
		contents.bytes += valueBytes + len(key)
	}

	contents.bytes += bytesOf(contents.elements)

	return value{shape: contents}
}

func bytesOf(elements []value) int {
	bytes := shapeBytes
	for _, element := range elements {
		bytes += valueBytes + element.bytes()
	}

	return bytes
}

func propertyOf(v property.Value) value {
	switch v.Type() {
	case property.Number:
		return numberOf(v.Number())
	case property.Text:
		return textOf(v.Text())
	case property.Boolean:
		return booleanOf(v.Boolean())
	case property.Time:
		return numericOf(instant, float64(property.UnixMicro(v)))
	case property.List:
		return value{shape: textsShape, text: string(property.TextsOf(v))}
	default:
		return value{}
	}
}

func (v value) kind() kind {
	if v.shape == nil {
		return missing
	}

	return v.shape.kind
}

func (v value) isMissing() bool { return v.shape == nil }

func (v value) isTrue() bool { return v.shape == booleanShape && v.number == 1 }

func (v value) isFalse() bool { return v.shape == booleanShape && v.number == 0 }

func (v value) time() time.Time { return time.UnixMicro(int64(v.number)).UTC() }

// bytes returns the size of a text or of the contents of a list or an object, and so bounds the work of reading it all.
func (v value) bytes() int {
	if v.isMissing() {
		return 0
	}

	return len(v.text) + v.shape.bytes
}

// length returns the number of elements of a list or an object.
func (v value) length() int {
	if v.shape == textsShape {
		return property.Texts(v.text).Len()
	}

	return len(v.shape.elements)
}

// cursor goes through the elements of a list, which may be a record's or one that was made.
type cursor struct {
	texts    property.Texts
	elements []value
}

func (v value) cursor() cursor { return cursor{property.Texts(v.text), v.shape.elements} }

func (c *cursor) more() bool { return c.texts != "" || len(c.elements) > 0 }

func (c *cursor) next() value {
	if c.texts != "" {
		first, rest := c.texts.Cut()
		c.texts = rest

		return textOf(first)
	}

	first := c.elements[0]
	c.elements = c.elements[1:]

	return first
}

func (v value) lacksIndex() bool {
	return v.kind() == list && len(v.shape.elements) > shortList && v.shape.texts == nil
}

// indexed returns an equal value, in which a long list is quick to search.
func (v value) indexed() value {
	if !v.lacksIndex() {
		return v
	}

	contents := *v.shape
	contents.texts = map[string]struct{}{}
	contents.numbers = map[float64]struct{}{}

	for _, element := range contents.elements {
		switch element.shape {
		case textShape:
			contents.texts[element.text] = struct{}{}
		case numberShape:
			contents.numbers[element.number] = struct{}{}
		}
	}

	return value{shape: &contents}
}

// equal reports whether two values have one kind and the same contents.
func equal(x, y value) bool {
	switch k := x.kind(); {
	case k != y.kind():
		return false
	case k&(list|object) == 0:
		return x.number == y.number && x.text == y.text
	case !slices.Equal(x.shape.keys, y.shape.keys):
		return false
	}

	left, right := x.cursor(), y.cursor()
	for left.more() && right.more() {
		if !equal(left.next(), right.next()) {
			return false
		}
	}

	return left.more() == right.more()
}

// appendKey appends bytes that no different value gives, and that are the beginning of no other value's.
func (v value) appendKey(key []byte) []byte {
	k := v.kind()
	key = append(key, byte(k))

	switch k {
	case missing:
		return key
	case text:
		key = binary.AppendUvarint(key, uint64(len(v.text)))

		return append(key, v.text...)
	case list, object:
		key = binary.AppendUvarint(key, uint64(v.length()))
		for _, name := range v.shape.keys {
			key = textOf(name).appendKey(key)
		}

		for elements := v.cursor(); elements.more(); {
			key = elements.next().appendKey(key)
		}

		return key
	default:
		return binary.LittleEndian.AppendUint64(key, math.Float64bits(v.number))
	}
}
