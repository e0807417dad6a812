package rule

import (
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser/utils"

	"github.com/covisit/covisit/internal/property"
)

const anchorName = "anchor"

var propertyKinds = map[property.Type]kind{
	property.Number: number, property.Text: text, property.Boolean: boolean, property.Time: instant, property.List: list,
}

// foreignNames says what to write for the constants of other languages, which are here in lower case.
var foreignNames = map[string]string{"true": "true", "false": "false", "nil": "nil", "null": "nil", "none": "nil", "now": "now()"}

// isOfItems reports whether the expression can see an anchor and a context, which only requests for items have.
func (c *compiler) isOfItems() bool { return c.schema.Subject == "item" }

func (c *compiler) isRecord(name string) bool {
	return name == c.schema.Subject || name == anchorName && c.isOfItems()
}

// recordName returns the name of the item or the anchor, if a tree is just that.
func (c *compiler) recordName(tree ast.Node) (name string, isRecord bool) {
	identifier, isIdentifier := tree.(*ast.IdentifierNode)
	if !isIdentifier {
		return "", false
	}

	return identifier.Value, c.isRecord(identifier.Value)
}

// fieldLabel returns a field as one writes it.
func fieldLabel(record, name string) string {
	if utils.IsValidIdentifier(name) {
		return record + "." + shorten(name, maxEcho)
	}

	return record + "[" + quote(name) + "]"
}

// requestInput returns a node that reads Bound.inputs, and so must be evaluated by Bind.
func requestInput(kinds kind, offset int, eval func(b *Bound) value) *node {
	return &node{eval: eval, steps: 1, kinds: kinds, offset: offset, scope: noScope, readsRequest: true}
}

func (c *compiler) name(name string, offset int) (*node, error) {
	for _, candidate := range slices.Backward(c.variables) {
		if candidate.name == name {
			use := *candidate.node
			use.offset = offset

			return &use, nil
		}
	}

	if name == "context" && c.isOfItems() {
		return requestInput(object, offset, func(b *Bound) value { return b.inputs.Context.value() }), nil
	}

	return nil, c.explainName(name, offset)
}

func (c *compiler) explainName(name string, offset int) error {
	// A record is never a value, so nothing can reach a field except by a name that is checked against the schema.
	if c.isRecord(name) {
		return errorAt(offset, "%s cannot be used as a whole; name one of its properties, as in %[1]s.name", name)
	}

	for _, field := range Nearest(name, c.fieldNames()) {
		if strings.EqualFold(field, name) {
			return errorAt(offset, "unknown name %s; write %s", quote(name), fieldLabel(c.schema.Subject, field))
		}
	}

	remedy, isForeign := foreignNames[strings.ToLower(name)]
	if isForeign {
		return errorAt(offset, "instead of %s, write %s", name, remedy)
	}

	known := c.schema.Subject
	if c.isOfItems() {
		known += ", " + anchorName + ", context"
	}

	return errorAt(offset, "unknown name %s; an expression sees %s and now(), and a text needs quotes", quote(name), known)
}

func (c *compiler) fieldNames() []string { return slices.Collect(maps.Keys(c.schema.Fields)) }

// field compiles a field of the item or the anchor.
func (c *compiler) field(record string, offset int, nameTree ast.Node) (*node, error) {
	written, isText := nameTree.(*ast.StringNode)
	if !isText {
		return nil, errorAt(offset, `a property's name must be written out, as in %s.price or %[1]s["Unit Price"]`, record)
	}

	name := written.Value

	field, exists := c.schema.Fields[name]
	if !exists {
		return nil, errorAt(written.Location().From, "there is no property %s%s", quote(name), suggest(name, c.fieldNames()))
	}

	if !c.expression.Reads(field.Number) {
		c.expression.fields = append(c.expression.fields, field.Number)
	}

	var absent value
	if name == "categories" && field.Type == property.List {
		absent = value{shape: textsShape}
	}

	n := &node{steps: 2, kinds: propertyKinds[field.Type], elements: text, offset: offset, label: fieldLabel(record, name)}

	if record == anchorName {
		n.scope, n.readsRequest = noScope, true
		n.eval = func(b *Bound) value {
			if b.inputs.Anchor == nil {
				return value{}
			}

			return read(b.inputs.Anchor, field, absent)
		}

		return n, nil
	}

	n.scope = recordScope
	n.field = &field
	n.eval = func(b *Bound) value { return read(b.record, field, absent) }

	if n.kinds&numeric != 0 {
		n.bounds = func(e *estimator) interval { return e.ofField(field.Number) }
	}

	return n, nil
}

func read(r Record, field Field, absent value) value {
	stored := r.Value(field.Number)
	if stored.Type() != field.Type {
		return absent
	}

	return propertyOf(stored)
}

