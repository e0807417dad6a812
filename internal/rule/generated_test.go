package rule

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/property"
)

// A grammar has forms for each type: Boolean, Number, Text, Instant and List. In a form, $N stands for a number, and so on.
// Forms with no such part are leaves.
type grammar map[byte][]string

// plainGrammar has the operators and functions whose result is missing if an operand is, and the logical ones.
var plainGrammar = grammar{
	'B': {
		"item.preorder", "anchor.preorder", "context.vip", "true", "false", "item.brand == nil", "context.max != nil",
		"$B && $B", "$B || $B", "$B and $B", "$B or $B", "!$B", "$B == $B", "$B ? $B : $B", "$B ?? $B",
		"$N < $N", "$N <= $N", "$N > $N", "$N >= $N", "$N == $N", "$N != $N", "$N < $N <= $N", "$N == nil",
		"$T == $T", "$T != $T", "$T < $T", "$T >= $T", "$I < $I", "$I == $I", "$I.After($I)",
		"$T in $L", "$T not in $L", "$N in [0, 1, 2.5]", "$N in [0, 1, 2, 3, 4, 5]",
		"$T contains $T", "$T startsWith $T", "$T endsWith $T", `$T matches "^a|[éB]."`,
	},
	'N': {
		"item.price", "item.stock", "item.price", "item.stock", "anchor.price", "context.max", "0.0", "1.0", "2.5", "3.0",
		"$N + $N", "$N - $N", "$N * $N", "$N / (abs($N) + 0.5)", "-$N", "$B ? $N : $N", "$N ?? $N", "if $B { $N } else { $N }",
		"min($N, $N)", "max($N, $N, $N)", "abs($N)", "floor($N)", "ceil($N)", "round($N)", "float(int($N))", "$N ** 2", "log2(abs($N) + 1)",
		"float(len($T))", "float(len($L))", "float(indexOf($T, $T))", "($I - $I).Hours()", "float($I.Day())",
	},
	'T': {
		"item.brand", "item.title", "anchor.brand", "context.region", `"a"`, `"ab"`, `""`,
		"$T + $T", "lower($T)", "upper($T)", "trim($T)", "trim($T, $T)", "trimPrefix($T, $T)", "trimSuffix($T, $T)",
		"replace($T, $T, $T)", `join($L, "-")`, "$B ? $T : $T", "$T ?? $T", "string($B)",
	},
	'I': {
		"item.released", "anchor.released", "now()", `date("2025-06-14")`,
		`$I - duration("24h")`, `$I + duration("30m")`, "$I.AddDate(0, 1, -30)", "$I ?? $I",
	},
	'L': {"item.regions", "item.categories", "anchor.regions", "context.brands", `["a", "B"]`, `["a", "b", "c", "d", "é"]`, "split($T, $T)"},
}

// loopGrammar adds variables and loops. In a form, @ stands for a new name.
var loopGrammar = plainGrammar.with(grammar{
	'B': {
		"any($L, # == $T)", "all($L, # < $T || $B)", "none($L, # in $L)", "one($L, $B && # != $T)", "sum(map($L, #index)) > $N",
		"any($L, let @ = #; any($L, # == @ && $B))", "let @ = $N; @ > $N || @ < $N", "$T in [$T, $T]",
	},
	'N': {"float(count($L, # != $T))", "float(sum($L, len(#) * $N))", "let @ = $N; @ * (@ - $N)", `{"a": $N, "ab": $N}[$T] ?? 1.0`},
	'T': {"find($L, # > $T) ?? $T", `first($L) ?? "b"`, `last($L) ?? "b"`, "$T[:1]"},
	'L': {"filter($L, # != $T)", "map($L, # + $T)", "$L[1:]", "$L[-2:-1]"},
})

// arithmeticGrammar also reaches infinities, NaN, overflow and underflow.
var arithmeticGrammar = grammar{
	'B': {"item.preorder", "context.vip", "$N < $N"},
	'N': {
		"item.price", "item.stock", "item.price", "item.stock", "context.max", "anchor.price", "0", "1", "0.1", "3", "1e308", "1e-320",
		"context.weights[item.brand]", "count(context.brands, # != item.brand)", "(now() - item.released).Hours()", "float(item.title)",
		"$N + $N", "$N - $N", "$N * $N", "$N / $N", "$N % $N", "$N ** $N", "-$N", "$B ? $N : $N", "$N ?? $N", "min($N, $N)", "max($N, $N)",
		"abs($N)", "round($N)", "int($N)", "log2($N)", "max([$N, $N])", "let @ = $N; @ * $N - @", "[$N, 2][$N]",
		`(item.released + duration("1h") * $N - now()) / duration("24h")`, `float(string($N) + item.title)`,
	},
}

