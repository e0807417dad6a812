package cli

import (
	"context"
	"strconv"

	"github.com/covisit/covisit/client"
)

type datasetsCommand struct {
	pageFlags
	connection
}

func (datasetsCommand) Help() string {
	return "Shows how many records of each kind a dataset holds.\n\nExample:\n\n\tcovisit datasets --json"
}

func (c datasetsCommand) Run(ctx context.Context, t Terminal) error {
	return c.run(t, func(s session) error {
		answer, err := s.api.ListDatasetsWithResponse(ctx, &client.ListDatasetsParams{Limit: c.Limit, Offset: c.Offset})
		if err != nil {
			return err
		}
		return show(s, answer.Body, answer.JSON200, func(list client.Datasets) {
			type row = client.Dataset
			rows := func(kind string, holding func(row) *client.Holding) column[row] {
				return column[row]{head: kind, numeric: true, cell: func(r row) string {
					if h := holding(r); h != nil {
						return strconv.FormatInt(h.Rows, 10)
					}
					return ""
				}}
			}
			printTable(s, list.Results, "There are no datasets. Make one with: covisit import NAME ratings FILE",
				text("dataset", func(r row) string { return r.Name }),
				rows("ratings", func(r row) *client.Holding { return r.Ratings }),
				rows("items", func(r row) *client.Holding { return r.Items }),
				rows("texts", func(r row) *client.Holding { return r.Texts }),
				rows("dishes", func(r row) *client.Holding { return r.Restaurants }),
				rows("events", func(r row) *client.Holding { return r.Events }),
				text("results", freshness))
		})
	})
}

// freshness passes over events, whose lists are always current.
func freshness(d client.Dataset) string {
	for _, h := range []*client.Holding{d.Ratings, d.Texts, d.Restaurants} {
		if h != nil && !h.Fresh {
			return "behind"
		}
	}
	return "fresh"
}
