package cli

import (
	"context"

	"github.com/covisit/covisit/client"
)

type neighborsCommand struct {
	Dataset string `arg:""`
	Word    string `arg:""`
	pageFlags
	Sort     string `help:"relative_frequency (the default), pmi, log_dice, t_score or llr." placeholder:"FIGURE"`
	MinCount *int64 `help:"Leave out rarer pairs." placeholder:"N"`
	serverFlags
}

func (neighborsCommand) Help() string {
	return `Examples:

	covisit neighbors books whale
	covisit neighbors books whale --sort pmi --min-count 5`
}

func (c neighborsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListWordNeighborsWithResponse(ctx, c.Dataset, idInQuery, &client.ListWordNeighborsParams{
			Word:     &c.Word,
			Limit:    c.Limit,
			Offset:   c.Offset,
			Sort:     nilIfZero(c.Sort),
			MinCount: c.MinCount,
		})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, s.printNeighbors)
	})
}

func (s session) printNeighbors(list client.WordNeighbors) {
	type row = client.Collocation
	printTable(s, list.Results, "The word has no such neighbors.",
		textColumn("word", func(r row) string { return r.Word }),
		numberColumn("count", func(r row) int64 { return r.Count }),
		numberColumn("relative_frequency", func(r row) float64 { return r.RelativeFrequency }),
		numberColumn("pmi", func(r row) float64 { return zeroIfNil(r.PMI) }),
		numberColumn("log_dice", func(r row) float64 { return zeroIfNil(r.LogDice) }),
		numberColumn("t_score", func(r row) float64 { return zeroIfNil(r.TScore) }),
		numberColumn("llr", func(r row) float64 { return zeroIfNil(r.LLR) }),
	)
}
