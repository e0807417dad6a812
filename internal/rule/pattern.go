package rule

import (
	"errors"
	"regexp"
	"regexp/syntax"
)

// The limits on all the regular expressions of one expression together.
const (
	maxPatternBytes      = 1024
	maxPatternSize       = 1000
	maxPatternWideRanges = 4
)

// wideRange finds a range of characters that may end beyond U+07FF. To ignore case in one, the parser visits each of its
// characters, which can take milliseconds.
var wideRange = regexp.MustCompile(`-(\\x\{|[^\x00-\x{7ff}])`)

// ignoresCase finds a flag that may make a pattern ignore case.
var ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z]*i`)

// patternCost measures what compiling regular expressions takes.
type patternCost struct{ bytes, size, wideRanges int }

func (c *compiler) matches(subject, patternNode *node) (*node, error) {
	if !patternNode.isConstant() || patternNode.constant().kind() != text {
		return nil, errorAt(patternNode.offset, "matches needs a pattern that is written out; for a text that varies, use contains")
	}

	pattern, size, err := c.compilePattern(patternNode.constant().text, patternNode.offset)
	if err != nil {
		return nil, err
	}

	match := function{parameters: []kind{text}, result: boolean, steps: 20, apply: func(b *Bound, a arguments) value {
		// At worst every instruction runs for every byte.
		if !b.spend(size * (1 + len(a[0].text))) {
			return value{}
		}

		return booleanOf(pattern.MatchString(a[0].text))
	}}

	return c.apply("matches", match, []*node{subject}, subject.offset)
}

func (c *compiler) compilePattern(source string, offset int) (pattern *regexp.Regexp, size int, err error) {
	tooLarge := errorAt(offset, "the patterns are too large; use shorter ones with smaller repeats and ranges, or use contains or in")

	c.patterns.bytes += len(source)
	if c.patterns.bytes > maxPatternBytes {
		return nil, 0, tooLarge
	}

	if ignoresCase.MatchString(source) {
		c.patterns.wideRanges += len(wideRange.FindAllStringIndex(source, -1))
	}

	if c.patterns.wideRanges > maxPatternWideRanges {
		return nil, 0, tooLarge
	}

	// Parsing does not expand repeats, so the size is known before the memory for it is taken.
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, 0, explainPattern(err, offset)
	}

	size = patternSize(tree)

	c.patterns.size += size
	if c.patterns.size > maxPatternSize {
		return nil, 0, tooLarge
	}

	pattern, err = regexp.Compile(source)
	if err != nil {
		return nil, 0, explainPattern(err, offset)
	}

	return pattern, size, nil
}

func explainPattern(err error, offset int) error {
	reason := err.Error()

	mistake, isSyntax := errors.AsType[*syntax.Error](err)
	if isSyntax {
		reason = mistake.Code.String() + " in " + quote(mistake.Expr)
	}

	return errorAt(offset, "the pattern is not a regular expression: %s; for plain text, use contains", shorten(reason, maxCause))
}

// patternSize estimates the instructions of a pattern. A class with many ranges counts as several, since it may be copied.
func patternSize(tree *syntax.Regexp) int {
	size := 1

	switch tree.Op {
	case syntax.OpLiteral:
		size = len(tree.Rune)
	case syntax.OpCharClass:
		size += len(tree.Rune) / 128
	default:
		for _, part := range tree.Sub {
			size += patternSize(part)
		}
	}

	if tree.Op == syntax.OpRepeat {
		size *= max(tree.Min+1, tree.Max)
	}

	return size
}
