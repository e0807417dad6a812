package rule

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/property"
)

const (
	idField = iota - 3
	titleField
	categoriesField
	priceField
	stockField
	brandField
	preorderField
	releasedField
	regionsField
	unitPriceField
	// marginField is private: records have it, and the schema does not.
	marginField
)

var shop = Schema{Subject: "item", Fields: map[string]Field{
	"id":         {idField, property.Text},
	"title":      {titleField, property.Text},
	"categories": {categoriesField, property.List},
	"price":      {priceField, property.Number},
	"stock":      {stockField, property.Number},
	"brand":      {brandField, property.Text},
	"preorder":   {preorderField, property.Boolean},
	"released":   {releasedField, property.Time},
	"regions":    {regionsField, property.List},
	"Unit Price": {unitPriceField, property.Number},
}}

var testNow = time.Date(2025, time.June, 15, 12, 0, 0, 0, time.UTC)

type record [marginField - idField + 1]property.Value

func (r *record) Value(number int) property.Value { return r[number-idField] }

func (r *record) with(number int, v property.Value) *record {
	changed := *r
	changed[number-idField] = v

	return &changed
}

var (
	bare = new(record).with(idField, property.NewText("p0"))
	toy  = &record{
		property.NewText("p1"), property.NewText("Toy Story Puzzle"), property.NewList([]string{"Toys", "Puzzles"}),
		property.NewNumber(19.5), property.NewNumber(3), property.NewText("own"), property.NewBoolean(false),
		property.NewTime(testNow.AddDate(0, 0, -10)), property.NewList([]string{"US", "EU"}), property.NewNumber(2),
		property.NewNumber(0.4),
	}
)

const everydayContext = `{"region":"EU","max":50,"sizes":[1,2,3,4,5,6],"brands":["own","acme"],"weights":{"own":2,"3":4},
	"since":"2025-06-01","nothing":null,"user":{"vip":true}}`

func inputs(tb testing.TB, anchor Record, document string) Inputs {
	tb.Helper()

	parsed, err := ParseContext([]byte(document))
	require.NoError(tb, err)

	return Inputs{Anchor: anchor, Context: parsed, Now: testNow}
}

func bindFilter(tb testing.TB, source string, in Inputs) *Bound {
	tb.Helper()

	expression, err := CompileFilter(source, shop)
	require.NoError(tb, err, source)

	return expression.Bind(tb.Context(), in)
}

func bindBoost(tb testing.TB, source string, in Inputs) *Bound {
	tb.Helper()

	expression, err := CompileBoost(source, shop)
	require.NoError(tb, err, source)

	return expression.Bind(tb.Context(), in)
}

