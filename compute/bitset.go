package compute

import "math/bits"

// bitset is a set of small numbers. Number n is bit n%64 of word n/64.
type bitset []uint64

// bitsetWords returns the length of a bitset for the numbers below size.
func bitsetWords(size int) int { return (size + 63) / 64 }

// newBitset returns the set of members, which are all below size.
func newBitset(size int, members []int32) bitset {
	s := make(bitset, bitsetWords(size))
	for _, member := range members {
		s.add(member)
	}

	return s
}

func (s bitset) add(member int32) { s[member>>6] |= 1 << (member & 63) }

// bit is 1 if s holds member, and otherwise 0.
func (s bitset) bit(member int32) uint32 { return uint32(s[member>>6]>>(member&63)) & 1 }

// intersectionSize counts the members that s has in common with t, a set of the same length.
func (s bitset) intersectionSize(t bitset) uint32 {
	t = t[:len(s)]

	// The loop is unrolled four times.
	n, i := 0, 0
	for ; i+4 <= len(s); i += 4 {
		a, b := s[i:i+4:i+4], t[i:i+4:i+4]
		n += bits.OnesCount64(a[0]&b[0]) + bits.OnesCount64(a[1]&b[1]) +
			bits.OnesCount64(a[2]&b[2]) + bits.OnesCount64(a[3]&b[3])
	}
	for ; i < len(s); i++ {
		n += bits.OnesCount64(s[i] & t[i])
	}

	return uint32(n)
}
