package dense

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func inTurn(rows int, newWorker func() func(int32)) error {
	work := newWorker()
	for row := range int32(rows) {
		work(row)
	}

	return nil
}

func normalized(rows [][]int32) Sparse {
	s := Sparse{Starts: []int{0}}
	for _, row := range rows {
		s.Columns = append(s.Columns, row...)
		s.Starts, s.Scales = append(s.Starts, len(s.Columns)), append(s.Scales, 1/math.Sqrt(float64(len(row))))
	}

	return s
}

// In a normalized matrix, each connected group of columns has one singular value of 1, whose vector holds
// the roots of the columns' shares of the group's cells.
func TestALargeMatrixGivesTheVectorsOfItsGroups(t *testing.T) {
	t.Parallel()

	const groups, perGroup, perRow = 10, 250, 8
	random := rand.New(rand.NewPCG(1, 1))
	rows, columns := make([][]int32, 2*groups*perGroup), make([][]int32, groups*perGroup)
	for row := range rows {
		for _, k := range random.Perm(perGroup)[:perRow] {
			column := k*groups + row%groups
			rows[row], columns[column] = append(rows[row], int32(column)), append(columns[column], int32(row))
		}
	}

	svd := SVD{Matrix: normalized(rows), Transpose: normalized(columns), Parallel: inTurn, Progress: func(float64) {}}
	cells, width, err := svd.RightVectors(groups)
	require.NoError(t, err)
	for j := range 2 * groups {
		for i := range 2 * groups {
			want := 0.0
			if i%groups == j%groups {
				want = math.Sqrt(float64(len(columns[i])*len(columns[j]))) / (2 * perGroup * perRow)
			}
			assert.InDelta(t, want, Dot(cells[j*width:][:width], cells[i*width:][:width]), 1e-6)
		}
	}
}
