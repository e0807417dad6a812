package rule

import (
	"testing"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var everydayRules = []struct{ name, source string }{
	{"in stock", `item.stock > 0`},
	{"price and region", `item.price < 50 && context.region in item.regions`},
	{"brand in a list", `item.brand in ["a", "b", "c", "d", "e", "own"]`},
	{"new", `item.released > now() - duration("720h")`},
	{"like the anchor", `item.brand == anchor.brand && item.price < anchor.price * 1.2`},
	{"shares a category", `any(item.categories, # in anchor.categories)`},
	{"own brand", `(item.brand == "own" ? 1.5 : 1) > 1`},
	{"arithmetic", `min(2, 1 + (item.stock ?? 0) / 10) > 1`},
}

func TestEverydayRulesDoNotAllocate(t *testing.T) {
	for _, c := range everydayRules {
		t.Run(c.name, func(t *testing.T) {
			bound := bindFilter(t, c.source, inputs(t, toy, everydayContext))

			require.True(t, bound.Passes(toy))
			assert.Zero(t, testing.AllocsPerRun(10, func() {
				bound.Passes(toy)
				bound.Passes(bare)
			}))
		})
	}
}

func BenchmarkPasses(b *testing.B) {
	for _, c := range everydayRules {
		for _, item := range []*record{toy, bare} {
			name := c.name
			if item == bare {
				name += ", missing"
			}

			b.Run(name, func(b *testing.B) {
				bound := bindFilter(b, c.source, inputs(b, toy, everydayContext))

				for b.Loop() {
					bound.steps, bound.nextCheck = 0, stepsBetweenChecks
					bound.Passes(item)
				}

				require.NoError(b, bound.Err())
			})
		}
	}
}

func BenchmarkBindAndKey(b *testing.B) {
	for _, c := range everydayRules {
		b.Run(c.name, func(b *testing.B) {
			expression, err := CompileFilter(c.source, shop)
			require.NoError(b, err)

			in := inputs(b, toy, everydayContext)

			for b.Loop() {
				expression.Bind(b.Context(), in).Key()
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		_, err := CompileFilter(everydayRules[1].source, shop)
		require.NoError(b, err)
	}
}

// BenchmarkLibrary is what the library's own machine takes, with its inputs already in structs.
func BenchmarkLibrary(b *testing.B) {
	type item struct {
		Price   float64  `expr:"price"`
		Regions []string `expr:"regions"`
	}

	type environment struct {
		Item    *item          `expr:"item"`
		Context map[string]any `expr:"context"`
	}

	program, err := expr.Compile(everydayRules[1].source, expr.Env(&environment{}))
	require.NoError(b, err)

	for name, given := range map[string]*item{"price and region": {19.5, []string{"US", "EU"}}, "missing": nil} {
		b.Run(name, func(b *testing.B) {
			var machine vm.VM

			env := &environment{given, map[string]any{"region": "EU"}}

			for b.Loop() {
				_, _ = machine.Run(program, env)
			}
		})
	}
}

// BenchmarkUntilStopped shows whether steps are fair to each kind of work: every case should stop after a second or two.
func BenchmarkUntilStopped(b *testing.B) {
	for _, c := range costlyForMany {
		b.Run(c.name, func(b *testing.B) {
			var records int

			for b.Loop() {
				bound := bindFilter(b, c.source, inputs(b, wordy, longContext))

				for records = 0; bound.Err() == nil; records++ {
					bound.Passes(wordy)
				}

				require.ErrorIs(b, bound.Err(), errBoundTooCostly)
			}

			b.ReportMetric(float64(records), "records")
			b.ReportMetric(float64(b.Elapsed()/time.Duration(b.N))/maxBoundSteps, "ns/step")
		})
	}
}
