package cli

import (
	"context"
	"strings"

	"github.com/covisit/covisit/client"
)

type concordanceCommand struct {
	Dataset string   `arg:""`
	Phrase  []string `arg:"" help:"A word or a phrase. * in a word is any characters." sep:"none"`
	pageFlags
	Width *int   `help:"How many tokens of context on each side. The default is 6." placeholder:"N"`
	Sort  string `help:"position (the default), or left or right for the words of that context." placeholder:"ORDER"`
	Near  string `help:"Only the lines in which this word is a neighbor of the phrase." placeholder:"WORD"`
	windowFlags
	textFilterFlag
	Fields []string `help:"The properties of each line's text to show." placeholder:"PROPERTY"`
	serverFlags
}

func (concordanceCommand) Help() string {
	return `Examples:

	covisit concordance books white whale --sort right
	covisit concordance books 'harpoon*' --filter 'text.year < 1900' --fields year
	covisit concordance books sperm --near whale`
}

func (c concordanceCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListConcordanceWithResponse(ctx, c.Dataset, &client.ListConcordanceParams{
			Q:         strings.Join(c.Phrase, " "),
			Limit:     c.Limit,
			Offset:    c.Offset,
			Width:     c.Width,
			Sort:      nilIfZero(c.Sort),
			Near:      nilIfZero(c.Near),
			Window:    c.Window,
			Direction: nilIfZero(c.Direction),
			Filter:    nilIfZero(c.Filter),
			Fields:    nilIfZero(strings.Join(c.Fields, ",")),
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(lines client.Concordance) { c.print(s, lines) })
	})
}

// print puts the matches under each other, with the left context aligned against them.
func (c concordanceCommand) print(s session, lines client.Concordance) {
	type row = client.ConcordanceLine

	left := textColumn("left", func(r row) string { return onOneLine(r.Left) })
	left.alignRight = true

	table := propertyTable[row]{
		ifEmpty:    c.whyEmpty("No text has that."),
		fields:     c.Fields,
		properties: func(r row) *client.Properties { return r.Properties },
		before: []column[row]{
			textColumn("text", func(r row) string { return r.Text }),
			numberColumn("offset", func(r row) int64 { return r.Offset }),
		},
		after: []column[row]{
			left,
			textColumn("match", func(r row) string { return onOneLine(r.Match) }),
			textColumn("right", func(r row) string { return onOneLine(r.Right) }),
		},
	}
	table.print(s, lines.Results, lines.Notes)

	s.noteOtherPages(len(lines.Results), lines.Total, "lines")
}

func onOneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
