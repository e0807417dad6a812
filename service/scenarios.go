package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/scenarios"
)

type (
	// Scenario is a recipe for the list in one place of a site.
	Scenario = scenarios.Scenario
	// Pin puts an item at a position of a scenario's list.
	Pin = scenarios.Pin
	// ScenarioQuery asks for a page of a scenario's list.
	ScenarioQuery = scenarios.Query
	// ScenarioPage is a page of a saved scenario's list.
	ScenarioPage = scenarios.Page
	// Fatigue drops an item that the user has been shown too often without a click.
	Fatigue = scenarios.Fatigue

	// ScenarioReportQuery asks what a scenario's lists have led to.
	ScenarioReportQuery = scenarios.ReportQuery
	// ScenarioReport is a scenario's figures in a span of whole days.
	ScenarioReport = scenarios.Report
	// ScenarioDay is a scenario's figures on one day.
	ScenarioDay = scenarios.ReportDay
	// ScenarioFigures are what a scenario's lists have led to.
	ScenarioFigures = scenarios.Figures
)

// PutScenario saves a scenario, which applies to the next answer on every server. It returns it with its defaults.
func (s *Service) PutScenario(ctx context.Context, dataset, name string, scenario Scenario) (Scenario, error) {
	return s.scenarios.Put(ctx, dataset, name, scenario)
}

// Scenario returns a saved scenario. The caller must not change its slices or its map.
func (s *Service) Scenario(ctx context.Context, dataset, name string) (Scenario, error) {
	return s.scenarios.Get(ctx, dataset, name)
}

// Scenarios lists a dataset's scenarios by name. The caller must not change their slices or maps.
func (s *Service) Scenarios(ctx context.Context, dataset string, page Page) (Listing[Scenario], error) {
	return s.scenarios.All(ctx, dataset, page)
}

// DeleteScenario removes a saved scenario.
func (s *Service) DeleteScenario(ctx context.Context, dataset, name string) error {
	return s.scenarios.Delete(ctx, dataset, name)
}

// ScenarioItems returns a page of a saved scenario's list or, while an experiment runs on it, of that of the user's variant.
func (s *Service) ScenarioItems(ctx context.Context, q ScenarioQuery, name string) (ScenarioPage, error) {
	return s.scenarios.Items(ctx, q, name)
}

// ScenarioReport returns a saved scenario's impressions, clicks and credited purchases.
func (s *Service) ScenarioReport(ctx context.Context, q ScenarioReportQuery) (ScenarioReport, error) {
	s.events.AwaitRecorded(ctx, q.Dataset)

	return s.scenarios.Report(ctx, q)
}

// Rank returns a page of the list of a scenario that is not saved.
func (s *Service) Rank(ctx context.Context, q ScenarioQuery, scenario Scenario) (Ranking[ScoredItem], error) {
	return s.scenarios.Rank(ctx, q, scenario)
}
