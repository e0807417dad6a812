package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/covisit/covisit/client"
)

type datasetsCommand struct {
	pageFlags
	serverFlags
}

func (datasetsCommand) Help() string {
	return `Shows how many records of each kind a dataset holds, and when its for-you model was trained.

Example:

	covisit datasets --json`
}

func (c datasetsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListDatasetsWithResponse(ctx, &client.ListDatasetsParams{Limit: c.Limit, Offset: c.Offset})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.Datasets) { c.print(s, list) })
	})
}

func (c datasetsCommand) print(s session, list client.Datasets) {
	type row = client.Dataset
	printTable(s, list.Results, c.whyEmpty("There are no datasets. Make one with: covisit import NAME ratings FILE"),
		textColumn("dataset", func(r row) string { return r.Name }),
		holdingColumn("ratings", func(r row) *client.Holding { return r.Ratings }),
		holdingColumn("items", func(r row) *client.Holding { return r.Items }),
		holdingColumn("texts", func(r row) *client.Holding { return r.Texts }),
		holdingColumn("dishes", func(r row) *client.Holding { return r.Restaurants }),
		holdingColumn("shops", func(r row) *client.Holding { return r.Shops }),
		holdingColumn("events", func(r row) *client.Holding { return r.Events }),
		optionalNumberColumn("impressions", func(r row) *int64 { return r.Impressions }),
		textColumn("results", freshness),
		textColumn("for_you", describeModel),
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

// describeModel says when a dataset's for-you model was trained, and is blank if nobody has asked for one. Such a model
// lacks the newest events by design, so it has no part in freshness.
func describeModel(dataset client.Dataset) string {
	model := dataset.ForYou

	switch {
	case model == nil:
		return ""
	case model.BuiltAt != nil:
		return fmt.Sprintf("trained %s on %d events", model.BuiltAt.Format(time.RFC3339), model.Rows)
	case model.JobID != nil:
		return "training in job " + *model.JobID
	default:
		return "not trained"
	}
}
