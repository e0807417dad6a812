package format

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// A logScanner cuts the lines of a log into the values of a template's variables, by backtracking. A value ends where
// the text that follows its variable first appears. If the rest of the line then does not fit, the next appearance is
// tried.
type logScanner struct {
	prefix    []byte // the text before the first variable
	variables []logVariable

	// escaped says that a value holds no bare quote, and that a backslash escapes what follows it.
	escaped bool
	// optionalTail has the characters that a line may or may not end in: blanks and, if the template ends in one, a
	// semicolon, which may have been pasted from nginx.conf.
	optionalTail string

	// budget is how many more bytes may be looked at for the current line. It keeps backtracking linear in the line.
	budget int
}

// A logVariable is one variable of a template.
type logVariable struct {
	name   string
	shape  valueShape
	suffix []byte // the text between it and the next variable, or the end
	value  []byte // in the current line, still escaped
}

// A valueShape is what a variable's values look like. The zero value allows anything.
type valueShape struct {
	width   int               // 0 if it varies
	matches func([]byte) bool // called only with a value of the right width
}

// knownShapes help to find where a value ends when the text after it, such as a space, could also be inside it.
var knownShapes = map[string]valueShape{
	"status":          {width: 3, matches: isStatus},
	"time_local":      {width: len("01/Mar/2024:12:00:00 +0000"), matches: isLocalTime},
	"time_iso8601":    {matches: isISOTime},
	"msec":            {matches: isLoggedNumber},
	"request_time":    {matches: isLoggedNumber},
	"request_length":  {matches: isLoggedNumber},
	"bytes_sent":      {matches: isLoggedNumber},
	"body_bytes_sent": {matches: isLoggedNumber},
	"remote_addr":     {matches: isOneWord},
	"request_id":      {matches: isOneWord},
	"request_method":  {matches: isOneWord},
}

func isLocalTime(v []byte) bool { return v[2] == '/' && v[11] == ':' }

func isISOTime(v []byte) bool { return len(v) >= len("2024-03-01T12:00:00Z") && v[10] == 'T' }

func isOneWord(v []byte) bool { return bytes.IndexByte(v, ' ') < 0 }

// isLoggedPath accepts "--" for an unset $uri that is followed by an unset $args.
func isLoggedPath(v []byte) bool { return isUnset(v) || v[0] == '/' || string(v) == "--" }

func isLoggedNumber(v []byte) bool {
	for _, c := range v {
		if !isDigit(c) && c != '.' && c != '-' {
			return false
		}
	}
	return len(v) > 0
}

// isPathVariable reports whether a variable's values start with a slash.
func isPathVariable(name string) bool {
	return name == "request_uri" || name == "uri" || name == uriWithArgs
}

// uriWithArgs is a made-up variable that replaces $uri$is_args$args, since nothing separates those three.
const uriWithArgs = "uri_is_args_args"

const maxLogVariables = 200

var (
	// variablePattern captures the name in ${name} or else in $name.
	variablePattern    = regexp.MustCompile(`\$(?:\{(\w+)\}|(\w+))`)
	uriWithArgsPattern = regexp.MustCompile(`\$\{?uri\}?\$\{?is_args\}?\$(\{(args|query_string)\}|(args|query_string)\b)`)
)

func newLogScanner(template string, escaped bool) (*logScanner, error) {
	s := &logScanner{escaped: escaped, optionalTail: " \t"}
	if strings.HasSuffix(template, ";") {
		s.optionalTail += ";"
	}
	template = strings.TrimRight(template, s.optionalTail)
	template = uriWithArgsPattern.ReplaceAllLiteralString(template, "${"+uriWithArgs+"}")

	// Variable i stands between literals[i] and literals[i+1].
	literals := variablePattern.Split(template, -1)
	if len(literals) > maxLogVariables+1 {
		return nil, badLogFormat("has more than %d variables; log fewer", maxLogVariables)
	}
	for _, literal := range literals {
		dollar := strings.IndexByte(literal, '$')
		if dollar >= 0 {
			return nil, badLogFormat("has no variable's name at %s; write $name or ${name}", quote(literal[dollar:]))
		}
	}

	s.prefix = []byte(literals[0])
	for i, match := range variablePattern.FindAllStringSubmatch(template, -1) {
		name := strings.ToLower(match[1] + match[2])
		v := logVariable{name: name, shape: knownShapes[name], suffix: []byte(literals[i+1])}

		// In $host$request_uri, only the path's slash shows where the host ends.
		if i > 0 && literals[i] == "" && isPathVariable(name) {
			v.shape.matches = isLoggedPath
		}
		s.variables = append(s.variables, v)
	}
	return s, nil
}

