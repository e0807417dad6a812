package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/experiments"
)

type (
	// ExperimentDefinition says how the users who ask for one scenario are split among several.
	ExperimentDefinition = experiments.Definition
	// Experiment is a definition that has been started.
	Experiment = experiments.Experiment
	// ExperimentReport compares an experiment's variants.
	ExperimentReport = experiments.Report
	// VariantReport is the figures of one variant.
	VariantReport = experiments.VariantReport
	// Lift is a difference relative to the control, with its 95% interval.
	Lift = experiments.Lift
)

// StartExperiment begins an experiment, which applies to the next answer on every server. A repeat changes nothing.
func (s *Service) StartExperiment(ctx context.Context, dataset, name string, d ExperimentDefinition) (Experiment, error) {
	return s.experiments.Start(ctx, dataset, name, d)
}

// StopExperiment ends an experiment, and keeps its report.
func (s *Service) StopExperiment(ctx context.Context, dataset, name string) (Experiment, error) {
	return s.experiments.Stop(ctx, dataset, name)
}

// DeleteExperiment removes an experiment with its report.
func (s *Service) DeleteExperiment(ctx context.Context, dataset, name string) error {
	return s.experiments.Delete(ctx, dataset, name)
}

// Experiment returns an experiment.
func (s *Service) Experiment(ctx context.Context, dataset, name string) (Experiment, error) {
	return s.experiments.Get(ctx, dataset, name)
}

// Experiments lists a dataset's experiments by name.
func (s *Service) Experiments(ctx context.Context, dataset string, page Page) (Listing[Experiment], error) {
	return s.experiments.All(ctx, dataset, page)
}

// ExperimentReport compares an experiment's variants, as of now.
func (s *Service) ExperimentReport(ctx context.Context, dataset, name string) (ExperimentReport, error) {
	s.events.AwaitRecorded(ctx, dataset)

	return s.experiments.Report(ctx, dataset, name)
}
