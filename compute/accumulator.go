package compute

import "slices"

const (
	// scanRatio is how many cells a scan reads in the time of one random access.
	scanRatio = 6
	// sortRatio is how many cells a scan reads in the time that sorting takes for one.
	sortRatio = 48
)

// accumulator is a sparse accumulator: it adds sparse vectors into a dense one, and remembers which cells they
// touched. Draining leaves it zero, ready for reuse, and takes time in proportion to what was added rather than to
// its size.
type accumulator struct {
	sums    []float64
	touched []int32 // with repeats; incomplete once dense
	dense   bool    // so much was added that scanning sums is faster than following touched
}

// reset sizes a new or drained accumulator.
func (a *accumulator) reset(size int) {
	if cap(a.sums) < size {
		a.sums = make([]float64, size)
	}

	a.sums = a.sums[:size]
	a.touched = a.touched[:0]
	a.dense = false
}

// touch notes that cells are about to be added to.
func (a *accumulator) touch(cells []int32) {
	a.dense = a.dense || len(a.touched)+len(cells) > len(a.sums)/scanRatio
	if !a.dense {
		a.touched = append(a.touched, cells...)
	}
}

// isDenseAfter reports whether a new accumulator is drained in ascending order once so many cells have been added to.
func (a *accumulator) isDenseAfter(additions int) bool { return additions > len(a.sums)/scanRatio }

// add adds value to each of the cells.
func (a *accumulator) add(cells []int32, value float64) {
	a.touch(cells)

	sums := a.sums
	for _, cell := range cells {
		sums[cell] += value
	}
}

// addWeighted adds factor times its weight to each of the cells.
func (a *accumulator) addWeighted(cells []int32, weights []float64, factor float64) {
	a.touch(cells)

	sums := a.sums
	weights = weights[:len(cells)]
	for i, cell := range cells {
		// The conversion forbids a fused multiply-add, which would round differently on some CPUs.
		sums[cell] += float64(factor * weights[i])
	}
}

// maxNonZero returns how many cells at most are not zero.
func (a *accumulator) maxNonZero() int {
	if a.dense {
		return len(a.sums)
	}

	return len(a.touched)
}

// drainAll appends the cells that are not zero to out, in no particular order.
func (a *accumulator) drainAll(out []Scored) []Scored {
	sums := a.sums

	if a.dense {
		for cell, sum := range sums {
			if sum != 0 {
				out = append(out, Scored{Item: int32(cell), Score: sum})
			}
		}
		clear(sums)

		return out
	}

	for _, cell := range a.touched {
		if sum := sums[cell]; sum != 0 {
			out = append(out, Scored{Item: cell, Score: sum})
			sums[cell] = 0 // so that a repeat of the cell is passed over
		}
	}

	return out
}

// drainInOrder appends the cells that are not zero to out, ascending.
func (a *accumulator) drainInOrder(out []Scored) []Scored {
	// A scan finds the cells in order, and is faster than sorting unless they are very few.
	a.dense = a.dense || len(a.touched) > len(a.sums)/sortRatio
	if !a.dense {
		slices.Sort(a.touched)
	}

	return a.drainAll(out)
}

// drainBest offers the cells to t, which must not admit zero. It leaves out those that skip reports, unless that is nil.
func (a *accumulator) drainBest(t *top, skip func(int32) bool) {
	sums := a.sums

	if a.dense {
		for cell, sum := range sums {
			// The scan ascends, so a tie with the threshold always loses.
			if sum > t.threshold.Score && (skip == nil || !skip(int32(cell))) {
				t.add(int32(cell), sum)
			}
		}
		clear(sums)

		return
	}

	for _, cell := range a.touched {
		sum := sums[cell]
		sums[cell] = 0 // so that a repeat of the cell is not admitted
		if t.admits(cell, sum) && (skip == nil || !skip(cell)) {
			t.add(cell, sum)
		}
	}
}

// discard drains the accumulator without reading it.
func (a *accumulator) discard() {
	if a.dense {
		clear(a.sums)
	} else {
		for _, cell := range a.touched {
			a.sums[cell] = 0
		}
	}

	a.reset(len(a.sums))
}