func (g grammar) with(more grammar) grammar {
	joined := grammar{}
	for sort, forms := range g {
		joined[sort] = slices.Concat(forms, more[sort], more[sort])
	}

	return joined
}

type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 0))} }

func choose[T any](g generator, among ...T) T { return among[g.IntN(len(among))] }

func (g generator) expression(forms grammar, sort byte, depth int) string {
	form := choose(g, forms[sort]...)
	for depth == 0 && strings.Contains(form, "$") {
		form = choose(g, forms[sort]...)
	}

	form = strings.ReplaceAll(form, "@", fmt.Sprint("v", g.Uint32()))

	var source strings.Builder

	for i := 0; i < len(form); i++ {
		if form[i] == '$' {
			i++
			source.WriteString("(" + g.expression(forms, form[i], depth-1) + ")")
		} else {
			source.WriteByte(form[i])
		}
	}

	return source.String()
}

func (g generator) text() string { return choose(g, "a", "ab", "B", "é", " a ", "12") }

func (g generator) texts() []string {
	texts := make([]string, g.IntN(7))
	for i := range texts {
		texts[i] = g.text()
	}

	return texts
}

func (g generator) number() float64 { return choose(g, 0, 1, 2.5, 3, -2, 0.1, 10*g.Float64()) }

// record returns one in which each property is missing with some probability.
func (g generator) record(absent float64) *record {
	r := &record{
		property.NewText("p"), property.NewText(g.text()), property.NewList(g.texts()),
		property.NewNumber(g.number()), property.NewNumber(g.number()), property.NewText(g.text()), property.NewBoolean(g.IntN(2) == 0),
		property.NewTime(testNow.Add(time.Duration(g.IntN(5)-4) * 12 * time.Hour)), property.NewList(g.texts()),
	}

	for i := range r {
		if g.Float64() < absent {
			r[i] = property.Value{}
		}
	}

	return r
}

// request holds the inputs of an expression, both for this package and as the library takes them.
type request struct {
	Inputs
	anchor, context map[string]any
}

func (g generator) request(t *testing.T, absent float64) request {
	t.Helper()

	members := map[string]any{}

	for _, member := range []struct {
		key   string
		value any
	}{
		{"vip", g.IntN(2) == 0},
		{"max", g.number()},
		{"region", g.text()},
		{"brands", g.texts()},
		{"weights", map[string]float64{"a": g.number(), "B": g.number()}},
	} {
		if g.Float64() >= absent {
			members[member.key] = member.value
		}
	}

	document, err := json.Marshal(members)
	require.NoError(t, err)

	r := request{Inputs: inputs(t, nil, string(document)), context: members}
	r.Now = testNow.Add(time.Duration(g.IntN(2)) * time.Hour)

	if g.Float64() >= absent {
		r.Anchor = g.record(absent)
		r.anchor = asMap(r.Anchor)
	}

	return r
}

func (r request) environment(item Record) map[string]any {
	return map[string]any{"item": asMap(item), "anchor": r.anchor, "context": r.context, "now": func() time.Time { return r.Now }}
}

func asMap(r Record) map[string]any {
	fields := map[string]any{"categories": []string{}}

	for name, field := range shop.Fields {
		switch v := r.Value(field.Number); v.Type() {
		case property.Number:
			fields[name] = v.Number()
		case property.Text:
			fields[name] = v.Text()
		case property.Boolean:
			fields[name] = v.Boolean()
		case property.Time:
			fields[name] = v.Time()
		case property.List:
			fields[name] = slices.AppendSeq([]string{}, v.Elements())
		}
	}

	return fields
}

// asGo returns a boolean or a number as the library would, and nil for a missing value.
func asGo(v value) any {
	switch v.kind() {
	case boolean:
		return v.isTrue()
	case number:
		return v.number
	default:
		return nil
	}
}

