//go:build !amd64 || purego

package dense

// addRows is addRowsPortable, in the fastest version that this processor runs.
func addRows(out, cells []float64, stride int, rows []int32, factors []float64) {
	addRowsPortable(out, cells, stride, rows, factors)
}

// Dot returns the dot product of two vectors of one length, a multiple of [Panel].
func Dot(x, y []float32) float32 { return dotPortable(x, y) }
