// Command generate writes the assembly of package simd, with avo.
//
// Each call of an instruction, such as asm.ADDQ, emits that instruction, with its destination last as in Go assembly.
// So a Go loop here is unrolled in the output, and only [loop] makes one that runs there. asm.GP64 and asm.YMM return
// virtual registers, which avo allocates.
//
// Read each kernel beside its portable version, in the parent folder's portable.go.
package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	asm.ConstraintExpr("!purego")

	sumTilesAVX512()
	sumTilesAVX2()
	increment()
	estimateAll()
	groupMaxima()
	countAbove()
	above()
	countSmaller()

	asm.Generate()
}

// begin starts a function. Its comment is its name followed by doc.
func begin(name, signature, doc string) {
	asm.TEXT(name, asm.NOSPLIT, signature)
	asm.Pragma("noescape")
	asm.Doc(name + " " + doc)
}

// end returns from a function that used vectors. It zeroes their upper halves, which would slow down later SSE code.
func end() {
	asm.VZEROUPPER()
	asm.RET()
}

// pointer loads a parameter that is a pointer.
func pointer(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

// scalar loads a parameter of at most 32 bits.
func scalar(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP32()) }

// base loads the address of a slice parameter's first element.
func base(slice string) reg.Register { return asm.Load(asm.Param(slice).Base(), asm.GP64()) }

// length loads the length of a slice parameter.
func length(slice string) reg.Register { return asm.Load(asm.Param(slice).Len(), asm.GP64()) }

// element is the address of base[index], for elements of four bytes, plus some whole vectors of 32 bytes.
func element(base, index reg.Register, vectors int) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: 4, Disp: 32 * vectors}
}

// constant returns a register that holds value.
func constant(value uint32) reg.Register {
	r := asm.GP32()
	asm.MOVL(operand.U32(value), r)

	return r
}

// counter returns a register that holds 0.
func counter() reg.Register {
	r := asm.GP64()
	asm.XORQ(r, r)

	return r
}

// broadcast returns a vector with a 32-bit value in all eight lanes.
func broadcast(value reg.Register) reg.VecVirtual {
	v := asm.YMM()
	asm.VMOVD(value, v.AsX())
	asm.VPBROADCASTD(v.AsX(), v)

	return v
}

// zeroed returns n vector registers that hold 0.
func zeroed(n int) []reg.VecVirtual {
	all := make([]reg.VecVirtual, n)
	for i := range all {
		all[i] = asm.YMM()
		asm.VXORPS(all[i].AsX(), all[i].AsX(), all[i].AsX())
	}

	return all
}

// loop emits "for index := first; index < limit; index += step { body }". A first of nil stands for 0. The label must
// be unique in its function.
func loop(label string, first, limit reg.Register, step operand.Op, body func(index reg.Register)) {
	index := asm.GP64()
	if first == nil {
		asm.XORQ(index, index)
	} else {
		asm.MOVQ(first, index)
	}
	asm.JMP(operand.LabelRef(label + "test"))

	asm.Label(label)
	body(index)
	asm.ADDQ(step, index)

	asm.Label(label + "test")
	asm.CMPQ(index, limit)
	asm.JL(operand.LabelRef(label))
}
