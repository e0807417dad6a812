package rule

import (
	"math"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/covisit/covisit/internal/property"
)

func (c *compiler) unary(tree *ast.UnaryNode) (*node, error) {
	offset := tree.Location().From

	operand, err := c.compile(tree.Node)
	if err != nil {
		return nil, err
	}

	switch tree.Operator {
	case "-":
		return c.arithmetic("*", offset, literal(integerOf(-1), offset), operand)
	case "+":
		return c.arithmetic("*", offset, literal(integerOf(1), offset), operand)
	}

	if operand.kinds&boolean == 0 {
		return nil, errorAt(offset, "%s needs true or false, not %s; put brackets around a comparison, or test x == nil", tree.Operator, operand)
	}

	return c.not(operand, min(offset, operand.offset)), nil
}

func (c *compiler) not(operand *node, offset int) *node {
	return c.finish(&node{kinds: boolean, offset: offset, eval: func(b *Bound) value { return negate(operand.eval(b)) }}, operand)
}

func negate(v value) value {
	if v.shape != booleanShape {
		return value{}
	}

	return booleanOf(v.number == 0)
}

func (c *compiler) binary(tree *ast.BinaryNode) (*node, error) {
	operator, offset := tree.Operator, tree.Location().From

	// In these forms an operand is no value, so they are recognized before the operands are compiled.
	switch {
	case (operator == "==" || operator == "!=") && isNil(tree.Right):
		return c.presence(tree.Left, operator == "!=")
	case (operator == "==" || operator == "!=") && isNil(tree.Left):
		return c.presence(tree.Right, operator == "!=")
	case operator == "in":
		return c.in(tree)
	case operator == "..":
		return nil, errorAt(offset, "a range may only follow in, as in x in 1..5")
	}

	operands, err := c.compileAll(tree.Left, tree.Right)
	if err != nil {
		return nil, err
	}

	left, right := operands[0], operands[1]

	switch operator {
	case "&&", "and":
		return c.logical(operator, false, left, right)
	case "||", "or":
		return c.logical(operator, true, left, right)
	case "??":
		return c.coalesce(offset, left, right)
	case "==", "!=", "<", "<=", ">", ">=":
		return c.comparison(operator, offset, left, right)
	case "contains", "startsWith", "endsWith", "matches":
		return c.textTest(operator, offset, left, right)
	default:
		return c.arithmetic(operator, offset, left, right)
	}
}

func isNil(tree ast.Node) bool {
	_, is := tree.(*ast.NilNode)

	return is
}

// presence compiles x != nil if wanted is true, and x == nil if not. Neither is ever missing.
func (c *compiler) presence(tree ast.Node, wanted bool) (*node, error) {
	record, isRecord := c.recordName(tree)
	if isRecord && record == anchorName {
		return requestInput(boolean, tree.Location().From, func(b *Bound) value {
			return booleanOf((b.inputs.Anchor != nil) == wanted)
		}), nil
	}

	operand, err := c.compile(tree)
	if err != nil {
		return nil, err
	}

	return c.finish(&node{kinds: boolean, offset: operand.offset, eval: func(b *Bound) value {
		return booleanOf(operand.eval(b).isMissing() != wanted)
	}}, operand), nil
}

// logical compiles || if decisive is true, and && if it is false. Either side decides alone if it has that value, even if
// the other is missing.
func (c *compiler) logical(operator string, decisive bool, left, right *node) (*node, error) {
	for _, side := range []*node{left, right} {
		if side.kinds&boolean == 0 {
			return nil, errorAt(side.offset, "%s needs true or false on each side, not %s; compare it with something", operator, side)
		}
	}

	deciding := booleanOf(decisive).number

	isRuledOut := func(e *estimator) bool {
		if decisive {
			return e.rulesOut(left) && e.rulesOut(right)
		}

		return e.rulesOut(left) || e.rulesOut(right)
	}

	return c.finish(&node{kinds: boolean, offset: left.offset, isRuledOut: isRuledOut, eval: func(b *Bound) value {
		x := left.eval(b)
		if x.shape == booleanShape && x.number == deciding {
			return x
		}

		y := right.eval(b)
		if y.shape == booleanShape && (y.number == deciding || x.shape == booleanShape) {
			return y
		}

		return value{}
	}}, left, right), nil
}

