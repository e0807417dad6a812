package cli

import (
	"context"
	"time"

	"github.com/covisit/covisit/client"
)

// This file has the lists that come from ratings.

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
	covisit recommend shop u1 -n 5 --explain --category Comedy
	covisit recommend shop u1 --filter 'item.stock > 0' --max-per brand:2 --fields price,brand`
}

func (c recommendCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.RecommendForUserWithResponse(ctx, c.Dataset, idInQuery, &client.RecommendForUserParams{
			User:        &c.User,
			Explain:     &c.Explain,
			IncludeSeen: &c.IncludeSeen,
			Fallback:    &c.Fallback,
		}, c.addToQuery)
		if err != nil {
			return err
		}

		printList := s.scoredItemsPrinter(c.Fields,
			c.whyEmpty("Nothing to recommend: the dataset has no ratings, or no item is left after the filters."))

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.ScoredItems) {
			printList(list)

			// The model's items come first, so a list that starts with another source has none of them.
			hasFirstItem := len(list.Results) > 0 && zeroIfNil(c.Offset) == 0
			if hasFirstItem && zeroIfNil(list.Results[0].Source) != client.ScoredItemSourceModel {
				s.notef("These are only popular items. If that is a surprise, check the user's ID: 007 is not 7.")
			}
		})
	})
}

type similarCommand struct {
	Dataset string `arg:""`
	Item    string `arg:""`
	itemFlags
	Fallback bool `default:"true" help:"Top a short list up with popular items of its categories." negatable:""`
	serverFlags
}

func (similarCommand) Help() string {
	return `Example:

	covisit similar shop i101 -n 5`
}

func (c similarCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListSimilarItemsParams{Item: &c.Item, Fallback: &c.Fallback}
		answer, err := s.api.ListSimilarItemsWithResponse(ctx, c.Dataset, idInQuery, &params, c.addToQuery)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200,
			s.scoredItemsPrinter(c.Fields, c.whyEmpty("No item was rated together with this one. Check its ID: 007 is not 7.")))
	})
}

type popularCommand struct {
	Dataset string `arg:""`
	itemFlags
	serverFlags
}

func (popularCommand) Help() string {
	return `An item's score is the number of users who rated it.

Example:

	covisit popular shop --category Comedy --max-per brand:1`
}

func (c popularCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListPopularItemsWithResponse(ctx, c.Dataset, nil, c.addToQuery)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200,
			s.scoredItemsPrinter(c.Fields, c.whyEmpty("The dataset has no ratings, or no item is left after the filters.")))
	})
}

type ratingsCommand struct {
	Dataset string `arg:""`
	User    string `arg:""`
	itemFlags
	serverFlags
}

func (ratingsCommand) Help() string {
	return `Example:

	covisit ratings shop u1 -n 100`
}

func (c ratingsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListUserRatingsParams{User: &c.User}
		answer, err := s.api.ListUserRatingsWithResponse(ctx, c.Dataset, idInQuery, &params, c.addToQuery)
		if err != nil {
			return err
		}

		type row = client.Rating
		table := propertyTable[row]{
			ifEmpty:    c.whyEmpty("The user has no such ratings. Check the ID: 007 is not 7."),
			fields:     c.Fields,
			properties: func(r row) *client.Properties { return r.Properties },
			before: []column[row]{
				textColumn("item", func(r row) string { return r.Item }),
				numberColumn("rating", func(r row) float64 { return r.Rating }),
				optionalNumberColumn("boost", func(r row) *float64 { return r.Boost }),
				timeColumn("time", func(r row) *time.Time { return r.Time }),
				textColumn("title", func(r row) string { return zeroIfNil(r.Title) }),
			},
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.Ratings) {
			table.print(s, list.Results, list.Notes)
		})
	})
}
