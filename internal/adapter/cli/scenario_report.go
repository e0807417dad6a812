package cli

import (
	"context"

	"github.com/covisit/covisit/client"
)

type scenarioReportCommand struct {
	Dataset string `arg:""`
	Name    string `arg:""`
	From    string `help:"The first day, in UTC." placeholder:"DATE"`
	Until   string `help:"The day after the last." placeholder:"DATE"`
	serverFlags
}

func (scenarioReportCommand) Help() string {
	return `A purchase is credited to the user's last click on that item. The last row counts each user once.

Example:

	covisit scenarios report shop home --from 2027-01-01 --until 2027-02-01`
}

func (c scenarioReportCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.GetScenarioReportParams{From: nilIfZero(c.From), Until: nilIfZero(c.Until)}
		answer, err := s.api.GetScenarioReportWithResponse(ctx, c.Dataset, c.Name, &params)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, s.printScenarioReport)
	})
}

func (s session) printScenarioReport(report client.ScenarioReport) {
	type row = client.ScenarioDay
	report.Days = append(report.Days, row{
		Day: "all", Users: report.Users, Impressions: report.Impressions, Clicks: report.Clicks, CTR: report.CTR,
		Purchases: report.Purchases, Revenue: report.Revenue,
	})

	printTable(s, report.Days, "",
		textColumn("day", func(r row) string { return r.Day }),
		numberColumn("users", func(r row) int64 { return r.Users }),
		numberColumn("impressions", func(r row) int64 { return r.Impressions }),
		numberColumn("clicks", func(r row) int64 { return r.Clicks }),
		shareColumn("ctr", func(r row) float64 { return r.CTR }),
		numberColumn("purchases", func(r row) int64 { return r.Purchases }),
		moneyColumn("revenue", func(r row) float64 { return r.Revenue }),
	)
	s.printNotes(report.Notes)
}
