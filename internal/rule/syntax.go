package rule

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

const (
	maxExpressionBytes = 8 << 10
	// maxTokens also bounds how deep the parser and the evaluation recurse.
	maxTokens = 2000
)

// foreignTokens says what to write for the words and symbols of other languages, which are here in lower case.
var foreignTokens = map[string]string{
	"=":          "== to compare",
	"&":          "&&",
	"and":        "&&",
	"or":         "||",
	"not":        "not, in lower case",
	"in":         "in, in lower case",
	"contains":   "contains, in lower case",
	"matches":    "matches, in lower case",
	"startswith": "startsWith",
	"endswith":   "endsWith",
	"like":       "contains, startsWith, endsWith or matches",
	"between":    "x >= 1 && x <= 5",
	"is":         "== nil or != nil to test for a missing value",
}

// parse returns the syntax tree of an expression. The two halves of a < b < c share the node of b, so a walk over the tree
// can take exponential time unless it counts nodes.
func parse(source string) (ast.Node, error) {
	if len(source) > maxExpressionBytes {
		return nil, errorAt(utf8.RuneCountInString(source[:maxExpressionBytes]),
			"the expression has %d bytes, and may have at most %d", len(source), maxExpressionBytes)
	}

	tokens, err := lexer.Lex(file.NewSource(source))
	if err != nil {
		return nil, explainLexing(source, err)
	}

	// The last token is the end of the text.
	switch {
	case len(tokens) <= 1:
		return nil, errorAt(0, "the expression is empty")
	case len(tokens)-1 > maxTokens:
		return nil, errorAt(tokens[maxTokens].From,
			"an expression may have at most %d names, values and symbols; put a long list in the context", maxTokens)
	}

	tree, err := parser.Parse(source)
	if err != nil {
		return nil, explainParsing(source, tokens, err)
	}

	return tree.Node, nil
}

// cause returns the offset and the message of an error of the library, without its copy of the expression.
func cause(err error) (offset int, message string) {
	located, isLocated := errors.AsType[*file.Error](err)
	if !isLocated {
		return 0, shorten(err.Error(), maxCause)
	}

	return max(located.From, 0), shorten(located.Message, maxCause)
}

func explainLexing(source string, err error) error {
	offset, message := cause(err)
	characters := []rune(source)

	switch {
	case offset < len(characters) && strings.ContainsRune("“”„‘’«»", characters[offset]):
		return errorAt(offset, `%c is a curly quote; put text between straight ones, " or '`, characters[offset])
	case strings.Contains(message, "not terminated"):
		return errorAt(offset, "a text has no closing quote")
	case strings.Contains(message, "escape"):
		return errorAt(offset, "a text has an unknown escape; write \\\\ for a backslash, or put the text between backticks")
	case strings.Contains(message, "bad number"):
		return errorAt(offset, `%s; a text needs quotes, and a length of time is written duration("24h")`, message)
	default:
		return errorAt(offset, "%s", message)
	}
}

func explainParsing(source string, tokens []lexer.Token, err error) error {
	offset, message := cause(err)

	if strings.Contains(message, "unexpected token EOF") || strings.Contains(message, "unexpected end") {
		return errorAt(utf8.RuneCountInString(source), "the expression ends too soon; a value or a closing bracket is missing")
	}

	if strings.Contains(message, "coalesce") {
		return errorAt(offset, "put brackets around ?? and its two sides, as in (x ?? 0) > 5")
	}

	for i, token := range tokens {
		if token.From > offset {
			break
		}

		err := explainToken(tokens[:i], token, token.From == offset)
		if err != nil {
			return err
		}

		if token.From == offset && strings.HasPrefix(message, "unexpected token") {
			return errorAt(offset, "%s is not expected here; check the operators, commas and brackets before it", quote(token.Value))
		}
	}

	return errorAt(offset, "%s", message)
}

// explainToken returns advice if a token, at or before the place where parsing failed, is a habit from another language.
func explainToken(before []lexer.Token, token lexer.Token, failedHere bool) error {
	var previous lexer.Token
	if len(before) > 0 {
		previous = before[len(before)-1]
	}

	word := strings.ToLower(token.Value)
	remedy, isForeign := foreignTokens[word]

	switch {
	case token.Is(lexer.Operator, "|"):
		return errorAt(token.From, "write || instead of |")
	case token.Is(lexer.Operator, ">") && previous.Is(lexer.Operator, "<"):
		return errorAt(previous.From, "write != instead of <>")
	case token.Is(lexer.Operator, "=") && previous.Is(lexer.Operator, "==", "!="):
		return errorAt(previous.From, "write %s instead of %[1]s=", previous.Value)
	case token.Is(lexer.Operator, ",") && failedHere && followsIn(before):
		return errorAt(token.From, `a list goes between square brackets, as in x in ["a", "b"]`)
	case token.Is(lexer.Identifier, "NOT"), isForeign && failedHere && (token.Is(lexer.Identifier) || token.Is(lexer.Operator, "=", "&")):
		return errorAt(token.From, "instead of %s, write %s", token.Value, remedy)
	case token.Is(lexer.Identifier) && failedHere && len(before) >= 2 && before[len(before)-2].Is(lexer.Operator, "."):
		return errorAt(token.From, `%s is not expected here; add an operator, or write a name with a space as in item["Unit Price"]`, quote(token.Value))
	default:
		return nil
	}
}

// followsIn reports whether some tokens end as `in ("a"` does.
func followsIn(tokens []lexer.Token) bool {
	n := len(tokens)

	return n >= 3 && tokens[n-3].Is(lexer.Operator, "in") && tokens[n-2].Is(lexer.Bracket, "(")
}
