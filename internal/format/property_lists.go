package format

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/covisit/covisit/internal/property"
)

// A listReader reads the spellings of a list. The elements that it returns are valid until its next call.
type listReader struct {
	decoder  jsontext.Decoder
	input    bytes.Buffer
	elements []string
}

// read returns the elements of an array or of a|b, trimmed and without the empty ones. A lone text is a list of one.
func (l *listReader) read(text string) (elements []string, problem string) {
	if isBracketed(text) {
		elements, problem := l.readArray(text)
		if problem != problemNoArray {
			return elements, problem
		}
	}

	l.elements = l.elements[:0]
	for element := range strings.SplitSeq(text, "|") {
		if problem := l.add(element); problem != "" {
			return nil, problem
		}
	}

	return l.elements, ""
}

const problemNoArray = "is no array"

func isBracketed(text string) bool {
	return strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]")
}

// pandas writes a list into a CSV file as Python prints it, such as ['a', "b's"], and an array without the commas.
const pythonString = `'[^'\\]*'|"[^"\\]*"`

var (
	pythonElement = regexp.MustCompile(pythonString)
	pythonList    = regexp.MustCompile(`^\[\s*(?:(?:` + pythonString + `),?\s*)+\]$`)
)

// readArray reads an array as JSON or Python writes it.
func (l *listReader) readArray(text string) (elements []string, problem string) {
	elements, problem = l.readJSON(text)
	if problem != problemNoArray || !pythonList.MatchString(text) {
		return elements, problem
	}

	l.elements = l.elements[:0]
	for _, quoted := range pythonElement.FindAllString(text, -1) {
		if problem := l.add(quoted[1 : len(quoted)-1]); problem != "" {
			return nil, problem
		}
	}

	return l.elements, ""
}

// readJSON reads a text that starts with a bracket. Numbers and booleans become their text, and nulls are left out.
func (l *listReader) readJSON(text string) (elements []string, problem string) {
	l.elements = l.elements[:0]
	l.input.Reset()
	l.input.WriteString(text)
	l.decoder.Reset(&l.input)

	for {
		token, err := l.decoder.ReadToken()
		if err != nil {
			return nil, problemNoArray
		}

		switch kind := token.Kind(); {
		case l.decoder.StackDepth() > 1:
			return nil, problemNested
		case kind == ']' && l.decoder.InputOffset() < int64(len(text)):
			return nil, problemNoArray
		case kind == ']':
			return l.elements, ""
		case kind != '[' && kind != 'n':
			if problem := l.add(token.String()); problem != "" {
				return nil, problem
			}
		}
	}
}

func (l *listReader) add(element string) (problem string) {
	element = strings.TrimSpace(element)

	switch {
	case element == "":
	case strings.Contains(element, "\x00"):
		return problemNUL
	case len(l.elements) == maxListElements:
		return problemManyElements
	default:
		l.elements = append(l.elements, element)
	}

	return ""
}

// isProse reports whether a text reads more like a sentence than like names with pipes between them. Sentences have
// spaces around a pipe, or more words to each part than names have.
func isProse(text string) bool {
	const maxWordsPerName = 2.5

	if strings.Contains(text, " | ") {
		return true
	}

	names, words := 1.0, 1.0
	for _, r := range text {
		switch {
		case r == '|':
			names++
			words++
		case r == ' ':
			words++
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Thai):
			words += 0.25 // These scripts put no spaces between words.
		}
	}

	return words > maxWordsPerName*names
}

// ListSpeller spells one column of lists for delimited text, so that an upload of it makes a list again.
type ListSpeller struct {
	// shownAsList says that an earlier cell could only be a list.
	shownAsList bool
}

// Spell returns a|b, or a JSON array where an upload would misread that.
func (s *ListSpeller) Spell(elements []string) string {
	if len(elements) == 0 {
		return ""
	}

	text := strings.Join(elements, "|")
	isClear := (len(elements) > 1 || s.shownAsList) && !isProse(text) && joinsWithPipes(elements)
	s.shownAsList = true

	// A spreadsheet would run a cell that starts so, and the mark that prevents that would alter the first element.
	if isClear && !strings.ContainsAny(text[:1], `=+-@\`) {
		return text
	}

	return string(property.AppendJSON(nil, property.NewList(elements)))
}

// joinsWithPipes reports whether a|b reads back as the same elements.
func joinsWithPipes(elements []string) bool {
	return !slices.ContainsFunc(elements, func(element string) bool {
		return strings.Contains(element, "|") || strings.HasPrefix(element, "[")
	})
}
