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

// Float adds a number. Reversed, the bits of a round one are a small integer.
func (p Payload) Float(v float64) Payload {
	return binary.AppendUvarint(p, bits.ReverseBytes64(math.Float64bits(v)))
}

// Bool adds a switch.
func (p Payload) Bool(v bool) Payload {
	if v {
		return append(p, 1)
	}
	return append(p, 0)
}

// Text adds text.
func (p Payload) Text(v []byte) Payload { return append(binary.AppendUvarint(p, uint64(len(v))), v...) }

// Fields is what is left to read of a [Payload].
type Fields string

// Int reads an integer.
func (f *Fields) Int() int64 {
	zigzag := f.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Float reads a number.
func (f *Fields) Float() float64 { return math.Float64frombits(bits.ReverseBytes64(f.unsigned())) }

// Bool reads a switch.
func (f *Fields) Bool() bool { return f.unsigned() != 0 }

// Text reads text, without copying it.
func (f *Fields) Text() string {
	size := f.unsigned()
	text := (*f)[:size]
	*f = (*f)[size:]
	return string(text)
}

// unsigned is binary.Uvarint, which takes no string.
func (f *Fields) unsigned() (v uint64) {
	for i := 0; ; i++ {
		b := (*f)[i]
		v |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			*f = (*f)[i+1:]
			return v
		}
	}
}
