package cli

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/covisit/covisit/client"
)

// This file has what the commands that list items share: their flags, and the printing of their answers.

// maxPrintedReasons is how many of the items that a score comes from fit in a row of the table.
const maxPrintedReasons = 3

// ruleFlags are the rules that a list of items and a scenario both take.
type ruleFlags struct {
	Filter string   `group:"Rules" help:"Keep the items for which this is true, such as 'item.price < 50'." placeholder:"EXPRESSION"`
	Boost  string   `group:"Rules" help:"Multiply each score by this, such as 'item.sale ? 1.5 : 1'." placeholder:"EXPRESSION"`
	MaxPer []string `group:"Rules" help:"The most rows with one value of a property, such as brand:2. Repeatable." placeholder:"PROPERTY:N" sep:"none"`
	Fields []string `group:"Rules" help:"The properties to show, or '*' for all." placeholder:"PROPERTY"`
}

// contextFlag is the flag of every command whose request can have expressions.
type contextFlag struct {
	Context jsonObject `group:"Rules" help:"What expressions see as context, such as '{\"region\": \"EU\"}'." placeholder:"JSON"`
}

// selectionFlags choose among a list's items without an expression.
type selectionFlags struct {
	pageFlags
	Category []string `help:"Only items of this category. Repeatable." sep:"none"`
	Exclude  []string `help:"An item to leave out. Repeatable." placeholder:"ITEM" sep:"none"`
}

// addToQuery adds the flags to a request. Every list of items takes the same parameters, but the client has a type of
// its own for those of each.
func (f selectionFlags) addToQuery(_ context.Context, request *http.Request) error {
	query := request.URL.Query()
	query["category"] = f.Category
	query["exclude"] = f.Exclude
	setGiven(query, map[string]string{"limit": formatOptional(f.Limit), "offset": formatOptional(f.Offset)})

	request.URL.RawQuery = query.Encode()
	return nil
}

// itemFlags are the flags of every command that lists items by rules of its own, and not by a scenario's.
type itemFlags struct {
	selectionFlags
	ruleFlags
	contextFlag
}

// addToQuery adds the rules to a request, beside the selection.
func (f itemFlags) addToQuery(ctx context.Context, request *http.Request) error {
	query := request.URL.Query()
	query["max_per"] = f.MaxPer
	setGiven(query, map[string]string{
		"filter":  f.Filter,
		"boost":   f.Boost,
		"fields":  strings.Join(f.Fields, ","),
		"context": string(f.Context),
	})

	request.URL.RawQuery = query.Encode()
	return f.selectionFlags.addToQuery(ctx, request)
}

// scoredItemsPrinter returns the function that prints a list of scored items, for printAnswer.
func (s session) scoredItemsPrinter(fields []string, ifEmpty string) func(client.ScoredItems) {
	type row = client.ScoredItem
	table := propertyTable[row]{
		ifEmpty:    ifEmpty,
		fields:     fields,
		properties: func(r row) *client.Properties { return r.Properties },
		before: []column[row]{
			textColumn("item", func(r row) string { return r.Item }),
			numberColumn("score", func(r row) float64 { return r.Score }),
			optionalNumberColumn("boost", func(r row) *float64 { return r.Boost }),
			textColumn("source", func(r row) string { return string(zeroIfNil(r.Source)) }),
			textColumn("title", func(r row) string { return zeroIfNil(r.Title) }),
		},
		after: []column[row]{textColumn("because", formatReasons)},
	}

	return func(list client.ScoredItems) { table.print(s, list.Results, list.Notes) }
}

// formatReasons names the items that add most to a score, each with what it adds.
func formatReasons(item client.ScoredItem) string {
	var reasons []string
	for _, reason := range item.Because[:min(len(item.Because), maxPrintedReasons)] {
		name := cmp.Or(zeroIfNil(reason.Title), reason.Item)
		reasons = append(reasons, name+" "+formatNumber(reason.Contribution))
	}

	return strings.Join(reasons, "; ")
}

// formatOptional writes the number of a flag, or "" if the flag was not given.
func formatOptional(flag *int) string {
	if flag == nil {
		return ""
	}
	return strconv.Itoa(*flag)
}
