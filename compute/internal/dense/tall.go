package dense

// Parallel calls, for each row, a function that newWorker made for the calling goroutine. It stops early
// with an error if the work is no longer wanted.
type Parallel func(rows int, newWorker func() func(row int32)) error

// tall is a matrix of many rows and few columns, in row-major order. Its width is a multiple of [Panel].
type tall struct {
	rows, width int
	cells       []float64
}

func newTall(rows, width int) tall {
	return tall{rows: rows, width: width, cells: make([]float64, rows*width)}
}

func (t tall) row(i int32) []float64 { return t.cells[int(i)*t.width:][:t.width] }

// orthonormalize makes the columns of t orthonormal, and zero where they depend on earlier ones. It is Cholesky QR: if
// tᵀt = UᵀU, then t·U⁻¹ is orthonormal.
func (t tall) orthonormalize(parallel Parallel) error {
	// u first holds tᵀt, which is then factored in place into U.
	var u square
	u.reset(t.width, t.width)
	if err := addInnerProducts(parallel, &u, 0, t, t); err != nil {
		return err
	}
	u.cholesky()

	return t.multiplyBy(parallel, u.upperInverse(), upperTriangular)
}

// shape says which cells of a square matrix may be other than zero.
type shape int

const (
	full shape = iota
	upperTriangular
)

// multiplyBy replaces t by t·m. A triangular m takes half the work.
func (t tall) multiplyBy(parallel Parallel, m *square, shape shape) error {
	const blockRows = 16 // These share each panel of m while it is in the cache.

	return parallel((t.rows+blockRows-1)/blockRows, func() func(int32) {
		old := make([]float64, blockRows*t.width)

		return func(block int32) {
			firstRow := int(block) * blockRows
			cells := t.cells[firstRow*t.width : min(firstRow+blockRows, t.rows)*t.width]
			copy(old, cells)
			clear(cells)

			// A new row is the combination of m's rows that has the old row as its factors.
			for column := 0; column < t.width; column += Panel {
				rows := m.sequence[:t.width]
				if shape == upperTriangular {
					rows = rows[:column+Panel]
				}
				for start := 0; start < len(cells); start += t.width {
					addRows(cells[start+column:][:Panel], m.cells[column:], m.stride, rows, old[start:])
				}
			}
		}
	})
}

// shards is the fixed number of parts in which addInnerProducts sums the rows, so that rounding does not depend on the
// workers.
const shards = 32

// addInnerProducts adds xᵀ·y to the rows of out from firstRow on, which must be a multiple of [Panel]. The whole of out
// is known to be symmetric, so it skips the panels to the left of the diagonal.
func addInnerProducts(parallel Parallel, out *square, firstRow int, x, y tall) error {
	buffer := make([]float64, shards*Panel*(y.width-firstRow))
	for xColumn := 0; xColumn < x.width; xColumn += Panel {
		// This panel of x gives the rows of out from diagonal on, which need the columns of y from there on.
		diagonal := firstRow + xColumn
		width := y.width - diagonal
		partial := tall{rows: shards * Panel, width: width, cells: buffer[:shards*Panel*width]}
		clear(partial.cells)

		err := parallel(shards, func() func(int32) {
			return func(shard int32) {
				sums := partial.cells[int(shard)*Panel*width:][:Panel*width]
				from, to := int(shard)*x.rows/shards, int(shard+1)*x.rows/shards
				addPanelProducts(sums, x, xColumn, y, diagonal, from, to)
			}
		})
		if err != nil {
			return err
		}

		for i := range partial.rows {
			sums := out.row(diagonal + i%Panel)[diagonal:]
			for k, term := range partial.row(int32(i)) {
				sums[k] += term
			}
		}
	}

	return nil
}

// productBlockRows is how many rows of y stay in the cache while they are multiplied by a whole panel of x.
const productBlockRows = 64

var productBlockSequence = sequence(productBlockRows)

// addPanelProducts adds xᵀ·y to sums, over the rows in [from, to). It takes only the panel of x that begins at xColumn,
// and the columns of y from yColumn on. So sums has [Panel] rows, each as long as those columns are many.
func addPanelProducts(sums []float64, x tall, xColumn int, y tall, yColumn, from, to int) {
	width := y.width - yColumn

	var factors [productBlockRows]float64
	for top := from; top < to; top += productBlockRows {
		n := min(productBlockRows, to-top)
		block := y.cells[top*y.width+yColumn:]

		for i := range Panel {
			for k := range n {
				factors[k] = x.cells[(top+k)*x.width+xColumn+i]
			}
			addRows(sums[i*width:][:width], block, y.width, productBlockSequence[:n], factors[:])
		}
	}
}
