package property

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MarshalJSON writes a number, a string, true or false, an RFC 3339 time in UTC, an array of strings, or null.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.kind {
	case Number:
		return json.Marshal(v.Number())
	case Text:
		return json.Marshal(v.text)
	case Boolean:
		return json.Marshal(v.Boolean())
	case Time:
		return json.Marshal(v.Time())
	case List:
		return json.Marshal(slices.Collect(v.Elements()))
	default:
		return []byte("null"), nil
	}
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
