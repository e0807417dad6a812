package rule

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
)

// arguments holds those of a function. An optional one that was not given is missing.
type arguments [4]value

// function is a function or a method whose result is missing if any argument is missing or of the wrong kind.
type function struct {
	parameters []kind
	// optional is how many of the last parameters may be left out.
	optional         int
	result, elements kind
	apply            func(b *Bound, a arguments) value
	// steps is the work of apply, but for what it counts itself.
	steps int
	// bounds gives the result's interval from the first argument's, which is not empty.
	bounds func(x interval) interval
	// advice is the message for a constant text that gives no result. Without it that is no mistake.
	advice string
}

var functions = map[string]function{
	"abs":   {parameters: []kind{number}, result: number, apply: onNumber(math.Abs), bounds: absoluteBounds},
	"ceil":  rising(number, math.Ceil),
	"floor": rising(number, math.Floor),
	"round": rising(number, math.Round),
	"log2":  {parameters: []kind{number}, result: number, apply: onNumber(math.Log2), bounds: logarithmBounds, steps: 6},
	"int":   conversion(math.Trunc),
	"float": conversion(func(x float64) float64 { return x }),
	"string": {parameters: []kind{number | text | boolean}, result: text, apply: func(b *Bound, a arguments) value {
		return b.toText(a[0])
	}},

	"len":   {parameters: []kind{text | list | object}, result: number, apply: length},
	"keys":  {parameters: []kind{object}, result: list, elements: text, apply: keys},
	"first": element(0),
	"last":  element(-1),

	"lower":       recasing(strings.ToLower),
	"upper":       recasing(strings.ToUpper),
	"trim":        {parameters: []kind{text, text}, optional: 1, result: text, apply: trim},
	"trimPrefix":  affix(text, func(s, part string) value { return textOf(strings.TrimPrefix(s, part)) }),
	"trimSuffix":  affix(text, func(s, part string) value { return textOf(strings.TrimSuffix(s, part)) }),
	"hasPrefix":   affix(boolean, func(s, part string) value { return booleanOf(strings.HasPrefix(s, part)) }),
	"hasSuffix":   affix(boolean, func(s, part string) value { return booleanOf(strings.HasSuffix(s, part)) }),
	"indexOf":     search(number, func(s, part string) value { return integerOf(strings.Index(s, part)) }),
	"lastIndexOf": search(number, func(s, part string) value { return integerOf(strings.LastIndex(s, part)) }),
	"split":       {parameters: []kind{text, text}, result: list, elements: text, apply: split},
	"replace":     {parameters: []kind{text, text, text}, result: text, apply: replace},
	"join":        {parameters: []kind{list, text}, optional: 1, result: text, apply: join},

	"date": dateFunction,
	"duration": {
		parameters: []kind{text}, result: duration, apply: parseDuration,
		advice: `write a duration in h, m or s, such as "90m" or "1h30m"; 30 days are "720h"`,
	},
}

var dateFunction = function{
	parameters: []kind{text | instant, text}, optional: 1, result: instant, apply: parseDate,
	advice: `write a time like "2025-01-31" or "2025-01-31T18:00:00Z"`,
}

// methods holds those of times and durations, whose first parameter is the value before the dot.
var methods = map[string]function{
	"Year":    calendar(time.Time.Year),
	"Month":   calendar(func(t time.Time) int { return int(t.Month()) }),
	"Day":     calendar(time.Time.Day),
	"YearDay": calendar(time.Time.YearDay),
	"Weekday": calendar(func(t time.Time) int { return int(t.Weekday()) }),
	"Hour":    calendar(time.Time.Hour),
	"Minute":  calendar(time.Time.Minute),
	"Unix":    rising(instant, func(microseconds float64) float64 { return math.Floor(microseconds / 1e6) }),
	"AddDate": {parameters: []kind{instant, number, number, number}, result: instant, apply: addDate, steps: 20},

	"Hours":   rising(duration, func(microseconds float64) float64 { return microseconds / 3600e6 }),
	"Minutes": rising(duration, func(microseconds float64) float64 { return microseconds / 60e6 }),
	"Seconds": rising(duration, func(microseconds float64) float64 { return microseconds / 1e6 }),
}

// operatorMethods holds the methods of a time that are an operator by another name.
var operatorMethods = map[string]string{"Before": "<", "After": ">", "Equal": "==", "Add": "+", "Sub": "-"}

