package rule

import (
	"math"

	"github.com/covisit/covisit/internal/property"
)

// MaxBoost returns a number that Boost exceeds for no record. It is at least 1, and +Inf if no bound is known.
//
// rangeOf gives the least and the greatest value of a number or a time, the latter in Unix microseconds. Its low is above
// its high if no record has the field. excluded, unless nil, reports whether the records that have a text in a field, as
// its value or in its list, need not be counted. That is so for a brand that has all the rows which it may have.
func (b *Bound) MaxBoost(rangeOf func(number int) (low, high float64), excluded func(number int, text string) bool) float64 {
	if b.err != nil {
		return 1
	}

	e := &estimator{bound: b, rangeOf: rangeOf, excluded: excluded, variables: make([]interval, len(b.variables))}

	highest := e.of(b.expression.root).high
	if math.IsInf(highest, 1) {
		return highest
	}

	return min(max(highest, 1), boostCap)
}

// interval holds the field number of a node's value, for every record for which that value is numeric. It says nothing of
// missing values, since they lead to a boost of 1 or to the other side of ??. A value of another kind, which a function may
// turn into a number, has the interval everything.
type interval struct{ low, high float64 }

var (
	everything = interval{math.Inf(-1), math.Inf(1)}
	nothing    = interval{math.Inf(1), math.Inf(-1)}
)

type estimator struct {
	bound     *Bound
	rangeOf   func(number int) (low, high float64)
	excluded  func(number int, text string) bool
	variables []interval
}

func (e *estimator) of(n *node) interval {
	if n.bounds == nil {
		return everything
	}

	switch x := n.bounds(e); {
	case math.IsNaN(x.low) || math.IsNaN(x.high):
		return everything
	case x.isEmpty():
		return nothing
	default:
		return x
	}
}

func (e *estimator) ofField(number int) interval {
	low, high := e.rangeOf(number)

	return interval{low, high}
}

// rulesOut reports whether a condition is known to be true of no record.
func (e *estimator) rulesOut(condition *node) bool {
	return e.excluded != nil && condition.isRuledOut != nil && condition.isRuledOut(e)
}

// lacks reports whether a node is a field of that type, in which no record has the text that another node gives.
func (e *estimator) lacks(n *node, t property.Type, sought *node) bool {
	return n.field != nil && n.field.Type == t && !sought.varies() && e.isExcluded(n.field, sought.eval(e.bound))
}

// lacksAll reports whether a node is a text field, in which no record has any text of the list that another node gives.
func (e *estimator) lacksAll(n, sought *node) bool {
	if n.field == nil || n.field.Type != property.Text || sought.varies() {
		return false
	}

	texts := sought.eval(e.bound)
	if texts.kind() != list {
		return false
	}

	for elements := texts.cursor(); elements.more(); {
		if !e.isExcluded(n.field, elements.next()) {
			return false
		}
	}

	return true
}

func (e *estimator) isExcluded(field *Field, v value) bool {
	return v.shape == textShape && e.excluded(field.Number, v.text)
}

func exactly(v value) interval {
	switch {
	case v.isMissing():
		return nothing
	case v.kind()&numeric == 0:
		return everything
	default:
		return interval{v.number, v.number}
	}
}

// ofElements returns the interval of any one element of a list or an object.
func ofElements(whole value) interval {
	if whole.kind()&(list|object) == 0 {
		return nothing
	}

	all := nothing
	for elements := whole.cursor(); elements.more() && all != everything; {
		all = all.union(exactly(elements.next()))
	}

	return all
}

func (x interval) isEmpty() bool { return x.low > x.high }

func (x interval) union(y interval) interval { return interval{min(x.low, y.low), max(x.high, y.high)} }

// widened allows for a function whose result is not correctly rounded, but is within a relative error.
func (x interval) widened(relative float64) interval {
	const underflow = 1e-300

	return interval{
		min(x.low*(1-relative), x.low*(1+relative)) - underflow,
		max(x.high*(1-relative), x.high*(1+relative)) + underflow,
	}
}

// monotonic returns the bounds of an operation that only rises or only falls in each operand, so that its extremes are at
// the corners. Correct rounding keeps the order of results, so for + - * and / these need no margin.
func monotonic(f func(x, y float64) float64) func(x, y interval) interval {
	return func(x, y interval) interval {
		a, b, c, d := f(x.low, y.low), f(x.low, y.high), f(x.high, y.low), f(x.high, y.high)

		return interval{min(a, b, c, d), max(a, b, c, d)}
	}
}

func quotientBounds(x, y interval) interval {
	if y.low <= 0 && y.high >= 0 {
		return everything
	}

	return monotonic(divide)(x, y)
}

func remainderBounds(x, y interval) interval {
	divisor := absoluteBounds(y).high

	return interval{max(min(x.low, 0), -divisor), min(max(x.high, 0), divisor)}
}

func powerBounds(base, exponent interval) interval {
	// math.Pow squares repeatedly, so its error grows with the exponent.
	relative := 1e-12 + 1e-15*absoluteBounds(exponent).high

	// A base of 0 may be -0, whose negative powers have either sign.
	if base.low < 0 || base.low == 0 && exponent.low < 0 || relative > 1e-3 {
		return everything
	}

	x := monotonic(math.Pow)(base, exponent)

	// A result that overflows at one corner may just fail to overflow nearby.
	x.low = min(x.low, math.MaxFloat64)

	return x.widened(relative)
}

func absoluteBounds(x interval) interval {
	return interval{max(x.low, -x.high, 0), max(-x.low, x.high)}
}

func logarithmBounds(x interval) interval {
	// math.Log2 adds a fraction to an exponent, so its error is absolute.
	const margin = 1e-12

	if x.high < 0 {
		return nothing
	}

	return interval{math.Log2(max(x.low, 0)) - margin, math.Log2(x.high) + margin}
}
