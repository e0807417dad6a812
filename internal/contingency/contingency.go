// Package contingency measures how strongly two events go together, from a 2×2 table of their counts.
package contingency

import (
	"math"
	"math/bits"
)

// Table is a 2×2 contingency table of two events, given by one cell and its totals:
//
//	both           row − both                 | row
//	column − both  all − row − column + both  | all − row
//	------------------------------------------+----------
//	column         all − column               | all
//
// If the events were independent, both would be expected to be E = row·column / all. Swapping row and column changes no
// bit of a symmetric measure.
//
// Products are converted before they are added to: a fused multiply-add would round differently on some CPUs.
type Table struct{ Both, Row, Column, All int64 }

// excess is both − E, computed as (both·all − row·column) / all. The products nearly cancel in a weak association, so
// they are subtracted as 128-bit integers.
func (c Table) excess() float64 {
	high, low := bits.Mul64(uint64(c.Both), uint64(c.All))
	expectedHigh, expectedLow := bits.Mul64(uint64(c.Row), uint64(c.Column))
	low, borrow := bits.Sub64(low, expectedLow, 0)
	high, negative := bits.Sub64(high, expectedHigh, borrow)

	// A negative difference is negated, and its sign moved to the divisor.
	divisor := float64(c.All)
	if negative == 1 {
		low, borrow = bits.Sub64(0, low, 0)
		high = -high - borrow
		divisor = -divisor
	}

	return (float64(float64(high)*0x1p64) + float64(low)) / divisor
}

// PMI is the pointwise mutual information, log₂(both / E).
func (c Table) PMI() float64 {
	return math.Log2(float64(c.Both) * float64(c.All) / (float64(c.Row) * float64(c.Column)))
}

// LogDice is 14 plus log₂ of the Dice coefficient, so it is at most 14.
func (c Table) LogDice() float64 {
	return 14 + math.Log2(2*float64(c.Both)/(float64(c.Row)+float64(c.Column)))
}

// TScore is (both − E) / √both.
func (c Table) TScore() float64 { return c.excess() / math.Sqrt(float64(c.Both)) }

// LLR is Dunning's log-likelihood ratio, G² = 2·Σ O·ln(O/E) over the four cells' observed and expected counts. It is
// negated where both is below its expectation. The table must not be empty.
func (c Table) LLR() float64 {
	// This case includes every table with an empty row or column, whose expectations of 0 could not be divided by.
	excess := c.excess()
	if excess == 0 {
		return 0
	}

	all := float64(c.All)
	row, otherRow := float64(c.Row), float64(c.All-c.Row)
	column, otherColumn := float64(c.Column), float64(c.All-c.Column)

	// The cells on the diagonal exceed their expectations by as much as the other two fall short.
	diagonal := deviance(c.Both, row*column/all, excess) +
		deviance(c.All-c.Row-c.Column+c.Both, otherRow*otherColumn/all, excess)
	offDiagonal := deviance(c.Row-c.Both, row*otherColumn/all, -excess) +
		deviance(c.Column-c.Both, otherRow*column/all, -excess)

	return math.Copysign(2*(diagonal+offDiagonal), excess)
}

// deviance is one cell's term of G², in the form O·ln(O/E) − (O−E), given the excess O−E. The excesses of a table sum
// to 0, so subtracting them leaves G² as it is. But no term is then negative, so the terms cannot cancel and lose
// precision.
func deviance(count int64, expected, excess float64) float64 {
	if count == 0 {
		return expected
	}

	observed := float64(count)
	v := excess / (observed + expected)
	if math.Abs(v) > 0.02 {
		return float64(observed*math.Log(observed/expected)) - excess
	}

	// Where O is near E, that subtraction would itself cancel. But ln(O/E) is 2(v + v³/3 + v⁵/5 + …), and
	// 2·O·v − excess is excess·v. So the term is v·(excess + 2·O·(v²/3 + v⁴/5 + …)), here by Horner's rule.
	square := v * v
	series := 0.0
	for _, coefficient := range [...]float64{1. / 9, 1. / 7, 1. / 5, 1. / 3} {
		series = float64((series + coefficient) * square)
	}

	return float64(v * (excess + float64(2*observed*series)))
}

// Figure names one of the ways to say how strongly two events go together.
type Figure int

// The figures.
const (
	Count Figure = iota
	RelativeFrequency
	PMI
	LogDice
	TScore
	LLR
)

// Figure returns one figure of the table. The relative frequency is both / row.
func (c Table) Figure(f Figure) float64 {
	switch f {
	case RelativeFrequency:
		return float64(c.Both) / float64(c.Row)
	case PMI:
		return c.PMI()
	case LogDice:
		return c.LogDice()
	case TScore:
		return c.TScore()
	case LLR:
		return c.LLR()
	default:
		return float64(c.Both)
	}
}
