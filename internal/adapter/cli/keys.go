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
	connection
}

func (c listKeysCommand) Run(ctx context.Context, t Terminal) error {
	return c.run(t, func(s session) error {
		answer, err := s.api.ListKeysWithResponse(ctx, &client.ListKeysParams{Limit: c.Limit, Offset: c.Offset})
		if err != nil {
			return err
		}
		return show(s, answer.Body, answer.JSON200, func(list client.Keys) {
			type row = client.Key
			printTable(s, list.Results, "There are no keys, so none is needed. Make the first with: covisit keys create admin",
				text("id", func(r row) string { return r.ID }),
				text("role", func(r row) string { return string(r.Role) }),
				text("datasets", func(r row) string { return cmp.Or(strings.Join(r.Datasets, ","), "(all)") }),
				text("created", func(r row) string { return r.CreatedAt.Format(time.DateOnly) }),
				text("name", func(r row) string { return r.Name }))
		})
	})
}

type createKeyCommand struct {
	Role    client.Role `arg:"" enum:"read,write,admin" help:"read, write or admin."`
	Dataset []string    `help:"A dataset that it is for. Repeatable; the default is all."`
	Name    string      `help:"A note on what it is for."`
	connection
}

func (createKeyCommand) Help() string {
	return "Examples:\n\n\texport COVISIT_KEY=$(covisit keys create admin)\n\tcovisit keys create read --dataset shop --name storefront"
}

func (c createKeyCommand) Run(ctx context.Context, t Terminal) error {
	if c.Dataset != nil && len(c.Dataset) == 0 { // As from an unset shell variable.
		return failure{exitUsage, "--dataset is empty; name one, or leave it out for all"}
	}
	return c.run(t, func(s session) error {
		answer, err := s.api.CreateKeyWithResponse(ctx, client.KeyRequest{Role: c.Role, Datasets: c.Dataset, Name: optional(c.Name)})
		if err != nil {
			return err
		}
		return show(s, answer.Body, answer.JSON201, func(key client.Key) {
			fmt.Fprintln(s.Out, orZero(key.Key))
			s.note("That is key %s. Keep it safe: it cannot be shown again.", key.ID)
		})
	})
}

type revokeKeyCommand struct {
	ID string `arg:"" help:"As in the list of keys."`
	connection
}

func (revokeKeyCommand) Help() string { return "Example:\n\n\tcovisit keys revoke 2" }

func (c revokeKeyCommand) Run(ctx context.Context, t Terminal) error {
	return c.run(t, func(s session) error {
		_, err := s.api.RevokeKeyWithResponse(ctx, c.ID)
		if err == nil {
			s.note("Key %s is revoked.", c.ID)
		}
		return err
	})
}
