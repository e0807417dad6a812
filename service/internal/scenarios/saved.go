package scenarios

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

const (
	// A server reads all of a dataset's scenarios after any change, so their number and size are bounded.
	maxScenarios     = 200
	maxScenarioBytes = 32 << 10
	// variantBytes is about the most memory that a variant of an experiment takes.
	variantBytes = 1 << 10

	// cachedAs is the name under which a dataset's scenarios are cached, beside its models' results.
	cachedAs store.ModelName = "scenarios"
)

// Put saves a scenario under a name, in place of any other, and returns it with its defaults.
func (s *Service) Put(ctx context.Context, dataset, name string, sc Scenario) (Scenario, error) {
	if err := checkNames(dataset, name); err != nil {
		return Scenario{}, err
	}

	if sc.Name != "" && sc.Name != name {
		return Scenario{}, problem.Errorf(problem.Unusable, "bad_scenario",
			"name is %.80q, but the scenario is being saved as %q. Leave name out.", sc.Name, name)
	}

	sc.Name = ""
	sc = sc.withDefaults()
	if err := s.check(sc); err != nil {
		return Scenario{}, err
	}

	if err := s.checkRules(ctx, dataset, sc); err != nil {
		return Scenario{}, err
	}

	definition, err := encode(sc)
	if err != nil {
		return Scenario{}, err
	}

	err = s.store.PutScenario(ctx, dataset, store.Scenario{Name: name, Definition: definition}, maxScenarios)
	if errors.Is(err, store.ErrTooManyScenarios) {
		return Scenario{}, problem.Errorf(problem.Conflict, "too_many_scenarios",
			"The dataset has %d scenarios, which is the most that it may have. Delete one first.", maxScenarios)
	}
	if err != nil {
		return Scenario{}, explainInUse(name, err)
	}

	sc.Name = name

	return sc, nil
}

// checkRules refuses rules that do not fit the dataset's properties.
func (s *Service) checkRules(ctx context.Context, dataset string, sc Scenario) error {
	versions, err := s.store.ModelVersions(ctx, dataset, catalog.Model)
	if err != nil {
		return err
	}

	items, err := s.catalogs.Snapshot(ctx, versions)
	if err != nil {
		return err
	}

	_, err = itemlist.New(itemlist.Request{ItemQuery: itemlist.ItemQuery{Rules: sc.rules()}, Saved: true}, items)

	return problem.AsFaultOfBody(err)
}

func encode(sc Scenario) (json.RawMessage, error) {
	// An expression can have one inside a string or a comment, and Postgres cannot store it.
	if strings.ContainsRune(sc.Filter+sc.Boost, 0) {
		return nil, problem.Errorf(problem.Unusable, "bad_scenario", "An expression holds a NUL character; remove it.")
	}

	definition, err := json.Marshal(sc)
	if err != nil {
		return nil, fmt.Errorf("encode the scenario: %w", err)
	}

	if len(definition) > maxScenarioBytes {
		return nil, problem.Errorf(problem.TooLarge, "scenario_too_large",
			"The scenario takes %d bytes as JSON, but may take %d at most. Use fewer pins.", len(definition), maxScenarioBytes)
	}

	return definition, nil
}

// Delete removes a scenario.
func (s *Service) Delete(ctx context.Context, dataset, name string) error {
	if err := checkNames(dataset, name); err != nil {
		return err
	}

	err := s.store.DeleteScenario(ctx, dataset, name)
	if errors.Is(err, store.ErrNoRecord) {
		return notFound(name)
	}

	return explainInUse(name, err)
}

// explainInUse words a *store.ScenarioInUseError, and returns any other error as it is.
func explainInUse(name string, err error) error {
	inUse, isInUse := errors.AsType[*store.ScenarioInUseError](err)
	if !isInUse {
		return err
	}

	return problem.Errorf(problem.Conflict, "scenario_in_experiment",
		"The experiment %q is running with the scenario %q, and a change would spoil its report. Stop the experiment first.",
		inUse.Experiment, name)
}