func (c *compiler) function(name string, trees []ast.Node, offset int) (*node, error) {
	loop, isPredicate := predicates[name]
	f, isFunction := functions[name]

	switch {
	case isPredicate:
		return c.predicate(name, loop, trees, offset)
	case name == "now" && len(trees) == 0:
		return requestInput(instant, offset, func(b *Bound) value { return instantOf(b.inputs.Now) }), nil
	case name == "now":
		return nil, errorAt(offset, "now takes no arguments; times are in UTC")
	case name == "get" && len(trees) == 2:
		return c.member(trees[0], trees[1])
	case name == "get":
		return nil, errorAt(offset, "get takes 2 arguments, not %d", len(trees))
	case name == "min" || name == "max":
		return c.extreme(name, trees, offset)
	case !isFunction:
		return nil, errorAt(offset, "the function %s is switched off; loop over a list with any, all, count, sum, filter or map", name)
	}

	operands, err := c.compileAll(trees...)
	if err != nil {
		return nil, err
	}

	return c.apply(name, f, operands, offset)
}

// call compiles a call of a method, or explains one of a function that the library does not know.
func (c *compiler) call(tree *ast.CallNode) (*node, error) {
	offset := tree.Location().From

	member, isMethod := tree.Callee.(*ast.MemberNode)
	if !isMethod {
		name := tree.Callee.(*ast.IdentifierNode).Value
		known := slices.AppendSeq([]string{"now", "get", "min", "max"}, maps.Keys(functions))

		return nil, errorAt(offset, "there is no function %s%s", quote(name), suggest(name, slices.AppendSeq(known, maps.Keys(predicates))))
	}

	operands, err := c.compileAll(append([]ast.Node{member.Node}, tree.Arguments...)...)
	if err != nil {
		return nil, err
	}

	name, receiver := member.Property.(*ast.StringNode).Value, operands[0]
	method, isKnown := methods[name]
	operator, isOperator := operatorMethods[name]

	switch {
	case receiver.kinds&(instant|duration) == 0:
		return nil, errorAt(offset, `%s has no methods; use a function or an operator, as in lower(x) contains "a"`, receiver)
	case isKnown:
		return c.apply(name, method, operands, receiver.offset)
	case !isOperator:
		known := slices.AppendSeq(slices.Collect(maps.Keys(methods)), maps.Keys(operatorMethods))

		return nil, errorAt(offset, "there is no method %s%s", quote(name), suggest(name, known))
	case len(operands) != 2:
		return nil, errorAt(offset, "%s takes 1 argument, not %d", name, len(operands)-1)
	case operator == "+" || operator == "-":
		return c.arithmetic(operator, offset, receiver, operands[1])
	default:
		return c.comparison(operator, offset, receiver, operands[1])
	}
}

// check returns an error unless the function can take the operands.
func (f function) check(name string, operands []*node, offset int) error {
	most := len(f.parameters)

	switch {
	case len(operands) > most:
		return errorAt(operands[most].offset, "%s has too many arguments; leave this one out", name)
	case len(operands) < most-f.optional:
		return errorAt(offset, "%s has too few arguments; it also needs %s", name, f.parameters[len(operands)])
	}

	for i, operand := range operands {
		if operand.kinds&f.parameters[i] == 0 {
			return errorAt(operand.offset, "%s needs %s here, not %s", name, f.parameters[i], operand)
		}
	}

	return nil
}

func (c *compiler) apply(name string, f function, operands []*node, offset int) (*node, error) {
	err := f.check(name, operands, offset)
	if err != nil {
		return nil, err
	}

	n := &node{kinds: f.result, elements: f.elements, offset: offset, steps: 2 + f.steps}
	n.eval = func(b *Bound) value {
		var given arguments

		for i, operand := range operands {
			argument := operand.eval(b)
			if argument.kind()&f.parameters[i] == 0 {
				return value{}
			}

			given[i] = argument
		}

		return f.apply(b, given)
	}

	if f.bounds != nil {
		n.bounds = func(e *estimator) interval {
			x := e.of(operands[0])
			if x.isEmpty() {
				return nothing
			}

			return f.bounds(x)
		}
	}

	c.finish(n, operands...)

	unreadable := n.isConstant() && n.constant().isMissing() && operands[0].constant().kind() == text
	if unreadable && f.advice != "" && c.folder.err == nil {
		return nil, errorAt(operands[0].offset, "%s cannot be read; %s", quote(operands[0].constant().text), f.advice)
	}

	return n, nil
}

