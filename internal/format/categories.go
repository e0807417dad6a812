package format

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

const maxCategories = 1000

// categories returns the distinct names in a cell that holds an array, a|b, or the text of a JSON array.
func (r *row) categories(f int) []string {
	if !r.has(f) {
		return nil
	}

	names := r.cells[f].list
	text := bytes.TrimSpace(r.cells[f].text)
	if len(text) > 0 {
		var isArray bool
		names, isArray = splitCategories(text, cmp.Or(r.categorySeparator, "|"))

		if !isArray && r.categorySeparator == "" && bytes.IndexByte(text, ',') >= 0 {
			r.markOdd(oddCategories, f, text)
		}
	}
	if len(names) > maxCategories {
		r.check(f, fmt.Errorf("the item has more than %d categories; keep that many at most", maxCategories))
		return nil
	}

	var distinct []string
	for _, name := range names {
		name = strings.TrimSpace(name)
		if name == "" || slices.Contains(distinct, name) {
			continue
		}
		r.check(f, checkCategory(name))
		distinct = append(distinct, name)
	}
	return distinct
}

// splitCategories reads text as an array of strings if it is one, as JSON or Python writes it, and otherwise cuts it.
func splitCategories(text []byte, separator string) (names []string, isArray bool) {
	if text[0] == '[' {
		var elements []string
		if err := json.Unmarshal(text, &elements); err == nil {
			return elements, true
		}

		var lists listReader
		if elements, problem := lists.readArray(string(text)); problem == "" && pythonList.Match(text) {
			return elements, true
		}
	}
	return strings.SplitN(string(text), separator, maxCategories+1), false
}

func checkCategory(name string) error {
	if len(name) > maxIDBytes {
		return fmt.Errorf("the category %s has %d bytes; shorten it to %d at most", quote(name), len(name), maxIDBytes)
	}
	return checkText([]byte(name))
}

// parseCategorySeparator returns the text that category_separator= gives, by its name or as it is.
func parseCategorySeparator(given string) (string, error) {
	const maxBytes = 8

	if text, err := parseSeparator(given); err == nil {
		return text, nil
	}
	if len(given) > maxBytes || strings.ContainsFunc(given, isLetterOrDigit) {
		return "", badOption("invalid_separator", "category_separator=%s is unknown; "+
			"give comma, tab, semicolon, pipe or space, or a few signs such as / or >", quote(given))
	}
	return given, nil
}

// adoptCategorySeparator follows a header that declares the categories a token_seq, as RecBole's does. Spaces part those,
// or commas where names have spaces of their own.
func (t *table) adoptCategorySeparator(sample []sampleRow, rs *readState) {
	f := slices.IndexFunc(rs.schema.fields, func(f field) bool { return f.list })
	if f < 0 || t.header == nil || t.columns[f] < 0 || rs.categorySeparator != "" {
		return
	}

	column := t.columns[f]
	if _, declared := cutDeclaredType(string(t.header[column])); declared != "token_seq" {
		return
	}

	rs.categorySeparator = space.text
	for _, s := range []string{",", "|"} {
		has := func(r sampleRow) bool { return column < len(r.cells) && bytes.Contains(r.cells[column], []byte(s)) }
		if slices.ContainsFunc(sample, has) {
			rs.categorySeparator = s
		}
	}
}
