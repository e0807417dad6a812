package property

import "encoding/binary"

// Packed is one item's properties in a compact form, from which a value is read without allocating. It is for memory
// alone, and is never stored.
//
// Each property is its number in one byte, its type in another, and its value. That is 8 bytes for a number or a time,
// 1 for a boolean, and for a text or a list its length and then its bytes.
type Packed string

// MaxPacked is how many properties Packed can tell apart.
const MaxPacked = 256

// longText in the byte of a length says that the true length is in the next four.
const longText = 255

// AppendPacked appends a value that is set, under a number below MaxPacked.
func AppendPacked(to []byte, number int, v Value) []byte {
	to = append(to, byte(number), byte(v.kind))

	switch {
	case v.kind == Boolean:
		return append(to, byte(v.bits))
	case v.kind == Number || v.kind == Time:
		return binary.LittleEndian.AppendUint64(to, v.bits)
	case len(v.text) < longText:
		to = append(to, byte(len(v.text)))
	default:
		to = append(to, longText)
		to = binary.LittleEndian.AppendUint32(to, uint32(len(v.text)))
	}

	return append(to, v.text...)
}

// Value returns the property of that number. A text in it shares the memory of p.
func (p Packed) Value(number int) Value {
	for at := 0; at < len(p); {
		start, end := p.span(at)
		if int(p[at]) == number {
			return p.value(at, start, end)
		}

		at = end
	}

	return Value{}
}

// All yields each property's number and value.
func (p Packed) All(yield func(number int, v Value) bool) {
	for at := 0; at < len(p); {
		start, end := p.span(at)
		if !yield(int(p[at]), p.value(at, start, end)) {
			return
		}

		at = end
	}
}

// span returns where the value of the property at an offset starts and ends.
func (p Packed) span(at int) (start, end int) {
	switch kind := Type(p[at+1]); {
	case kind == Number || kind == Time:
		return at + 2, at + 10
	case kind == Boolean:
		return at + 2, at + 3
	case p[at+2] < longText:
		return at + 3, at + 3 + int(p[at+2])
	default:
		return at + 7, at + 7 + int(binary.LittleEndian.Uint32([]byte(p[at+3:at+7])))
	}
}

func (p Packed) value(at, start, end int) Value {
	switch kind := Type(p[at+1]); kind {
	case Number, Time:
		return Value{kind: kind, bits: binary.LittleEndian.Uint64([]byte(p[start:end]))}
	case Boolean:
		return Value{kind: kind, bits: uint64(p[start])}
	default:
		return Value{kind: kind, text: string(p[start:end])}
	}
}

// PackedBytes returns about how much room so many values of a type take in Packed, if their texts have so many bytes.
func PackedBytes(t Type, values, textBytes int64) int64 {
	switch t {
	case Number, Time:
		return 10 * values
	case Boolean:
		return 3 * values
	default:
		return 3*values + textBytes
	}
}
