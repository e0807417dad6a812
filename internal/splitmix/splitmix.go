// Package splitmix hashes numbers, for choices that must look random and be repeatable.
package splitmix

// Hash is one step of the SplitMix64 generator: numbers that differ a little give results that look unrelated.
func Hash(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb

	return x ^ x>>31
}
