package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/covisit/covisit/client"
)

type usersCommand struct {
	Dataset string `arg:""`
	Limit   int    `default:"1000" help:"How many users." placeholder:"N" short:"n"`
	After   string `help:"Only the users whose IDs come after this." placeholder:"USER"`
	serverFlags
}

func (usersCommand) Help() string {
	return `These are all who have a rating or a stored event, in bytewise order of ID.

Example:

	covisit users shop -n 20 --after u1`
}

func (c usersCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListUsersParams{After: nilIfZero(c.After), Limit: &c.Limit}
		answer, err := s.api.ListUsersWithResponse(ctx, c.Dataset, &params)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.Users) {
			printTable(s, list.Results, "There are no such users.",
				textColumn("user", func(r client.User) string { return r.User }))

			if len(list.Results) == c.Limit {
				s.notef("There may be more. For those, give the last one as --after.")
			}
		})
	})
}

// eventsCommand lacks some of the itemFlags, because events have no score to boost or cap.
type eventsCommand struct {
	Dataset     string   `arg:""`
	User        string   `arg:""`
	Type        []string `help:"Only events of this type. Repeatable." xor:"type"`
	Impressions bool     `help:"List the user's impressions, which are otherwise left out." xor:"type"`
	selectionFlags
	Filter string   `group:"Rules" help:"Keep the items for which this is true, such as 'item.price < 50'." placeholder:"EXPRESSION"`
	Fields []string `group:"Rules" help:"The properties to show, or '*' for all." placeholder:"PROPERTY"`
	contextFlag
	serverFlags
}

func (eventsCommand) Help() string {
	return `Example:

	covisit events shop u1 --type cart,purchase -n 100`
}

func (c eventsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		body, events, err := c.fetch(ctx, s)
		if err != nil {
			return err
		}

		type row = client.UserEvent
		table := propertyTable[row]{
			ifEmpty:    c.whyEmpty("The user has no such events."),
			fields:     c.Fields,
			properties: func(r row) *client.Properties { return r.Properties },
			before: []column[row]{
				timeColumn("time", func(r row) *time.Time { return &r.Time }),
				textColumn("type", func(r row) string { return r.Type }),
				textColumn("item", func(r row) string { return r.Item }),
				exactColumn("value", func(r row) *float64 { return r.Value }),
				textColumn("session", func(r row) string { return zeroIfNil(r.Session) }),
				textColumn("order", func(r row) string { return zeroIfNil(r.Order) }),
				textColumn("list_id", func(r row) string { return zeroIfNil(r.ListID) }),
				textColumn("title", func(r row) string { return zeroIfNil(r.Title) }),
			},
		}

		return printAnswer(s, body, events, func(list client.UserEvents) { table.print(s, list.Results, list.Notes) })
	})
}

// fetch returns the server's answer, as it came and decoded.
func (c eventsCommand) fetch(ctx context.Context, s session) ([]byte, *client.UserEvents, error) {
	flags := itemFlags{
		selectionFlags: c.selectionFlags,
		ruleFlags:      ruleFlags{Filter: c.Filter, Fields: c.Fields},
		contextFlag:    c.contextFlag,
	}

	if c.Impressions {
		params := client.ListUserImpressionsParams{User: &c.User}
		answer, err := s.api.ListUserImpressionsWithResponse(ctx, c.Dataset, idInQuery, &params, flags.addToQuery)
		if err != nil {
			return nil, nil, err
		}
		return answer.Body, answer.JSON200, nil
	}

	params := client.ListUserEventsParams{User: &c.User, Type: c.Type}
	answer, err := s.api.ListUserEventsWithResponse(ctx, c.Dataset, idInQuery, &params, flags.addToQuery)
	if err != nil {
		return nil, nil, err
	}
	return answer.Body, answer.JSON200, nil
}

type mergeCommand struct {
	Dataset string `arg:""`
	Visitor string `arg:"" help:"The old ID."`
	User    string `arg:"" help:"The user whom it is to count for."`
	Wait    bool   `default:"true" help:"Wait until the earlier events and ratings have been moved." negatable:""`
	serverFlags
}

func (mergeCommand) Help() string {
	return `Later events and ratings under the old ID count for the user too. A merge cannot be undone.

Example:

	covisit merge shop visitor-81 u1`
}

func (c mergeCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.MergeUserParams{User: &c.Visitor, Wait: &c.Wait, Timeout: new(answerAtOnce)}
		answer, err := s.api.MergeUserWithResponse(ctx, c.Dataset, idInQuery, &params, client.Merge{Into: c.User})
		if err != nil {
			return err
		}

		return finishChange(ctx, s, cmp.Or(answer.JSON200, answer.JSON202), c.Wait, mergeFollowUp, s.printMerge)
	})
}

var mergeFollowUp = followUp{
	label:           "merging",
	ifWaitFails:     "The merge is in force, but earlier events and ratings may still be under the old ID.",
	ifPendingFormat: "The merge is in force. Job %s moves the earlier events and ratings.",
}

type mergeResult struct {
	Merges int              `json:"merges"`
	Moved  map[string]int64 `json:"moved"`
}

func (s session) printMerge(jobID string, result mergeResult) {
	fmt.Fprintf(s.Out, "Merged. Job %s moved %s.\n", jobID, formatCounts(result.Moved))
	if result.Merges > 1 {
		s.notef("That is for all the %d merges which shared the job.", result.Merges)
	}
}
