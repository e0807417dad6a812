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
	connection
}

func (neighborsCommand) Help() string {
	return "Examples:\n\n\tcovisit neighbors books whale\n\tcovisit neighbors books whale --sort pmi --min-count 5"
}

func (c neighborsCommand) Run(ctx context.Context, t Terminal) error {
	return c.run(t, func(s session) error {
		answer, err := s.api.ListWordNeighborsWithResponse(ctx, c.Dataset, anyID, &client.ListWordNeighborsParams{
			Word: &c.Word, Limit: c.Limit, Offset: c.Offset, Sort: optional(c.Sort), MinCount: c.MinCount,
		})
		if err != nil {
			return err
		}
		return show(s, answer.Body, answer.JSON200, func(list client.WordNeighbors) {
			type row = client.Collocation
			printTable(s, list.Results, "The word has no such neighbors.",
				text("word", func(r row) string { return r.Word }),
				number("count", func(r row) int64 { return r.Count }),
				number("relative_frequency", func(r row) float64 { return r.RelativeFrequency }),
				number("pmi", func(r row) float64 { return orZero(r.PMI) }),
				number("log_dice", func(r row) float64 { return orZero(r.LogDice) }),
				number("t_score", func(r row) float64 { return orZero(r.TScore) }),
				number("llr", func(r row) float64 { return orZero(r.LLR) }))
		})
	})
}
