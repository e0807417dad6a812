package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Each pass of a loop takes simd.Lanes elements, in four vectors of eight.
const (
	lanes   = operand.U8(32)
	vectors = 4
)

// estimateAll takes minCount − 1, because AVX2 can compare integers for > but not for ≥.
func estimateAll() {
	begin("estimateAllAVX2", "func(estimates []int32, counts []uint32, scales []float32, tooFew uint32)",
		"is estimateAllPortable, given minCount-1.")
	estimates := base("estimates")
	counts := base("counts")
	scales := base("scales")
	tooFew := broadcast(scalar("tooFew"))

	loop("next", nil, length("estimates"), lanes, func(i reg.Register) {
		for v := range vectors {
			// Zero the counts that are too low, convert them to floats, and multiply them by their scales.
			estimate, enough := asm.YMM(), asm.YMM()
			asm.VMOVDQU(element(counts, i, v), estimate)
			asm.VPCMPGTD(tooFew, estimate, enough)
			asm.VPAND(enough, estimate, estimate)
			asm.VCVTDQ2PS(estimate, estimate)
			asm.VMULPS(element(scales, i, v), estimate, estimate)
			asm.VMOVDQU(estimate, element(estimates, i, v))
		}
	})

	end()
}

// groupMaxima keeps the maxima of 32 groups in registers while it strides through the estimates.
func groupMaxima() {
	begin("groupMaximaAVX2", "func(maxima, estimates []int32)", "is groupMaximaPortable.")
	maxima, groups := base("maxima"), length("maxima")
	estimates, count := base("estimates"), length("estimates")

	loop("block", nil, groups, lanes, func(first reg.Register) {
		largest := zeroed(vectors)
		loop("next", first, count, groups, func(i reg.Register) {
			for v, m := range largest {
				asm.VPMAXSD(element(estimates, i, v), m, m)
			}
		})

		for v, m := range largest {
			asm.VMOVDQU(m, element(maxima, first, v))
		}
	})

	end()
}

// exceeds returns lanes of all ones, which is -1, where the estimates at an address exceed threshold, and 0 elsewhere.
func exceeds(address operand.Mem, threshold reg.VecVirtual) reg.VecVirtual {
	v := asm.YMM()
	asm.VMOVDQU(address, v)
	asm.VPCMPGTD(threshold, v, v)

	return v
}

func countAbove() {
	begin("countAboveAVX2", "func(estimates []int32, threshold int32) int", "is countAbovePortable.")
	estimates := base("estimates")
	threshold := broadcast(scalar("threshold"))

	// Subtracting -1 counts a lane. Two sums take turns, so that each waits less for its last subtraction.
	sums := zeroed(2)
	loop("next", nil, length("estimates"), lanes, func(i reg.Register) {
		for v := range vectors {
			asm.VPSUBD(exceeds(element(estimates, i, v), threshold), sums[v%2], sums[v%2])
		}
	})

	// Add up the 16 lanes, halving their number with each addition.
	low, high, total := sums[0].AsX(), asm.XMM(), asm.GP64()
	asm.VPADDD(sums[1], sums[0], sums[0])
	asm.VEXTRACTI128(operand.U8(1), sums[0], high)
	asm.VPADDD(high, low, low)
	asm.VPHADDD(low, low, low)
	asm.VPHADDD(low, low, low)
	asm.VMOVD(low, total.As32())

	asm.Store(total, asm.ReturnIndex(0))
	end()
}

// above does stream compaction (left packing) with a lookup table.
func above() {
	begin("aboveAVX2", "func(indexes, estimates []int32, threshold int32, setBits *uint8) int", "is abovePortable.")
	indexes := base("indexes")
	estimates := base("estimates")
	setBits := pointer("setBits")
	threshold := broadcast(scalar("threshold"))
	eight := broadcast(constant(8))
	first := zeroed(1)[0] // the index of the current vector's first estimate, in every lane
	n := counter()

	loop("next", nil, length("estimates"), lanes, func(i reg.Register) {
		for v := range vectors {
			// The comparison gives a mask of eight bits, for which the table has the lanes that passed.
			mask, found := asm.GP64(), asm.YMM()
			asm.VMOVMSKPS(exceeds(element(estimates, i, v), threshold), mask.As32())
			asm.VPMOVZXBD(operand.Mem{Base: setBits, Index: mask, Scale: 8}, found)
			asm.VPADDD(first, found, found)

			// All eight lanes are stored, but n moves past only those that passed. The next store overwrites the rest.
			asm.VMOVDQU(found, element(indexes, n, 0))
			asm.VPADDD(eight, first, first)
			asm.POPCNTQ(mask, mask)
			asm.ADDQ(mask, n)
		}
	})

	asm.Store(n, asm.ReturnIndex(0))
	end()
}

// countSmaller keeps 32 keys in registers while it compares them with every key in turn.
func countSmaller() {
	begin("countSmallerAVX2", "func(ranks, keys []int32)", "sets ranks[i] to the number of keys below keys[i].")
	ranks := base("ranks")
	keys, count := base("keys"), length("keys")

	loop("block", nil, count, lanes, func(first reg.Register) {
		smaller := zeroed(vectors)
		block := make([]reg.VecVirtual, vectors)
		for v := range block {
			block[v] = asm.YMM()
			asm.VMOVDQU(element(keys, first, v), block[v])
		}

		loop("other", nil, count, operand.U8(1), func(i reg.Register) {
			other := asm.YMM()
			asm.VPBROADCASTD(element(keys, i, 0), other)
			for v := range block {
				greater := asm.YMM() // -1 where the block's key is the greater
				asm.VPCMPGTD(other, block[v], greater)
				asm.VPSUBD(greater, smaller[v], smaller[v])
			}
		})

		for v := range block {
			asm.VMOVDQU(smaller[v], element(ranks, first, v))
		}
	})

	end()
}
