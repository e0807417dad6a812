package compute

import (
	"math"
	"unsafe"

	"github.com/covisit/covisit/internal/contingency"
)

// formula gives a weight to each pair of items that share baskets. Besides the weights themselves, it says which
// shortcuts a [weigher] may take.
type formula struct {
	// newWeighFunc returns the function that weighs rows for one worker. By the time of each call, the worker has
	// filled sums with each column's sum of basketWeights.
	newWeighFunc func(sums []float64) weighFunc

	// workerBytes is the memory that each of those functions holds.
	workerBytes int64

	// basketWeights, unless nil, are summed over each pair's shared baskets.
	basketWeights []float64

	// favorsRare says that among the columns that share one and the same basket with a row, and no other, the weight
	// either falls as the column gets more popular, or is the same for all. Most of a huge basket can then be skipped.
	favorsRare bool

	// scales, unless nil, are factors by column such that count × scale orders a row's columns as their weights do, but
	// for rounding. Only the few columns that could be kept are then weighed. The scales must rise with the rank, or
	// else be so close together that a count of 1 never beats a count of 2.
	scales []float32
}

// weighFunc sets weights[k] to the weight from row to columns[k]. Under a formula without basket weights, weights[k]
// holds the pair's count on entry.
type weighFunc func(row int32, columns []int32, weights []float64)

// countFormula returns the formula of a measure that needs only counts: count, cosine, Jaccard, lift or LLR.
func (x *pairIndex) countFormula(measure Measure) formula {
	m := &marginals{holders: make([]int32, len(x.items)), baskets: x.baskets.Len()}
	for rank := range m.holders {
		m.holders[rank] = int32(len(x.holders(int32(rank))))
	}

	f := formula{
		newWeighFunc: func([]float64) weighFunc { return m.weighFunc(measure) },
		favorsRare:   true,
	}
	if measure == Count || measure == Cosine || measure == Lift {
		f.scales = x.scales(measure)
		x.indexNarrowRanks()
	}
	if measure == LLR {
		f.workerBytes = int64(unsafe.Sizeof(llrCache{}))
	}

	return f
}

// scales returns the scales of count, cosine or lift. Each is what is left of the weight without the pair's count and
// the factors that are the same for a whole row.
func (x *pairIndex) scales(measure Measure) []float32 {
	scales := make([]float32, x.width())
	for rank, item := range x.items {
		holders := float64(max(x.baskets.holders.size(item), 1))

		switch measure {
		case Cosine:
			scales[rank] = float32(1 / math.Sqrt(holders))
		case Lift:
			scales[rank] = float32(1 / holders)
		default:
			// Counts tie by the hundred, and a shortlist would have to keep every tie. So the scale favors the lower
			// item, as the final order does, but by too little to make up for a smaller count.
			countBound := float64(len(x.holders(0)) + 1)
			scales[rank] = float32(2 - float64(item)/float64(len(x.items))/countBound)
		}
	}

	return scales
}

// marginals are the totals that the measures of counts need, besides a pair's own count. Their methods use the letters
// of [Measure]. Cosine, Jaccard and lift each make a single division of integers, so weights that are equal on paper
// tie.
type marginals struct {
	holders []int32 // by rank: a or b
	baskets int     // N
}

// weighFunc returns a function for one worker.
func (m *marginals) weighFunc(measure Measure) weighFunc {
	switch measure {
	case Count:
		return func(int32, []int32, []float64) {} // The counts are the weights already.
	case Cosine:
		return m.cosine
	case Jaccard:
		return m.jaccard
	case Lift:
		return m.lift
	default:
		return (&llrCache{marginals: *m}).weigh
	}
}

// cosine is c / √(ab), computed as √(c² / ab).
func (m *marginals) cosine(row int32, columns []int32, weights []float64) {
	holders := m.holders
	a := float64(holders[row])
	for k, c := range weights {
		b := float64(holders[columns[k]])
		weights[k] = math.Sqrt(c * c / (a * b))
	}
}

func (m *marginals) jaccard(row int32, columns []int32, weights []float64) {
	holders := m.holders
	a := float64(holders[row])
	for k, c := range weights {
		b := float64(holders[columns[k]])
		weights[k] = c / (a + b - c)
	}
}

func (m *marginals) lift(row int32, columns []int32, weights []float64) {
	holders, n := m.holders, float64(m.baskets)
	a := float64(holders[row])
	for k, c := range weights {
		b := float64(holders[columns[k]])
		weights[k] = c * n / (a * b)
	}
}

// llrCache is a direct-mapped cache of values of G², whose logarithms are slow. Rows come in order of popularity, so
// the same (c, a, b) recur within a row and from one row to the next.
type llrCache struct {
	marginals
	entries [1 << 16]struct {
		c, a, b uint32
		llr     float64
	}
}

func (l *llrCache) weigh(row int32, columns []int32, weights []float64) {
	const prime = 4099 // spreads the small values of c over the cache

	a := uint32(l.holders[row])
	for k, column := range columns {
		c, b := uint32(weights[k]), uint32(l.holders[column])

		entry := &l.entries[uint16(c*prime+b)]
		if entry.c != c || entry.a != a || entry.b != b {
			entry.c, entry.a, entry.b = c, a, b
			entry.llr = contingency.Table{Both: int64(c), Row: int64(a), Column: int64(b), All: int64(l.baskets)}.LLR()
		}
		weights[k] = entry.llr
	}
}

// rp3Formula returns the formula a^−α · b^−β · Σ d^−γ of [RP3Parameters].
func (x *pairIndex) rp3Formula(p RP3Parameters) formula {
	rowFactors := x.popularityPowers(-p.Alpha)
	columnFactors := x.popularityPowers(-p.Beta)

	return formula{
		basketWeights: x.ranked.sizePowers(-p.Gamma),
		favorsRare:    true,
		newWeighFunc: func(sums []float64) weighFunc {
			return func(row int32, columns []int32, weights []float64) {
				rowFactor := rowFactors[row]
				for k, column := range columns {
					weights[k] = sums[column] * columnFactors[column] * rowFactor
				}
			}
		},
	}
}
