package fields

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/covisit/covisit/internal/rule"
	"github.com/covisit/covisit/service/internal/problem"
)

// ParseContext reads a request's context, which may be empty.
func ParseContext(document []byte) (rule.Context, error) {
	parsed, err := rule.ParseContext(document)
	if err != nil {
		return rule.Context{}, problem.BadParameter("context cannot be used: %s", sentence(err))
	}

	return parsed, nil
}

// CompileFilter returns nil for a filter that is blank.
func (s *Schema) CompileFilter(text string, withPrivate bool) (*rule.Expression, error) {
	return compile(expressionKey{s, "filter", text, withPrivate}, rule.CompileFilter)
}

// CompileBoost returns nil for a boost that is blank.
func (s *Schema) CompileBoost(text string, withPrivate bool) (*rule.Expression, error) {
	return compile(expressionKey{s, "boost", text, withPrivate}, rule.CompileBoost)
}

// BindFilter compiles a filter for a request that has neither an anchor nor a context. It returns nil for one that is blank.
// The caller must ask ExplainStop before it uses any results.
func (s *Schema) BindFilter(ctx context.Context, text string) (*rule.Bound, error) {
	expression, err := s.CompileFilter(text, false)
	if expression == nil {
		return nil, err
	}

	return expression.Bind(ctx, rule.Inputs{Now: time.Now()}), nil
}

// An expressionKey is all that the compiling of an expression depends on.
type expressionKey struct {
	schema          *Schema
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

	schema := rule.Schema{Subject: key.schema.subject.Name, Fields: map[string]rule.Field{}}
	for _, field := range key.schema.Fields(key.withPrivate) {
		schema.Fields[field.Name] = rule.Field{Number: field.Number, Type: field.Type}
	}

	expression, err = compileText(key.text, schema)
	if err != nil {
		return nil, problem.Errorf(problem.BadRequest, "bad_expression", "%s cannot be used: %s", key.parameter, sentence(err))
	}

	if !key.schema.isForOneRequest {
		compiledExpressions.Add(key, expression)
	}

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

// ExplainStop returns the error to show for an expression that was stopped, or nil. The expression may be nil.
func ExplainStop(parameter string, expression *rule.Bound) error {
	if expression == nil {
		return nil
	}

	err := expression.Err()
	if errors.Is(err, rule.ErrTooCostly) {
		return problem.Errorf(problem.Unusable, "expression_too_costly", "%s was stopped: %s", parameter, sentence(err))
	}
	if err != nil {
		return fmt.Errorf("work out the %s: %w", parameter, err)
	}

	return nil
}
