package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/covisit/covisit/client"
)

type keysCommand struct {
	List   listKeysCommand  `cmd:"" default:"withargs" help:"List the keys."`
	Create createKeyCommand `cmd:"" help:"Make a key, and print its secret this once."`
	Revoke revokeKeyCommand `cmd:"" help:"Revoke a key."`
}

type listKeysCommand struct {
	pageFlags
	serverFlags
}

func (c listKeysCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListKeysWithResponse(ctx, &client.ListKeysParams{Limit: c.Limit, Offset: c.Offset})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.Keys) { c.print(s, list) })
	})
}

func (c listKeysCommand) print(s session, list client.Keys) {
	type row = client.Key
	printTable(s, list.Results, c.whyEmpty("There are no keys, so none is needed. Make the first with: covisit keys create admin"),
		textColumn("id", func(r row) string { return r.ID }),
		textColumn("role", func(r row) string { return string(r.Role) }),
		textColumn("datasets", func(r row) string { return cmp.Or(strings.Join(r.Datasets, ","), "(all)") }),
		textColumn("created", func(r row) string { return r.CreatedAt.Format(time.DateOnly) }),
		textColumn("name", func(r row) string { return r.Name }),
	)
}

type createKeyCommand struct {
	Role    client.Role `arg:"" enum:"read,write,admin,public" help:"read, write, admin, or public for a key that is printed in a page."`
	Dataset []string    `help:"A dataset that it is for. Repeatable; the default is all."`
	Name    string      `help:"A note on what it is for."`
	serverFlags
}

func (createKeyCommand) Help() string {
	return `Examples:

	export COVISIT_KEY=$(covisit keys create admin)
	covisit keys create read --dataset shop --name storefront
	covisit keys create public --dataset shop`
}

func (c createKeyCommand) Run(ctx context.Context, t Terminal) error {
	// An empty --dataset, as from an unset shell variable, must not give a key for all datasets.
	if c.Dataset != nil && len(c.Dataset) == 0 {
		return exitErrorf(exitUsage, "--dataset is empty; name one, or leave it out for all")
	}

	return c.withSession(t, func(s session) error {
		request := client.KeyRequest{Role: c.Role, Datasets: c.Dataset, Name: nilIfZero(c.Name)}
		answer, err := s.api.CreateKeyWithResponse(ctx, request)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON201, func(key client.Key) {
			fmt.Fprintln(s.Out, zeroIfNil(key.Key))
			s.notef("That is key %s. Keep it safe: it cannot be shown again.", key.ID)
		})
	})
}

type revokeKeyCommand struct {
	ID string `arg:"" help:"As in the list of keys."`
	serverFlags
}

func (revokeKeyCommand) Help() string {
	return `Example:

	covisit keys revoke 2`
}

func (c revokeKeyCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		if _, err := s.api.RevokeKeyWithResponse(ctx, c.ID); err != nil {
			return err
		}

		s.notef("Key %s is revoked.", c.ID)
		return nil
	})
}
