// Package rule compiles and evaluates the expressions of filter and boost, which docs/expressions.md describes. It does
// no I/O.
//
// The language is that of github.com/expr-lang/expr, and that library parses it. Its virtual machine is not used, because
// it has no three-valued logic, panics on a missing value, allocates for every number and cannot count its work. Instead
// the syntax tree becomes a tree of closures. Its constant parts are evaluated when it is compiled, the parts that depend
// only on the request in Bind, and the rest for each record.
//
//	syntax.go      parsing, and advice on common slips
//	compile.go     the tree of nodes, and when each is evaluated
//	access.go      names, fields, members, slices and literals
//	operators.go   logic, comparisons and arithmetic
//	functions.go   functions, and the methods of times and durations
//	predicates.go  any, all, count and the other functions that loop
//	pattern.go     regular expressions
//	value.go       the values that expressions work on
//	context.go     a request's JSON as such a value
//	bound.go       evaluation for one request, and the limits on its work
//	interval.go    the upper bound of a boost
//	errors.go      messages, and the nearest names
package rule

import (
	"slices"

	"github.com/covisit/covisit/internal/property"
)

// Field says under which number a Record holds a field, and what type it has.
type Field struct {
	Number int
	Type   property.Type
}

// Schema says what an expression may see.
type Schema struct {
	// Subject is the name of the record in expressions, such as "item". Only items have an anchor and a context.
	Subject string
	// Fields holds the fields by name. No expression can read one that is not here.
	Fields map[string]Field
}

// Record gives the values of one item. A value that is unset, or not of its field's type, is missing.
type Record interface {
	Value(number int) property.Value
}

// Expression is a compiled filter or boost. It is immutable, so goroutines may share it.
type Expression struct {
	root *node
	// perRequest holds the parts that Bind evaluates. Each may read the results of those before it.
	perRequest []*node
	// variables is the most variables that are in scope at once.
	variables int
	fields    []int
}

// CompileFilter compiles an expression that is true or false. Its error is an *Error.
func CompileFilter(text string, schema Schema) (*Expression, error) {
	return compile(text, schema, boolean, "a filter must be true or false, as in x > 0 or x != nil")
}

// CompileBoost compiles an expression that is a number. Its error is an *Error.
func CompileBoost(text string, schema Schema) (*Expression, error) {
	return compile(text, schema, number, "a boost must be a number, as in condition ? 1.5 : 1")
}

// Reads reports whether the expression reads that field of the item or of the anchor.
func (e *Expression) Reads(number int) bool { return slices.Contains(e.fields, number) }
