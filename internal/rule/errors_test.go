package rule

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var mistakes = []struct {
	source   string
	position int
	message  string
}{
	{` `, 1, `the expression is empty`},
	{`item.prce < 5`, 6, `there is no property "prce"; the nearest is "price"`},
	{`"é中" == anchor.Brand`, 16, `the nearest is "brand"`},
	{"item.stock > 0 &&\n  item.region == 1", 26, `the nearest is "regions"`},
	{`price < 5`, 1, `write item.price`},
	{`item.brand == own`, 15, `a text needs quotes`},
	{`item.brand == null`, 15, `instead of null, write nil`},
	{`item.preorder == True`, 18, `instead of True, write true`},
	{`item.released < now`, 17, `write now()`},
	{`item.brand = "own"`, 12, `instead of =, write ==`},
	{`item.brand === "own"`, 12, `write == instead of ===`},
	{`item.brand <> "own"`, 12, `write != instead of <>`},
	{`item.preorder AND true`, 15, `instead of AND, write &&`},
	{`(item.preorder OR true)`, 16, `instead of OR, write ||`},
	{`NOT item.preorder`, 1, `write not, in lower case`},
	{`item.preorder & true`, 15, `instead of &, write &&`},
	{`item.preorder | item.stock > 0`, 15, `write || instead of |`},
	{`item.brand is null`, 12, `== nil or != nil`},
	{`item.brand in ("a", "b")`, 19, `square brackets`},
	{`item.brand == “own”`, 15, `curly quote`},
	{`item.brand == "own`, 19, `no closing quote`},
	{`item.id matches "\d"`, 19, `backticks`},
	{`item.released > now() - 30d`, 27, `duration("24h")`},
	{`item.price <`, 13, `ends too soon`},
	{`(item.price < 5`, 16, `ends too soon`},
	{`item.price < 5)`, 15, `")" is not expected here`},
	{`item.Unit Price > 5`, 11, `item["Unit Price"]`},
	{`item.stock ?? 0 > 5`, 17, `(x ?? 0) > 5`},
	{`item.preorder; true`, 16, `join conditions with &&`},
	{`item.price == "5"`, 12, `item.price (a number) cannot be compared with text`},
	{`item.brand > 3`, 12, `item.brand (text) cannot be compared with a number`},
	{`item.preorder == 1`, 15, `write true or false`},
	{`item.preorder < true`, 15, `has no order`},
	{`item.price > nil`, 12, `== nil`},
	{`item.categories == "Toys"`, 17, `"a" in list`},
	{`item.categories contains "Toys"`, 17, `"a" in list`},
	{`"Toy" in item.title`, 7, `use contains`},
	{`item.stock in ["1"]`, 12, `cannot be in a list in which each is text`},
	{`item.regions in ["EU"]`, 14, `any(a, # in b)`},
	{`item.brand in ["a", nil]`, 12, `x == nil ||`},
	{`item.released > 2020`, 15, `date("2025-01-31")`},
	{`item.released > "yesterday"`, 17, `"yesterday" cannot be read; write a time like`},
	{`item.released > now() - duration("30d")`, 34, `30 days are "720h"`},
	{`item.released > now() - 30`, 23, `duration("24h")`},
	{`item.price`, 1, `a filter must be true or false, as in x > 0 or x != nil, and this is item.price (a number)`},
	{`item.stock && true`, 1, `&& needs true or false on each side`},
	{`!item.price > 5`, 1, `put brackets around a comparison`},
	{`(item.stock ? 1 : 2) > 1`, 2, `a condition must be true or false`},
	{`(item.preorder ? 1 : "2") > 1`, 22, `of one type`},
	{`(item.price ?? "0") > 1`, 13, `of the same type`},
	{`item.price * item.preorder > 1`, 12, `condition ? 1 : 0`},
	{`lowr(item.title) == "a"`, 1, `the nearest is "lower"`},
	{`lower(item.price) == "a"`, 7, `lower needs text here`},
	{`lower() == "a"`, 1, `too few arguments`},
	{`item.title.toLowerCase() == "a"`, 12, `has no methods`},
	{`item.regions.length > 1`, 14, `len(x)`},
	{`item.released.year() > 1`, 15, `the nearest are "Year"`},
	{`any(item.brand, # == "a")`, 5, `any needs a list`},
	{`any(item.regions, #)`, 19, `any needs true or false for each element`},
	{`item.title matches "("`, 20, `missing closing )`},

	// Nothing reaches a field that the schema lacks.
	{`item.margin > 0`, 6, `there is no property "margin"`},
	{`"margin" in item`, 1, `there is no property "margin"`},
	{`get(anchor, "margin") > 0`, 13, `there is no property "margin"`},
	{`item[context.name] > 0`, 1, `must be written out`},
	{`item["mar" + "gin"] > 0`, 1, `must be written out`},
	{`context.name in item`, 17, `must be written out`},
	{`len(keys(item)) > 0`, 10, `cannot be used as a whole`},
	{`let i = item; i.margin > 0`, 9, `cannot be used as a whole`},
	{`item == anchor`, 1, `cannot be used as a whole`},
	{`toJSON(item) contains "margin"`, 1, `switched off`},
	{`$env.item.margin > 0`, 1, `unknown name "$env"`},
}

