package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const generatedNotice = "# Code generated from openapi.yaml by `make generate`. DO NOT EDIT.\n"

var keywords = strings.Fields(`False None True and as assert async await break class continue def del elif else except
	finally for from global if import in is lambda nonlocal not or pass raise return try while with yield`)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	wordStart  = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

func isIdentifier(name string) bool {
	return identifier.MatchString(name) && !slices.Contains(keywords, name)
}

// snakeCase makes a Python name of an operation's or a parameter's. A keyword gets an underscore, as in from_.
func snakeCase(name string) string {
	name = wordStart.ReplaceAllString(name, "${1}_${2}")
	name = strings.ToLower(strings.ReplaceAll(name, "-", "_"))

	if slices.Contains(keywords, name) {
		return name + "_"
	}
	return name
}

// pascalCase makes a class's name of one in camel case or snake case.
func pascalCase(name string) string {
	var result strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' }) {
		result.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return result.String()
}

// docstring returns the lines of a docstring, or nothing for an empty text.
func docstring(indent, text string) string {
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}

	text = strings.ReplaceAll(text, `\`, `\\`)
	text = strings.ReplaceAll(text, `"""`, `\"\"\"`)
	if !strings.Contains(text, "\n") && !strings.HasSuffix(text, `"`) {
		return indent + `"""` + text + `"""` + "\n"
	}

	var result strings.Builder
	for line := range strings.SplitSeq(`"""`+text+"\n"+`"""`, "\n") {
		result.WriteString(strings.TrimRight(indent+line, " ") + "\n")
	}
	return result.String()
}

// quoted returns texts as Python's literals, with commas between them.
func quoted(texts []string) string {
	literals := make([]string, len(texts))
	for i, text := range texts {
		literals[i] = strconv.Quote(text)
	}
	return strings.Join(literals, ", ")
}
