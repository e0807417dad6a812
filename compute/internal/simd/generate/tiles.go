package main

import (
	"fmt"
	"math/bits"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Summing tiles is a positional population count, by the Harley-Seal method.
//
// Adding one tile's bits to counters of a byte takes eight masks and additions. To do that less often, tiles first go
// through a tree of carry-save adders. Those keep a 3-bit count for every column, as three vectors of bits called
// planes: the ones, the twos and the fours. Only the carries out of the fours, one vector for every eight tiles, have
// to be spread into the byte counters.

const (
	sumTilesSignature = "func(counts *uint32, tiles *byte, rows []int32)"
	sumTilesDoc       = "is sumTilesPortable without its checks of bounds."
)

// instructionSet has the steps of summing tiles that differ between AVX2 and AVX-512.
type instructionSet struct {
	// vector returns a register at its full width. Registers are named, not virtual, because avo would hand out those
	// past 15, which AVX2 lacks.
	vector func(reg.Vec) reg.Register
	// carrySaveAdd adds the bits of a and b to those of plane, and leaves the carries in a. It may overwrite b.
	carrySaveAdd func(plane, a, b reg.Register)
	// spread adds 1<<power to each byte of sums[bit] for which that bit is set in the same byte of plane.
	spread func(sums []reg.Register, plane reg.Register, power int)
}

// sumTilesAVX512 takes a whole tile in one vector.
func sumTilesAVX512() {
	begin("sumTilesAVX512", sumTilesSignature, sumTilesDoc)

	// masks[bit] has 1<<bit in every byte.
	masks := []reg.Register{reg.Z16, reg.Z17, reg.Z18, reg.Z19, reg.Z20, reg.Z21, reg.Z22, reg.Z23}
	for bit := range masks {
		asm.VPBROADCASTB(constant(1<<bit), masks[bit])
	}

	avx512 := instructionSet{
		vector: reg.Vec.AsZ,
		carrySaveAdd: func(plane, a, b reg.Register) {
			// These are truth tables of three inputs: their sum bit, and the carry given a, b and that sum bit.
			const sumBit, carryGivenSum = 0x96, 0xd4
			asm.VPTERNLOGD(operand.U8(sumBit), a, b, plane)
			asm.VPTERNLOGD(operand.U8(carryGivenSum), plane, b, a)
		},
		spread: func(sums []reg.Register, plane reg.Register, power int) {
			for bit, sum := range sums {
				set := asm.K()
				asm.VPTESTMB(plane, masks[bit], set)
				asm.VPADDB(masks[power], sum, set, sum)
			}
		},
	}
	sumTileBytes(avx512, asm.AllocLocal(64), 0)

	end()
}

// sumTilesAVX2 takes half a tile in one vector, and so passes over the rows twice.
func sumTilesAVX2() {
	begin("sumTilesAVX2", sumTilesSignature, sumTilesDoc)
	spill := asm.AllocLocal(32)

	// The sums and planes take most of the registers, so the masks stay in memory. Each has 1<<power in every byte.
	masks := asm.AllocLocal(4 * 32)
	for power := range 4 {
		asm.VMOVDQU(broadcast(constant(0x01010101<<power)), masks.Offset(32*power))
	}

	scratch := reg.Y15
	avx2 := instructionSet{
		vector: reg.Vec.AsY,
		carrySaveAdd: func(plane, a, b reg.Register) {
			asm.VPXOR(a, b, b)  // where just one of a and b was set
			asm.VPANDN(a, b, a) // where both were set
			asm.VPAND(plane, b, scratch)
			asm.VPXOR(b, plane, plane)
			asm.VPOR(scratch, a, a)
		},
		spread: func(sums []reg.Register, plane reg.Register, power int) {
			for bit, sum := range sums {
				// Shift the bit to where it is worth 1<<power, and mask off the others.
				if bit >= power {
					asm.VPSRLW(operand.U8(bit-power), plane, scratch)
				} else {
					asm.VPSLLW(operand.U8(power-bit), plane, scratch)
				}
				asm.VPAND(masks.Offset(32*power), scratch, scratch)
				asm.VPADDB(scratch, sum, sum)
			}
		},
	}
	sumTileBytes(avx2, spill, 0)
	sumTileBytes(avx2, spill, 32)

	end()
}

// tileSummer holds the registers for summing one vector of each row's tile.
type tileSummer struct {
	instructionSet
	firstByte   int // where in a tile the vector starts
	tiles, rows reg.Register
	sums        []reg.Register // by bit of a tile's byte: counters of a byte
	planes      []reg.Register // the ones, twos and fours
	pending     []reg.Register // a stack of tiles and carries that wait for their partners
}

// sumTileBytes emits the code that adds to the counts one vector's worth of each row's tile, from firstByte on. spill
// is room on the stack for a vector.
func sumTileBytes(set instructionSet, spill operand.Mem, firstByte int) {
	s := tileSummer{instructionSet: set, firstByte: firstByte, tiles: pointer("tiles"), rows: base("rows")}
	rowCount := length("rows")
	grouped := length("rows")
	asm.ANDQ(operand.I8(-8), grouped) // rounds down to whole groups of eight
	s.zeroVectors()

	// Each group of eight rows is added to the planes. The carries out of the last plane are worth 8 each, and are
	// spread into the byte counters.
	loop(fmt.Sprint("group", firstByte), nil, grouped, operand.U8(8), func(k reg.Register) {
		eights := s.addRows(k, 0, len(s.planes))
		s.spread(s.sums, eights, len(s.planes))
	})

	// What is left in the planes, and the rows after the last group, are spread directly.
	for power, plane := range s.planes {
		s.spread(s.sums, plane, power)
	}
	loop(fmt.Sprint("rest", firstByte), grouped, rowCount, operand.U8(1), func(k reg.Register) {
		ones := s.load(k, 0)
		s.spread(s.sums, ones, 0)
	})

	s.addToCounts(spill)
}

// zeroVectors zeroes all vector registers but the last, which is for scratch, and gives each its use.
func (s *tileSummer) zeroVectors() {
	var vectors []reg.Register
	for _, r := range []reg.Vec{
		reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7,
		reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14,
	} {
		asm.VXORPS(r.AsX(), r.AsX(), r.AsX())
		vectors = append(vectors, s.vector(r))
	}

	s.sums = vectors[:8]
	s.planes = vectors[8:11]
	s.pending = vectors[11:]
}

// addRows adds the tiles of 1<<power rows, from rows[k+ahead] on, to the planes. It returns the carries, which are
// worth 1<<power each.
func (s *tileSummer) addRows(k reg.Register, ahead, power int) reg.Register {
	if power == 0 {
		return s.load(k, ahead)
	}

	firstHalf := s.addRows(k, ahead, power-1)
	secondHalf := s.addRows(k, ahead+1<<(power-1), power-1)
	s.carrySaveAdd(s.planes[power-1], firstHalf, secondHalf)

	return firstHalf
}

// load loads the vector from the tile of rows[k+ahead].
func (s *tileSummer) load(k reg.Register, ahead int) reg.Register {
	// One earlier result is pending for each set bit of ahead, so this is the first free register.
	tile := s.pending[bits.OnesCount(uint(ahead))]

	offset := asm.GP64()
	asm.MOVLQSX(element(s.rows, k, 0).Offset(4*ahead), offset)
	asm.SHLQ(operand.U8(6), offset) // A tile has 64 bytes.
	asm.VMOVUPS(operand.Mem{Base: s.tiles, Index: offset, Scale: 1, Disp: s.firstByte}, tile)

	return tile
}

// addToCounts widens the byte counters to 32 bits, eight at a time, and adds them to the counts.
func (s *tileSummer) addToCounts(spill operand.Mem) {
	counts := operand.Mem{Base: pointer("counts")}
	scratch := reg.Y15

	for bit, sum := range s.sums {
		asm.VMOVUPS(sum, spill)
		for at := 0; at < int(sum.Size()); at += 8 {
			column := 64*bit + s.firstByte + at
			asm.VPMOVZXBD(spill.Offset(at), scratch)
			asm.VPADDD(counts.Offset(4*column), scratch, scratch)
			asm.VMOVDQU(scratch, counts.Offset(4*column))
		}
	}
}
