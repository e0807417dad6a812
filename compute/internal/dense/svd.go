package dense

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// SVD finds the leading singular vectors of a sparse matrix, by Chebyshev-filtered subspace iteration.
//
// The singular vectors on one side of a matrix S are the eigenvectors of G = S·Sᵀ, and the singular values are the
// square roots of its eigenvalues. So it takes a few more random vectors than are wanted, from a fixed seed. Several
// times over, it multiplies them by a polynomial of G that favors the large eigenvalues, and orthonormalizes them. At
// the end it finds the best eigenvectors within their span.
//
// Where singular values crowd around the last one wanted, the last vectors are a mixture of theirs.
type SVD struct {
	// Matrix and Transpose are the two forms of one matrix, whose singular values must be at most 1.
	Matrix, Transpose Sparse
	Parallel          Parallel
	Progress          func(done float64)
}

// oversampling is the fewest extra vectors, which speed up the convergence of the last ones wanted.
const oversampling = 16

// SVDBytes returns the memory that [SVD.RightVectors] takes for a matrix of that shape, with its result.
func SVDBytes(rows, columns, count int) int64 {
	// The small square matrices of the Rayleigh–Ritz step, and the partial sums of addInnerProducts.
	const squares, partialRows = 5, shards * Panel

	short, long := int64(min(rows, columns)), int64(max(rows, columns))
	count = min(count, rows, columns)
	width := int64(roundUp(count+oversampling, Panel))

	basis := short * width
	panels := (2*short + long) * Panel
	small := (squares*width + partialRows) * width
	result := int64(columns) * int64(roundUp(count, Panel))

	return 8*(basis+panels+small) + 4*result
}

// RightVectors returns the leading right singular vectors, as the columns of a matrix in rows of the given
// width, a multiple of [Panel]. The columns beyond count, or beyond the rank, are zero.
func (s SVD) RightVectors(count int) (cells []float32, width int, err error) {
	// The iteration works on whichever side has the shorter vectors.
	short, long := s.Transpose, s.Matrix
	if s.iteratesOnLeft() {
		short, long = long, short
	}
	g := newGram(short, long, s.Parallel)

	count = min(count, short.rows())
	basis := newTall(short.rows(), roundUp(count+oversampling, Panel))
	if err := s.randomize(basis); err != nil {
		return nil, 0, err
	}
	if err := s.iterate(g, basis); err != nil {
		return nil, 0, err
	}

	eigenvalues, err := s.rayleighRitz(g, basis)
	if err != nil {
		return nil, 0, err
	}

	return s.toRightVectors(g, basis, eigenvalues[:count])
}

// iteratesOnLeft reports whether the iteration finds the left singular vectors, rather than the right ones.
func (s SVD) iteratesOnLeft() bool { return s.Matrix.rows() < s.Transpose.rows() }

// randomize fills basis with numbers from −1 to 1. Each row has its own seed, so they do not depend on the workers.
func (s SVD) randomize(basis tall) error {
	return s.Parallel(basis.rows, func() func(int32) {
		return func(row int32) {
			var random rand.PCG
			random.Seed(uint64(row)*0x9e3779b97f4a7c15, 1)

			cells := basis.row(row)
			for i := range cells {
				cells[i] = float64(int64(random.Uint64())) / (1 << 63)
			}
		}
	})
}

// iterate turns the columns of basis into orthonormal ones that span the leading eigenvectors of G.
func (s SVD) iterate(g *gram, basis tall) error {
	const minCutoff, maxCutoff = 1e-3, 0.9

	rounds := filterRounds(basis)
	for round := range rounds + 1 {
		// Round 0 knows nothing of the eigenvalues yet, and is one plain multiplication. Each later round damps those
		// below the least that the basis has captured.
		cutoff := 0.0
		if round > 0 {
			least, err := g.leastEigenvalue(basis)
			if err != nil {
				return err
			}
			cutoff = min(max(least, minCutoff), maxCutoff)
		}

		for first := 0; first < basis.width; first += Panel {
			if err := g.filter(basis, first, cutoff); err != nil {
				return err
			}
			s.reportRound(basis, round, first)
		}

		if err := basis.orthonormalize(s.Parallel); err != nil {
			return err
		}
	}

	// Cholesky QR loses accuracy on nearly dependent columns, and a second pass restores it.
	return basis.orthonormalize(s.Parallel)
}