func TestFilters(t *testing.T) {
	for _, c := range []struct {
		source    string
		toy, bare bool
	}{
		{`item.price < 50 && "EU" in item.regions`, true, false},
		{`item.brand != "x"`, true, false},
		{`!(item.price > 50)`, true, false},
		{`item.brand not in ["x", "y"]`, true, false},
		{`item.stock > 0 || item.id == "p0"`, true, true},
		{`item.id == "p0" or item.stock > 0`, true, true},
		{`not (item.stock > 0 and item.id == "p1")`, false, true},
		{`item.brand == nil`, false, true},
		{`nil != item?.brand`, true, false},
		{`"brand" in item`, true, false},
		{`(item.stock ?? 0) == 0`, false, true},
		{`item["Unit Price"] == 2`, true, false},
		{`len(item.categories) == 0`, false, true},
		{`"Toys" not in item.categories`, false, true},
		{`"Toy" in item.categories || "" in item.categories`, false, false},
		{`item.stock % 2 == 1 && item.price % 2 == 1.5`, true, false},
		{`item.stock % 0 == 0 || item.stock % 0 != 0`, false, false},
		{`item.stock in 1..5 && item.price in 10..20 && item.stock not in 4..9`, true, false},
		{`item.stock in [3, 40] && item.stock in context.sizes && item.stock in [1, 2, 3, 4, 5.5]`, true, false},
		{`10 < item.price <= context.max`, true, false},
		{`context.region == nil || context.region in item.regions`, true, false},
		{`context.country == nil || context.country in item.regions`, true, true},
		{`context.country != "x" || context.nothing != "x" || context.a.b.c != "x"`, false, false},
		{`item.price < context.region || item.price >= context.region`, false, false},
		{`item.price != context.region`, true, false},
		{`context.user.vip && "region" in context`, true, true},
		{`item.brand == anchor.brand && anchor != nil`, true, false},
		{`any(item.categories, # in anchor.categories)`, true, false},
		{`all(item.categories, {# startsWith "T"})`, false, true},
		{`none(context.brands, # == item.brand)`, false, false},
		{`any(context.brands, # == item.brand || # == "acme")`, true, true},
		{`one(item.regions, #index == 1) && find(item.regions, # != "US") == "EU"`, true, false},
		{`any(item.regions, let r = #; any(item.categories, len(#) == 2 * len(r)))`, true, false},
		{`item.released > now() - duration("720h")`, true, false},
		{`item.released >= date("2025-06-05") && item.released < "2025-06-05T14:00:01+02:00"`, true, false},
		{`item.released > context.since && date("05/06/2025", "02/01/2006") < item.released`, true, false},
		{`(item.released ?? "2020-01-01") < now().AddDate(0, -1, 0)`, false, true},
		{`item.released.Year() == 2025 && item.released.Month() == 6 && now().Weekday() == 0`, true, false},
		{`item.released.Before(now()) && now().Sub(item.released).Hours() == 240`, true, false},
		{`lower(item.title) contains "story" && item.title matches "(?i)^toy\\b"`, true, false},
		{`item.title not contains "x"`, true, false},
		{`item.id[:1] == "p" && item.regions[-1] == "EU" && item.regions[1:] == ["EU"]`, true, false},
		{`item.regions[2] == nil`, true, true},
		{`int(item.id[1:]) == 1 && string(item.stock * 1e6) == "3000000"`, true, false},
		{`item.brand in split("own,acme", ",") && join(item.regions, "+") == "US+EU"`, true, false},
		{`let net = item.price / 1.5; let most = context.max; net < most && net > 12`, true, false},
		{`if item.preorder { true } else { item.stock > 0 }`, true, false},
		{`item.brand in keys(context.weights) && get(context.weights, item.brand) == 2`, true, false},
		{`{"own": item.stock - 1, "3": 4} == context.weights && {"own": 2, "4": 4} != context.weights`, true, false},
		{`item.brand | upper() == "OWN"`, true, false},
	} {
		t.Run(c.source, func(t *testing.T) {
			bound := bindFilter(t, c.source, inputs(t, toy, everydayContext))

			assert.Equal(t, c.toy, bound.Passes(toy), "an item with every property")
			assert.Equal(t, c.bare, bound.Passes(bare), "an item with none")
			assert.NoError(t, bound.Err())
		})
	}
}

func shopRanges(number int) (low, high float64) {
	switch number {
	case priceField:
		return 1, 100
	case stockField:
		return 0, 15
	case releasedField:
		return float64(testNow.AddDate(-1, 0, 0).UnixMicro()), float64(testNow.UnixMicro())
	default:
		return 1, 0
	}
}

func TestBoosts(t *testing.T) {
	unknown := math.Inf(1)

	for _, c := range []struct {
		source             string
		toy, bare, highest float64
	}{
		{`item.brand == "own" ? 1.5 : 0.5`, 1.5, 1, 1.5},
		{`(item.brand ?? "") == "own" ? 1.5 : 0.5`, 1.5, 0.5, 1.5},
		{`0.5`, 0.5, 0.5, 1},
		{`item.stock - 5`, 0, 1, 10},
		{`item.stock ?? 20`, 3, 20, 20},
		{`item.price / (item.stock - 3)`, 1, 1, unknown},
		{`0 * item.price / 0`, 1, 1, unknown},
		{`item.price * 1e20`, 1e12, 1, 1e12},
		{`context.region`, 1, 1, unknown},
		{`context.absent * item.price`, 1, 1, 1},
		{`context.user.vip ? 2 : item.price`, 2, 2, 2},
		{`context.weights[item.brand] ?? 0.5`, 2, 0.5, 4},
		{`context.weights[item.stock]`, 4, 1, 4},
		{`{"own": 3, "acme": 2}[item.brand]`, 3, 1, 3},
		{`min(2, max(0.5, 39 / item.price))`, 2, 1, 2},
		{`log2(1 + item.stock)`, 2, 1, 4},
		{`1 + 0.5 ** ((now() - item.released) / duration("240h"))`, 1.5, 1, 2},
		{`1 + count(anchor.categories, # in item.categories)`, 3, 1, 3},
		{`let spare = item.stock - 1; spare * spare`, 4, 1, 196},
		{`sum(context.sizes) + max(context.sizes)`, 27, 27, 27},
		{`len(item.title)`, 16, 1, unknown},
	} {
		t.Run(c.source, func(t *testing.T) {
			bound := bindBoost(t, c.source, inputs(t, toy, everydayContext))

			assert.Equal(t, c.toy, bound.Boost(toy), "an item with every property")
			assert.Equal(t, c.bare, bound.Boost(bare), "an item with none")
			assert.InDelta(t, min(c.highest, 1e99), min(bound.MaxBoost(shopRanges, nil), 1e99), 1e-9)
		})
	}
}