func TestMistakesHaveAPositionAndARemedy(t *testing.T) {
	for _, c := range mistakes {
		t.Run(c.source, func(t *testing.T) {
			_, err := CompileFilter(c.source, shop)

			var mistake *Error

			require.ErrorAs(t, err, &mistake)
			assert.Contains(t, mistake.Message, c.message)
			assert.Equal(t, c.position, mistake.Position, mistake.Message)
		})
	}
}

func TestABoostMustBeANumber(t *testing.T) {
	_, err := CompileBoost(`item.brand == "own"`, shop)

	assert.EqualError(t, err, "at position 1: a boost must be a number, as in condition ? 1.5 : 1, and this is true or false")
}

func TestMessagesAreShort(t *testing.T) {
	for _, form := range []string{
		`X`, `item.X`, `X()`, `now().X()`, `1 X`, `1X`, `true "X"`, `date("X")`, `let X = item.price; X`, `item.id matches "(X"`, `any([1], #X)`,
	} {
		t.Run(form, func(t *testing.T) {
			_, err := CompileFilter(strings.ReplaceAll(form, "X", strings.Repeat("z", 1000)), shop)

			require.Error(t, err)
			assert.Less(t, len(err.Error()), 300)
		})
	}
}

func TestNearest(t *testing.T) {
	names := []string{"stock", "price", "sale_price", "brand", "Color", "品牌"}

	for name, nearest := range map[string][]string{
		"pirce":  {"price"},
		"PRICE":  {"price", "sale_price"},
		"colors": {"Color"},
		"品":      {"品牌"},
		"band_x": {"brand", "Color", "price"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, nearest, Nearest(name, names)) })
	}

	assert.Empty(t, Nearest("price", nil))
}

func TestBadContexts(t *testing.T) {
	for _, c := range []struct{ name, document, message string }{
		{"a list", `[1]`, "must be a JSON object"},
		{"single quotes", `{'a':1}`, "not valid JSON at byte 2"},
		{"cut short", `{"a":[1,`, "not valid JSON"},
		{"two objects", `{} {}`, "more text after"},
		{"a long key twice", `{"` + strings.Repeat("k", 2000) + `":1,"` + strings.Repeat("k", 2000) + `":2}`, "duplicate"},
		{"not UTF-8", "{\"a\":\"\xff\"}", "UTF-8"},
		{"a huge number", `{"a":1e999}`, "too large"},
		{"deep", `{"a":` + strings.Repeat("[", 4000), "nested more than 16 deep"},
		{"long", `{"a":"` + strings.Repeat("x", 9000) + `"}`, "at most 8192"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := ParseContext([]byte(c.document))

			require.ErrorContains(t, err, c.message)
			assert.Less(t, len(err.Error()), 300)
		})
	}
}

func TestEmptyContexts(t *testing.T) {
	for _, document := range []string{"", " \n", "null", "{}"} {
		t.Run(document, func(t *testing.T) {
			assert.True(t, bindFilter(t, `len(context) == 0`, inputs(t, nil, document)).Passes(bare))
		})
	}
}