// Get returns a scenario. It shares its slices and its map with other calls, so the caller must not change those.
func (s *Service) Get(ctx context.Context, dataset, name string) (Scenario, error) {
	if err := checkNames(dataset, name); err != nil {
		return Scenario{}, err
	}

	versions, err := s.store.DatasetVersions(ctx, dataset)
	if err != nil {
		return Scenario{}, err
	}

	return s.find(ctx, versions, name)
}

// All lists a dataset's scenarios by name. The caller must not change them, as for Get.
func (s *Service) All(ctx context.Context, dataset string, page paging.Page) (paging.Listing[Scenario], error) {
	if err := cmp.Or(check.DatasetName(dataset), paging.Check(page)); err != nil {
		return paging.Listing[Scenario]{}, err
	}

	versions, err := s.store.DatasetVersions(ctx, dataset)
	if err != nil {
		return paging.Listing[Scenario]{}, err
	}

	all, err := s.savedAt(ctx, versions)
	if err != nil {
		return paging.Listing[Scenario]{}, err
	}

	return paging.Listing[Scenario]{Results: append([]Scenario{}, paging.Cut(all.scenarios, page)...)}, nil
}

func checkNames(dataset, scenario string) error {
	return cmp.Or(check.DatasetName(dataset), check.Name("scenario", scenario))
}

func notFound(name string) error {
	return problem.Errorf(problem.NotFound, "scenario_not_found",
		"The dataset has no scenario %q. GET its /scenarios to list them, or PUT one.", name)
}

// saved is one version of a dataset's scenarios, in order of name.
type saved struct {
	scenarios []Scenario
	// running has the experiments that have not been stopped, by the scenario that requests name.
	running map[string]store.Experiment
	bytes   int
}

// Bytes implements modelcache.Results.
func (all saved) Bytes() int { return all.bytes }

func (s *Service) find(ctx context.Context, versions store.DatasetVersions, name string) (Scenario, error) {
	all, err := s.savedAt(ctx, versions)
	if err != nil {
		return Scenario{}, err
	}

	return all.find(name)
}

func (all saved) find(name string) (Scenario, error) {
	i, found := slices.BinarySearchFunc(all.scenarios, name, func(sc Scenario, name string) int {
		return strings.Compare(sc.Name, name)
	})
	if !found {
		return Scenario{}, notFound(name)
	}

	return all.scenarios[i], nil
}

// savedAt returns a dataset's scenarios at these versions, or at a later one.
func (s *Service) savedAt(ctx context.Context, versions store.DatasetVersions) (saved, error) {
	if versions.Scenarios == 0 {
		return saved{}, nil
	}

	key := modelcache.Key{Dataset: versions.DatasetID, Model: cachedAs}
	load := func(ctx context.Context) (saved, store.Built, error) { return s.load(ctx, key.Dataset) }

	all, _, err := modelcache.GetOrLoad(ctx, s.cache, key, versions.Scenarios, load)
	if err != nil {
		return saved{}, fmt.Errorf("load the scenarios: %w", err)
	}

	return all, nil
}

func (s *Service) load(ctx context.Context, dataset int64) (saved, store.Built, error) {
	stored, err := s.store.Scenarios(ctx, dataset)
	if err != nil {
		return saved{}, store.Built{}, err
	}

	all := saved{scenarios: make([]Scenario, len(stored.Scenarios)), running: map[string]store.Experiment{}}
	for i, row := range stored.Scenarios {
		if err := json.Unmarshal(row.Definition, &all.scenarios[i]); err != nil {
			return saved{}, store.Built{}, fmt.Errorf("decode the scenario %s: %w", row.Name, err)
		}

		all.scenarios[i].Name = row.Name
		all.bytes += 2 * len(row.Definition)
	}

	for _, experiment := range stored.Experiments {
		if experiment.StoppedAt == nil {
			all.running[experiment.Scenario] = experiment
			all.bytes += variantBytes * len(experiment.Variants)
		}
	}

	return all, store.Built{Version: stored.Version}, nil
}
