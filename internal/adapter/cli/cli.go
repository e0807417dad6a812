// Package cli holds the commands that call a running server.
package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/covisit/covisit/client"
)

// Commands is for the flag parser to embed. Each command's Run takes a context and a Terminal.
type Commands struct {
	Import         importCommand         `cmd:"" help:"Upload files, and wait for the results."`
	Recommend      recommendCommand      `cmd:"" help:"Recommend items to a user."`
	Similar        similarCommand        `cmd:"" help:"List the items that are rated with an item."`
	Related        relatedCommand        `cmd:"" help:"List the items that are played with an item."`
	Neighbors      neighborsCommand      `cmd:"" help:"List the words that occur near a word."`
	TopRestaurants topRestaurantsCommand `cmd:"" help:"Rank restaurants by the ratings of their dishes."`
	Tune           tuneCommand           `cmd:"" help:"Find and apply the measure that recommends best."`
	Export         exportCommand         `cmd:"" help:"Write out data or results."`
	Datasets       datasetsCommand       `cmd:"" help:"List the datasets."`
	Keys           keysCommand           `cmd:"" help:"List, make and revoke keys."`
}

// Terminal is where a command reads and writes. Results go to Out, and all else to Err.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
	// Interactive says that a person is watching Err, and so turns progress bars on.
	Interactive bool
	// Typed says that In is a keyboard.
	Typed bool
}

// connection holds the flags that every command has.
type connection struct {
	URL  string `default:"http://localhost:8080" env:"COVISIT_URL" group:"Server" help:"The server to call."`
	Key  string `env:"COVISIT_KEY" group:"Server" help:"The key to call it with."`
	JSON bool   `group:"Server" help:"Print the server's answer as JSON."`
}

// session is one command's use of a server.
type session struct {
	Terminal
	api    *client.ClientWithResponses
	asJSON bool
}

// run calls work, and turns its error into one that says what to do next.
func (c connection) run(t Terminal, work func(session) error) error {
	if !strings.Contains(c.URL, "://") {
		c.URL = "http://" + c.URL
	}
	api, err := client.New(c.URL, client.Options{Key: strings.TrimSpace(c.Key)})
	if err != nil {
		return failure{exitUsage, err.Error()}
	}
	s := session{Terminal: t, api: api, asJSON: c.JSON}
	return c.explain(s, work(s))
}

// show prints an answer: as it came under --json, and otherwise for people.
func show[T any](s session, body []byte, decoded *T, forPeople func(T)) error {
	switch {
	case decoded == nil:
		return errNotCovisit
	case s.asJSON:
		_, err := s.Out.Write(body)
		return err
	}
	forPeople(*decoded)
	return nil
}

func (s session) note(format string, args ...any) {
	fmt.Fprintln(s.Err, printable(fmt.Sprintf(format, args...)))
}

// optional returns nil for a flag that was not given, so that the server's default holds.
func optional[T comparable](flag T) *T {
	var absent T
	if flag == absent {
		return nil
	}
	return &flag
}

func orZero[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}
