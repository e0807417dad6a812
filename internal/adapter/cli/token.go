package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/program"
)

type tokenCommand struct {
	Dataset string            `arg:""`
	User    *string           `arg:"" help:"Whom it is for. The default is a new anonymous visitor." optional:""`
	TTL     *program.Duration `help:"How long it lasts. The default is an hour for a user, and 30 days for a visitor." placeholder:"TIME"`
	serverFlags
}

func (tokenCommand) Help() string {
	return `A token is sent like a key. It may get its user's lists from public scenarios, and send that user's events.

Examples:

	covisit token shop u1 --ttl 10m
	covisit token shop`
}

func (c tokenCommand) Run(ctx context.Context, t Terminal) error {
	request := client.TokenRequest{User: c.User}
	if c.TTL != nil {
		lifetime := time.Duration(*c.TTL)
		if lifetime < time.Second {
			return exitErrorf(exitUsage, "--ttl must be a second or more")
		}

		request.TTLSeconds = new(int64(lifetime / time.Second))
	}

	return c.withSession(t, func(s session) error {
		answer, err := s.api.CreateTokenWithResponse(ctx, c.Dataset, request)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(token client.Token) {
			fmt.Fprintln(s.Out, token.Token)
			s.notef("That token is for the user %q, until %s.", token.User, token.ExpiresAt.Format(time.RFC3339))
		})
	})
}