// extreme compiles min or max, of numbers and lists of numbers.
func (c *compiler) extreme(name string, trees []ast.Node, offset int) (*node, error) {
	operands, err := c.compileAll(trees...)
	if err != nil {
		return nil, err
	}

	if len(operands) == 0 {
		return nil, errorAt(offset, "%s has too few arguments; it needs numbers", name)
	}

	for _, operand := range operands {
		if operand.kinds&number == 0 && (operand.kinds&list == 0 || operand.elementKinds()&number == 0) {
			return nil, errorAt(operand.offset, "%s needs a number or a list of numbers here, not %s", name, operand)
		}
	}

	pick := func(x, y float64) float64 { return min(x, y) }
	if name == "max" {
		pick = func(x, y float64) float64 { return max(x, y) }
	}

	return c.finish(&node{
		kinds: number, offset: offset, steps: len(operands),
		eval: func(b *Bound) value {
			best := b.extreme(operands[0].eval(b), pick)
			for _, operand := range operands[1:] {
				best = pick(best, b.extreme(operand.eval(b), pick))
			}

			return numberOf(best)
		},
		bounds: func(e *estimator) interval {
			best := e.of(operands[0])
			for _, operand := range operands[1:] {
				x := e.of(operand)
				best = interval{pick(best.low, x.low), pick(best.high, x.high)}
			}

			return best
		},
	}, operands...), nil
}

// extreme returns a number, or the one that pick prefers in a list of numbers. For anything else it is NaN, which pick keeps.
func (b *Bound) extreme(v value, pick func(x, y float64) float64) float64 {
	if v.kind() == number {
		return v.number
	}

	if v.kind() != list || len(v.shape.elements) == 0 || !b.spend(len(v.shape.elements)) {
		return math.NaN()
	}

	best := v.shape.elements[0].number

	for _, element := range v.shape.elements {
		if element.kind() != number {
			return math.NaN()
		}

		best = pick(best, element.number)
	}

	return best
}

func onNumber(f func(float64) float64) func(*Bound, arguments) value {
	return func(_ *Bound, a arguments) value { return numberOf(f(a[0].number)) }
}

// rising returns a function whose result never falls as its argument rises.
func rising(parameter kind, f func(float64) float64) function {
	return function{
		parameters: []kind{parameter}, result: number, apply: onNumber(f),
		bounds: func(x interval) interval { return interval{f(x.low), f(x.high)} },
	}
}

// conversion returns a rising function that also takes a number which is written as text.
func conversion(f func(float64) float64) function {
	// No number needs more digits, and reading a longer one can be very slow.
	const maxDigits = 40

	converted := rising(number|text, f)
	converted.advice = `write a number like "12" or "1.5"`
	converted.apply = func(b *Bound, a arguments) value {
		if a[0].kind() == number {
			return numberOf(f(a[0].number))
		}

		digits := a[0].text
		if len(digits) > maxDigits || !b.spend(readingSteps(digits)) {
			return value{}
		}

		x, err := strconv.ParseFloat(digits, 64)
		if err != nil || math.IsInf(x, 0) {
			return value{}
		}

		return numberOf(f(x))
	}

	return converted
}

// readingSteps is the work of reading a number. One with an exponent or very many digits may need arbitrary precision.
func readingSteps(digits string) int {
	switch {
	case strings.ContainsAny(digits, "eE") && strings.Trim(digits, "0123456789+-._eE") == "":
		return 8000
	case len(digits) > 19:
		return 400
	default:
		return 30
	}
}

func (b *Bound) toText(v value) value {
	switch {
	case v.kind() == text:
		return v
	case v.kind() == boolean:
		return textOf(strconv.FormatBool(v.isTrue()))
	}

	// Adding 0 turns -0 into 0.
	digits := strconv.FormatFloat(v.number+0, 'f', -1, 64)
	b.spend(40 + len(digits))

	return textOf(digits)
}

func length(b *Bound, a arguments) value {
	switch {
	case !b.spend(len(a[0].text) / 2):
		return value{}
	case a[0].kind() == text:
		return integerOf(utf8.RuneCountInString(a[0].text))
	default:
		return integerOf(a[0].length())
	}
}

func keys(b *Bound, a arguments) value { return b.textList(a[0].shape.keys) }

func (b *Bound) textList(texts []string) value {
	if !b.spend(len(texts)) {
		return value{}
	}

	elements := make([]value, len(texts))
	for i, s := range texts {
		elements[i] = textOf(s)
	}

	return b.keep(listOf(elements))
}

