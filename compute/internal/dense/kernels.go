// Package dense is the dense linear algebra of the ridge and spectral measures.
//
//	cholesky.go  small linear systems, by Cholesky factorization: start at [RidgeSolver]
//	svd.go       the leading singular vectors of a sparse matrix: start at [SVD]
//	gram.go      products with a sparse matrix and its transpose, for the SVD
//	tall.go      products and orthonormalization of tall dense matrices, for the SVD
//	kernels.go   the two loops that take nearly all the time
//
// The kernels have AVX2 versions, which the program in the generate folder writes. Those add in the same order as the
// portable versions, and neither fuses a multiplication with an addition, so they give the same bits. That is why a
// product is written float64(a*b) here before it is added to: the conversion forbids fusing.
package dense

const (
	// lanes is how many cells addRows takes at a time. It must divide the length of every row that addRows writes.
	lanes = 8
	// Panel is how many columns of a tall matrix are worked on together. It must divide the length of every vector that
	// [Dot] reads.
	Panel = 32
)

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// addRowsPortable adds a linear combination of a matrix's rows to out: for each k in turn, factors[k] times the row
// that starts at cells[rows[k]*stride].
func addRowsPortable(out, cells []float64, stride int, rows []int32, factors []float64) {
	factors = factors[:len(rows)]

	for first := 0; first < len(out); first += lanes {
		// The sums are separate variables, since an array would not be kept in registers.
		o := (*[lanes]float64)(out[first:])
		s0, s1, s2, s3, s4, s5, s6, s7 := o[0], o[1], o[2], o[3], o[4], o[5], o[6], o[7]

		for k, row := range rows {
			r := (*[lanes]float64)(cells[int(row)*stride+first:])
			factor := factors[k]
			s0 += float64(factor * r[0])
			s1 += float64(factor * r[1])
			s2 += float64(factor * r[2])
			s3 += float64(factor * r[3])
			s4 += float64(factor * r[4])
			s5 += float64(factor * r[5])
			s6 += float64(factor * r[6])
			s7 += float64(factor * r[7])
		}

		*o = [lanes]float64{s0, s1, s2, s3, s4, s5, s6, s7}
	}
}

// dotPortable is [Dot]. Like the vector code, it keeps a sum for each column of a panel, and at the end adds the upper
// half of the sums to the lower until one is left.
func dotPortable(x, y []float32) float32 {
	var sums [Panel]float32
	for first := 0; first < len(x); first += Panel {
		a, b := (*[Panel]float32)(x[first:]), (*[Panel]float32)(y[first:])
		for i := range sums {
			sums[i] += float32(a[i] * b[i])
		}
	}

	for half := Panel / 2; half > 0; half /= 2 {
		for i := range half {
			sums[i] += sums[i+half]
		}
	}

	return sums[0]
}

// sequence returns 0, 1, … n−1, which makes addRows take consecutive rows.
func sequence(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}

	return numbers
}
