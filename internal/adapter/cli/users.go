package cli

import (
	"context"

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
