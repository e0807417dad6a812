package itemlist

import (
	"maps"
	"slices"

	"github.com/covisit/covisit/internal/rule"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/problem"
)

const maxCaps = 10

// compiledRules are a request's rules in the terms of one catalog.
type compiledRules struct {
	// filter and boost are nil where there is none.
	filter, boost *rule.Expression
	context       rule.Context
	caps          []groupCap
	// fields is nil where the rows get no properties.
	fields []fields.Field
}

func compileRules(r Request, schema *catalog.Schema) (compiledRules, error) {
	var (
		compiled    compiledRules
		err         error
		withPrivate = r.Rules.SeesPrivate || r.Saved
	)

	compiled.context, err = fields.ParseContext(r.Rules.Context)
	if err != nil {
		return compiledRules{}, err
	}

	compiled.filter, err = schema.CompileFilter(r.Rules.Filter, withPrivate)
	if err != nil {
		return compiledRules{}, err
	}

	compiled.boost, err = schema.CompileBoost(r.Rules.Boost, withPrivate)
	if err != nil {
		return compiledRules{}, err
	}

	compiled.caps, err = findCaps(schema, r.Rules.MaxPer, withPrivate)
	if err != nil {
		return compiledRules{}, err
	}

	compiled.fields, err = schema.FindAll(r.Rules.Fields, withPrivate)
	if !r.Rules.SeesPrivate {
		compiled.fields = slices.DeleteFunc(compiled.fields, func(f fields.Field) bool { return f.Private })
	}

	return compiled, err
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
		field, err := schema.Find("max_per", name, withPrivate)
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
