package wire

import (
	"iter"
	"math"
	"time"
)

// A one-dimensional array starts with five 32-bit words: its number of dimensions, its flags, its elements' type,
// its length and its lower bound. Each element follows as its size, in one word, and its bytes.
const (
	arrayLengthAt = 12
	arrayHeader   = 20
)

// Elements yields the elements of a one-dimensional array in binary format; a NULL one is nil.
// A NULL or empty array has none.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if len(array) < arrayHeader {
			return
		}

		for rest := array[arrayHeader:]; len(rest) > 0; {
			size := order.Uint32(rest)
			rest = rest[4:]

			var element []byte
			if size != null {
				element = rest[:size]
				rest = rest[size:]
			}
			if !yield(element) {
				return
			}
		}
	}
}

// Len returns the number of elements of a one-dimensional array.
func Len(array []byte) int {
	if len(array) < arrayHeader {
		return 0
	}
	return int(order.Uint32(array[arrayLengthAt:]))
}

// Texts yields the elements of a text[] without NULLs. They are parts of one copy of the array, which saves
// an allocation for each.
func Texts(array []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		all := string(array)
		end := arrayHeader
		for element := range Elements(array) {
			end += 4 + len(element)
			if !yield(all[end-len(element) : end]) {
				return
			}
		}
	}
}

// Fill sets one field of each row from an array's elements, adding rows where there are too few.
func Fill[Row any](rows []Row, array []byte, field func(row *Row, element []byte)) []Row {
	i := 0
	for element := range Elements(array) {
		if i == len(rows) {
			var zero Row
			rows = append(rows, zero)
		}
		field(&rows[i], element)
		i++
	}
	return rows
}

// Bool reads a boolean.
func Bool(value []byte) bool { return value[0] != 0 }

// Int8 reads a bigint.
func Int8(value []byte) int64 { return int64(order.Uint64(value)) }

// Time reads a timestamptz; NULL is the zero time.
func Time(value []byte) time.Time {
	if value == nil {
		return time.Time{}
	}
	return time.UnixMicro(Int8(value) + epochMicros).UTC()
}

// Int4 reads an integer.
func Int4(value []byte) int32 { return int32(order.Uint32(value)) }

// Float8 reads a double.
func Float8(value []byte) float64 { return math.Float64frombits(order.Uint64(value)) }

// AppendInt4s appends the elements of an integer[].
func AppendInt4s(to []int32, array []byte) []int32 {
	for element := range Elements(array) {
		to = append(to, Int4(element))
	}
	return to
}

// AppendFloat8s appends the elements of a float8[].
func AppendFloat8s(to []float64, array []byte) []float64 {
	for element := range Elements(array) {
		to = append(to, Float8(element))
	}
	return to
}
