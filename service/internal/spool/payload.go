package spool

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Payload is a record's fields, packed one after another. [Fields] reads them back in the same order.
type Payload []byte

// Int adds an integer.
func (p Payload) Int(v int64) Payload { return binary.AppendVarint(p, v) }

// Float adds a number. A round one ends in zero bytes, so with its bytes reversed it makes a short varint.
func (p Payload) Float(v float64) Payload {
	return binary.AppendUvarint(p, bits.ReverseBytes64(math.Float64bits(v)))
}

// Bool adds a boolean.
func (p Payload) Bool(v bool) Payload {
	if v {
		return append(p, 1)
	}
	return append(p, 0)
}

// Text adds text, after its length.
func (p Payload) Text(v []byte) Payload {
	p = binary.AppendUvarint(p, uint64(len(v)))
	return append(p, v...)
}

// String is Text for a string.
func (p Payload) String(v string) Payload {
	p = binary.AppendUvarint(p, uint64(len(v)))
	return append(p, v...)
}

// Fields is what is left to read of a [Payload]. Each method consumes one field. It is a string, so that the texts
// which are read from it need no copies.
type Fields string

// Int reads an integer.
func (f *Fields) Int() int64 {
	zigzag := f.uvarint() // As in binary.Varint, the lowest bit is the sign.
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Float reads a number.
func (f *Fields) Float() float64 {
	reversed := f.uvarint()
	return math.Float64frombits(bits.ReverseBytes64(reversed))
}

// Bool reads a boolean.
func (f *Fields) Bool() bool { return f.uvarint() != 0 }

// Text reads text, without copying it.
func (f *Fields) Text() string {
	size := f.uvarint()
	text := (*f)[:size]
	*f = (*f)[size:]
	return string(text)
}

// uvarint is binary.Uvarint for a string.
func (f *Fields) uvarint() (v uint64) {
	for i := 0; ; i++ {
		b := (*f)[i]
		v |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			*f = (*f)[i+1:]
			return v
		}
	}
}
