// Package fraction measures exact fractions, which take from a few dozen bytes to several hundred.
package fraction

import "math/big"

// Bytes returns about how much memory a fraction occupies.
func Bytes(r *big.Rat) int {
	const ratBytes, wordBytes = 64, 8

	return ratBytes + wordBytes*(cap(r.Num().Bits())+cap(r.Denom().Bits()))
}
