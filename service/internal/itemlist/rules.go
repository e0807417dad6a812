package itemlist

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/covisit/covisit/internal/rule"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

const (
	maxCaps = 10
	// allFields in place of a field's name stands for every property.
	allFields = "*"
)

// compiledRules are a request's rules in the terms of one catalog.
type compiledRules struct {
	// filter and boost are nil where there is none.
	filter, boost *rule.Expression
	context       rule.Context
	caps          []groupCap
	// fields is nil where the rows get no properties.
	fields []catalog.Field
}

func compileRules(r Request, schema *catalog.Schema) (compiledRules, error) {
	var (
		compiled    compiledRules
		err         error
		withPrivate = r.Rules.SeesPrivate || r.Saved
	)

	compiled.context, err = ParseContext(r.Rules.Context)
	if err != nil {
		return compiledRules{}, err
	}

	compiled.filter, err = compile(expressionKey{schema, "filter", r.Rules.Filter, withPrivate}, rule.CompileFilter)
	if err != nil {
		return compiledRules{}, err
	}

	compiled.boost, err = compile(expressionKey{schema, "boost", r.Rules.Boost, withPrivate}, rule.CompileBoost)
	if err != nil {
		return compiledRules{}, err
	}

	compiled.caps, err = findCaps(schema, r.Rules.MaxPer, withPrivate)
	if err != nil {
		return compiledRules{}, err
	}

	compiled.fields, err = findFields(schema, r.Rules.Fields, withPrivate)
	if !r.Rules.SeesPrivate {
		compiled.fields = slices.DeleteFunc(compiled.fields, func(f catalog.Field) bool { return f.Private })
	}

	return compiled, err
}

// ParseContext reads a request's context, which may be empty.
func ParseContext(document []byte) (rule.Context, error) {
	parsed, err := rule.ParseContext(document)
	if err != nil {
		return rule.Context{}, problem.BadParameter("context cannot be used: %s", sentence(err))
	}

	return parsed, nil
}

// An expressionKey is all that the compiling of an expression depends on.
type expressionKey struct {
	schema          *catalog.Schema
	parameter, text string
	withPrivate     bool
}

// compiledExpressions spares most requests the compiling, which takes longer than making a list. An expression's size is
// bounded, and so this cache's is too. New fails only for a size below 1.
var compiledExpressions, _ = lru.New[expressionKey, *rule.Expression](256)

// compile returns nil for an expression that is blank.
func compile(
	key expressionKey, compileText func(string, rule.Schema) (*rule.Expression, error),
) (expression *rule.Expression, err error) {
	if strings.TrimSpace(key.text) == "" {
		return expression, nil
	}

	if cached, ok := compiledExpressions.Get(key); ok {
		return cached, nil
	}

	schema := rule.Schema{Subject: "item", Fields: map[string]rule.Field{}}
	for _, field := range key.schema.Fields(key.withPrivate) {
		schema.Fields[field.Name] = rule.Field{Number: field.Number, Type: field.Type}
	}

	expression, err = compileText(key.text, schema)
	if err != nil {
		return nil, problem.Errorf(problem.BadRequest, "bad_expression", "%s cannot be used: %s", key.parameter, sentence(err))
	}
	compiledExpressions.Add(key, expression)

	return expression, nil
}

// sentence returns an error's text with a full stop, unless it ends in a question.
func sentence(err error) string {
	text := strings.TrimSuffix(err.Error(), ".")
	if strings.HasSuffix(text, "?") {
		return text
	}

	return text + "."
}

func findCaps(schema *catalog.Schema, maxPer map[string]int, withPrivate bool) ([]groupCap, error) {
	if len(maxPer) == 0 {
		return nil, nil
	}
	if len(maxPer) > maxCaps {
		return nil, problem.BadParameter("max_per names %d properties, but may name %d at most.", len(maxPer), maxCaps)
	}

	caps := make([]groupCap, 0, len(maxPer))
	for _, name := range slices.Sorted(maps.Keys(maxPer)) {
		field, err := FindField(schema, "max_per", name, withPrivate)
		if err != nil {
			return nil, err
		}

		if maxPer[name] < 1 {
			return nil, problem.BadParameter("max_per allows %d rows for %.80q, but must allow at least 1.", maxPer[name], name)
		}

		caps = append(caps, groupCap{field: field.Number, most: maxPer[name]})
	}

	return caps, nil
}

func findFields(schema *catalog.Schema, names []string, withPrivate bool) ([]catalog.Field, error) {
	var fields []catalog.Field
	if len(names) > 0 {
		fields = make([]catalog.Field, 0, min(len(names), len(schema.Properties())))
	}

	// Repeats are dropped first, or a long list of them would multiply the work for each row.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if name == allFields {
			fields = append(fields, schema.Properties()...)
			continue
		}

		field, err := FindField(schema, "fields", name, withPrivate)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}

	return fields, nil
}

// FindField returns the field that a parameter names, or an error with the nearest names. For a caller who may not
// see a private property, it is as if there were none.
func FindField(schema *catalog.Schema, parameter, name string, withPrivate bool) (catalog.Field, error) {
	if field, found := schema.Field(name, withPrivate); found {
		return field, nil
	}

	remedy := "The dataset's settings list its properties, under items.properties."

	names := sliceutil.Map(schema.Fields(withPrivate), func(f catalog.Field) string { return f.Name })
	if nearest := rule.Nearest(name, names); len(nearest) > 0 {
		quoted := sliceutil.Map(nearest, func(name string) string { return fmt.Sprintf("%q", name) })
		remedy = "Did you mean " + strings.Join(quoted, " or ") + "?"
	}

	return catalog.Field{}, problem.Errorf(problem.BadRequest, "unknown_property",
		"%s names %.80q, which is no property of this dataset's items. %s", parameter, name, remedy)
}
