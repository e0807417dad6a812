package dense

import "math"

// Sparse is a sparse matrix in compressed sparse row (CSR) form, to be used together with its transpose. A cell that is
// present is the product of its row's scale and its column's, which is a row's scale in the transpose.
type Sparse struct {
	Starts  []int
	Columns []int32
	Scales  []float64 // by row
}

func (s Sparse) rows() int { return len(s.Starts) - 1 }

// gram multiplies by the Gram matrix G = S·Sᵀ of a sparse matrix S, without forming G. It takes one panel of columns at
// a time, so that the rows among which it jumps are small enough for the cache.
type gram struct {
	short    Sparse // S, which has no more rows than columns
	long     Sparse // Sᵀ
	parallel Parallel

	// Each of these is one panel wide.
	panel, spare tall // as tall as S
	halfway      tall // as tall as Sᵀ: the product Sᵀ·x
}

func newGram(short, long Sparse, parallel Parallel) *gram {
	return &gram{
		short:    short,
		long:     long,
		parallel: parallel,
		panel:    newTall(short.rows(), Panel),
		spare:    newTall(short.rows(), Panel),
		halfway:  newTall(long.rows(), Panel),
	}
}

// load copies the panel of basis that begins at column first to g.panel, and returns that.
func (g *gram) load(basis tall, first int) tall {
	for row := range int32(basis.rows) {
		copy(g.panel.row(row), basis.row(row)[first:])
	}

	return g.panel
}

// multiply computes m·x for a panel x, and hands each row of the product to finish.
func (g *gram) multiply(m, transpose Sparse, x tall, finish func(row int32, product *[Panel]float64)) error {
	const blockRows = 16 // One row is too little work to hand out.

	return g.parallel((m.rows()+blockRows-1)/blockRows, func() func(int32) {
		var factors []float64
		var product [Panel]float64

		return func(block int32) {
			for row := int(block) * blockRows; row < min(int(block+1)*blockRows, m.rows()); row++ {
				columns := m.Columns[m.Starts[row]:m.Starts[row+1]]
				factors = factors[:0]
				for _, column := range columns {
					factors = append(factors, m.Scales[row]*transpose.Scales[column])
				}

				clear(product[:])
				addRows(product[:], x.cells, Panel, columns, factors)
				finish(int32(row), &product)
			}
		}
	})
}

// multiplyByTranspose sets g.halfway to Sᵀ·x.
func (g *gram) multiplyByTranspose(x tall) error {
	return g.multiply(g.long, g.short, x, func(row int32, product *[Panel]float64) {
		copy(g.halfway.row(row), product[:])
	})
}

// apply sets out to a·G·x + b·x + c·out.
func (g *gram) apply(out, x tall, a, b, c float64) error {
	if err := g.multiplyByTranspose(x); err != nil {
		return err
	}

	return g.multiply(g.short, g.long, g.halfway, func(row int32, product *[Panel]float64) {
		outRow, xRow := (*[Panel]float64)(out.row(row)), (*[Panel]float64)(x.row(row))
		for i := range outRow {
			outRow[i] = float64(a*product[i]) + float64(b*xRow[i]) + float64(c*outRow[i])
		}
	})
}

// leastEigenvalue estimates the least eigenvalue of G that an orthonormal basis has captured. The estimate is the mean
// Rayleigh quotient, xᵀGx = ‖Sᵀx‖², of the last few columns x.
func (g *gram) leastEigenvalue(basis tall) (float64, error) {
	const columns = 8

	if err := g.multiplyByTranspose(g.load(basis, basis.width-Panel)); err != nil {
		return 0, err
	}

	sum := 0.0
	for row := range int32(g.halfway.rows) {
		for _, value := range g.halfway.row(row)[Panel-columns:] {
			sum += float64(value * value)
		}
	}

	return sum / columns, nil
}

// filter multiplies the panel of basis that begins at column first by a Chebyshev polynomial of G. Of all polynomials
// of its degree that stay within ±1 for eigenvalues up to cutoff, that one grows fastest beyond it. With a cutoff of 0,
// filter multiplies by G itself.
func (g *gram) filter(basis tall, first int, cutoff float64) error {
	// The polynomial's argument is X = a·G + b, which maps the eigenvalues from 0 to cutoff onto −1 to 1.
	a, b := 1.0, 0.0
	degree := 1
	if cutoff > 0 {
		a, b = 2/cutoff, -1
		degree = chebyshevDegree(a + b)
	}

	// The first term, T₀, is the panel itself. The second is T₁ = X·T₀.
	previous := g.load(basis, first)
	current := g.spare
	if err := g.apply(current, previous, a, b, 0); err != nil {
		return err
	}

	// Each later term is Tₙ₊₁ = 2X·Tₙ − Tₙ₋₁. It is computed in place over Tₙ₋₁, which is not needed again.
	for n := 1; n < degree; n++ {
		next := previous
		if err := g.apply(next, current, 2*a, 2*b, -1); err != nil {
			return err
		}
		previous = current
		current = next
	}

	for row := range int32(basis.rows) {
		copy(basis.row(row)[first:], current.row(row))
	}

	return nil
}

// chebyshevDegree returns the highest degree that is safe when the largest eigenvalue maps to x, which is above 1.
// There the polynomial of degree n is cosh(n·acosh x).
func chebyshevDegree(x float64) int {
	const (
		maxDegree = 6
		// If one direction grew by more than this over another, rounding would lose the weaker.
		maxGrowth = 1e5
	)

	return min(max(int(math.Acosh(maxGrowth)/math.Acosh(x)), 1), maxDegree)
}
