package cli

import (
	"context"
	"strings"
	"time"

	"github.com/covisit/covisit/client"
)

// This file has the lists that come from a trained model.

type forYouCommand struct {
	Dataset string   `arg:""`
	User    string   `arg:"" help:"Without one, the list is for a visitor who has only the --event events." optional:""`
	Event   []string `help:"An event after the user's own, which is not stored. Repeatable, oldest first." placeholder:"ITEM[:TYPE]" sep:"none"`
	itemFlags
	Explain     bool `help:"Show which of the user's items did most for each row."`
	IncludeSeen bool `help:"Keep the items for which the user has a goal event."`
	Fallback    bool `default:"true" help:"Top a short list up with popular items." negatable:""`
	serverFlags
}

func (forYouCommand) Help() string {
	return `An event's type follows its last colon, and is view if there is none. So an ID with a colon needs its type, as in sku:12:view.

Examples:

	covisit for-you shop u1 --explain
	covisit for-you shop --event coffee --event filters:cart
	covisit for-you shop u1 --event tea:purchase --filter 'item.stock > 0'`
}

func (c forYouCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		if c.User == "" && len(c.Event) == 0 {
			return exitErrorf(exitUsage, "name a user, or give a visitor's events, as in --event coffee:cart")
		}

		events, err := parseEvents(c.Event)
		if err != nil {
			return err
		}

		// This route also takes a user without events, and then answers as the user's own route does.
		params := client.ListForYouWithEventsParams{Explain: &c.Explain, IncludeSeen: &c.IncludeSeen, Fallback: &c.Fallback}
		request := client.ForYouRequest{User: nilIfZero(c.User), Events: events}
		answer, err := s.api.ListForYouWithEventsWithResponse(ctx, c.Dataset, &params, request, c.addToQuery)
		if err != nil {
			return err
		}

		printList := s.scoredItemsPrinter(c.Fields,
			c.whyEmpty("Nothing to list: the user has seen every item (see --include-seen), or none is left after the filters."))

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.ScoredItems) {
			printList(list)

			// The model's items come first, so a list that starts with a popular one has none of them.
			hasFirstItem := len(list.Results) > 0 && zeroIfNil(c.Offset) == 0
			if hasFirstItem && zeroIfNil(list.Results[0].Source) == client.ScoredItemSourcePopular {
				s.notef("These are only popular items. %s", c.whyOnlyPopular())
			}
		})
	})
}

// whyOnlyPopular names the likeliest mistake behind a list that has nothing personal.
func (c forYouCommand) whyOnlyPopular() string {
	if len(c.Event) > 0 {
		return "If that is a surprise, check the items' IDs. One with a colon needs its type, as in --event sku:12:view."
	}
	return "If that is a surprise, check the user's ID: 007 is not 7."
}

// parseEvents reads flags of the form ITEM[:TYPE]. It splits each at its last colon, since an ID may have colons too.
func parseEvents(flags []string) ([]client.ForYouEvent, error) {
	var events []client.ForYouEvent
	for _, flag := range flags {
		item, eventType := flag, ""
		if colon := strings.LastIndex(flag, ":"); colon >= 0 {
			item, eventType = flag[:colon], flag[colon+1:]
		}

		if item == "" {
			return nil, exitErrorf(exitUsage, "--event is %q, but must start with an item, as in coffee or coffee:cart", flag)
		}
		events = append(events, client.ForYouEvent{Item: item, Type: nilIfZero(eventType)})
	}

	return events, nil
}

type againCommand struct {
	Dataset string `arg:""`
	User    string `arg:""`
	itemFlags
	serverFlags
}

func (againCommand) Help() string {
	return `The most due item comes first, as of the user's newest event. An item's interval is the mean time between the user's
orders of it, or else its usual one.

Example:

	covisit again shop u1 --filter 'item.stock > 0'`
}

func (c againCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListAgainParams{User: &c.User}
		answer, err := s.api.ListAgainWithResponse(ctx, c.Dataset, idInQuery, &params, c.addToQuery)
		if err != nil {
			return err
		}

		type row = client.DueItem
		table := propertyTable[row]{
			ifEmpty:    c.whyEmpty("None of the user's purchases is left after the filters."),
			fields:     c.Fields,
			properties: func(r row) *client.Properties { return r.Properties },
			before: []column[row]{
				textColumn("item", func(r row) string { return r.Item }),
				numberColumn("score", func(r row) float64 { return r.Score }),
				optionalNumberColumn("boost", func(r row) *float64 { return r.Boost }),
				numberColumn("orders", func(r row) int { return r.Orders }),
				timeColumn("last_bought", func(r row) *time.Time { return &r.LastBought }),
				optionalNumberColumn("interval_seconds", func(r row) *float64 { return r.IntervalSeconds }),
				textColumn("title", func(r row) string { return zeroIfNil(r.Title) }),
			},
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.DueItems) {
			table.print(s, list.Results, list.Notes)
		})
	})
}

type boughtTogetherCommand struct {
	Dataset string `arg:""`
	Item    string `arg:""`
	itemFlags
	Sort string `help:"score (the default), together, confidence or lift." placeholder:"FIGURE"`
	serverFlags
}

func (boughtTogetherCommand) Help() string {
	return `It counts the orders of the last training. The score says how far beyond chance two items share orders.

Example:

	covisit bought-together shop coffee --sort together`
}

func (c boughtTogetherCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListBoughtTogetherParams{Item: &c.Item, Sort: nilIfZero(c.Sort)}
		answer, err := s.api.ListBoughtTogetherWithResponse(ctx, c.Dataset, idInQuery, &params, c.addToQuery)
		if err != nil {
			return err
		}

		type row = client.BoughtTogetherItem
		table := propertyTable[row]{
			ifEmpty:    c.whyEmpty("No item was bought with this one often enough (see the setting events.min_support)."),
			fields:     c.Fields,
			properties: func(r row) *client.Properties { return r.Properties },
			before: []column[row]{
				textColumn("item", func(r row) string { return r.Item }),
				numberColumn("score", func(r row) float64 { return r.Score }),
				numberColumn("together", func(r row) int64 { return r.Together }),
				numberColumn("confidence", func(r row) float64 { return r.Confidence }),
				numberColumn("lift", func(r row) float64 { return r.Lift }),
				optionalNumberColumn("boost", func(r row) *float64 { return r.Boost }),
				textColumn("title", func(r row) string { return zeroIfNil(r.Title) }),
			},
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.BoughtTogetherItems) {
			table.print(s, list.Results, list.Notes)
		})
	})
}
