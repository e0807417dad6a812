package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/covisit/covisit/client"
)

type scenariosCommand struct {
	List   listScenariosCommand  `cmd:"" default:"withargs" help:"List a dataset's scenarios."`
	Show   showScenarioCommand   `cmd:"" help:"Print a scenario as JSON."`
	Save   saveScenarioCommand   `cmd:"" help:"Save a scenario, in place of any of that name."`
	Delete deleteScenarioCommand `cmd:"" help:"Delete a scenario."`
	Items  scenarioItemsCommand  `cmd:"" help:"List a scenario's items."`
	Rank   rankCommand           `cmd:"" help:"List the items of a scenario that is not saved."`
	Report scenarioReportCommand `cmd:"" help:"Show how often a scenario's lists were seen, clicked and bought from."`
}

type listScenariosCommand struct {
	Dataset string `arg:""`
	pageFlags
	serverFlags
}

func (c listScenariosCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListScenariosParams{Limit: c.Limit, Offset: c.Offset}
		answer, err := s.api.ListScenariosWithResponse(ctx, c.Dataset, &params)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.Scenarios) {
			ifEmpty := fmt.Sprintf("There are no scenarios. Make one with: covisit scenarios save %s home --source popular", c.Dataset)

			type row = client.Scenario
			printTable(s, list.Results, c.whyEmpty(ifEmpty),
				textColumn("name", func(r row) string { return zeroIfNil(r.Name) }),
				textColumn("sources", func(r row) string { return strings.Join(r.Sources, ",") }),
				textColumn("max_per", formatMaxPer),
				textColumn("pins", formatPins),
				textColumn("filter", func(r row) string { return zeroIfNil(r.Filter) }),
				textColumn("boost", func(r row) string { return zeroIfNil(r.Boost) }),
			)
		})
	})
}

func formatMaxPer(scenario client.Scenario) string {
	var caps []string
	for _, property := range slices.Sorted(maps.Keys(scenario.MaxPer)) {
		caps = append(caps, fmt.Sprintf("%s:%d", property, scenario.MaxPer[property]))
	}
	return strings.Join(caps, " ")
}

func formatPins(scenario client.Scenario) string {
	var pins []string
	for _, pin := range scenario.Pins {
		pins = append(pins, fmt.Sprintf("%s:%d", pin.Item, pin.Position))
	}
	return abbreviate(strings.Join(pins, " "))
}

type showScenarioCommand struct {
	Dataset string `arg:""`
	Name    string `arg:""`
	serverFlags
}

func (showScenarioCommand) Help() string {
	return `Example:

	covisit scenarios show shop home > home.json`
}

func (c showScenarioCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.GetScenarioWithResponse(ctx, c.Dataset, c.Name)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(client.Scenario) {
			var indented bytes.Buffer
			_ = json.Indent(&indented, bytes.TrimSpace(answer.Body), "", "  ") // The client has parsed it already.
			fmt.Fprintln(s.Out, readableJSON(indented.Bytes()))
		})
	})
}

type saveScenarioCommand struct {
	Dataset string `arg:""`
	Name    string `arg:""`
	scenarioFlags
	Limit  *int  `help:"How many rows its list has, unless a request says otherwise." placeholder:"N" short:"n"`
	Public *bool `help:"Let a token get its own user's list." negatable:""`
	serverFlags
}

func (saveScenarioCommand) Help() string {
	return `A flag replaces that part of the file.

Examples:

	covisit scenarios save shop home --source recommendations,popular --filter 'item.stock > 0' --max-per brand:2
	covisit scenarios save shop home home.json
	covisit scenarios show shop home | covisit scenarios save shop home --pin i101:1`
}

func (c saveScenarioCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		scenario, err := c.scenario(s)
		if err != nil {
			return err
		}
		if c.Limit != nil {
			scenario["limit"] = toJSON(*c.Limit)
		}
		if c.Public != nil {
			scenario["public"] = toJSON(*c.Public)
		}

		body := bytes.NewReader(toJSON(scenario))
		answer, err := s.api.PutScenarioWithBodyWithResponse(ctx, c.Dataset, c.Name, "application/json", body)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(client.Scenario) {
			s.notef("The scenario is saved. Next: covisit scenarios items %s %s --user USER", c.Dataset, c.Name)
		})
	})
}

type deleteScenarioCommand struct {
	Dataset string `arg:""`
	Name    string `arg:""`
	serverFlags
}

func (c deleteScenarioCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		if _, err := s.api.DeleteScenarioWithResponse(ctx, c.Dataset, c.Name); err != nil {
			return err
		}

		s.notef("The scenario %s is deleted.", c.Name)
		return nil
	})
}
