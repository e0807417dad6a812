package store

import (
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
	reader propertyReader
	object []byte
}

// encode writes a row's properties with some changes made to them.
func (e *propertyEncoder) encode(out *wire.Copy, stored storedProperties, changes []PropertyChange) {
	writeObject(out, e.changeObject(stored.values, changes, valueOf))
	writeObject(out, e.changeObject(stored.setAside, changes, setAsideOf))
}

// apply returns what encode would write.
func (e *propertyEncoder) apply(stored storedProperties, changes []PropertyChange) (changed storedProperties) {
	changed.values = string(e.changeObject(stored.values, changes, valueOf))
	changed.setAside = string(e.changeObject(stored.setAside, changes, setAsideOf))
	return changed
}

func valueOf(c *PropertyChange) property.Value    { return c.Value }
func setAsideOf(c *PropertyChange) property.Value { return property.NewText(c.SetAside) }

func writeObject(out *wire.Copy, object []byte) {
	if len(object) == 0 {
		out.Null()
	} else {
		out.Bytes(object)
	}
}

// changeObject returns one column's object, or nothing if that has no members. It is valid until the next call.
func (e *propertyEncoder) changeObject(stored string, changes []PropertyChange, valueOf func(*PropertyChange) property.Value) []byte {
	e.object = e.object[:0]

	for name := range e.reader.names(stored) {
		value := e.reader.RawValue()
		if !slices.ContainsFunc(changes, func(c PropertyChange) bool { return c.Name == string(name) }) {
			e.object = append(appendMemberName(e.object, name), value...)
		}
	}

	for i := range changes {
		if value := valueOf(&changes[i]); value.IsSet() {
			e.object = property.AppendJSON(appendMemberName(e.object, changes[i].Name), value)
		}
	}

	if len(e.object) > 0 {
		e.object = append(e.object, '}')
	}
	return e.object
}

// appendMemberName starts a member of an object, and the object itself if this is its first.
func appendMemberName[Name string | []byte](object []byte, name Name) []byte {
	if len(object) == 0 {
		object = append(object, '{')
	} else {
		object = append(object, ',')
	}

	return append(appendQuotedName(object, name), ':')
}

func appendQuotedName[Name string | []byte](to []byte, name Name) []byte {
	to, _ = jsontext.AppendQuote(to, name) // It objects only to invalid UTF-8, which no name has.
	return to
}

// A propertyReader reads the two columns. Postgres has checked their syntax, so reading cannot fail.
type propertyReader struct {
	property.ObjectReader
	object []byte
}

// names is Names for an object in a string.
func (r *propertyReader) names(object string) iter.Seq[[]byte] {
	r.object = append(r.object[:0], object...)
	return r.Names(r.object)
}

// find returns what a row has of one property, whose declared type is t.
func (r *propertyReader) find(stored storedProperties, name string, t property.Type) (_ property.Value, setAside string) {
	return r.findMember(stored.values, name, t), r.findMember(stored.setAside, name, property.Text).Text()
}

// findMember returns an object's member as a value of a type, which is unset if it has none.
func (r *propertyReader) findMember(object, name string, t property.Type) property.Value {
	for member := range r.names(object) {
		if string(member) == name {
			return r.Value(t)
		}
		r.RawValue()
	}
	return property.Value{}
}