func (c *compiler) coalesce(offset int, left, right *node) (*node, error) {
	left, right, err := c.alignTimes(left, right)
	if err != nil {
		return nil, err
	}

	if left.kinds&right.kinds == 0 && left.kinds != missing && right.kinds != missing {
		return nil, errorAt(offset, "the default for %s must be of the same type, not %s", left, right)
	}

	return c.finish(&node{
		kinds: left.kinds | right.kinds, elements: left.elementKinds() | right.elementKinds(), offset: left.offset,
		eval: func(b *Bound) value {
			x := left.eval(b)
			if x.isMissing() {
				return right.eval(b)
			}

			return x
		},
		bounds: func(e *estimator) interval { return e.of(left).union(e.of(right)) },
	}, left, right), nil
}

func (c *compiler) conditional(tree *ast.ConditionalNode) (*node, error) {
	operands, err := c.compileAll(tree.Cond, tree.Exp1, tree.Exp2)
	if err != nil {
		return nil, err
	}

	condition, yes, no := operands[0], operands[1], operands[2]
	if condition.kinds&boolean == 0 {
		return nil, errorAt(condition.offset, "a condition must be true or false, not %s; compare it, or give it a default with ??", condition)
	}

	if yes.kinds&no.kinds == 0 && yes.kinds != missing && no.kinds != missing {
		return nil, errorAt(no.offset, "the two results of a condition must be of one type, not %s and %s", yes, no)
	}

	return c.finish(&node{
		kinds: yes.kinds | no.kinds, elements: yes.elementKinds() | no.elementKinds(), offset: condition.offset,
		eval: func(b *Bound) value {
			switch truth := condition.eval(b); {
			case truth.isTrue():
				return yes.eval(b)
			case truth.isFalse():
				return no.eval(b)
			default:
				return value{}
			}
		},
		bounds: func(e *estimator) interval {
			switch {
			case e.rulesOut(condition):
				return e.of(no)
			case condition.varies():
				return e.of(yes).union(e.of(no))
			case condition.eval(e.bound).isTrue():
				return e.of(yes)
			default:
				return e.of(no)
			}
		},
	}, operands...), nil
}

// alignTimes reads one side as a date if the other is a time.
func (c *compiler) alignTimes(left, right *node) (_, _ *node, err error) {
	switch {
	case left.kinds == instant:
		right, err = c.asTime(right)
	case right.kinds == instant:
		left, err = c.asTime(left)
	}

	return left, right, err
}

// asTime reads a text as a date, unless it is a record's, which would have to be parsed again and again.
func (c *compiler) asTime(n *node) (*node, error) {
	if n.kinds&text == 0 || n.kinds == text && n.scope == recordScope {
		return n, nil
	}

	return c.apply("date", dateFunction, []*node{n}, n.offset)
}

// outcomes says what a comparison gives if its left side is less, the same or more.
type outcomes struct{ less, same, more bool }

var comparisons = map[string]outcomes{
	"==": {same: true}, "!=": {less: true, more: true},
	"<": {less: true}, "<=": {less: true, same: true},
	">": {more: true}, ">=": {more: true, same: true},
}

func (c *compiler) comparison(operator string, offset int, left, right *node) (*node, error) {
	left, right, err := c.alignTimes(left, right)
	if err != nil {
		return nil, err
	}

	gives := comparisons[operator]
	common := left.kinds & right.kinds & anyKind

	switch {
	case common == 0:
		return nil, errorAt(offset, "%s cannot be compared with %s%s", left, right, comparisonAdvice(left.kinds|right.kinds))
	case gives.less != gives.more && common&(numeric|text) == 0:
		return nil, errorAt(offset, "%s has no order; use == or !=", left)
	}

	isRuledOut := func(e *estimator) bool {
		return operator == "==" && (e.lacks(left, property.Text, right) || e.lacks(right, property.Text, left))
	}

	return c.finish(&node{kinds: boolean, offset: left.offset, isRuledOut: isRuledOut, eval: func(b *Bound) value {
		x, y := left.eval(b), right.eval(b)
		if x.shape != y.shape || x.kind()&numeric == 0 {
			return b.compare(x, y, gives)
		}

		return booleanOf(x.number < y.number && gives.less || x.number == y.number && gives.same || x.number > y.number && gives.more)
	}}, left, right), nil
}

// compare compares two values that are not both of one numeric kind. Values of different kinds are unequal, and have no order.
func (b *Bound) compare(x, y value, gives outcomes) value {
	if x.isMissing() || y.isMissing() {
		return value{}
	}

	if x.shape != textShape || y.shape != textShape {
		if gives.less != gives.more || !b.spend(min(x.bytes(), y.bytes())+len(x.text)+len(y.text)) {
			return value{}
		}

		return booleanOf(equal(x, y) == gives.same)
	}

	switch {
	case !b.spend(min(len(x.text), len(y.text)) / comparedBytes):
		return value{}
	case x.text == y.text:
		return booleanOf(gives.same)
	case gives.less == gives.more || x.text < y.text:
		return booleanOf(gives.less)
	default:
		return booleanOf(gives.more)
	}
}

