package cli

import (
	"context"

	"github.com/covisit/covisit/client"
)

// This file has the lists that come from events.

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
		params := client.ListRelatedItemsParams{Item: &c.Item, Sort: nilIfZero(c.Sort)}
		answer, err := s.api.ListRelatedItemsWithResponse(ctx, c.Dataset, idInQuery, &params, c.addToQuery)
		if err != nil {
			return err
		}

		type row = client.RelatedItem
		table := propertyTable[row]{
			ifEmpty: c.whyEmpty("No item was played with this one often enough within the horizon " +
				"(see the setting events.min_support)."),
			fields:     c.Fields,
			properties: func(r row) *client.Properties { return r.Properties },
			before: []column[row]{
				textColumn("item", func(r row) string { return r.Item }),
				numberColumn("together", func(r row) int64 { return r.Together }),
				numberColumn("relatedness", func(r row) float64 { return r.Relatedness }),
				numberColumn("confidence", func(r row) float64 { return r.Confidence }),
				numberColumn("lift", func(r row) float64 { return r.Lift }),
				optionalNumberColumn("boost", func(r row) *float64 { return r.Boost }),
				textColumn("title", func(r row) string { return zeroIfNil(r.Title) }),
			},
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.RelatedItems) {
			table.print(s, list.Results, list.Notes)
		})
	})
}

type trendingCommand struct {
	Dataset string `arg:""`
	itemFlags
	WithinSeconds *int64 `help:"Count only the plays in the newest windows that cover this long." placeholder:"N"`
	Sort          string `help:"plays (the default), or rising for their growth over the windows before." placeholder:"FIGURE"`
	serverFlags
}

func (trendingCommand) Help() string {
	return `Examples:

	covisit trending videos -n 20
	covisit trending videos --sort rising --within-seconds 3600`
}

func (c trendingCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListTrendingItemsParams{WithinSeconds: c.WithinSeconds, Sort: nilIfZero(c.Sort)}
		answer, err := s.api.ListTrendingItemsWithResponse(ctx, c.Dataset, &params, c.addToQuery)
		if err != nil {
			return err
		}

		type row = client.TrendingItem
		table := propertyTable[row]{
			ifEmpty:    c.whyEmpty("Nothing was played within the horizon, or no item is left after the filters."),
			fields:     c.Fields,
			properties: func(r row) *client.Properties { return r.Properties },
			before: []column[row]{
				textColumn("item", func(r row) string { return r.Item }),
				numberColumn("plays", func(r row) int64 { return r.Plays }),
				optionalNumberColumn("earlier_plays", func(r row) *int64 { return r.EarlierPlays }),
				optionalNumberColumn("expected_plays", func(r row) *float64 { return r.ExpectedPlays }),
				optionalNumberColumn("growth", func(r row) *float64 { return r.Growth }),
				optionalNumberColumn("boost", func(r row) *float64 { return r.Boost }),
				textColumn("title", func(r row) string { return zeroIfNil(r.Title) }),
			},
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.TrendingItems) {
			table.print(s, list.Results, list.Notes)
		})
	})
}

type upNextCommand struct {
	Dataset string `arg:""`
	User    string `arg:""`
	itemFlags
	Hops     *int `help:"The most steps from an item that the user played, up to 3. The default is 2." placeholder:"N"`
	Fallback bool `default:"true" help:"Top a short list up with trending items." negatable:""`
	serverFlags
}

func (upNextCommand) Help() string {
	return `Example:

	covisit up-next videos ann --no-fallback`
}

func (c upNextCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListUpNextParams{User: &c.User, Hops: c.Hops, Fallback: &c.Fallback}
		answer, err := s.api.ListUpNextWithResponse(ctx, c.Dataset, idInQuery, &params, c.addToQuery)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200,
			s.scoredItemsPrinter(c.Fields, c.whyEmpty("Nothing follows from the user's plays within the horizon.")))
	})
}
