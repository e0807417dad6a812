package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/covisit/covisit/client"
)

type jobsCommand struct {
	Dataset string `arg:"" help:"Only this dataset's jobs." optional:""`
	pageFlags
	serverFlags
}

func (jobsCommand) Help() string {
	return `A finished job is kept for a week. --json has each one's result, such as the scores of a retraining.

Example:

	covisit jobs shop -n 5`
}

func (c jobsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListJobsParams{Dataset: nilIfZero(c.Dataset), Limit: c.Limit, Offset: c.Offset}
		answer, err := s.api.ListJobsWithResponse(ctx, &params)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.Jobs) {
			type row = client.Job
			printTable(s, list.Results, c.whyEmpty("There are no such jobs."),
				textColumn("id", func(r row) string { return r.ID }),
				textColumn("dataset", func(r row) string { return r.Dataset }),
				textColumn("type", func(r row) string { return r.Type }),
				textColumn("kind", func(r row) string { return r.Kind }),
				textColumn("state", formatJobState),
				timeColumn("created_at", func(r row) *time.Time { return &r.CreatedAt }),
				textColumn("error", func(r row) string { return zeroIfNil(r.Error) }),
			)
		})
	})
}

func formatJobState(job client.Job) string {
	if job.State == client.JobStateRunning {
		return fmt.Sprintf("running (%d%%)", int(100*job.Progress))
	}
	return string(job.State)
}