func compileEither(t *testing.T, source string) *Expression {
	t.Helper()

	expression, err := compile(source, shop, boolean|number, "")
	require.NoError(t, err, source)

	return expression
}

func TestWithNothingMissingResultsAreTheLibrarys(t *testing.T) {
	g := newGenerator(1)

	for range 400 {
		source := g.expression(loopGrammar, choose[byte](g, 'B', 'N'), 3)
		in := g.request(t, 0)
		bound := compileEither(t, source).Bind(t.Context(), in.Inputs)

		program, err := expr.Compile(source, expr.Env(in.environment(toy)), expr.Optimize(false))
		require.NoError(t, err, source)

		for range 5 {
			item := g.record(0)

			want, err := expr.Run(program, in.environment(item))
			require.NoError(t, err, source)
			require.Equal(t, want, asGo(bound.evaluate(item)), source)
		}
	}
}

// naive evaluates a tree with nil for a missing value. It knows only the rules for those, and asks the library for each step
// whose operands are all there.
type naive struct {
	t           *testing.T
	environment map[string]any
}

func (n naive) evaluate(tree ast.Node) any {
	switch tree := tree.(type) {
	case *ast.MemberNode:
		return n.evaluate(tree.Node).(map[string]any)[tree.Property.(*ast.StringNode).Value]
	case *ast.IdentifierNode:
		return n.environment[tree.Value]
	case *ast.ConditionalNode:
		return map[any]any{true: n.evaluate(tree.Exp1), false: n.evaluate(tree.Exp2)}[n.evaluate(tree.Cond)]
	case *ast.UnaryNode:
		return n.strict(tree.Operator+" %s", tree.Node)
	case *ast.BinaryNode:
		return n.binary(tree)
	case *ast.BuiltinNode:
		return n.strict(tree.Name+"("+strings.Repeat("%s,", len(tree.Arguments))+")", tree.Arguments...)
	case *ast.CallNode:
		method := tree.Callee.(*ast.MemberNode)
		form := "%s." + method.Property.(*ast.StringNode).Value + "(" + strings.Repeat("%s,", len(tree.Arguments)) + ")"

		return n.strict(form, append([]ast.Node{method.Node}, tree.Arguments...)...)
	default:
		return n.strict(tree.String())
	}
}

func (n naive) binary(tree *ast.BinaryNode) any {
	switch operator := tree.Operator; {
	case isNil(tree.Right):
		return (n.evaluate(tree.Left) == nil) == (operator == "==")
	case operator == "??":
		left := n.evaluate(tree.Left)
		if left == nil {
			return n.evaluate(tree.Right)
		}

		return left
	case slices.Contains([]string{"&&", "and", "||", "or"}, operator):
		// With false < missing < true, "and" is the lesser side and "or" the greater.
		order := []any{false, nil, true}
		left, right := slices.Index(order, n.evaluate(tree.Left)), slices.Index(order, n.evaluate(tree.Right))

		if operator == "&&" || operator == "and" {
			return order[min(left, right)]
		}

		return order[max(left, right)]
	default:
		return n.strict("%s "+operator+" %s", tree.Left, tree.Right)
	}
}

func (n naive) strict(form string, operands ...ast.Node) any {
	if form == "now()" {
		return n.environment["now"].(func() time.Time)()
	}

	values := map[string]any{}

	for i, operand := range operands {
		name := fmt.Sprint("x", i)
		form = strings.Replace(form, "%s", name, 1)

		values[name] = n.evaluate(operand)
		if values[name] == nil {
			return nil
		}
	}

	result, err := expr.Eval(form, values)
	require.NoError(n.t, err, form)

	return result
}

func TestMissingValuesFollowThreeValuedLogic(t *testing.T) {
	g := newGenerator(2)
	outcomes := map[any]int{}

	for range 400 {
		source := g.expression(plainGrammar, choose[byte](g, 'B', 'B', 'N'), 3)
		in := g.request(t, 0.2)
		bound := compileEither(t, source).Bind(t.Context(), in.Inputs)

		tree, err := parser.Parse(source)
		require.NoError(t, err)

		for range 4 {
			item := g.record(0.3)
			want := naive{t, in.environment(item)}.evaluate(tree.Node)
			outcomes[want]++

			require.Equal(t, want, asGo(bound.evaluate(item)), source)
			require.Equal(t, want == true, bound.Passes(item), source)
		}
	}

	assert.Greater(t, min(outcomes[true], outcomes[false], outcomes[nil]), 150)
}