// member compiles whole.key and whole[key].
func (c *compiler) member(wholeTree, keyTree ast.Node) (*node, error) {
	record, isRecord := c.recordName(wholeTree)
	if isRecord {
		return c.field(record, wholeTree.Location().From, keyTree)
	}

	operands, err := c.compileAll(wholeTree, keyTree)
	if err != nil {
		return nil, err
	}

	whole, key := operands[0], operands[1]

	isMember := whole.kinds&object != 0 && key.kinds&(text|number) != 0
	isElement := whole.kinds&list != 0 && key.kinds&number != 0

	if !isMember && !isElement {
		return nil, errorAt(key.offset, "%s has no such part; an object has keys, a list has positions from 0, and len(x) is a length", whole)
	}

	n := &node{
		kinds: whole.elementKinds(), offset: whole.offset, steps: 2,
		eval: func(b *Bound) value { return b.member(whole.eval(b), key.eval(b)) },
	}

	if !whole.varies() {
		n.bounds = func(e *estimator) interval { return ofElements(whole.eval(e.bound)) }
	}

	return c.finish(n, whole, key), nil
}

// member returns an object's value for a key, or a list's element at a position. A negative one counts from the end.
func (b *Bound) member(whole, key value) value {
	if whole.kind() == object {
		position, found := b.findKey(whole, key)
		if !found {
			return value{}
		}

		return whole.shape.elements[position]
	}

	if whole.kind() != list || key.kind() != number || !b.spend(len(whole.text)) {
		return value{}
	}

	length := float64(whole.length())

	position := math.Trunc(key.number)
	if position < 0 {
		position += length
	}

	if position < 0 || position >= length {
		return value{}
	}

	if whole.shape != textsShape {
		return whole.shape.elements[int(position)]
	}

	elements := whole.cursor()
	for range int(position) {
		elements.next()
	}

	return elements.next()
}

// findKey returns the position of a key in an object. JSON has only text for keys, so a number stands for its digits.
func (b *Bound) findKey(whole, key value) (position int, found bool) {
	if key.kind() == number {
		key = b.toText(key)
	}

	keys := whole.shape.keys
	if key.kind() != text || !b.spend(bits.Len(uint(len(keys)))*(2+len(key.text)/comparedBytes)) {
		return 0, false
	}

	return slices.BinarySearch(keys, key.text)
}

var sliceFunction = function{
	parameters: []kind{text | list, number, number},
	result:     text | list,
	apply: func(b *Bound, a arguments) value {
		if a[0].kind() == text {
			from, to := sliceBounds(a[1].number, a[2].number, len(a[0].text))

			return textOf(a[0].text[from:to])
		}

		if !b.spend(len(a[0].text) + valueBytes*a[0].length()) {
			return value{}
		}

		all := make([]value, 0, a[0].length())
		for elements := a[0].cursor(); elements.more(); {
			all = append(all, elements.next())
		}

		from, to := sliceBounds(a[1].number, a[2].number, len(all))

		return b.keep(listOf(all[from:to]))
	},
}

func sliceBounds(from, to float64, length int) (start, end int) {
	clamp := func(position float64) int {
		position = math.Trunc(position)
		if position < 0 {
			position += float64(length)
		}

		return int(min(max(position, 0), float64(length)))
	}

	return min(clamp(from), clamp(to)), clamp(to)
}

func (c *compiler) slice(tree *ast.SliceNode) (*node, error) {
	from, to := tree.From, tree.To
	if from == nil {
		from = &ast.IntegerNode{}
	}

	if to == nil {
		to = &ast.IntegerNode{Value: math.MaxInt}
	}

	operands, err := c.compileAll(tree.Node, from, to)
	if err != nil {
		return nil, err
	}

	n, err := c.apply("a slice", sliceFunction, operands, operands[0].offset)
	if err != nil {
		return nil, err
	}

	n.kinds &= operands[0].kinds
	n.elements = operands[0].elements

	return n, nil
}

func (c *compiler) list(tree *ast.ArrayNode) (*node, error) {
	operands, err := c.compileAll(tree.Nodes...)
	if err != nil {
		return nil, err
	}

	n := &node{kinds: list, offset: tree.Location().From}
	for _, operand := range operands {
		n.elements |= operand.kinds
	}

	n.eval = func(b *Bound) value {
		elements := make([]value, len(operands))
		for i, operand := range operands {
			elements[i] = operand.eval(b)
		}

		return b.keep(listOf(elements))
	}

	return c.finish(n, operands...), nil
}

func (c *compiler) object(tree *ast.MapNode) (*node, error) {
	n := &node{kinds: object, offset: tree.Location().From}

	var (
		keys     []string
		operands []*node
	)

	for _, element := range tree.Pairs {
		pair := element.(*ast.PairNode)

		key, isText := pair.Key.(*ast.StringNode)
		if !isText {
			return nil, errorAt(n.offset, `an object's keys must be written out, as in {"own": 1.5}`)
		}

		operand, err := c.compile(pair.Value)
		if err != nil {
			return nil, err
		}

		keys = append(keys, key.Value)
		operands = append(operands, operand)
		n.elements |= operand.kinds
	}

	n.eval = func(b *Bound) value {
		// Of two equal keys the first counts, as in the library.
		members := make(map[string]value, len(keys))
		for i, key := range slices.Backward(keys) {
			members[key] = operands[i].eval(b)
		}

		return b.keep(objectOf(members))
	}

	// The map that is thrown away takes time and memory too.
	for _, key := range keys {
		n.steps += 2*valueBytes + len(key)/comparedBytes
	}

	return c.finish(n, operands...), nil
}
