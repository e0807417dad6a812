// Package neural is the small neural network that ranks the candidates of package nextitem.
//
//	network.go  scoring rows of features: start at [Network]
//	fit.go      fitting a network to lists of candidates: start at [Fit]
//	code.go     numbers in one byte
//	kernels.go  the loops that take nearly all the time
//
// The kernels have AVX2 versions, which the program in the generate folder writes. Those add in the same order as the
// portable versions, and neither fuses a multiplication with an addition, so they give the same bits. That is why a
// product is written float32(a*b) there before it is added to: the conversion forbids fusing.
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