func element(position int) function {
	return function{parameters: []kind{list}, result: anyKind, apply: func(b *Bound, a arguments) value {
		return b.member(a[0], integerOf(position))
	}}
}

func recasing(recase func(string) string) function {
	return function{parameters: []kind{text}, result: text, apply: func(b *Bound, a arguments) value {
		// Letters outside ASCII are looked up in tables, and may grow.
		s := a[0].text
		if !b.spend(allocationSteps + len(s) + 8*(len(s)-utf8.RuneCountInString(s))) {
			return value{}
		}

		recased := recase(s)
		b.spend(3 * max(len(recased)-len(s), 0))

		return textOf(recased)
	}}
}

// affix returns a function that compares a part with one end of a text.
func affix(result kind, f func(s, part string) value) function {
	return function{parameters: []kind{text, text}, result: result, apply: func(b *Bound, a arguments) value {
		if !b.spend(len(a[1].text) / comparedBytes) {
			return value{}
		}

		return f(a[0].text, a[1].text)
	}}
}

// search returns a function that looks for a part anywhere in a text.
func search(result kind, f func(s, part string) value) function {
	return function{parameters: []kind{text, text}, result: result, apply: func(b *Bound, a arguments) value {
		if !b.spend(searchSteps(a[0].text, a[1].text)) {
			return value{}
		}

		return f(a[0].text, a[1].text)
	}}
}

// searchSteps allows for a long part that nearly matches in many places.
func searchSteps(s, part string) int { return len(s)/4 + len(s)*(len(part)/256) }

func trim(b *Bound, a arguments) value {
	switch {
	case !b.spend(len(a[0].text) * (1 + len(a[1].text)/4)):
		return value{}
	case a[1].isMissing():
		return textOf(strings.TrimSpace(a[0].text))
	default:
		return textOf(strings.Trim(a[0].text, a[1].text))
	}
}

func split(b *Bound, a arguments) value {
	s, separator := a[0].text, a[1].text
	if !b.spend(2*searchSteps(s, separator)) || !b.spend(valueBytes*strings.Count(s, separator)) {
		return value{}
	}

	return b.textList(strings.Split(s, separator))
}

func replace(b *Bound, a arguments) value {
	s, old, replacement := a[0].text, a[1].text, a[2].text
	if !b.spend(allocationSteps+len(s)+2*searchSteps(s, old)) || !b.spend((4+len(replacement))*strings.Count(s, old)) {
		return value{}
	}

	return textOf(strings.ReplaceAll(s, old, replacement))
}

func join(b *Bound, a arguments) value {
	separator := a[1].text
	if !b.spend(allocationSteps + a[0].bytes() + a[0].length()*(valueBytes+len(separator))) {
		return value{}
	}

	texts := make([]string, 0, a[0].length())

	for elements := a[0].cursor(); elements.more(); {
		element := elements.next()
		if element.kind() != text {
			return value{}
		}

		texts = append(texts, element.text)
	}

	return textOf(strings.Join(texts, separator))
}

var libraryDate = builtin.Builtins[builtin.Index["date"]].Func

func parseDate(b *Bound, a arguments) value {
	if a[0].kind() == instant {
		return a[0]
	}

	// Each of the library's layouts that does not fit makes an error with copies of the text.
	if !b.spend(400 + 20*(len(a[0].text)+len(a[1].text))) {
		return value{}
	}

	// Given no zone, the library would consult the machine's own.
	given := []any{time.UTC, a[0].text}
	if !a[1].isMissing() {
		given = append(given, a[1].text)
	}

	parsed, err := libraryDate(given...)
	if err != nil {
		return value{}
	}

	return instantOf(parsed.(time.Time))
}

func parseDuration(b *Bound, a arguments) value {
	if !b.spend(30 + 20*len(a[0].text)) {
		return value{}
	}

	parsed, err := time.ParseDuration(a[0].text)
	if err != nil {
		return value{}
	}

	return numericOf(duration, float64(parsed.Microseconds()))
}

func calendar(part func(time.Time) int) function {
	return function{parameters: []kind{instant}, result: number, steps: 4, apply: func(_ *Bound, a arguments) value {
		return integerOf(part(a[0].time()))
	}}
}

func addDate(_ *Bound, a arguments) value {
	// More could overflow.
	const most = 100_000

	years, months, days := a[1].number, a[2].number, a[3].number
	if max(math.Abs(years), math.Abs(months), math.Abs(days)) > most {
		return value{}
	}

	return instantOf(a[0].time().AddDate(int(years), int(months), int(days)))
}
