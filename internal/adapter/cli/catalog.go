package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/covisit/covisit/client"
)

// This file has the commands that need only the catalog.

type itemsCommand struct {
	List listItemsCommand `cmd:"" default:"withargs" help:"List or search the catalog."`
	Show showItemCommand  `cmd:"" help:"Show an item with all its properties."`
}

type listItemsCommand struct {
	Dataset string    `arg:""`
	Query   string    `help:"Find titles by their words, or the beginnings of those." placeholder:"WORDS" short:"q"`
	Sort    sortOrder `help:"A property, id or title, with - before it for descending." placeholder:"PROPERTY"`
	Hidden  *bool     `help:"Only the hidden items, or with --no-hidden only the others." negatable:""`
	pageFlags
	Category []string `help:"Only items of this category. Repeatable." sep:"none"`
	Filter   string   `group:"Rules" help:"Keep the items for which this is true, such as 'item.price < 50'." placeholder:"EXPRESSION"`
	Fields   []string `group:"Rules" help:"The properties to show. The default is all." placeholder:"PROPERTY"`
	contextFlag
	serverFlags
}

// sortOrder is a flag whose value may start with a dash, which the parser would otherwise take for another flag.
type sortOrder string

// Decode is called by the flag parser.
func (o *sortOrder) Decode(ctx *kong.DecodeContext) error {
	token := ctx.Scan.Pop()
	if token.IsEOL() || strings.HasPrefix(token.String(), "--") {
		return errors.New("name a property, as in --sort -price")
	}

	*o = sortOrder(token.String())
	return nil
}

func (listItemsCommand) Help() string {
	return `Hidden items are listed too.

Examples:

	covisit items shop -q 'toy sto'
	covisit items shop --filter 'item.stock == 0' --sort -price --fields price`
}

func (c listItemsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListItemsWithResponse(ctx, c.Dataset, &client.ListItemsParams{
			Q:        nilIfZero(c.Query),
			Sort:     nilIfZero(string(c.Sort)),
			Hidden:   c.Hidden,
			Limit:    c.Limit,
			Offset:   c.Offset,
			Category: c.Category,
			Filter:   nilIfZero(c.Filter),
			Context:  nilIfZero(string(c.Context)),
			Fields:   nilIfZero(strings.Join(c.Fields, ",")),
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.CatalogItems) { c.print(s, list) })
	})
}

func (c listItemsCommand) print(s session, list client.CatalogItems) {
	type row = client.CatalogItem
	table := propertyTable[row]{
		ifEmpty:    c.whyEmpty("There are no such items in the catalog."),
		fields:     c.Fields,
		properties: func(r row) *client.Properties { return r.Properties },
		before: []column[row]{
			textColumn("item", func(r row) string { return r.Item }),
			textColumn("title", func(r row) string { return zeroIfNil(r.Title) }),
			textColumn("categories", func(r row) string { return strings.Join(r.Categories, "|") }),
			textColumn("hidden", func(r row) string { return yesOrBlank(r.Hidden) }),
		},
	}
	table.print(s, list.Results, nil)

	s.noteOtherPages(len(list.Results), int64(list.Total), "items")
}

type showItemCommand struct {
	Dataset string `arg:""`
	Item    string `arg:""`
	serverFlags
}

func (showItemCommand) Help() string {
	return `Example:

	covisit items show shop i101`
}

func (c showItemCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.GetItemWithResponse(ctx, c.Dataset, idInQuery, &client.GetItemParams{Item: &c.Item})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, s.printItem)
	})
}

func (s session) printItem(item client.CatalogItem) {
	rows := []namedValue{
		{"item", item.Item},
		{"title", zeroIfNil(item.Title)},
		{"categories", strings.Join(item.Categories, "|")},
		{"hidden", strconv.FormatBool(item.Hidden)},
	}

	properties := zeroIfNil(item.Properties)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		rows = append(rows, namedValue{name, formatProperty(properties[name])})
	}

	s.printNamedValues(rows)
}

type alikeCommand struct {
	Dataset string `arg:""`
	Item    string `arg:""`
	itemFlags
	serverFlags
}

func (alikeCommand) Help() string {
	return `It goes by titles, categories and properties, and so works for an item that nobody has rated.

Example:

	covisit alike shop i101 --filter 'item.price <= anchor.price' --fields price`
}

func (c alikeCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListAlikeItemsParams{Item: &c.Item}
		answer, err := s.api.ListAlikeItemsWithResponse(ctx, c.Dataset, idInQuery, &params, c.addToQuery)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200,
			s.scoredItemsPrinter(c.Fields, c.whyEmpty("No item in the catalog resembles this one. Check its ID: 007 is not 7.")))
	})
}

type newestCommand struct {
	Dataset string `arg:""`
	itemFlags
	serverFlags
}

func (newestCommand) Help() string {
	return `Items go by the time property that the setting items.released names, or else by their first upload.

Example:

	covisit newest shop --category Comedy`
}

func (c newestCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListNewestItemsWithResponse(ctx, c.Dataset, nil, c.addToQuery)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200,
			s.scoredItemsPrinter(c.Fields, c.whyEmpty("The dataset has no catalog, or no item is left after the filters.")))
	})
}
