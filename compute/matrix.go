package compute

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

const intBytes = bits.UintSize / 8

// matrix is a sparse matrix of ones, in compressed sparse row (CSR) form: row r has its ones in the columns
// columns[starts[r]:starts[r+1]].
type matrix struct {
	starts  []int
	columns []int32
}

// emptyMatrix returns a matrix without rows, which has room for so many rows and entries to be appended.
func emptyMatrix(rows, entries int) matrix {
	return matrix{starts: make([]int, 1, rows+1), columns: make([]int32, 0, entries)}
}

func (m *matrix) appendRow(columns []int32) {
	m.columns = append(m.columns, columns...)
	m.starts = append(m.starts, len(m.columns))
}

func (m matrix) rows() int             { return len(m.starts) - 1 }
func (m matrix) size(row int32) int    { return m.starts[row+1] - m.starts[row] }
func (m matrix) bytes() int            { return cap(m.starts)*intBytes + cap(m.columns)*4 }
func (m matrix) row(row int32) []int32 { return m.columns[m.starts[row]:m.starts[row+1]] }

// check returns an error unless m is a well-formed matrix of the given width. The nouns are for the message.
func (m matrix) check(width int, rowNoun, columnNoun string) error {
	switch {
	case width < 0 || width > math.MaxInt32:
		return fmt.Errorf("the number of %ss is %d: it must be from 0 to %d", columnNoun, width, math.MaxInt32)
	case m.rows() > math.MaxInt32:
		return fmt.Errorf("the number of %ss is %d: it must be at most %d", rowNoun, m.rows(), math.MaxInt32)
	case len(m.starts) == 0 || m.starts[0] != 0 || m.starts[m.rows()] != len(m.columns):
		return fmt.Errorf("starts must begin with 0 and end with %d, the number of entries", len(m.columns))
	case !slices.IsSorted(m.starts):
		return errors.New("starts must never decrease")
	}

	lastListedBy := make([]int32, width) // row + 1, so that 0 is no row
	for row := range int32(m.rows()) {
		for _, column := range m.row(row) {
			if column < 0 || int(column) >= width {
				return fmt.Errorf("%s %d lists %s %d, but there are %d, numbered from 0",
					rowNoun, row, columnNoun, column, width)
			}
			if lastListedBy[column] == row+1 {
				return fmt.Errorf("%s %d lists %s %d twice", rowNoun, row, columnNoun, column)
			}
			lastListedBy[column] = row + 1
		}
	}

	return nil
}

// transpose swaps rows and columns, by a counting sort. The rows of the result are ascending.
func (m matrix) transpose(width int) matrix {
	t := matrix{starts: make([]int, width+1), columns: make([]int32, len(m.columns))}
	for _, column := range m.columns {
		t.starts[column+1]++
	}
	prefixSums(t.starts)

	m.transposeInto(t, sameRow)

	return t
}

// transposeRows is transpose for some of the rows: column i of the result is row rows[i] of m.
func (m matrix) transposeRows(rows []int32, width int) matrix {
	t := matrix{starts: make([]int, width+1)}
	for _, row := range rows {
		for _, column := range m.row(row) {
			t.starts[column+1]++
		}
	}
	prefixSums(t.starts)

	t.columns = make([]int32, t.starts[width])
	next := slices.Clone(t.starts)
	for i, row := range rows {
		for _, column := range m.row(row) {
			t.columns[next[column]] = int32(i)
			next[column]++
		}
	}

	return t
}

// transposeInto fills t, whose starts are set, with the transpose of m. It can renumber the rows of m on the way:
// column i of t is row source(i) of m.
func (m matrix) transposeInto(t matrix, source func(int32) int32) {
	next := slices.Clone(t.starts)
	for i := range int32(m.rows()) {
		for _, column := range m.row(source(i)) {
			t.columns[next[column]] = i
			next[column]++
		}
	}
}

func sameRow(row int32) int32 { return row }

// sortAndTranspose sorts the rows of m in place and returns its transpose.
func (m matrix) sortAndTranspose(width int) matrix {
	t := m.transpose(width)

	for row := range int32(m.rows()) {
		if !slices.IsSorted(m.row(row)) {
			// Transposing back sorts every row at once, in linear time.
			t.transposeInto(m, sameRow)
			break
		}
	}

	return t
}

// longestFirst lists the rows from the longest to the shortest. Ties go to the lower row.
func (m matrix) longestFirst() []int32 {
	longest := 0
	for row := range int32(m.rows()) {
		longest = max(longest, m.size(row))
	}

	// Give each row a single entry, in the column that says how much shorter than the longest it is.
	// The transpose then lists the rows in that order.
	bySize := matrix{starts: make([]int, m.rows()+1), columns: make([]int32, m.rows())}
	for row := range int32(m.rows()) {
		bySize.starts[row+1] = int(row + 1)
		bySize.columns[row] = int32(longest - m.size(row))
	}

	return bySize.transpose(longest + 1).columns
}

func (m matrix) sumOfSquaredSizes() float64 {
	sum := 0.0
	for row := range int32(m.rows()) {
		size := float64(m.size(row))
		sum += size * size
	}

	return sum
}

// sizePowers returns the size of each row raised to a power, and 0 for an empty row.
func (m matrix) sizePowers(exponent float64) []float64 {
	powers := make([]float64, m.rows())
	for row := range powers {
		if size := m.size(int32(row)); size > 0 {
			powers[row] = math.Pow(float64(size), exponent)
		}
	}

	return powers
}

// prefixSums replaces each value by the sum of those up to and including it. That turns the sizes of rows into
// their ends.
func prefixSums(values []int) {
	for i := 1; i < len(values); i++ {
		values[i] += values[i-1]
	}
}

// resized returns a slice of length n that reuses the memory of buffer if it can. Its contents are arbitrary.
func resized[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }

// firstNonFinite returns the index of the first NaN or infinity, or -1 if there is none.
func firstNonFinite(values []float64) int {
	return slices.IndexFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}
