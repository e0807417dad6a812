package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// incrementer holds the registers of incrementAMD64.
type incrementer struct {
	counts, tracked reg.Register
	starts, columns reg.Register
	rows, rowCount  reg.Register
	trackAt         reg.Register
	trackedCount    reg.Register
}

// increment emits the kernel that counts the columns of some rows. It uses no vectors: it beats the Go version by
// prefetching and by using the carry flag, which Go cannot ask for.
func increment() {
	begin("incrementAMD64",
		"func(counts *uint8, tracked *int32, starts []int, columns []uint16, rows []int32, trackAt uint8) int",
		"is incrementPortable without its checks of bounds.")
	in := incrementer{
		counts:       pointer("counts"),
		tracked:      pointer("tracked"),
		starts:       base("starts"),
		columns:      base("columns"),
		rows:         base("rows"),
		rowCount:     length("rows"),
		trackAt:      scalar("trackAt"),
		trackedCount: counter(),
	}

	loop("row", nil, in.rowCount, operand.U8(1), in.countRow)

	asm.Store(in.trackedCount, asm.ReturnIndex(0))
	asm.RET()
}

// countRow counts the columns of rows[k].
func (in incrementer) countRow(k reg.Register) {
	at, last := asm.GP64(), asm.GP64()

	// Prefetch the start of the row four ahead, and four cache lines of columns of the row two ahead.
	asm.PREFETCHT0(in.startOf(k, 4))
	asm.MOVQ(in.startOf(k, 2), at)
	for line := range 4 {
		asm.PREFETCHT0(operand.Mem{Base: in.columns, Index: at, Scale: 2, Disp: 64 * line})
	}

	start := in.startOf(k, 0)
	asm.MOVQ(start, at)
	asm.MOVQ(start.Offset(8), last)
	asm.DECQ(last)

	// Count two columns at a time.
	asm.JMP(operand.LabelRef("pairtest"))
	asm.Label("pair")
	in.countColumn(at, 0)
	in.countColumn(at, 1)
	asm.ADDQ(operand.U8(2), at)
	asm.Label("pairtest")
	asm.CMPQ(at, last)
	asm.JL(operand.LabelRef("pair"))

	// One is left if at has stopped exactly on the last.
	asm.JG(operand.LabelRef("even"))
	in.countColumn(at, 0)
	asm.Label("even")
}

// startOf returns the address of starts[rows[k+ahead]], or of starts[rows[k]] if there are not so many rows.
func (in incrementer) startOf(k reg.Register, ahead int) operand.Mem {
	row := asm.GP64()
	asm.LEAQ(operand.Mem{Base: k, Disp: ahead}, row)
	asm.CMPQ(row, in.rowCount)
	asm.CMOVQGE(k, row)
	asm.MOVLQSX(element(in.rows, row, 0), row)

	return operand.Mem{Base: in.starts, Index: row, Scale: 8}
}

// countColumn increments the count of columns[at+ahead], and tracks the column if that reaches trackAt.
func (in incrementer) countColumn(at reg.Register, ahead int) {
	column, count := asm.GP64(), asm.GP32()
	asm.MOVWLZX(operand.Mem{Base: in.columns, Index: at, Scale: 2, Disp: 2 * ahead}, column.As32())

	address := operand.Mem{Base: in.counts, Index: column, Scale: 1}
	asm.MOVBLZX(address, count)
	asm.MOVL(column.As32(), element(in.tracked, in.trackedCount, 0))
	asm.INCL(count)
	asm.MOVB(count.As8(), address)

	// count XOR trackAt is below 1 only if they are equal. The comparison then sets the carry, which is added on.
	asm.XORL(in.trackAt, count)
	asm.CMPL(count, operand.U8(1))
	asm.ADCQ(operand.U8(0), in.trackedCount)
}
