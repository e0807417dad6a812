package rule

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/property"
)

var (
	wordy       = toy.with(titleField, property.NewText(strings.Repeat("a", 1000))).with(brandField, property.NewText(strings.Repeat("é", 500)))
	longContext = `{"few":[` + strings.Repeat("1,", 49) + `1],"many":[` + strings.Repeat("1,", 2999) + `1],"o":{"a":1,"b":2}}`
)

// inLoop evaluates a condition, which should be false, fifty times for each record.
func inLoop(condition string) string { return "any(context.few, " + condition + ")" }

// costlyForMany holds filters that are within the limit for one record.
var costlyForMany = []struct{ name, source string }{
	{"everyday", `item.price < 50 && "EU" in item.regions`},
	{"many nodes", "item.price" + strings.Repeat(" + item.price", 400) + " < 0"},
	{"loops", inLoop(inLoop(`# > item.price`))},
	{"functions", inLoop(`abs(floor(round(ceil(item.price)))) < 0`)},
	{"powers", inLoop(`item.price ** 12.3 % 0.37 < 0`)},
	{"remainders", inLoop(`item.price * 1e13 % 0.37 < 0`)},
	{"pattern", `item.title matches "(a|aa|a?a){30}b"`},
	{"everyday pattern", `item.id + " Toy Story Puzzle, 500 pieces" matches "(?i)lego|duplo"`},
	{"contains", inLoop(`item.title contains "aaaaaaaaab"`)},
	{"upper", inLoop(`upper(item.brand) == ""`)},
	{"trim", inLoop(`trim(item.brand, "àáâãäåæçèé") != ""`)},
	{"split", `len(split(item.title, "")) < 0`},
	{"replace", inLoop(`replace(item.title, "a", "b") == ""`)},
	{"lists", inLoop(`item.price in [#, item.stock]`)},
	{"objects", inLoop(`0 > {"a": #, "b": item.stock}.b`)},
	{"keys", inLoop(`context.o[item.id] != nil`)},
	{"map", `len(map(context.many, # + item.price)) < 0`},
	{"dates", inLoop(`date(item.id) != nil`)},
	{"calendar", inLoop(`item.released.AddDate(0, 1, 0).Day() < 0`)},
	{"numbers as text", inLoop(`float(string(item.price / 7)) < 0`)},
	{"hard numbers", inLoop(`float(item.id[:0] + "2.4703282292062327208828e-324") < 0`)},
}

// doubling applies a step to a value sixty times. In the step, x stands for the value so far.
func doubling(start, step string) string {
	parts := []string{"let v0 = " + start}
	for i := range 60 {
		parts = append(parts, fmt.Sprintf("let v%d = %s", i+1, strings.ReplaceAll(step, "x", fmt.Sprint("v", i))))
	}

	return strings.Join(parts, "; ") + "; v60 == v60"
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats

	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)

	return after.TotalAlloc - before.TotalAlloc
}

const mostAllocated = 6 << 20

func TestCostlyExpressionsAreRefused(t *testing.T) {
	for _, c := range []struct{ name, source, message string }{
		{"long", strings.Repeat(" ", 1<<20) + "true", "at most 8192"},
		{"many brackets", strings.Repeat("(", 4000) + "true" + strings.Repeat(")", 4000), "at most 2000 names"},
		{"chained comparisons", strings.Repeat("(0 < ", 50) + "item.price" + strings.Repeat(" < 1 ? 1 : 0)", 50) + " > 0", "at most 2000 values"},
		{"doubled text", doubling(`"ab"`, "x + x"), "too costly"},
		{"doubled list", doubling(`1`, "[x, x]"), "too costly"},
		{"range", `len(1..1000000000) > 0`, "may only follow in"},
		{"repeat", `repeat("a", 999999) == ""`, "switched off"},
		{"reduce", `reduce(item.regions, #acc + #acc, "a") == ""`, "switched off"},
		{"time zone", `timezone("Europe/Paris") != nil`, "switched off"},
		{"date in a zone", `date("2025", "2006", "Europe/Paris") < now()`, "too many arguments"},
		{"pattern from the context", `item.title matches context.pattern`, "written out"},
		{"pattern with repeats", `item.title matches "` + strings.Repeat("a{999}", 100) + `"`, "too large"},
		{"pattern with large classes", "item.title matches `^\\pL{900}$`", "too large"},
		{"pattern with wide ranges", "item.title matches `(?i)" + strings.Repeat(`[B-\x{1E942}]`, 70) + "`", "too large"},
		{"many patterns", strings.Repeat(`item.title matches "a{300}" || `, 100) + "true", "too large"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var err error

			allocated := allocatedBy(func() { _, err = CompileFilter(c.source, shop) })

			require.ErrorContains(t, err, c.message)
			assert.Less(t, len(err.Error()), 300)
			assert.Less(t, allocated, uint64(mostAllocated))
		})
	}
}

