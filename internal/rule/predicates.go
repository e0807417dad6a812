package rule

import (
	"math"

	"github.com/expr-lang/expr/ast"
)

// iterationSteps is the work of a loop for each element, apart from its body.
const iterationSteps = 3

// predicate is a function that evaluates its second argument, the body, for each element of a list.
type predicate struct {
	body, result kind
	run          func(l loop) value
}

var predicates = map[string]predicate{
	"any":    {boolean, boolean, func(l loop) value { return l.reaches(true) }},
	"none":   {boolean, boolean, func(l loop) value { return negate(l.reaches(true)) }},
	"all":    {boolean, boolean, func(l loop) value { return negate(l.reaches(false)) }},
	"one":    {boolean, boolean, loop.one},
	"count":  {boolean, number, func(l loop) value { return l.total(boolean) }},
	"sum":    {number, number, func(l loop) value { return l.total(number) }},
	"find":   {boolean, anyKind, loop.find},
	"filter": {boolean, list, loop.filter},
	"map":    {anyKind, list, loop.transform},
}

func (c *compiler) predicate(name string, p predicate, trees []ast.Node, offset int) (*node, error) {
	whole, err := c.compile(trees[0])
	if err != nil {
		return nil, err
	}

	if whole.kinds&list == 0 {
		return nil, errorAt(whole.offset, "%s needs a list here, not %s", name, whole)
	}

	// Without a body, count and sum take the elements themselves.
	var bodyTree ast.Node = &ast.PointerNode{}

	bodyTree.SetLocation(trees[0].Location())

	if len(trees) > 1 {
		bodyTree = trees[1].(*ast.PredicateNode).Node
	}

	index := c.declare("#", whole.elementKinds(), 0)
	c.declare("#index", number, 0)
	body, err := c.compile(bodyTree)
	c.variables = c.variables[:index]

	if err != nil {
		return nil, err
	}

	if body.kinds&p.body == 0 {
		return nil, errorAt(body.offset, "%s needs %s for each element #, not %s", name, p.body, body)
	}

	n := &node{kinds: p.result, offset: offset, steps: 2}
	n.eval = func(b *Bound) value {
		elements := whole.eval(b)
		if elements.kind() != list || !b.spend(len(elements.text)/comparedBytes) {
			return value{}
		}

		return p.run(loop{bound: b, body: body, variable: index, elements: elements.cursor()})
	}

	switch name {
	case "filter":
		n.elements = whole.elements
	case "map":
		n.elements = body.kinds
	case "count":
		n.bounds = func(e *estimator) interval { return countBounds(e, whole) }
	}

	// A body that reads neither the record nor an element would otherwise be worked out again for each element.
	c.hoist(body)

	return c.finish(n, whole, body), nil
}

func countBounds(e *estimator, whole *node) interval {
	if whole.varies() {
		return interval{0, math.Inf(1)}
	}

	elements := whole.eval(e.bound)
	if elements.kind() != list {
		return nothing
	}

	return interval{0, float64(elements.length())}
}

// loop is one evaluation of a predicate.
type loop struct {
	bound *Bound
	body  *node
	// variable is the index of # among the variables, and #index is the next.
	variable int
	elements cursor
	position int
}

func (l *loop) more() bool { return l.elements.more() && l.bound.spend(iterationSteps+l.body.steps) }

// next returns the next element, and the body's result for it.
func (l *loop) next() (element, result value) {
	element = l.elements.next()
	l.bound.variables[l.variable] = element
	l.bound.variables[l.variable+1] = integerOf(l.position)
	l.position++

	return element, l.body.eval(l.bound)
}

// reaches returns whether the body has a truth value for some element. If it does not, but is missing for one, that is
// not known.
func (l loop) reaches(truth bool) value {
	otherwise := booleanOf(false)

	for l.more() {
		switch _, result := l.next(); {
		case result.kind() != boolean:
			otherwise = value{}
		case result.isTrue() == truth:
			return booleanOf(true)
		}
	}

	return otherwise
}

// total adds up results of one kind, in which true is 1. It is missing if any result is.
func (l loop) total(k kind) value {
	var sum float64

	for l.more() {
		_, result := l.next()
		if result.kind() != k {
			return value{}
		}

		sum += result.number
	}

	return numberOf(sum)
}

func (l loop) one() value {
	count := l.total(boolean)
	if count.isMissing() {
		return count
	}

	return booleanOf(count.number == 1)
}

func (l loop) find() value {
	for l.more() {
		switch element, result := l.next(); {
		case result.isTrue():
			return element
		case !result.isFalse():
			return value{}
		}
	}

	return value{}
}

func (l loop) filter() value {
	var kept []value

	for l.more() {
		switch element, result := l.next(); {
		case result.isTrue():
			l.bound.spend(valueBytes)

			kept = append(kept, element)
		case !result.isFalse():
			return value{}
		}
	}

	return l.bound.keep(listOf(kept))
}

func (l loop) transform() value {
	var results []value

	for l.more() && l.bound.spend(valueBytes) {
		_, result := l.next()
		results = append(results, result)
	}

	return l.bound.keep(listOf(results))
}