// indexOfFirst returns the index of the variable with the first of the names that the template has, or -1.
func (s *logScanner) indexOfFirst(names ...string) int {
	for _, name := range names {
		i := slices.IndexFunc(s.variables, func(v logVariable) bool { return v.name == name })
		if i >= 0 {
			return i
		}
	}
	return -1
}

// separableVariable returns variable i, or an error if its value cannot be told from a neighbor's.
func (s *logScanner) separableVariable(i int) (*logVariable, error) {
	if i > 0 {
		if err := checkSeparable(s.variables[i-1], s.variables[i]); err != nil {
			return nil, err
		}
	}
	if i+1 < len(s.variables) {
		if err := checkSeparable(s.variables[i], s.variables[i+1]); err != nil {
			return nil, err
		}
	}
	return &s.variables[i], nil
}

func checkSeparable(left, right logVariable) error {
	if len(left.suffix) > 0 || left.shape.width > 0 || right.shape.width > 0 || isPathVariable(right.name) {
		return nil
	}
	return badLogFormat("has nothing between $%s and $%s, so their values cannot be told apart; put a space there",
		left.name, right.name)
}

// scan sets the variables' values, and reports whether the line fits the template.
func (s *logScanner) scan(line []byte) bool {
	line, ok := bytes.CutPrefix(line, s.prefix)
	if !ok {
		return false
	}
	s.budget = 64*len(line) + 1024

	trimmed := bytes.TrimRight(line, s.optionalTail)
	if s.match(s.variables, trimmed) {
		return true
	}

	// A blank at the end of the line may be needed after all, to stand before an empty last value.
	return len(trimmed) < len(line) && s.match(s.variables, line)
}

// match reports whether some variables, each with its suffix, make up the whole of text. It sets their values.
func (s *logScanner) match(variables []logVariable, text []byte) bool {
	v := &variables[0]
	isLast := len(variables) == 1

	// Each round tries a longer value.
	for end := v.shape.width; end <= len(text) && s.budget > 0; end++ {
		if isLast {
			if !bytes.HasSuffix(text, v.suffix) {
				return false
			}
			end = len(text) - len(v.suffix)
		} else {
			distance := bytes.Index(text[end:], v.suffix)
			if distance < 0 {
				s.budget -= len(text)
				return false
			}
			end += distance
		}
		s.budget -= end + 1
		v.value = text[:end]

		hasBareQuote, endsMidEscape := s.checkEscapes(v.value)
		if hasBareQuote || (v.shape.width > 0 && end != v.shape.width) {
			return false // A longer value would have the same flaw.
		}

		plausible := !endsMidEscape && (v.shape.matches == nil || v.shape.matches(v.value))
		if isLast {
			return plausible
		}
		if plausible && s.match(variables[1:], text[end+len(v.suffix):]) {
			return true
		}
	}
	return false
}

// checkEscapes looks for the two signs that nginx cannot have written a value.
func (s *logScanner) checkEscapes(value []byte) (hasBareQuote, endsMidEscape bool) {
	if !s.escaped {
		return false, false
	}
	if bytes.IndexByte(value, '"') < 0 && !bytes.HasSuffix(value, []byte(`\`)) { // This is the usual case.
		return false, false
	}

	i := 0
	for i < len(value) {
		switch value[i] {
		case '"':
			return true, false
		case '\\':
			i += 2
		default:
			i++
		}
	}
	return false, i > len(value)
}