// comparisonAdvice ends the message about a comparison of two kinds.
func comparisonAdvice(kinds kind) string {
	switch {
	case kinds&missing != 0:
		return "; test for a missing value with == nil or != nil"
	case kinds == number|text:
		return "; a number is written without quotes and a text with them, and float(x) reads a text as a number"
	case kinds&list != 0:
		return `; look in a list with "a" in list, or count it with len(list)`
	case kinds&boolean != 0:
		return "; write true or false, without quotes"
	case kinds&instant != 0:
		return `; write a time as date("2025-01-31") or now() - duration("24h")`
	case kinds&duration != 0:
		return `; write a length of time as duration("24h")`
	default:
		return ""
	}
}

func (c *compiler) in(tree *ast.BinaryNode) (*node, error) {
	offset := tree.Location().From

	_, isRecord := c.recordName(tree.Right)
	if isRecord {
		field := &ast.MemberNode{Node: tree.Right, Property: tree.Left}

		return c.presence(field, true)
	}

	span, isBinary := tree.Right.(*ast.BinaryNode)
	if isBinary && span.Operator == ".." {
		operands, err := c.compileAll(tree.Left, span.Left, span.Right)
		if err != nil {
			return nil, err
		}

		return c.apply("a range", rangeFunction, operands, operands[0].offset)
	}

	operands, err := c.compileAll(tree.Left, tree.Right)
	if err != nil {
		return nil, err
	}

	sought, whole := operands[0], operands[1]

	switch {
	case whole.kinds&(list|object) == 0:
		return nil, errorAt(offset, "in needs a list on its right, not %s; for a part of a text, use contains", whole)
	case sought.kinds == missing, whole.kinds == list && whole.elements&missing != 0:
		return nil, errorAt(offset, "nil is in no list; write x == nil || x in [...]")
	case sought.kinds == list && whole.kinds == list && whole.elementKinds()&list == 0:
		return nil, errorAt(offset, "%s is not one value; to ask whether two lists share one, write any(a, # in b)", sought)
	case whole.kinds == list && sought.kinds&whole.elementKinds() == 0:
		return nil, errorAt(offset, "%s cannot be in a list in which each is %s%s",
			sought, whole.elements, comparisonAdvice(sought.kinds|whole.elements))
	}

	isRuledOut := func(e *estimator) bool { return e.lacks(whole, property.List, sought) || e.lacksAll(sought, whole) }

	return c.finish(&node{kinds: boolean, offset: sought.offset, isRuledOut: isRuledOut, eval: func(b *Bound) value {
		return b.has(whole.eval(b), sought.eval(b))
	}}, sought, whole), nil
}

var rangeFunction = function{
	parameters: []kind{number, number, number},
	result:     boolean,
	apply: func(_ *Bound, a arguments) value {
		return booleanOf(a[1].number <= a[0].number && a[0].number <= a[2].number)
	},
}

// has returns whether a list has an element, or an object a key.
func (b *Bound) has(whole, sought value) value {
	if sought.isMissing() || whole.kind()&(list|object) == 0 || !b.spend(4+len(whole.text)+len(sought.text)/comparedBytes) {
		return value{}
	}

	var found bool

	switch contents := whole.shape; {
	case contents == textsShape:
		found = sought.shape == textShape && hasText(property.Texts(whole.text), sought.text)
	case contents.kind == object:
		_, found = b.findKey(whole, sought)
	case contents.texts != nil && sought.shape == textShape:
		_, found = contents.texts[sought.text]
	case contents.numbers != nil && sought.shape == numberShape:
		_, found = contents.numbers[sought.number]
	default:
		found = b.hasElement(contents.elements, sought)
	}

	return booleanOf(found)
}

func hasText(texts property.Texts, sought string) bool {
	for texts != "" {
		first, rest := texts.Cut()
		if first == sought {
			return true
		}

		texts = rest
	}

	return false
}

func (b *Bound) hasElement(elements []value, sought value) bool {
	steps := 2 + len(sought.text)/comparedBytes
	if sought.kind()&(list|object) != 0 {
		steps += sought.bytes()
	}

	if !b.spend(steps * len(elements)) {
		return false
	}

	for _, element := range elements {
		if equal(element, sought) {
			return true
		}
	}

	return false
}

