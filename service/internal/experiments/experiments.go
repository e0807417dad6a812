// Package experiments manages A/B tests between scenarios. Package scenarios asks it for a user's variant.
//
//	experiments.go  starting, stopping, listing and deleting
//	definition.go   what an experiment says, and checking that
//	assignment.go   which variant a user gets
//	report.go       the variants' figures, side by side
//	verdict.go      what those mean, in plain words
package experiments

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// maxExperiments is the most that a dataset may have, since every commit of impressions reads them all.
const maxExperiments = 200

// Service manages experiments. It is safe for concurrent use.
type Service struct {
	store *store.Store
}

// New returns a Service for the experiments in a store.
func New(st *store.Store) *Service { return &Service{store: st} }

// Start begins an experiment, which applies to the next answer on every server. A repeat changes nothing.
func (s *Service) Start(ctx context.Context, dataset, name string, d Definition) (Experiment, error) {
	if err := checkNames(dataset, name); err != nil {
		return Experiment{}, err
	}

	wanted, err := d.forStore(name)
	if err != nil {
		return Experiment{}, problem.Errorf(problem.Unusable, "bad_experiment", "%v", err)
	}

	stored, err := s.store.StartExperiment(ctx, dataset, wanted, func(scenarios []string, others []store.Experiment) error {
		return admit(wanted, scenarios, others)
	})
	if err != nil {
		return Experiment{}, err
	}

	if stored.StoppedAt != nil {
		return Experiment{}, problem.Errorf(problem.Conflict, "experiment_exists",
			"The experiment %q has been stopped, and cannot go on. Start one under another name, or delete it first.", name)
	}

	if !isRepeat(wanted, stored) {
		return Experiment{}, problem.Errorf(problem.Conflict, "experiment_exists",
			"The experiment %q has been started with other choices, and a change would spoil its report. "+
				"Stop it and start one under another name, or delete it first.", name)
	}

	return fromStored(stored), nil
}

// admit refuses an experiment that does not fit a dataset's scenarios and its other experiments.
func admit(wanted store.Experiment, scenarios []string, others []store.Experiment) error {
	for _, scenario := range append([]string{wanted.Scenario}, wanted.Scenarios...) {
		if !slices.Contains(scenarios, scenario) {
			return problem.Errorf(problem.Unusable, "bad_experiment", "The dataset has no scenario %.80q. Save it first.", scenario)
		}
	}

	for _, other := range others {
		if other.StoppedAt == nil && other.Scenario == wanted.Scenario {
			return problem.Errorf(problem.Conflict, "scenario_in_experiment",
				"The experiment %q is running on the scenario %q. Stop it first.", other.Name, other.Scenario)
		}
	}

	if len(others) >= maxExperiments {
		return problem.Errorf(problem.Conflict, "too_many_experiments",
			"The dataset has %d experiments, which is the most that it may have. Delete one first.", maxExperiments)
	}

	return nil
}

// Stop ends an experiment, and keeps its report. A repeat changes nothing.
func (s *Service) Stop(ctx context.Context, dataset, name string) (Experiment, error) {
	if err := checkNames(dataset, name); err != nil {
		return Experiment{}, err
	}

	// The time is compared with those of events, which come from the servers' clocks and not from the database's.
	stopped, err := s.store.StopExperiment(ctx, dataset, name, time.Now())
	if err != nil {
		return Experiment{}, explainMissing(name, err)
	}

	return fromStored(stopped), nil
}

// Delete removes an experiment with its report.
func (s *Service) Delete(ctx context.Context, dataset, name string) error {
	if err := checkNames(dataset, name); err != nil {
		return err
	}

	return explainMissing(name, s.store.DeleteExperiment(ctx, dataset, name))
}

// Get returns an experiment.
func (s *Service) Get(ctx context.Context, dataset, name string) (Experiment, error) {
	stored, err := s.find(ctx, dataset, name)
	if err != nil {
		return Experiment{}, err
	}

	return fromStored(stored), nil
}

// All lists a dataset's experiments by name.
func (s *Service) All(ctx context.Context, dataset string, page paging.Page) (paging.Listing[Experiment], error) {
	if err := cmp.Or(check.DatasetName(dataset), paging.Check(page)); err != nil {
		return paging.Listing[Experiment]{}, err
	}

	all, err := s.store.Experiments(ctx, dataset)
	if err != nil {
		return paging.Listing[Experiment]{}, err
	}

	return paging.Listing[Experiment]{Results: sliceutil.Map(paging.Cut(all, page), fromStored)}, nil
}

func (s *Service) find(ctx context.Context, dataset, name string) (store.Experiment, error) {
	if err := checkNames(dataset, name); err != nil {
		return store.Experiment{}, err
	}

	all, err := s.store.Experiments(ctx, dataset)
	if err != nil {
		return store.Experiment{}, err
	}

	i := slices.IndexFunc(all, func(e store.Experiment) bool { return e.Name == name })
	if i < 0 {
		return store.Experiment{}, explainMissing(name, store.ErrNoRecord)
	}

	return all[i], nil
}

func checkNames(dataset, experiment string) error {
	return cmp.Or(check.DatasetName(dataset), check.Name("saved experiment", experiment))
}

// explainMissing words store.ErrNoRecord, and returns any other error as it is.
func explainMissing(name string, err error) error {
	if !errors.Is(err, store.ErrNoRecord) {
		return err
	}

	return problem.Errorf(problem.NotFound, "experiment_not_found",
		"The dataset has no experiment %q. GET its /experiments to list them, or PUT one.", name)
}
