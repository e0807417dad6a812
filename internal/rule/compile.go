package rule

import (
	"context"
	"math"

	"github.com/expr-lang/expr/ast"
)

const maxNodes = 2000

// Scopes are numbered from the outside in. That of the record is outermost, and that of a variable is its index.
const (
	recordScope = -1
	noScope     = math.MaxInt
)

// node is a compiled part of an expression.
type node struct {
	eval func(b *Bound) value
	// bounds returns an interval that holds the value for every record, if that is numeric. Without it nothing is known.
	bounds func(e *estimator) interval
	// field is the record's field that the node reads as it is, if it does no more than that.
	field *Field
	// isRuledOut, unless nil, reports whether a condition is known to be true of none of the records that are estimated.
	isRuledOut func(e *estimator) bool
	// steps is the work of eval, but for what eval counts itself, which is what depends on the size of values.
	steps int

	// kinds holds the kinds that the value may have, and elements those of its elements, or 0 if that is not known.
	kinds, elements kind
	// offset is where the node starts, and label is what a message calls it, if it is a field or a variable.
	offset int
	label  string

	// scope is the outermost scope whose variable or record the node reads from outside itself.
	scope int
	// readsRequest is whether it reads the anchor, the context or now().
	readsRequest bool
	// stored is whether eval only fetches a result that was worked out when compiling or binding.
	stored bool
}

// varies reports whether the node can have different values within one request.
func (n *node) varies() bool { return n.scope != noScope }

func (n *node) isConstant() bool { return !n.varies() && !n.readsRequest }

// constant returns the value of a node that is constant.
func (n *node) constant() value { return n.eval(nil) }

func (n *node) elementKinds() kind {
	if n.elements == 0 {
		return anyKind
	}

	return n.elements
}

// String describes the node in a message.
func (n *node) String() string {
	if n.label == "" {
		return n.kinds.String()
	}

	return n.label + " (" + n.kinds.String() + ")"
}

// variable is a name that let or a predicate has bound.
type variable struct {
	name string
	node *node
}

type compiler struct {
	schema     Schema
	expression *Expression
	// variables holds those that are in scope, the innermost last.
	variables []variable
	// folder evaluates the constant parts.
	folder *Bound
	nodes  int
	// patterns is what the regular expressions so far have taken.
	patterns patternCost
}

// compile compiles an expression whose result must be able to have a kind, as the demand says in words.
func compile(source string, schema Schema, result kind, demand string) (*Expression, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, err
	}

	// The folder starts so near the limit for a record that only the steps for compiling are left.
	folder := &Bound{ctx: context.Background(), steps: maxRecordSteps - maxCompileSteps}
	c := &compiler{schema: schema, expression: &Expression{}, folder: folder}

	root, err := c.compile(tree)
	if err != nil {
		return nil, err
	}

	if root.kinds&result == 0 {
		return nil, errorAt(root.offset, "%s, and this is %s", demand, root)
	}

	c.hoist(root)
	c.expression.root = root

	return c.expression, nil
}

func (c *compiler) compile(tree ast.Node) (*node, error) {
	offset := tree.Location().From

	c.nodes++
	if c.nodes > maxNodes {
		return nil, errorAt(offset, "an expression may have at most %d values and operations", maxNodes)
	}

	n, err := c.translate(tree, offset)
	if err != nil {
		return nil, err
	}

	if c.folder.err != nil {
		return nil, errorAt(n.offset, "this is too costly to work out; use shorter lists and texts, or fewer loops inside loops")
	}

	return n, nil
}

func (c *compiler) translate(tree ast.Node, offset int) (*node, error) {
	switch tree := tree.(type) {
	case *ast.NilNode:
		return literal(value{}, offset), nil
	case *ast.BoolNode:
		return literal(booleanOf(tree.Value), offset), nil
	case *ast.IntegerNode:
		return literal(integerOf(tree.Value), offset), nil
	case *ast.FloatNode:
		return literal(numberOf(tree.Value), offset), nil
	case *ast.StringNode:
		return literal(textOf(tree.Value), offset), nil
	case *ast.ArrayNode:
		return c.list(tree)
	case *ast.MapNode:
		return c.object(tree)
	case *ast.IdentifierNode:
		return c.name(tree.Value, offset)
	case *ast.PointerNode:
		return c.name("#"+tree.Name, offset)
	case *ast.ChainNode:
		// A member of a missing value is missing, so ?. is the same as a dot.
		return c.compile(tree.Node)
	case *ast.MemberNode:
		return c.member(tree.Node, tree.Property)
	case *ast.SliceNode:
		return c.slice(tree)
	case *ast.UnaryNode:
		return c.unary(tree)
	case *ast.BinaryNode:
		return c.binary(tree)
	case *ast.ConditionalNode:
		return c.conditional(tree)
	case *ast.VariableDeclaratorNode:
		return c.let(tree)
	case *ast.BuiltinNode:
		return c.function(tree.Name, tree.Arguments, offset)
	case *ast.CallNode:
		return c.call(tree)
	case *ast.SequenceNode:
		return nil, errorAt(tree.Nodes[1].Location().From, "only let may come before a semicolon; join conditions with && or ||")
	default:
		return nil, errorAt(offset, "this kind of value is switched off; use a number, text or a list")
	}
}