func TestCostlyEvaluationIsStopped(t *testing.T) {
	for _, subject := range []string{"item", "anchor"} {
		for _, c := range []struct{ name, source string }{
			{"doubled text", doubling("item.title", "x + x")},
			{"doubled list", doubling("item.price", "[x, x]")},
			{"doubled object", doubling("item.price", "{a: x, b: x}")},
			{"replace", doubling("item.title", `replace(x, "a", x)`)},
			{"join", doubling("item.title", `join(split(x, ""), x)`)},
			{"map", doubling("context.many[:item.stock]", `map(x, x)`)},
			{"chained maps", `len([item.title]` + strings.Repeat(` | map(# + #)`, 60) + `) > 0`},
			{"nested loops", `any(context.many, let a = #; any(context.many, let b = #; any(context.many, # + a + b > item.price)))`},
			{"pattern in a loop", `any(context.many, item.title + string(#) matches "a{50}b")`},
		} {
			t.Run(c.name+" of the "+subject, func(t *testing.T) {
				expression, err := CompileFilter(strings.ReplaceAll(c.source, "item.", subject+"."), shop)
				require.NoError(t, err)

				in := inputs(t, wordy, longContext)

				allocated := allocatedBy(func() {
					bound := expression.Bind(t.Context(), in)

					assert.False(t, bound.Passes(wordy))
					assert.ErrorIs(t, bound.Err(), ErrTooCostly)
					assert.NotEmpty(t, bound.Key())
				})
				assert.Less(t, allocated, uint64(mostAllocated))
			})
		}
	}
}

func TestAValueThatIsPassedOnManyTimesMakesNoHugeKey(t *testing.T) {
	source := `let a = replace(context.s, "x", context.t); "x" in [item.title` + strings.Repeat(", a ?? a", 400) + `]`
	in := inputs(t, nil, `{"s": "`+strings.Repeat("x", 200)+`", "t": "`+strings.Repeat("y", 4000)+`"}`)

	allocated := allocatedBy(func() {
		bound := bindFilter(t, source, in)

		assert.NotEmpty(t, bound.Key())
		assert.ErrorIs(t, bound.Err(), ErrTooCostly)
	})

	assert.Less(t, allocated, uint64(mostAllocated))
}

func TestWorkAddsUpOverRecords(t *testing.T) {
	for _, c := range costlyForMany {
		t.Run(c.name, func(t *testing.T) {
			bound := bindFilter(t, c.source, inputs(t, wordy, longContext))

			before := bound.steps
			bound.Passes(wordy)
			require.NoError(t, bound.Err())

			// Skip ahead to where the work for exactly two more records is left.
			bound.steps = maxBoundSteps - 2*(bound.steps-before)

			bound.Passes(wordy)
			bound.Passes(wordy)
			require.NoError(t, bound.Err())

			assert.False(t, bound.Passes(wordy))
			assert.ErrorIs(t, bound.Err(), ErrTooCostly)
		})
	}
}

func TestEverydayRulesMayRunOverMillionsOfRecords(t *testing.T) {
	for _, c := range everydayRules {
		t.Run(c.name, func(t *testing.T) {
			bound := bindFilter(t, c.source, inputs(t, toy, everydayContext))
			bound.Passes(toy)

			assert.Greater(t, maxBoundSteps/bound.steps, 5_000_000)
		})
	}
}

func TestCancellingStopsEvaluation(t *testing.T) {
	expression, err := CompileBoost(`item.stock`, shop)
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	bound := expression.Bind(ctx, Inputs{})
	require.Equal(t, 3.0, bound.Boost(toy))

	cancel()

	for range stepsBetweenChecks {
		bound.Boost(toy)
	}

	assert.ErrorIs(t, bound.Err(), context.Canceled)
	assert.Equal(t, 1.0, bound.Boost(toy))
}