// reportRound reports that a round has reached the panel at column first. Making the result counts as the last round.
func (s SVD) reportRound(basis tall, round, first int) {
	s.Progress((float64(round) + float64(first)/float64(basis.width)) / float64(filterRounds(basis)+2))
}

// filterRounds returns how often to filter and orthonormalize. The singular values of a large matrix crowd, so
// that further rounds would mostly trade one of the last vectors for another as good.
func filterRounds(basis tall) int {
	if basis.rows > 2048 {
		return 2
	}
	return 4
}

// rayleighRitz rotates the orthonormal columns of a basis B into the best eigenvectors of G within their span, and
// returns the eigenvalues, largest first. The rotation is the eigenvectors of the small matrix BᵀGB.
func (s SVD) rayleighRitz(g *gram, basis tall) ([]float64, error) {
	n := basis.width

	var projected square
	projected.reset(n, n)
	for first := 0; first < n; first += Panel {
		if err := g.apply(g.spare, g.load(basis, first), 1, 0, 0); err != nil {
			return nil, err
		}
		if err := addInnerProducts(s.Parallel, &projected, first, g.spare, basis); err != nil {
			return nil, err
		}
	}

	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, projected.cells), true) {
		return nil, errors.New("the singular vectors did not converge: try another number of them")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	ascending := eigen.Values(nil)

	// The library puts the smallest first, so both are reversed. The rotation takes over the projection's memory.
	rotation := &projected
	values := make([]float64, n)
	for column := range n {
		values[column] = ascending[n-1-column]
		for row := range n {
			rotation.row(row)[column] = vectors.At(row, n-1-column)
		}
	}

	if err := basis.multiplyBy(s.Parallel, rotation, full); err != nil {
		return nil, err
	}

	return values, nil
}

// toRightVectors returns a right singular vector for each of the eigenvalues, in the form of [SVD.RightVectors]. If the
// columns of basis are left singular vectors u, each right one is Sᵀu divided by its singular value.
func (s SVD) toRightVectors(g *gram, basis tall, eigenvalues []float64) (cells []float32, width int, err error) {
	width = roundUp(len(eigenvalues), Panel)
	cells = make([]float32, s.Transpose.rows()*width)

	for first := 0; first < len(eigenvalues); first += Panel {
		panel := g.load(basis, first)
		if s.iteratesOnLeft() {
			if err := g.multiplyByTranspose(panel); err != nil {
				return nil, 0, err
			}
			panel = g.halfway
		}
		s.reportRound(basis, filterRounds(basis)+1, first)

		scales := s.panelScales(eigenvalues[first:])
		for row := range panel.rows {
			for i, value := range panel.row(int32(row)) {
				cells[row*width+first+i] = float32(value * scales[i])
			}
		}
	}

	return cells, width, nil
}

// panelScales returns the factors that give a panel's right vectors a length of 1, given their descending eigenvalues.
// The factor is 0 for a column that has no eigenvalue, or one that is 0 but for rounding.
func (s SVD) panelScales(eigenvalues []float64) [Panel]float64 {
	const minEigenvalue = 1e-9

	var scales [Panel]float64
	for i := 0; i < min(Panel, len(eigenvalues)) && eigenvalues[i] > minEigenvalue; i++ {
		if s.iteratesOnLeft() {
			scales[i] = 1 / math.Sqrt(eigenvalues[i])
		} else {
			scales[i] = 1
		}
	}

	return scales
}