func (c *compiler) textTest(operator string, offset int, left, right *node) (*node, error) {
	if left.kinds == list {
		return nil, errorAt(offset, `%s is for text, not %s; write "a" in list, or any(list, # %[1]s "a")`, operator, left)
	}

	var test function

	switch operator {
	case "startsWith":
		test = functions["hasPrefix"]
	case "endsWith":
		test = functions["hasSuffix"]
	case "contains":
		test = search(boolean, func(s, part string) value { return booleanOf(strings.Contains(s, part)) })
	default:
		return c.matches(left, right)
	}

	return c.apply(operator, test, []*node{left, right}, left.offset)
}

// arithmeticOperator works on the field number of its operands, whatever their numeric kinds.
type arithmeticOperator struct {
	apply  func(x, y float64) float64
	bounds func(x, y interval) interval
	steps  int
	// others lists the kinds that it takes and gives, besides three numbers.
	others []signature
}

type signature struct{ left, right, result kind }

var arithmeticOperators = map[string]arithmeticOperator{
	"+": {apply: add, bounds: monotonic(add), others: []signature{
		{text, text, text}, {instant, duration, instant}, {duration, instant, instant}, {duration, duration, duration},
	}},
	"-": {apply: subtract, bounds: monotonic(subtract), others: []signature{
		{instant, instant, duration}, {instant, duration, instant}, {duration, duration, duration},
	}},
	"*": {apply: multiply, bounds: monotonic(multiply), others: []signature{
		{duration, number, duration}, {number, duration, duration},
	}},
	"/": {apply: divide, bounds: quotientBounds, others: []signature{
		{duration, duration, number}, {duration, number, duration},
	}},
	"%":  {apply: remainder, bounds: remainderBounds, steps: 2},
	"**": {apply: math.Pow, bounds: powerBounds, steps: 20},
	"^":  {apply: math.Pow, bounds: powerBounds, steps: 20},
}

func add(x, y float64) float64      { return x + y }
func subtract(x, y float64) float64 { return x - y }
func multiply(x, y float64) float64 { return x * y }
func divide(x, y float64) float64   { return x / y }

// remainder is math.Mod, which can take microseconds. It is NaN where a float64 cannot hold the whole quotient exactly.
func remainder(x, y float64) float64 {
	quotient := math.Trunc(x / y)
	if math.Abs(quotient) >= 1<<53 {
		return math.NaN()
	}

	rest := math.FMA(-quotient, y, x)

	// The division may have been rounded up to the next whole number.
	if rest != 0 && (rest < 0) != (x < 0) {
		rest += math.Copysign(y, x)
	}

	return rest
}

// result returns the kinds that the operator may give for operands that may have some kinds.
func (o *arithmeticOperator) result(left, right kind) kind {
	kinds := left & right & number

	for _, other := range o.others {
		if left&other.left != 0 && right&other.right != 0 {
			kinds |= other.result
		}
	}

	return kinds
}

func (c *compiler) arithmetic(name string, offset int, left, right *node) (*node, error) {
	operator := arithmeticOperators[name]

	kinds := operator.result(left.kinds, right.kinds)
	if kinds == 0 {
		return nil, errorAt(offset, "%s does not work on %s and %s%s", name, left, right, arithmeticAdvice(left.kinds|right.kinds))
	}

	return c.finish(&node{
		kinds: kinds, offset: left.offset, steps: operator.steps,
		eval: func(b *Bound) value {
			x, y := left.eval(b), right.eval(b)
			if x.shape == numberShape && y.shape == numberShape {
				return numberOf(operator.apply(x.number, y.number))
			}

			result := operator.result(x.kind(), y.kind())
			if result == text && b.spend(allocationSteps+len(x.text)+len(y.text)) {
				return textOf(x.text + y.text)
			}

			return numericOf(result, operator.apply(x.number, y.number))
		},
		bounds: func(e *estimator) interval {
			x, y := e.of(left), e.of(right)
			if x.isEmpty() || y.isEmpty() {
				return nothing
			}

			return operator.bounds(x, y)
		},
	}, left, right), nil
}

func arithmeticAdvice(kinds kind) string {
	switch {
	case kinds&(instant|duration) != 0:
		return `; write a length of time as duration("24h"), and divide by one to get a number`
	case kinds&boolean != 0:
		return "; turn a condition into a number with (condition ? 1 : 0)"
	case kinds&text != 0:
		return "; convert with float(x) or string(x)"
	default:
		return ""
	}
}