func TestMaxBoostLeavesOutTheValuesThatAreExcluded(t *testing.T) {
	excluded := func(number int, text string) bool {
		return number == brandField && (text == "own" || text == "acme") || number == regionsField && text == "EU"
	}

	for source, want := range map[string]float64{
		`item.brand == "own" ? 5 : 2`:                             2,
		`anchor.brand == item.brand ? 5 : 2`:                      2,
		`item.brand in context.brands ? 5 : 2`:                    2,
		`context.region in item.regions ? 5 : 2`:                  2,
		`item.brand == "own" && item.stock > 0 ? 5 : 2`:           2,
		`item.brand == "own" || item.brand == "acme" ? 5 : 2`:     2,
		`item.brand == "own" || item.stock > 0 ? 5 : 2`:           5,
		`item.brand != "own" ? 5 : 2`:                             5,
		`item.brand >= "own" ? 5 : 2`:                             5,
		`item.brand in ["own", "zenith"] ? 5 : 2`:                 5,
		`item.title == "own" ? 5 : 2`:                             5,
		`item.brand == item.title ? 5 : 2`:                        5,
		`"US" in item.regions ? 5 : 2`:                            5,
		`!(item.brand == "own") ? 5 : 2`:                          5,
		`(item.brand == "own" ? 5 : 2) * (item.preorder ? 3 : 1)`: 6,
	} {
		t.Run(source, func(t *testing.T) {
			assert.Equal(t, want, bindBoost(t, source, inputs(t, toy, everydayContext)).MaxBoost(shopRanges, excluded))
		})
	}
}

func TestWithoutAnAnchorItsFieldsAreMissing(t *testing.T) {
	for source, passes := range map[string]bool{
		`item.brand != anchor.brand`:                  false,
		`len(anchor.categories) == 0`:                 false,
		`anchor == nil || item.brand == anchor.brand`: true,
		`item.price < (anchor?.price ?? 100)`:         true,
	} {
		t.Run(source, func(t *testing.T) {
			assert.Equal(t, passes, bindFilter(t, source, Inputs{}).Passes(toy))
		})
	}
}

func TestAValueOfAnotherTypeThanItsFieldIsMissing(t *testing.T) {
	assert.True(t, bindFilter(t, `item.price == nil`, Inputs{}).Passes(toy.with(priceField, property.NewText("5"))))
}

func TestReads(t *testing.T) {
	expression, err := CompileFilter(`item.price < anchor.stock && item.id != context.brand`, shop)
	require.NoError(t, err)

	for name, field := range shop.Fields {
		assert.Equal(t, name == "price" || name == "stock" || name == "id", expression.Reads(field.Number), name)
	}
}

func TestAnotherSubject(t *testing.T) {
	texts := Schema{Subject: "text", Fields: map[string]Field{"year": {priceField, property.Number}}}

	expression, err := CompileFilter(`text.year > 10`, texts)
	require.NoError(t, err)
	assert.True(t, expression.Bind(t.Context(), Inputs{}).Passes(toy))

	for _, source := range []string{`item.year > 10`, `anchor.year > 10`, `context.year > 10`} {
		_, err = CompileFilter(source, texts)
		assert.ErrorContains(t, err, "an expression sees text and now()")
	}
}
