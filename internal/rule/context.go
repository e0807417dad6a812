package rule

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxContextBytes = 8 << 10
	maxContextDepth = 16
)

// Context is the JSON object that a request gives its expressions. It is immutable, and the zero Context is empty.
type Context struct {
	members value
}

var emptyObject = objectOf(nil)

// ParseContext reads a JSON object. Empty input and null are an empty object. Its error is fit to show to the caller.
func ParseContext(document []byte) (Context, error) {
	if len(document) > maxContextBytes {
		return Context{}, fmt.Errorf("the context has %d bytes, and may have at most %d", len(document), maxContextBytes)
	}

	trimmed := bytes.TrimSpace(document)
	if len(trimmed) == 0 || string(trimmed) == "null" {
		return Context{}, nil
	}

	if trimmed[0] != '{' {
		return Context{}, errors.New(`the context must be a JSON object, such as {"region":"EU"}`)
	}

	decoder := jsontext.NewDecoder(bytes.NewBuffer(trimmed))

	members, err := readValue(decoder)
	if err != nil {
		return Context{}, explainJSON(err)
	}

	_, err = decoder.ReadToken()
	if !errors.Is(err, io.EOF) {
		return Context{}, errors.New("the context has more text after its closing }")
	}

	return Context{members: members}, nil
}

func (c Context) value() value {
	if c.members.isMissing() {
		return emptyObject
	}

	return c.members
}

// explainJSON leaves out the decoder's path to a mistake, since that repeats the caller's keys at any length.
func explainJSON(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	if !isSyntax {
		return err
	}

	return fmt.Errorf(`the context is not valid JSON at byte %d: %s; write it like {"region":"EU"}`,
		syntax.ByteOffset+1, shorten(fmt.Sprint(syntax.Err), maxCause))
}

func readValue(decoder *jsontext.Decoder) (value, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return value{}, err
	}

	if decoder.StackDepth() > maxContextDepth {
		return value{}, fmt.Errorf("the context is nested more than %d deep", maxContextDepth)
	}

	switch token.Kind() {
	case '{':
		return readObject(decoder)
	case '[':
		return readList(decoder)
	case '"':
		return textOf(token.String()), nil
	case 't', 'f':
		return booleanOf(token.Bool()), nil
	case '0':
		x, err := token.Float()
		if err != nil {
			return value{}, fmt.Errorf("the context's number %s is too large", shorten(token.String(), maxEcho))
		}

		return numberOf(x), nil
	default:
		return value{}, nil
	}
}

func readObject(decoder *jsontext.Decoder) (value, error) {
	members := map[string]value{}

	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return value{}, err
		}

		if token.Kind() == '}' {
			return objectOf(members), nil
		}

		key := token.String()

		members[key], err = readValue(decoder)
		if err != nil {
			return value{}, err
		}
	}
}

func readList(decoder *jsontext.Decoder) (value, error) {
	var elements []value

	for decoder.PeekKind() != ']' {
		element, err := readValue(decoder)
		if err != nil {
			return value{}, err
		}

		elements = append(elements, element)
	}

	_, err := decoder.ReadToken()

	return listOf(elements).indexed(), err
}
