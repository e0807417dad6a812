package compute

import (
	"math"
	"math/big"
	"strconv"
)

// Tally is a set of rated things, such as a restaurant's dishes, summed exactly. Its sums must not be changed.
type Tally struct {
	// Count is how many there are, and Weight the sum of their weights.
	Count, Weight int64
	// Sum is the sum of their ratings, and WeightedSum that of rating × weight.
	Sum, WeightedSum *big.Rat
}

// Mean returns the plain mean of a tally that is not empty.
func (t Tally) Mean() *big.Rat { return new(big.Rat).Quo(t.Sum, big.NewRat(t.Count, 1)) }

// Tallier makes a Tally. Its zero value is empty and ready.
type Tallier struct {
	count, weight    int64
	sum, weightedSum exactSum
}

// Add takes a finite rating, as the shortest decimal that names it, and a weight that is not negative.
func (t *Tallier) Add(rating float64, weight int64) {
	t.count++
	t.weight += min(weight, math.MaxInt64-t.weight) // saturates rather than overflows
	t.sum.add(rating, 1)
	t.weightedSum.add(rating, weight)
}

// Tally returns what was added.
func (t *Tallier) Tally() Tally {
	return Tally{Count: t.count, Weight: t.weight, Sum: t.sum.total(), WeightedSum: t.weightedSum.total()}
}

// exactSum adds up decimals exactly. It keeps everyday terms in a fixed-point integer, which is fast, and only the
// others in a fraction.
type exactSum struct {
	millionths int64
	others     *big.Rat // nil until there is one
}

// add adds value times a factor that is not negative.
func (s *exactSum) add(value float64, times int64) {
	// A product of two such factors, added to such a sum, fits in an int64.
	const maxFactor, maxSum = 1 << 30, 1 << 62

	millionths := math.Round(value * 1e6)
	isExact := millionths/1e6 == value
	fits := math.Abs(millionths) < maxFactor && times < maxFactor && max(s.millionths, -s.millionths) < maxSum
	if isExact && fits {
		s.millionths += int64(millionths) * times
		return
	}

	if s.others == nil {
		s.others = new(big.Rat)
	}
	term := decimalFraction(value)
	term.Mul(term, big.NewRat(times, 1))
	s.others.Add(s.others, term)
}

func (s *exactSum) total() *big.Rat {
	total := big.NewRat(s.millionths, 1e6)
	if s.others != nil {
		total.Add(total, s.others)
	}

	return total
}

// decimalFraction returns the shortest decimal that names a float: 47/10 for 4.7, where the float itself is a little
// more.
func decimalFraction(finite float64) *big.Rat {
	fraction, _ := new(big.Rat).SetString(strconv.FormatFloat(finite, 'g', -1, 64))
	return fraction
}
