package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/covisit/covisit/client"
)

// anyID stands in the path for an ID that goes in the query, where even "." and ".." are safe.
const anyID = "-"

type pageFlags struct {
	Limit  *int `help:"How many rows." placeholder:"N" short:"n"`
	Offset *int `help:"How many rows to skip." placeholder:"N"`
}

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
	connection
}

func (recommendCommand) Help() string {
	return "Examples:\n\n\tcovisit recommend shop u1\n\tcovisit recommend shop u1 -n 5 --explain --category Comedy"
}

func (c recommendCommand) Run(ctx context.Context, t Terminal) error {
	return c.run(t, func(s session) error {
		p := client.RecommendForUserParams{User: &c.User, Limit: c.Limit, Offset: c.Offset, Explain: &c.Explain, IncludeSeen: &c.IncludeSeen, Fallback: &c.Fallback}
		p.Category, p.Exclude = c.Category, c.Exclude
		answer, err := s.api.RecommendForUserWithResponse(ctx, c.Dataset, anyID, &p)
		if err != nil {
			return err
		}
		return show(s, answer.Body, answer.JSON200, func(list client.ScoredItems) {
			s.printItems(list, "Nothing to recommend: the dataset has no ratings, or no item is left after the filters.")
			if len(list.Results) > 0 && orZero(c.Offset) == 0 && orZero(list.Results[0].Source) != client.ScoredItemSourceModel {
				s.note("These are only popular items. If that is a surprise, check the user's ID: 007 is not 7.")
			}
		})
	})
}

func (s session) printItems(list client.ScoredItems, ifEmpty string) {
	type row = client.ScoredItem
	printTable(s, list.Results, ifEmpty,
		text("item", func(r row) string { return r.Item }),
		number("score", func(r row) float64 { return r.Score }),
		text("source", func(r row) string { return string(orZero(r.Source)) }),
		text("title", func(r row) string { return orZero(r.Title) }),
		text("because", func(r row) string {
			var reasons []string
			for _, reason := range r.Because[:min(len(r.Because), 3)] {
				reasons = append(reasons, cmp.Or(orZero(reason.Title), reason.Item)+" "+figure(reason.Contribution))
			}
			return strings.Join(reasons, "; ")
		}))
}

type similarCommand struct {
	Dataset string `arg:""`
	Item    string `arg:""`
	itemFlags
	connection
}

func (similarCommand) Help() string { return "Example:\n\n\tcovisit similar shop i101 -n 5" }

func (c similarCommand) Run(ctx context.Context, t Terminal) error {
	return c.run(t, func(s session) error {
		p := client.ListSimilarItemsParams{Item: &c.Item, Limit: c.Limit, Offset: c.Offset}
		p.Category, p.Exclude = c.Category, c.Exclude
		answer, err := s.api.ListSimilarItemsWithResponse(ctx, c.Dataset, anyID, &p)
		if err != nil {
			return err
		}
		return show(s, answer.Body, answer.JSON200, func(list client.ScoredItems) {
			s.printItems(list, "No item was rated together with this one. Check its ID: 007 is not 7.")
		})
	})
}

type relatedCommand struct {
	Dataset string `arg:""`
	Item    string `arg:""`
	itemFlags
	Sort string `help:"relatedness (the default), together, confidence or lift." placeholder:"FIGURE"`
	connection
}

func (relatedCommand) Help() string { return "Example:\n\n\tcovisit related videos v1 --sort together" }

func (c relatedCommand) Run(ctx context.Context, t Terminal) error {
	return c.run(t, func(s session) error {
		p := client.ListRelatedItemsParams{Item: &c.Item, Limit: c.Limit, Offset: c.Offset, Sort: optional(c.Sort)}
		p.Category, p.Exclude = c.Category, c.Exclude
		answer, err := s.api.ListRelatedItemsWithResponse(ctx, c.Dataset, anyID, &p)
		if err != nil {
			return err
		}
		return show(s, answer.Body, answer.JSON200, func(list client.RelatedItems) {
			type row = client.RelatedItem
			printTable(s, list.Results, "No item was played with this one often enough within the horizon (see the setting events.min_support).",
				text("item", func(r row) string { return r.Item }),
				number("together", func(r row) int64 { return r.Together }),
				number("relatedness", func(r row) float64 { return r.Relatedness }),
				number("confidence", func(r row) float64 { return r.Confidence }),
				number("lift", func(r row) float64 { return r.Lift }),
				text("title", func(r row) string { return orZero(r.Title) }))
		})
	})
}
