// Package strictjson decodes the JSON that people type, with errors that say which member is wrong and why.
package strictjson

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// ErrSyntax marks a document that is not JSON at all.
var ErrSyntax = errors.New("the body is not valid JSON")

// Decode decodes a document into a value, whose fields keep what they hold unless the document names them. Unknown and
// repeated members are errors. An error's text is written for the person who sent the document.
func Decode[T any](document []byte, into *T) error {
	err := json.Unmarshal(document, into, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}

	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return fmt.Errorf("%w: %s", ErrSyntax, strings.TrimPrefix(err.Error(), "jsontext: "))
	}

	name := "the body"
	if wrong.JSONPointer != "" {
		name = fmt.Sprintf("%.120q", strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), "."))
	}

	if errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("%s is not a known name", name)
	}

	return fmt.Errorf("%s must be %s", name, describe(wrong.GoType))
}

// Described is for a type that decodes itself, from other JSON than its Go kind suggests.
type Described interface {
	// DescribeJSON names the values that it takes, such as "an array of strings".
	DescribeJSON() string
}

// describe names, in JSON's terms, the values that a Go type takes.
func describe(t reflect.Type) string {
	if t == reflect.TypeFor[time.Time]() {
		return `a time with its zone, such as "2027-01-31T09:00:00Z"`
	}

	if own, ok := reflect.TypeAssert[Described](reflect.New(t)); ok {
		return own.DescribeJSON()
	}

	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a finite number"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}
