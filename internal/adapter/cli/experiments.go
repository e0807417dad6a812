package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/covisit/covisit/client"
)

type experimentsCommand struct {
	List   listExperimentsCommand  `cmd:"" default:"withargs" help:"List a dataset's experiments."`
	Start  startExperimentCommand  `cmd:"" help:"Split the users of a scenario among several."`
	Show   showExperimentCommand   `cmd:"" help:"Show an experiment."`
	Report experimentReportCommand `cmd:"" help:"Compare an experiment's variants, and say whether there is a winner."`
	Stop   stopExperimentCommand   `cmd:"" help:"End an experiment, and keep its report."`
	Delete deleteExperimentCommand `cmd:"" help:"Delete an experiment with its report."`
}

// experimentArguments are those of every command that names an experiment.
type experimentArguments struct {
	Dataset string `arg:""`
	Name    string `arg:""`
	serverFlags
}

type listExperimentsCommand struct {
	Dataset string `arg:""`
	pageFlags
	serverFlags
}

func (c listExperimentsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.ListExperimentsWithResponse(ctx, c.Dataset, &client.ListExperimentsParams{Limit: c.Limit, Offset: c.Offset})
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.Experiments) {
			s.printExperiments(list.Results, c.whyEmpty("There are no experiments. `covisit experiments start --help` shows how to make one."))
		})
	})
}

func (s session) printExperiments(experiments []client.Experiment, ifEmpty string) {
	type row = client.Experiment
	printTable(s, experiments, ifEmpty,
		textColumn("name", func(r row) string { return r.Name }),
		textColumn("scenario", func(r row) string { return r.Scenario }),
		textColumn("variants", formatVariants),
		textColumn("control", func(r row) string { return r.Control }),
		textColumn("metric", func(r row) string { return r.Metric }),
		timeColumn("started_at", func(r row) *time.Time { return &r.StartedAt }),
		timeColumn("stopped_at", func(r row) *time.Time { return r.StoppedAt }),
	)
}

func formatVariants(e client.Experiment) string {
	var variants []string
	for _, name := range slices.Sorted(maps.Keys(e.Variants)) {
		variants = append(variants, fmt.Sprintf("%s=%s (%s%%)", name, e.Variants[name], formatNumber(100*e.Shares[name])))
	}
	return strings.Join(variants, ", ")
}

type startExperimentCommand struct {
	experimentArguments
	Scenario string             `help:"The scenario that the pages ask for." required:""`
	Variant  map[string]string  `help:"A variant and its scenario. Repeatable." mapsep:"none" placeholder:"NAME=SCENARIO" required:""`
	Control  string             `help:"The variant to compare the others with. The default is the one whose scenario is --scenario."`
	Share    map[string]float64 `help:"A variant's share of the users, in any unit. Repeatable; without it they are equal." mapsep:"none" placeholder:"NAME=N"`
	Metric   string             `help:"What decides the winner: ctr (the default), conversion or revenue_per_user."`
}

func (startExperimentCommand) Help() string {
	return `Example:

	covisit experiments start shop spring --scenario home --variant a=home --variant b=home-new --metric conversion`
}

func (c startExperimentCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		request := client.ExperimentRequest{Scenario: c.Scenario, Variants: c.Variant, Control: nilIfZero(c.Control), Metric: nilIfZero(c.Metric)}
		if len(c.Share) > 0 {
			request.Shares = c.Share
		}

		answer, err := s.api.PutExperimentWithResponse(ctx, c.Dataset, c.Name, request)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(e client.Experiment) {
			s.printExperiments([]client.Experiment{e}, "")
			s.notef("Next: covisit experiments report %s %s", c.Dataset, c.Name)
		})
	})
}

type showExperimentCommand struct{ experimentArguments }

func (c showExperimentCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.GetExperimentWithResponse(ctx, c.Dataset, c.Name)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(e client.Experiment) { s.printExperiments([]client.Experiment{e}, "") })
	})
}

type stopExperimentCommand struct{ experimentArguments }

func (c stopExperimentCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.StopExperimentWithResponse(ctx, c.Dataset, c.Name)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(e client.Experiment) {
			s.notef("The experiment is stopped, and requests for %s get that scenario again.", e.Scenario)
		})
	})
}

type deleteExperimentCommand struct{ experimentArguments }

func (c deleteExperimentCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		if _, err := s.api.DeleteExperimentWithResponse(ctx, c.Dataset, c.Name); err != nil {
			return err
		}

		s.notef("The experiment %s is deleted.", c.Name)
		return nil
	})
}

type experimentReportCommand struct{ experimentArguments }

func (c experimentReportCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.GetExperimentReportWithResponse(ctx, c.Dataset, c.Name)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, s.printExperimentReport)
	})
}

func (s session) printExperimentReport(report client.ExperimentReport) {
	type row = client.VariantReport
	printTable(s, report.Variants, "",
		textColumn("variant", func(r row) string { return r.Variant }),
		textColumn("scenario", func(r row) string { return r.Scenario }),
		numberColumn("users", func(r row) int64 { return r.Users }),
		numberColumn("impressions", func(r row) int64 { return r.Impressions }),
		numberColumn("clicks", func(r row) int64 { return r.Clicks }),
		shareColumn("ctr", func(r row) float64 { return r.CTR }),
		shareColumn("conversion", func(r row) float64 { return r.Conversion }),
		moneyColumn("revenue_per_user", func(r row) float64 { return r.RevenuePerUser }),
		textColumn("lift in "+report.Metric, func(r row) string { return formatLift(r.Lift, report.Metric) }),
	)

	fmt.Fprintf(s.Out, "\n%s\n", printable(report.Verdict))
	s.printNotes(report.Notes)
}

// formatLift writes one metric's lift with its interval. The control has none.
func formatLift(lifts *client.Lifts, metric string) string {
	if lifts == nil {
		return "control"
	}

	percent := func(share *float64) string {
		if share == nil {
			return "?"
		}
		return fmt.Sprintf("%+.1f%%", *share*100)
	}

	lift := map[string]client.Lift{"ctr": lifts.CTR, "conversion": lifts.Conversion, "revenue_per_user": lifts.RevenuePerUser}[metric]
	return fmt.Sprintf("%s (%s to %s)", percent(lift.Estimate), percent(lift.Low), percent(lift.High))
}
