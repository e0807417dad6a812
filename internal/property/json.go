package property

import (
	"bytes"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MarshalJSON returns what AppendJSON appends.
func (v Value) MarshalJSON() ([]byte, error) { return AppendJSON(nil, v), nil }

// AppendJSON appends a number, a string, true or false, an RFC 3339 time in UTC, an array of strings, or null.
func AppendJSON(to []byte, v Value) []byte {
	switch v.kind {
	case Number:
		return jsontext.AppendFloat(to, v.Number(), 64)

	case Text:
		return appendString(to, v.text)

	case Boolean:
		if v.Boolean() {
			return append(to, "true"...)
		}

		return append(to, "false"...)

	case Time:
		return append(v.Time().AppendFormat(append(to, '"'), time.RFC3339Nano), '"')

	case List:
		to = append(to, '[')
		start := len(to)

		for element := range v.Elements() {
			if len(to) > start {
				to = append(to, ',')
			}
			to = appendString(to, element)
		}

		return append(to, ']')

	default:
		return append(to, "null"...)
	}
}

func appendString(to []byte, text string) []byte {
	to, _ = jsontext.AppendQuote(to, text) // It objects only to invalid UTF-8, which no upload lets in.

	return to
}

// ReadJSON reads a value of a type, in the form that MarshalJSON writes. JSON of another kind is read as unset.
func ReadJSON(decoder *jsontext.Decoder, t Type) (Value, error) {
	kind := decoder.PeekKind()
	if !t.isWrittenAs(kind) {
		return Value{}, decoder.SkipValue()
	}

	if t == List {
		var elements []string
		err := json.UnmarshalDecode(decoder, &elements)

		return NewList(elements), err
	}

	token, err := decoder.ReadToken()
	if err != nil {
		return Value{}, err
	}

	return t.fromToken(token)
}

func (t Type) isWrittenAs(kind jsontext.Kind) bool {
	switch t {
	case Number:
		return kind == '0'
	case Text, Time:
		return kind == '"'
	case Boolean:
		return kind == 't' || kind == 'f'
	default:
		return t == List && kind == '['
	}
}

func (t Type) fromToken(token jsontext.Token) (Value, error) {
	switch t {
	case Number:
		number, err := token.Float()

		return NewNumber(number), err
	case Boolean:
		return NewBoolean(token.Bool()), nil
	case Time:
		parsed, err := time.Parse(time.RFC3339Nano, token.String())
		if err != nil {
			return Value{}, fmt.Errorf("read a property's time: %w", err)
		}

		return NewTime(parsed), nil
	default:
		return NewText(token.String()), nil
	}
}

// UnmarshalJSON reads what MarshalJSON writes, for a reader who does not know the type. A time is then a text.
func (v *Value) UnmarshalJSON(document []byte) (err error) {
	decoder := jsontext.NewDecoder(bytes.NewReader(document))

	for _, t := range []Type{Number, Text, Boolean, List} {
		if t.isWrittenAs(decoder.PeekKind()) {
			*v, err = ReadJSON(decoder, t)
			return err
		}
	}

	*v = Value{}

	return nil
}
