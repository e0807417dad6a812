//go:build !purego

package dense

import "golang.org/x/sys/cpu"

//go:generate go run ./generate -out avx2_amd64.s -stubs avx2_amd64.go -pkg dense

// addRows is addRowsPortable, in the fastest version that this processor runs.
func addRows(out, cells []float64, stride int, rows []int32, factors []float64) {
	if cpu.X86.HasAVX2 {
		addRowsAVX2(out, cells, stride, rows, factors[:len(rows)])
		return
	}
	addRowsPortable(out, cells, stride, rows, factors)
}

// Dot returns the dot product of two vectors of one length, a multiple of [Panel].
func Dot(x, y []float32) float32 {
	if cpu.X86.HasAVX2 {
		return dotAVX2(x, y[:len(x)])
	}
	return dotPortable(x, y)
}
