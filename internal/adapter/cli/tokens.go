package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/covisit/covisit/client"
)

type tokensCommand struct {
	Create createTokenCommand `cmd:"" help:"Make a token for one user's browser."`
}

type createTokenCommand struct {
	Dataset    string  `arg:""`
	User       *string `arg:"" help:"Whom it is for. The default is a new anonymous visitor." optional:""`
	TTLSeconds *int64  `help:"How long it lasts. The default is an hour for a user, and 30 days for a visitor." placeholder:"N"`
	serverFlags
}

func (createTokenCommand) Help() string {
	return `A token is sent like a key. It may get its user's lists from public scenarios, and send that user's events.

Examples:

	covisit tokens create shop u1 --ttl-seconds 600
	covisit tokens create shop`
}

func (c createTokenCommand) Run(ctx context.Context, t Terminal) error {
	if c.TTLSeconds != nil && *c.TTLSeconds < 1 {
		return exitErrorf(exitUsage, "--ttl-seconds must be 1 or more")
	}

	return c.withSession(t, func(s session) error {
		answer, err := s.api.CreateTokenWithResponse(ctx, c.Dataset, client.TokenRequest{User: c.User, TTLSeconds: c.TTLSeconds})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(token client.Token) {
			fmt.Fprintln(s.Out, token.Token)
			s.notef("That token is for the user %q, until %s.", token.User, token.ExpiresAt.Format(time.RFC3339))
		})
	})
}
