package property

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// ObjectReader reads the JSON objects in which records' properties are stored. It keeps its buffers from one object to
// the next. The zero value is ready for use.
type ObjectReader struct {
	input   bytes.Buffer
	decoder jsontext.Decoder
	name    []byte
	err     error
}

// Names yields the name of each member of an object, or of none if the object has no bytes. A name is valid until the
// next. For each, the caller must call either Value or RawValue once, and afterwards check Err.
func (r *ObjectReader) Names(object []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		r.start(object)
		for len(object) > 0 && r.readName() {
			if !yield(r.name) {
				return
			}
		}
	}
}

func (r *ObjectReader) start(object []byte) {
	r.err = nil
	if len(object) == 0 {
		return
	}

	// The decoder reads a bytes.Buffer in place. Looking for repeated names would take a third of its time.
	r.input = *bytes.NewBuffer(object)
	r.decoder.Reset(&r.input, jsontext.AllowDuplicateNames(true))

	_, r.err = r.decoder.ReadToken()
}

// readName reports whether there was another member.
func (r *ObjectReader) readName() bool {
	if r.err != nil {
		return false
	}

	if r.decoder.PeekKind() != '"' {
		_, r.err = r.decoder.ReadToken() // The closing brace.
		return false
	}

	quoted := r.RawValue()
	if r.err == nil {
		r.name, r.err = jsontext.AppendUnquote(r.name[:0], quoted)
	}

	return r.err == nil
}

// Value reads the current member as a type. It is unset if the member is of another type, or t is 0.
func (r *ObjectReader) Value(t Type) (value Value) {
	value, r.err = ReadJSON(&r.decoder, t)

	return value
}

// RawValue returns the current member's JSON, which is valid until the next name.
func (r *ObjectReader) RawValue() (value []byte) {
	value, r.err = r.decoder.ReadValue()

	return value
}

// Err returns the error that ended the last object early, if any did.
func (r *ObjectReader) Err() error { return r.err }
