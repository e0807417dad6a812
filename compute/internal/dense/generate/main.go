// Command generate writes the AVX2 kernels of package dense, with avo.
//
// Each call of an instruction, such as asm.ADDQ, emits that instruction, with its destination last as in Go assembly.
// So a Go loop here is unrolled in the output. Read each kernel beside its portable version, in the parent folder's
// kernels.go: the two must add in the same order.
package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vectorBytes       = 32
	float64sPerVector = vectorBytes / 8
	float32sPerVector = vectorBytes / 4
)

func main() {
	asm.ConstraintExpr("!purego")

	addRows()
	dot()

	asm.Generate()
}

// base loads the address of a slice parameter's first element.
func base(slice string) reg.Register { return asm.Load(asm.Param(slice).Base(), asm.GP64()) }

// length loads the length of a slice parameter.
func length(slice string) reg.Register { return asm.Load(asm.Param(slice).Len(), asm.GP64()) }

// vectorAt is the address of the i-th vector from a pointer.
func vectorAt(pointer reg.Register, i int) operand.Mem {
	return operand.Mem{Base: pointer, Disp: i * vectorBytes}
}

// rowAdder holds the registers of addRowsAVX2. The pointers out and cells move right as columns are finished.
type rowAdder struct {
	out, columnsLeft reg.Register
	cells, stride    reg.Register
	rows, rowCount   reg.Register
	factors          reg.Register
}

// addRows keeps a block of out in registers while every row is added to it. It takes the widest blocks first.
func addRows() {
	asm.TEXT("addRowsAVX2", asm.NOSPLIT, "func(out, cells []float64, stride int, rows []int32, factors []float64)")
	asm.Pragma("noescape")
	asm.Doc("addRowsAVX2 is addRowsPortable without its checks of bounds.")
	adder := rowAdder{
		out:         base("out"),
		columnsLeft: length("out"),
		cells:       base("cells"),
		stride:      asm.Load(asm.Param("stride"), asm.GP64()),
		rows:        base("rows"),
		rowCount:    length("rows"),
		factors:     base("factors"),
	}

	// The loop over the rows tests at its end, so with no rows it must be skipped. That label is the very last.
	asm.TESTQ(adder.rowCount, adder.rowCount)
	asm.JZ(operand.LabelRef("below2"))

	for _, vectors := range []int{8, 6, 4, 2} {
		adder.addBlocks(vectors)
	}

	asm.VZEROUPPER()
	asm.RET()
}

// addBlocks finishes blocks of so many vectors, until fewer columns than that are left.
func (a rowAdder) addBlocks(vectors int) {
	label := func(name string) string { return fmt.Sprint(name, vectors) }

	asm.Label(label("block"))
	asm.CMPQ(a.columnsLeft, operand.U8(float64sPerVector*vectors))
	asm.JL(operand.LabelRef(label("below")))

	sums := make([]reg.VecVirtual, vectors)
	for i := range sums {
		sums[i] = asm.YMM()
		asm.VMOVUPD(vectorAt(a.out, i), sums[i])
	}
	a.addAllRows(sums, label("row"))
	for i, sum := range sums {
		asm.VMOVUPD(sum, vectorAt(a.out, i))
	}

	asm.ADDQ(operand.U32(vectors*vectorBytes), a.out)
	asm.ADDQ(operand.U32(vectors*vectorBytes), a.cells)
	asm.SUBQ(operand.U8(float64sPerVector*vectors), a.columnsLeft)
	asm.JMP(operand.LabelRef(label("block")))
	asm.Label(label("below"))
}

// addAllRows emits the loop that adds each row's block, times its factor, to sums.
func (a rowAdder) addAllRows(sums []reg.VecVirtual, label string) {
	k, row, factor := asm.GP64(), asm.GP64(), asm.YMM()
	asm.XORQ(k, k)
	asm.Label(label)

	// row = &cells[rows[k]*stride]
	asm.MOVLQSX(operand.Mem{Base: a.rows, Index: k, Scale: 4}, row)
	asm.IMULQ(a.stride, row)
	asm.LEAQ(operand.Mem{Base: a.cells, Index: row, Scale: 8}, row)

	asm.VBROADCASTSD(operand.Mem{Base: a.factors, Index: k, Scale: 8}, factor)
	for i, sum := range sums {
		product := asm.YMM()
		asm.VMULPD(vectorAt(row, i), factor, product)
		asm.VADDPD(product, sum, sum)
	}

	asm.INCQ(k)
	asm.CMPQ(k, a.rowCount)
	asm.JL(operand.LabelRef(label))
}

// dot keeps a sum for each of a panel's 32 columns, in four vectors.
func dot() {
	asm.TEXT("dotAVX2", asm.NOSPLIT, "func(x, y []float32) float32")
	asm.Pragma("noescape")
	asm.Doc("dotAVX2 is dotPortable without its checks of bounds.")
	x, left := base("x"), length("x")
	y := base("y")

	sums := []reg.VecVirtual{asm.YMM(), asm.YMM(), asm.YMM(), asm.YMM()}
	for _, sum := range sums {
		asm.VXORPS(sum, sum, sum)
	}

	asm.Label("panel")
	asm.SUBQ(operand.U8(float32sPerVector*len(sums)), left)
	asm.JL(operand.LabelRef("fold"))
	for i, sum := range sums {
		product := asm.YMM()
		asm.VMOVUPS(vectorAt(x, i), product)
		asm.VMULPS(vectorAt(y, i), product, product)
		asm.VADDPS(product, sum, sum)
	}
	asm.ADDQ(operand.U32(len(sums)*vectorBytes), x)
	asm.ADDQ(operand.U32(len(sums)*vectorBytes), y)
	asm.JMP(operand.LabelRef("panel"))

	asm.Label("fold")
	total := addHalves(sums)
	asm.VZEROUPPER()
	asm.Store(total, asm.ReturnIndex(0))
	asm.RET()
}

// addHalves adds the upper half of 32 sums to the lower, again and again. It returns a register with the total in its
// lowest lane.
func addHalves(sums []reg.VecVirtual) reg.Register {
	// From 32 sums to 16, and to 8.
	asm.VADDPS(sums[2], sums[0], sums[0])
	asm.VADDPS(sums[3], sums[1], sums[1])
	asm.VADDPS(sums[1], sums[0], sums[0])

	// To 4, to 2 and to 1.
	low, high := sums[0].AsX(), asm.XMM()
	asm.VEXTRACTF128(operand.U8(1), sums[0], high)
	asm.VADDPS(high, low, low)
	asm.VMOVHLPS(low, low, high)
	asm.VADDPS(high, low, low)
	asm.VMOVSHDUP(low, high)
	asm.VADDSS(high, low, low)

	return low
}
