package dense

import (
	"math"
	"slices"
)

// TriangleSize returns the number of cells on and above the diagonal of a square matrix of n rows.
func TriangleSize(n int) int { return n * (n + 1) / 2 }

// square is a small n×n matrix in row-major order. Its rows are padded to stride, a multiple of lanes, and may have
// further columns in the padding.
type square struct {
	n, stride int
	cells     []float64
	sequence  []int32   // 0, 1, … up to n−1 at least, for addRows
	factors   []float64 // scratch space for addRows
}

// reset makes s a matrix of zeros with n rows and at least the given number of columns.
func (s *square) reset(n, columns int) {
	s.n = n
	s.stride = roundUp(columns, lanes)
	s.cells = slices.Grow(s.cells[:0], n*s.stride)[:n*s.stride]
	clear(s.cells)

	if len(s.sequence) < n {
		s.sequence = sequence(n)
		s.factors = make([]float64, n)
	}
}

func (s *square) row(i int) []float64 { return s.cells[i*s.stride:][:s.stride] }

// cholesky replaces the upper triangle of a positive semidefinite matrix by its Cholesky factor U, such that the matrix
// is UᵀU. Any further column y becomes U⁻ᵀy, so forward substitution comes for free.
//
// A row that depends on those before it, as far as rounding lets one tell, becomes zero.
func (s *square) cholesky() {
	const minPivot = 1e-13 // as a share of the row's original diagonal

	for i := range s.n {
		row := s.row(i)
		diagonal := row[i]

		// Subtract U[k][i] times each earlier row k. The kernel must start at a multiple of lanes, so it also writes a
		// few cells left of the diagonal, which are zeroed again.
		factors := s.factors[:i]
		for k := range factors {
			factors[k] = -s.cells[k*s.stride+i]
		}
		first := i / lanes * lanes
		addRows(row[first:], s.cells[first:], s.stride, s.sequence[:i], factors)
		clear(row[first:i])

		upper := row[i:]
		pivot := upper[0]
		if pivot <= minPivot*diagonal {
			clear(upper)
			continue
		}

		scale := 1 / math.Sqrt(pivot)
		for k := range upper {
			upper[k] *= scale
		}
	}
}

// upperInverse returns the inverse of an upper triangular matrix U, by back substitution. Its row is zero wherever U's
// is.
func (s *square) upperInverse() *square {
	inverse := new(square)
	inverse.reset(s.n, s.n)

	// Row i of the inverse is (eᵢ − Σ U[i][k] · its row k, for k > i) / U[i][i]. It is summed with the sign reversed,
	// so that the row of U can serve as the factors.
	for i := s.n - 1; i >= 0; i-- {
		if pivot := s.row(i)[i]; pivot > 0 {
			row := inverse.row(i)
			row[i] = -1
			addRows(row, inverse.cells, inverse.stride, inverse.sequence[i+1:], s.row(i)[i+1:])
			for k := range row {
				row[k] /= -pivot
			}
		}
	}

	return inverse
}

// RidgeSolver is scratch space for solving small systems, one at a time.
type RidgeSolver struct{ system square }

// SolverBytes returns the memory that a [RidgeSolver] takes for systems of up to n unknowns.
func SolverBytes(n int) int64 { return 8 * int64(n+2) * int64(roundUp(n+1, lanes)) }

// Solve replaces y by the w for which (H + λI)·w = y. H is positive semidefinite, and triangle begins with
// its rows, each from the diagonal on.
func (r *RidgeSolver) Solve(triangle []float64, lambda float64, y []float64) {
	n := len(y)

	// The augmented matrix is H + λI, with y as one more column.
	s := &r.system
	s.reset(n, n+1)
	for i := range n {
		row := s.row(i)
		copied := copy(row[i:n], triangle)
		triangle = triangle[copied:]
		row[i] += lambda
		row[n] = y[i]
	}

	// That leaves U, with U⁻ᵀy in the last column. Back substitution then solves U·w = U⁻ᵀy.
	s.cholesky()
	for i := n - 1; i >= 0; i-- {
		row := s.row(i)
		remainder := row[n]
		for k := n - 1; k > i; k-- {
			remainder -= float64(row[k] * y[k])
		}

		if row[i] > 0 {
			y[i] = remainder / row[i]
		} else {
			y[i] = 0
		}
	}
}