func TestLoopsOverMissingValuesAreLikeTheirOperators(t *testing.T) {
	g := newGenerator(3)

	for range 60 {
		x, y := "("+g.expression(plainGrammar, 'B', 1)+")", "("+g.expression(plainGrammar, 'B', 1)+")"
		in, item := g.request(t, 0.4), g.record(0.4)
		evaluate := func(form string) any {
			source := strings.NewReplacer("X", x, "Y", y).Replace(form)

			return asGo(compileEither(t, source).Bind(t.Context(), in.Inputs).evaluate(item))
		}

		for _, pair := range [][2]string{
			{"any([X, Y], #)", "X || Y"},
			{"all([X, Y], #)", "X && Y"},
			{"none([X, Y], #)", "!(X || Y)"},
			{"one([X, Y], #)", "X != Y"},
			{"count([X, Y])", "(X ? 1 : 0) + (Y ? 1 : 0)"},
			{"len(filter([X, Y], #))", "(X ? 1 : 0) + (Y ? 1 : 0)"},
		} {
			require.Equal(t, evaluate(pair[1]), evaluate(pair[0]), "%s with %s and %s", pair[0], x, y)
		}
	}
}

func TestRemainderIsMathMod(t *testing.T) {
	g := newGenerator(7)

	for range 20_000 {
		y := choose(g, 0.1, -0.1, 2, 7, g.NormFloat64())
		x := choose(g, float64(g.IntN(2000)-1000)*y, float64(g.IntN(2000)-1000), g.NormFloat64()*1e9)

		require.Equal(t, math.Mod(x, y), remainder(x, y), "%v %% %v", x, y)
	}
}

func rangesOf(items ...*record) func(number int) (low, high float64) {
	return func(number int) (low, high float64) {
		low, high = math.Inf(1), math.Inf(-1)

		for _, item := range items {
			v := item.Value(number)

			x := v.Number()
			if v.Type() == property.Time {
				x = float64(property.UnixMicro(v))
			}

			if v.IsSet() {
				low, high = min(low, x), max(high, x)
			}
		}

		return low, high
	}
}

func TestNoBoostIsAboveMaxBoost(t *testing.T) {
	g := newGenerator(4)
	reached := 0

	for range 1500 {
		source := g.expression(choose(g, arithmeticGrammar, arithmeticGrammar, loopGrammar), 'N', 1+g.IntN(3))
		bound := bindBoost(t, source, g.request(t, 0.1).Inputs)

		items := make([]*record, 1+g.IntN(8))
		for i := range items {
			items[i] = g.record(0.1)
		}

		highest := bound.MaxBoost(rangesOf(items...), nil)
		require.GreaterOrEqual(t, highest, 1.0, source)

		for _, item := range items {
			boost := bound.Boost(item)
			require.True(t, boost >= 0 && boost <= min(highest, boostCap), "%s gives %v, and MaxBoost %v", source, boost, highest)

			if boost == highest && boost > 1 {
				reached++
			}
		}
	}

	assert.Greater(t, reached, 300, "the bound is often exact")
}

// The types in a context are not known when compiling, so every operation meets every kind of value.
func TestAContextOfTheWrongTypesIsHarmless(t *testing.T) {
	g := newGenerator(8)
	unknown := []string{"context.a", "context.b", "context.c[item.stock]", "(item.preorder ? context.a : context.b)"}
	forms := loopGrammar.with(arithmeticGrammar).with(grammar{'B': unknown, 'N': unknown, 'T': unknown, 'I': unknown, 'L': unknown})
	member := func() string {
		return choose(g, `null`, `-1e300`, `2`, `"7"`, `"2025-06-15"`, `true`, `[]`, `[1,"a",null,[2],{},3]`, `[5,6]`, `{"a":9,"1":"8"}`)
	}

	for range 800 {
		source := g.expression(forms, 'N', 1+g.IntN(3))
		document := fmt.Sprintf(`{"a":%s,"b":%s,"c":%s}`, member(), member(), member())
		item := g.record(0.1)

		bound := bindBoost(t, source, inputs(t, toy, document))

		require.LessOrEqual(t, bound.Boost(item), bound.MaxBoost(rangesOf(item), nil), "%s with %s", source, document)
		require.NoError(t, bound.Err())
	}
}

