package store

import (
	"bytes"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/store/internal/wire"
)

// A row's properties are in two columns, each a JSON object or NULL. The column properties has only values of their
// declared types. The column set_aside has texts that are not in use, such as a cell that did not fit its property's
// type, from which a change of type can recover the value.

// PropertyChange replaces all that a record has of one property.
type PropertyChange struct {
	Name string
	// Value is of the property's declared type, or unset.
	Value property.Value
	// SetAside, unless empty, is a text to keep for a later change of type.
	SetAside string
}

// storedProperties are a row's two columns. Each is empty for NULL.
type storedProperties struct {
	values, setAside string
}

// A propertyEncoder writes the two columns. It keeps its buffers from row to row.
type propertyEncoder struct {
	reader memberReader
	object []byte
}

// encode writes a row's properties with some changes made to them.
func (e *propertyEncoder) encode(out *wire.Copy, stored storedProperties, changes []PropertyChange) {
	e.encodeObject(out, stored.values, changes, func(c *PropertyChange) property.Value { return c.Value })
	e.encodeObject(out, stored.setAside, changes, func(c *PropertyChange) property.Value { return property.NewText(c.SetAside) })
}

func (e *propertyEncoder) encodeObject(
	out *wire.Copy, stored string, changes []PropertyChange, valueOf func(*PropertyChange) property.Value,
) {
	e.object = e.object[:0]

	for name, decoder := range e.reader.members(stored) {
		value, _ := decoder.ReadValue() // Postgres has checked the syntax.
		if !slices.ContainsFunc(changes, func(c PropertyChange) bool { return c.Name == name }) {
			e.object = append(appendMemberName(e.object, name), value...)
		}
	}

	for i := range changes {
		if value := valueOf(&changes[i]); value.IsSet() {
			e.object = value.AppendJSON(appendMemberName(e.object, changes[i].Name))
		}
	}

	if len(e.object) == 0 {
		out.Null()
		return
	}

	e.object = append(e.object, '}')
	out.Bytes(e.object)
}

// appendMemberName starts a member of an object, and the object itself if this is its first.
func appendMemberName(object []byte, name string) []byte {
	if len(object) == 0 {
		object = append(object, '{')
	} else {
		object = append(object, ',')
	}

	return append(appendQuotedName(object, name), ':')
}

func appendQuotedName(to []byte, name string) []byte {
	to, _ = jsontext.AppendQuote(to, name) // It objects only to invalid UTF-8, which no name has.
	return to
}

// A memberReader reads the members of stored objects.
type memberReader struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
}

// members yields the name of each member of an object, which may be empty, with a decoder from which the caller must
// read its value.
func (r *memberReader) members(object string) iter.Seq2[string, *jsontext.Decoder] {
	return func(yield func(string, *jsontext.Decoder) bool) {
		if object == "" {
			return
		}

		r.input.Reset()
		r.input.WriteString(object)
		r.decoder.Reset(&r.input, jsontext.AllowDuplicateNames(true)) // Looking for those takes time, and there are none.

		// Postgres has checked the syntax, so reading cannot fail.
		_, _ = r.decoder.ReadToken()
		for r.decoder.PeekKind() == '"' {
			name, _ := r.decoder.ReadToken()
			if !yield(name.String(), &r.decoder) {
				return
			}
		}
	}
}

// find returns an object's member as a value of a type, which is unset if it has none.
func (r *memberReader) find(object, name string, t property.Type) property.Value {
	for member, decoder := range r.members(object) {
		if member == name {
			value, _ := property.ReadJSON(decoder, t) // It was written as that type.
			return value
		}

		_ = decoder.SkipValue() // Postgres has checked the syntax.
	}
	return property.Value{}
}
