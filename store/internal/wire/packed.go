package wire

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Packed writes whole numbers from 0 to 2³¹−1 as a bytea: one byte that gives the width of the largest, then
// each in that many bytes, least significant first. Long lists so take a third of the room and time of an
// integer[]. SQL reads them with covisit.unpack.
func Packed[T int32 | float64](c *Copy, values []T) {
	var allBits uint32
	for _, v := range values {
		allBits |= uint32(int32(v))
	}

	width := max(1, (bits.Len32(allBits)+7)/8)
	size := 1 + width*len(values)
	c.word(uint32(size))

	// Every number is written as four bytes, and the next overwrites those that it did not need.
	// The buffer has four to spare for the last.
	start := len(c.buf)
	buf := slices.Grow(c.buf, size+4)[:start+size+4]
	buf[start] = byte(width)
	for i, v := range values {
		binary.LittleEndian.PutUint32(buf[start+1+i*width:], uint32(int32(v)))
	}
	c.buf = buf[:start+size]
}

// AppendPacked appends the numbers that Packed wrote. NULL holds none.
func AppendPacked[T int32 | float64](to []T, packed []byte) []T {
	if len(packed) == 0 {
		return to
	}

	width := int(packed[0])
	for number := range slices.Chunk(packed[1:], width) {
		var v int32
		for i, b := range number {
			v |= int32(b) << (8 * i)
		}
		to = append(to, T(v))
	}
	return to
}