func TestEqualKeysGiveEqualResults(t *testing.T) {
	g := newGenerator(5)

	var (
		requests []request
		items    []*record
	)

	for range 12 {
		requests = append(requests, g.request(t, 0.2))
		items = append(items, g.record(0.2))
	}

	shared := 0

	for range 600 {
		source := g.expression(loopGrammar, choose[byte](g, 'B', 'N'), 1+g.IntN(3))
		expression := compileEither(t, source)
		byKey := map[string][]any{}

		for _, in := range requests {
			bound := expression.Bind(t.Context(), in.Inputs)

			var results []any
			for _, item := range items {
				results = append(results, asGo(bound.evaluate(item)))
			}

			earlier, isShared := byKey[bound.Key()]
			if isShared {
				require.True(t, slices.Equal(earlier, results), source)

				shared++
			}

			byKey[bound.Key()] = results
		}
	}

	assert.Greater(t, shared, 1000)
}

func TestAKeyDependsOnlyOnWhatIsUsed(t *testing.T) {
	long := strings.Repeat("x", 200)
	first := inputs(t, toy, `{"region":"EU","user":{"age":30,"id":"`+long+`1"},"a":"x","b":"yz","list":[["x"],[]]}`)
	second := inputs(t, toy.with(priceField, property.NewNumber(1)),
		`{"user":{"id":"`+long+`2","age":40},"region":"EU","a":"xy","b":"z","list":[[],["x"]]}`)
	second.Now = testNow.Add(time.Second)

	for source, same := range map[string]bool{
		`item.stock > 0`:                                  true,
		`context.region in item.regions`:                  true,
		`item.brand == anchor.brand`:                      true,
		`context.user.age >= 18 || item.preorder`:         true,
		`item.released.Year() == now().Year()`:            true,
		`item.price < anchor.price`:                       false,
		`item.released < now()`:                           false,
		`item.id == context.user.id`:                      false,
		`item.id == context.a || item.brand == context.b`: false,
		`item.id in context.list[item.stock]`:             false,
	} {
		t.Run(source, func(t *testing.T) {
			assert.Equal(t, same, bindFilter(t, source, first).Key() == bindFilter(t, source, second).Key())
		})
	}
}

func TestGoroutinesShareAnExpressionAndAContext(t *testing.T) {
	expression := compileEither(t, `let most = context.max; any(item.regions, # == context.region) && item.stock in context.sizes && item.price < most`)
	in := inputs(t, toy, everydayContext)

	var group sync.WaitGroup

	for range 4 {
		group.Go(func() {
			for range 100 {
				bound := expression.Bind(t.Context(), in)

				assert.True(t, bound.Passes(toy))
				assert.False(t, bound.Passes(bare))
			}
		})
	}

	group.Wait()
}

func FuzzExpression(f *testing.F) {
	g := newGenerator(6)

	for range 30 {
		f.Add(g.expression(loopGrammar, 'B', 2), everydayContext)
		f.Add(g.expression(arithmeticGrammar, 'N', 2), `{"max":"5","vip":[1,null,{}],"weights":[2]}`)
	}

	for _, c := range mistakes {
		f.Add(c.source, "")
	}

	f.Fuzz(func(t *testing.T, source, document string) {
		// A context that is refused is empty.
		parsed, _ := ParseContext([]byte(document))

		expression, err := compile(source, shop, anyKind, "")
		if err != nil {
			var mistake *Error

			require.ErrorAs(t, err, &mistake)
			require.True(t, mistake.Position >= 1 && mistake.Position <= len([]rune(source))+1, err)
			require.Less(t, len([]rune(mistake.Message)), 400)

			return
		}

		require.False(t, expression.Reads(marginField))

		bound := expression.Bind(t.Context(), Inputs{Anchor: toy, Context: parsed, Now: testNow})
		highest := bound.MaxBoost(rangesOf(toy, bare), nil)
		require.NotEmpty(t, bound.Key())

		for _, item := range []*record{toy, bare} {
			boost := bound.Boost(item)
			require.True(t, boost >= 0 && boost <= highest, "the boost is %v, and MaxBoost %v", boost, highest)
			require.NotZero(t, bound.evaluate(item).kind()&(expression.root.kinds|missing), "the result has a kind that was not foreseen")
		}
	})
}
