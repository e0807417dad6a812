// Package neural is the small neural network that ranks the candidates of package nextitem.
package neural

import "math"

const (
	// A code is a float32's exponent and three bits of its mantissa, less codeBias. So codes run from 2⁻¹² to 2²⁰.
	codeShift = 20
	codeBias  = (127 - 12) << 3
)

// Code rounds a value to a byte, to within about 6%. Values up to 2⁻¹² have the code 0.
func Code(value float32) uint8 {
	if !(value > 0) {
		return 0
	}
	rounded := int((math.Float32bits(value) + 1<<(codeShift-1)) >> codeShift)

	return uint8(min(max(rounded-codeBias, 0), math.MaxUint8))
}

// Value is the inverse of [Code]. The value of 0 is 2⁻¹², which is as good as nothing to log(1 + x).
func Value(code uint8) float32 { return math.Float32frombits((uint32(code) + codeBias) << codeShift) }
