package cli

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/covisit/covisit/client"
)

const emptyScenarioNote = "The scenario's sources have no item that passes its rules. Some sources need --user or --item."

// visitFlags say whom and what a scenario's list is for.
type visitFlags struct {
	User      string   `help:"Whom the list is for."`
	Item      []string `help:"An item that the list starts from. Repeatable; the first is the anchor." sep:"none"`
	Candidate []string `help:"List only these items, in the scenario's order. Repeatable." placeholder:"ITEM" sep:"none"`
	selectionFlags
	Explain bool `help:"Show each row's boost, and which items its score comes from."`
	contextFlag
}

// body returns the members of the request for a list.
func (f visitFlags) body() members {
	body := members{}
	if f.User != "" {
		body["user"] = toJSON(f.User)
	}
	if len(f.Item) > 0 {
		body["items"] = toJSON(f.Item)
	}
	if len(f.Candidate) > 0 {
		body["candidates"] = toJSON(f.Candidate)
	}
	if f.Context != "" {
		body["context"] = json.RawMessage(f.Context)
	}
	return body
}

type scenarioItemsCommand struct {
	Dataset string `arg:""`
	Name    string `arg:""`
	visitFlags
	Record bool `help:"Store the rows as the user's impressions."`
	serverFlags
}

func (scenarioItemsCommand) Help() string {
	return `Examples:

	covisit scenarios items shop home --user u1 --context '{"region": "EU"}' --explain
	covisit scenarios items shop basket --item i101 --item i102
	covisit scenarios items shop search --user u1 --candidate i104 --candidate i107`
}

func (c scenarioItemsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.ListScenarioItemsForRequestParams{Explain: nilIfZero(c.Explain), Record: nilIfZero(c.Record)}
		body := bytes.NewReader(toJSON(c.body()))
		answer, err := s.api.ListScenarioItemsForRequestWithBodyWithResponse(
			ctx, c.Dataset, c.Name, &params, "application/json", body, c.addToQuery)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(list client.ScenarioItems) {
			printRows := s.scoredItemsPrinter(nil, c.whyEmpty(emptyScenarioNote))
			printRows(client.ScoredItems{Results: list.Results, Version: list.Version, BuiltAt: list.BuiltAt, Notes: list.Notes})

			if list.Variant != nil {
				s.notef("An experiment runs on this scenario, and this is the list of its variant %s.", *list.Variant)
			}
		})
	})
}

type rankCommand struct {
	Dataset string `arg:""`
	scenarioFlags
	visitFlags
	serverFlags
}

func (rankCommand) Help() string {
	return `Nothing is stored. A flag replaces that part of the file.

Examples:

	covisit scenarios rank shop --source similar,alike --item i101 --filter 'item.price > anchor.price'
	covisit scenarios rank shop home.json --user u1`
}

func (c rankCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		scenario, err := c.scenario(s)
		if err != nil {
			return err
		}

		request := c.body()
		request["scenario"] = toJSON(scenario)

		params := client.RankParams{Explain: nilIfZero(c.Explain)}
		body := bytes.NewReader(toJSON(request))
		answer, err := s.api.RankWithBodyWithResponse(ctx, c.Dataset, &params, "application/json", body, c.addToQuery)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, s.scoredItemsPrinter(c.Fields, c.whyEmpty(emptyScenarioNote)))
	})
}
