// Command generate writes the AVX2 kernels of package neural, with avo.
//
// Each call of an instruction, such as asm.ADDQ, emits that instruction, with its destination last as in Go assembly.
// So a Go loop here is unrolled in the output. Read each kernel beside its portable version, in the parent folder's
// kernels.go: the two must add in the same order.
package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes       = 8
	vectorBytes = 32
	hitBytes    = 16

	// These are as in the parent package.
	codeShift = 20
	codeBias  = (127 - 12) << 3
	logUnit   = 1.0 / (1 << 19)
	rowUnit   = 4
)

func main() {
	asm.ConstraintExpr("!purego")

	addHits()
	logs()
	widen()
	gate()
	mulAdd()

	asm.Generate()
}

func begin(name, signature string) {
	asm.TEXT(name+"AVX2", asm.NOSPLIT, signature)
	asm.Pragma("noescape")
	asm.Doc(name + "AVX2 is " + name + "Portable without its checks of bounds.")
}

func end() {
	asm.Label("done")
	asm.VZEROUPPER()
	asm.RET()
}

func scalar(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

func base(slice string) reg.Register { return asm.Load(asm.Param(slice).Base(), asm.GP64()) }

func length(slice string) reg.Register { return asm.Load(asm.Param(slice).Len(), asm.GP64()) }

func vectorAt(pointer reg.Register, i int) operand.Mem {
	return operand.Mem{Base: pointer, Disp: i * vectorBytes}
}

// floatsAt is the address of the floats from an index on.
func floatsAt(pointer, index reg.Register) operand.Mem {
	return operand.Mem{Base: pointer, Index: index, Scale: 4}
}

// constant returns a vector with these bits in every lane.
func constant(bits uint32) reg.VecVirtual {
	word, vector := asm.GP32(), asm.YMM()
	asm.MOVL(operand.U32(bits), word)
	asm.VMOVD(word, vector.AsX())
	asm.VPBROADCASTD(vector.AsX(), vector)

	return vector
}

func addHits() {
	begin("addHits", "func(features []float32, hits *int64, count int, weights *[8]float32)")
	features, hit, count, weightsAt := base("features"), scalar("hits"), scalar("count"), scalar("weights")
	bias := constant(codeBias)

	var weights [lanes]reg.VecVirtual
	for i := range weights {
		weights[i] = asm.YMM()
		asm.VBROADCASTSS(operand.Mem{Base: weightsAt, Disp: 4 * i}, weights[i])
	}

	asm.Label("hit")
	row, values := asm.GP64(), asm.YMM()
	asm.MOVQ(operand.Mem{Base: hit}, row)
	asm.LEAQ(floatsAt(features, row), row)
	asm.VPMOVZXBD(operand.Mem{Base: hit, Disp: 8}, values)
	asm.VPADDD(bias, values, values)
	asm.VPSLLD(operand.U8(codeShift), values, values)

	for group, weight := range weights {
		product := asm.YMM()
		asm.VMULPS(weight, values, product)
		if group < lanes-1 {
			asm.VADDPS(vectorAt(row, group), product, product)
		} else {
			asm.VMAXPS(vectorAt(row, group), product, product)
		}
		asm.VMOVUPS(product, vectorAt(row, group))
	}

	asm.ADDQ(operand.U8(hitBytes), hit)
	asm.DECQ(count)
	asm.JNZ(operand.LabelRef("hit"))
	end()
}

// eachVector emits a loop over cells that form rows of a width. The body gets a vector's first cell and its column.
func eachVector(cells, width reg.Register, body func(cell, column reg.Register)) {
	cell, column := asm.GP64(), asm.GP64()
	asm.XORQ(cell, cell)

	asm.Label("row")
	asm.CMPQ(cell, cells)
	asm.JGE(operand.LabelRef("done"))
	asm.XORQ(column, column)

	asm.Label("vector")
	body(cell, column)
	asm.ADDQ(operand.U8(lanes), cell)
	asm.ADDQ(operand.U8(lanes), column)
	asm.CMPQ(column, width)
	asm.JL(operand.LabelRef("vector"))
	asm.JMP(operand.LabelRef("row"))
}

func logs() {
	begin("logs", "func(rows, low, high []float32)")
	rows, low, high := base("rows"), base("low"), base("high")
	one, unit := constant(math.Float32bits(1)), constant(math.Float32bits(logUnit))

	eachVector(length("rows"), length("low"), func(cell, column reg.Register) {
		x := asm.YMM()
		asm.VADDPS(floatsAt(rows, cell), one, x)
		asm.VPSUBD(one, x, x)
		asm.VCVTDQ2PS(x, x)
		asm.VMULPS(unit, x, x)
		asm.VMAXPS(floatsAt(low, column), x, x)
		asm.VMINPS(floatsAt(high, column), x, x)
		asm.VMOVUPS(x, floatsAt(rows, cell))
	})
	end()
}

func widen() {
	begin("widen", "func(rows []float32, bytes []uint8, scales, shifts []float32)")
	rows, bytes, scales, shifts := base("rows"), base("bytes"), base("scales"), base("shifts")

	eachVector(length("bytes"), length("scales"), func(cell, column reg.Register) {
		x := asm.YMM()
		asm.VPMOVZXBD(operand.Mem{Base: bytes, Index: cell, Scale: 1}, x)
		asm.VCVTDQ2PS(x, x)
		asm.VMULPS(floatsAt(scales, column), x, x)
		asm.VADDPS(floatsAt(shifts, column), x, x)
		asm.VMOVUPS(x, floatsAt(rows, cell))
	})
	end()
}

func gate() {
	const lessThan = 1

	begin("gate", "func(values, gates []float32)")
	values, gates, cells := base("values"), base("gates"), length("gates")
	zero := constant(0)

	eachVector(cells, cells, func(cell, _ reg.Register) {
		x := asm.YMM()
		asm.VCMPPS(operand.U8(lessThan), floatsAt(gates, cell), zero, x)
		asm.VANDPS(floatsAt(values, cell), x, x)
		asm.VMOVUPS(x, floatsAt(values, cell))
	})
	end()
}

// product holds the registers of mulAddAVX2. Strides are in bytes, and a and c move down as rows are finished.
type product struct {
	c, a, b, bEnd           reg.Register
	rowBytes, column        reg.Register // of b and c
	rowStride, columnStride reg.Register // of a
}

// mulAdd keeps a block of c, of rowUnit rows and two vectors, in registers while it goes down b.
func mulAdd() {
	begin("mulAdd", "func(c, a, b []float32, columns, rowStride, columnStride int)")
	p := product{
		c: base("c"), a: base("a"), b: base("b"), bEnd: length("b"), column: asm.GP64(),
		rowBytes: scalar("columns"), rowStride: scalar("rowStride"), columnStride: scalar("columnStride"),
	}
	cEnd := length("c")
	asm.LEAQ(floatsAt(p.c, cEnd), cEnd)
	asm.LEAQ(floatsAt(p.b, p.bEnd), p.bEnd)
	for _, stride := range []reg.Register{p.rowBytes, p.rowStride, p.columnStride} {
		asm.SHLQ(operand.U8(2), stride)
	}

	asm.Label("rows")
	asm.XORQ(p.column, p.column)

	asm.Label("block")
	p.block()
	asm.ADDQ(operand.U8(2*vectorBytes), p.column)
	asm.CMPQ(p.column, p.rowBytes)
	asm.JL(operand.LabelRef("block"))

	asm.LEAQ(operand.Mem{Base: p.a, Index: p.rowStride, Scale: rowUnit}, p.a)
	asm.LEAQ(operand.Mem{Base: p.c, Index: p.rowBytes, Scale: rowUnit}, p.c)
	asm.CMPQ(p.c, cEnd)
	asm.JB(operand.LabelRef("rows"))
	end()
}

func (p product) block() {
	var sums [rowUnit][2]reg.VecVirtual
	p.eachVectorOfBlock(func(row, half int, at operand.Mem) {
		sums[row][half] = asm.YMM()
		asm.VMOVUPS(at, sums[row][half])
	})

	// An address can only scale its index by a power of two, so the third and fourth rows of a get their own pointer.
	upper, lower, bRow := asm.GP64(), asm.GP64(), asm.GP64()
	asm.MOVQ(p.a, upper)
	asm.LEAQ(operand.Mem{Base: p.a, Index: p.rowStride, Scale: 2}, lower)
	asm.LEAQ(operand.Mem{Base: p.b, Index: p.column, Scale: 1}, bRow)
	factors := [rowUnit]operand.Mem{
		{Base: upper},
		{Base: upper, Index: p.rowStride, Scale: 1},
		{Base: lower},
		{Base: lower, Index: p.rowStride, Scale: 1},
	}

	asm.Label("depth")
	halves := [2]reg.VecVirtual{asm.YMM(), asm.YMM()}
	for half, vector := range halves {
		asm.VMOVUPS(vectorAt(bRow, half), vector)
	}
	for row, at := range factors {
		factor := asm.YMM()
		asm.VBROADCASTSS(at, factor)
		for half, vector := range halves {
			term := asm.YMM()
			asm.VMULPS(vector, factor, term)
			asm.VADDPS(term, sums[row][half], sums[row][half])
		}
	}
	asm.ADDQ(p.columnStride, upper)
	asm.ADDQ(p.columnStride, lower)
	asm.ADDQ(p.rowBytes, bRow)
	asm.CMPQ(bRow, p.bEnd)
	asm.JB(operand.LabelRef("depth"))

	p.eachVectorOfBlock(func(row, half int, at operand.Mem) { asm.VMOVUPS(sums[row][half], at) })
}

func (p product) eachVectorOfBlock(emit func(row, half int, at operand.Mem)) {
	cRow := asm.GP64()
	asm.LEAQ(operand.Mem{Base: p.c, Index: p.column, Scale: 1}, cRow)
	for row := range rowUnit {
		emit(row, 0, vectorAt(cRow, 0))
		emit(row, 1, vectorAt(cRow, 1))
		asm.ADDQ(p.rowBytes, cRow)
	}
}
