package main

import (
	"fmt"

	"github.com/covisit/covisit/internal/adapter/cli"
	"github.com/covisit/covisit/internal/pgurl"
)

type libpqURLCommand struct {
	DatabaseURL string `env:"COVISIT_DATABASE_URL,DATABASE_URL" required:"" help:"The URL that covisit serve is given." placeholder:"URL"`
}

func (c libpqURLCommand) Run(t cli.Terminal) error {
	url, err := pgurl.ForLibpq(c.DatabaseURL)
	if err != nil {
		return fmt.Errorf("read the database URL: %w", err)
	}

	_, err = fmt.Fprintln(t.Out, url)
	return err
}