func (c *compiler) compileAll(trees ...ast.Node) ([]*node, error) {
	nodes := make([]*node, len(trees))

	for i, tree := range trees {
		n, err := c.compile(tree)
		if err != nil {
			return nil, err
		}

		nodes[i] = n
	}

	return nodes, nil
}

func literal(v value, offset int) *node {
	n := &node{kinds: v.kind(), offset: offset, scope: noScope}
	n.store(func(*Bound) value { return v })

	return n
}

// store makes a node fetch a result that has been worked out before.
func (n *node) store(fetch func(b *Bound) value) {
	n.eval = fetch
	n.bounds = func(e *estimator) interval { return exactly(fetch(e.bound)) }
	n.steps = 1
	n.stored = true
}

// finish completes a node from the operands that its eval calls, and decides when each is evaluated: a constant node now, an
// operand that depends only on the request in Bind, and the rest for each record. It changes the operands in place.
func (c *compiler) finish(n *node, operands ...*node) *node {
	n.scope = noScope

	for _, operand := range operands {
		n.readsRequest = n.readsRequest || operand.readsRequest

		// A variable that is no longer in scope was bound by n itself.
		if operand.scope < len(c.variables) {
			n.scope = min(n.scope, operand.scope)
		}
	}

	n.steps += operationSteps

	for _, operand := range operands {
		if n.varies() {
			c.hoist(operand)
		}

		n.steps += operand.steps
	}

	if n.isConstant() {
		c.fold(n)
	}

	return n
}

func (c *compiler) fold(n *node) {
	result := c.folder.evaluateOnce(n)
	n.store(func(*Bound) value { return result })
}

// hoist has Bind evaluate a node, if it depends on the request alone.
func (c *compiler) hoist(n *node) {
	if n.varies() || n.stored {
		return
	}

	part := *n
	index := len(c.expression.perRequest)
	c.expression.perRequest = append(c.expression.perRequest, &part)

	n.store(func(b *Bound) value { return b.perRequest[index] })
}

// declare brings a variable into scope, and returns its index in Bound.variables.
func (c *compiler) declare(name string, kinds, elements kind) int {
	index := len(c.variables)
	c.variables = append(c.variables, variable{name, &node{
		eval:   func(b *Bound) value { return b.variables[index] },
		bounds: func(e *estimator) interval { return e.variables[index] },
		steps:  1, kinds: kinds, elements: elements, label: shorten(name, maxEcho), scope: index,
	}})

	if index == c.expression.variables {
		c.expression.variables++
		c.folder.variables = append(c.folder.variables, value{})
	}

	return index
}

func (c *compiler) let(tree *ast.VariableDeclaratorNode) (*node, error) {
	offset := tree.Location().From
	if c.isRecord(tree.Name) || tree.Name == "context" {
		return nil, errorAt(offset, "the name %s is taken; choose another", tree.Name)
	}

	assigned, err := c.compile(tree.Value)
	if err != nil {
		return nil, err
	}

	index := c.declare(tree.Name, assigned.kinds, assigned.elements)

	// A value that is the same for every record is worked out once, and its name then stands for the result.
	if !assigned.varies() {
		c.hoist(assigned)
		c.variables[index].node = assigned
	}

	body, err := c.compile(tree.Expr)
	c.variables = c.variables[:index]

	if err != nil || !assigned.varies() {
		return body, err
	}

	return c.finish(&node{
		kinds: body.kinds, elements: body.elements, offset: body.offset,
		eval: func(b *Bound) value {
			b.variables[index] = assigned.eval(b)

			return body.eval(b)
		},
		bounds: func(e *estimator) interval {
			e.variables[index] = e.of(assigned)

			return e.of(body)
		},
	}, assigned, body), nil
}
