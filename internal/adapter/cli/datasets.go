package cli

import (
	"context"
	"strconv"

	"github.com/covisit/covisit/client"
)

type datasetsCommand struct {
	pageFlags
	serverFlags
}

func (datasetsCommand) Help() string {
	return `Shows how many records of each kind a dataset holds.

Example:

	covisit datasets --json`
}

func (c datasetsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListDatasetsWithResponse(ctx, &client.ListDatasetsParams{Limit: c.Limit, Offset: c.Offset})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, s.printDatasets)
	})
}

func (s session) printDatasets(list client.Datasets) {
	type row = client.Dataset
	printTable(s, list.Results, "There are no datasets. Make one with: covisit import NAME ratings FILE",
		textColumn("dataset", func(r row) string { return r.Name }),
		holdingColumn("ratings", func(r row) *client.Holding { return r.Ratings }),
		holdingColumn("items", func(r row) *client.Holding { return r.Items }),
		holdingColumn("texts", func(r row) *client.Holding { return r.Texts }),
		holdingColumn("dishes", func(r row) *client.Holding { return r.Restaurants }),
		holdingColumn("events", func(r row) *client.Holding { return r.Events }),
		textColumn("results", freshness),
	)
}

// holdingColumn shows how many records of one kind each dataset has, and is blank where it has no such data.
func holdingColumn(header string, holdingOf func(client.Dataset) *client.Holding) column[client.Dataset] {
	cell := func(dataset client.Dataset) string {
		holding := holdingOf(dataset)
		if holding == nil {
			return ""
		}
		return strconv.FormatInt(holding.Rows, 10)
	}

	return column[client.Dataset]{header: header, cell: cell, alignRight: true}
}

// freshness says whether a dataset's results include every change. It ignores events, whose lists are always current.
func freshness(dataset client.Dataset) string {
	for _, holding := range []*client.Holding{dataset.Ratings, dataset.Texts, dataset.Restaurants} {
		if holding != nil && !holding.Fresh {
			return "behind"
		}
	}
	return "fresh"
}
