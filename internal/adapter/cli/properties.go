package cli

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/covisit/covisit/client"
)

// maxUnaskedRunes is how much of a property is shown that was not asked for by name. A description would otherwise
// make every line of a table wrap.
const maxUnaskedRunes = 40

// A propertyTable says how to print rows that have properties: those of items, texts or restaurants.
type propertyTable[Row any] struct {
	// ifEmpty is printed for an empty list, unless the server says why it is empty.
	ifEmpty string
	// fields are the properties that were asked for, in the order of their columns.
	fields     []string
	properties func(Row) *client.Properties
	// The properties' columns stand between these.
	before, after []column[Row]
}

// print prints the rows, and then the notes that came with them.
func (t propertyTable[Row]) print(s session, rows []Row, notes *client.ListNotes) {
	if len(rows) > 0 || len(zeroIfNil(notes)) == 0 {
		columns := slices.Concat(t.before, propertyColumns(rows, t.fields, t.properties), t.after)
		printTable(s, rows, t.ifEmpty, columns...)
	}

	s.printNotes(zeroIfNil(notes))
}

// propertyColumns returns a column for each property that some row has: first those among fields, in that order, and
// then the others by name.
func propertyColumns[Row any](rows []Row, fields []string, propertiesOf func(Row) *client.Properties) []column[Row] {
	examples := client.Properties{}
	for _, row := range rows {
		maps.Copy(examples, zeroIfNil(propertiesOf(row)))
	}

	var columns []column[Row]
	add := func(name string, shorten func(string) string) {
		example, isPresent := examples[name]
		if !isPresent {
			return
		}
		delete(examples, name)

		c := textColumn(name, func(row Row) string { return shorten(formatProperty(zeroIfNil(propertiesOf(row))[name])) })
		c.alignRight = json.Unmarshal(example, new(float64)) == nil
		columns = append(columns, c)
	}

	for _, name := range fields {
		add(strings.TrimSpace(name), func(whole string) string { return whole })
	}
	for _, name := range slices.Sorted(maps.Keys(examples)) {
		add(name, abbreviate)
	}

	return columns
}

// formatProperty writes a value as a file of items would have it. Numbers are not rounded, since many are prices.
func formatProperty(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}

	var list []string
	if json.Unmarshal(value, &list) == nil {
		return strings.Join(list, "|")
	}

	return string(value)
}

func abbreviate(text string) string {
	runes := []rune(text)
	if len(runes) <= maxUnaskedRunes {
		return text
	}
	return string(runes[:maxUnaskedRunes-1]) + "…"
}
