package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/covisit/covisit/client"
)

// maxPrintedReasons is how many of the items that a score comes from fit in a row of the table.
const maxPrintedReasons = 3

// itemFlags are the flags of every command that lists items.
type itemFlags struct {
	pageFlags
	Category []string `help:"Only items of this category. Repeatable." sep:"none"`
	Exclude  []string `help:"An item to leave out. Repeatable." placeholder:"ITEM" sep:"none"`
}

type recommendCommand struct {
	Dataset string `arg:""`
	User    string `arg:""`
	itemFlags
	Explain     bool `help:"Show which of the user's items each score comes from."`
	IncludeSeen bool `help:"Keep the items that the user rated."`
	Fallback    bool `default:"true" help:"Top a short list up with popular items." negatable:""`
	serverFlags
}

func (recommendCommand) Help() string {
	return `Examples:

	covisit recommend shop u1
	covisit recommend shop u1 -n 5 --explain --category Comedy`
}

func (c recommendCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.RecommendForUserWithResponse(ctx, c.Dataset, idInQuery, &client.RecommendForUserParams{
			User:        &c.User,
			Limit:       c.Limit,
			Offset:      c.Offset,
			Category:    c.Category,
			Exclude:     c.Exclude,
			Explain:     &c.Explain,
			IncludeSeen: &c.IncludeSeen,
			Fallback:    &c.Fallback,
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.ScoredItems) {
			s.printScoredItems(list,
				"Nothing to recommend: the dataset has no ratings, or no item is left after the filters.")

			// The model's items come first, so a list that starts with another source has none of them.
			hasFirstItem := len(list.Results) > 0 && zeroIfNil(c.Offset) == 0
			if hasFirstItem && zeroIfNil(list.Results[0].Source) != client.ScoredItemSourceModel {
				s.notef("These are only popular items. If that is a surprise, check the user's ID: 007 is not 7.")
			}
		})
	})
}

func (s session) printScoredItems(list client.ScoredItems, ifEmpty string) {
	type row = client.ScoredItem
	printTable(s, list.Results, ifEmpty,
		textColumn("item", func(r row) string { return r.Item }),
		numberColumn("score", func(r row) float64 { return r.Score }),
		textColumn("source", func(r row) string { return string(zeroIfNil(r.Source)) }),
		textColumn("title", func(r row) string { return zeroIfNil(r.Title) }),
		textColumn("because", formatReasons),
	)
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

type similarCommand struct {
	Dataset string `arg:""`
	Item    string `arg:""`
	itemFlags
	serverFlags
}

func (similarCommand) Help() string {
	return `Example:

	covisit similar shop i101 -n 5`
}

func (c similarCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListSimilarItemsWithResponse(ctx, c.Dataset, idInQuery, &client.ListSimilarItemsParams{
			Item:     &c.Item,
			Limit:    c.Limit,
			Offset:   c.Offset,
			Category: c.Category,
			Exclude:  c.Exclude,
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.ScoredItems) {
			s.printScoredItems(list, "No item was rated together with this one. Check its ID: 007 is not 7.")
		})
	})
}

type relatedCommand struct {
	Dataset string `arg:""`
	Item    string `arg:""`
	itemFlags
	Sort string `help:"relatedness (the default), together, confidence or lift." placeholder:"FIGURE"`
	serverFlags
}

func (relatedCommand) Help() string {
	return `Example:

	covisit related videos v1 --sort together`
}

func (c relatedCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListRelatedItemsWithResponse(ctx, c.Dataset, idInQuery, &client.ListRelatedItemsParams{
			Item:     &c.Item,
			Limit:    c.Limit,
			Offset:   c.Offset,
			Category: c.Category,
			Exclude:  c.Exclude,
			Sort:     nilIfZero(c.Sort),
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, s.printRelatedItems)
	})
}

func (s session) printRelatedItems(list client.RelatedItems) {
	const ifEmpty = "No item was played with this one often enough within the horizon " +
		"(see the setting events.min_support)."

	type row = client.RelatedItem
	printTable(s, list.Results, ifEmpty,
		textColumn("item", func(r row) string { return r.Item }),
		numberColumn("together", func(r row) int64 { return r.Together }),
		numberColumn("relatedness", func(r row) float64 { return r.Relatedness }),
		numberColumn("confidence", func(r row) float64 { return r.Confidence }),
		numberColumn("lift", func(r row) float64 { return r.Lift }),
		textColumn("title", func(r row) string { return zeroIfNil(r.Title) }),
	)
}
