package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// An experiment decides which scenario a request gets, so experiments share the scenarios' version.

// Experiment splits the users who ask for one scenario among several.
type Experiment struct {
	ID   int64
	Name string
	// Scenario is the one that requests name.
	Scenario string
	// Variants are the variants' names, in order. Scenarios and Shares have an element for each.
	Variants, Scenarios []string
	Shares              []float64
	Control, Metric     string
	StartedAt           time.Time
	StoppedAt           *time.Time
}

// experimentColumns are the fields of Experiment, in their order.
const experimentColumns = `id, name, scenario, variants, scenarios, shares, control, metric, started_at, stopped_at`

// ScenarioInUseError says that a scenario cannot be changed, because a running experiment has it.
type ScenarioInUseError struct{ Experiment string }

func (e *ScenarioInUseError) Error() string {
	return "the scenario is in the running experiment " + e.Experiment
}

// StartExperiment stores an experiment and returns it, unless there is one of its name, which it then returns. It first
// shows admit the names of the dataset's scenarios and its experiments, and stops if that returns an error.
func (s *Store) StartExperiment(
	ctx context.Context, dataset string, wanted Experiment, admit func(scenarios []string, others []Experiment) error,
) (Experiment, error) {
	var stored Experiment
	err := s.changeScenarios(ctx, dataset, func(tx pgx.Tx, id int64) error {
		all, err := readExperiments(ctx, tx, id)
		if err != nil {
			return err
		}

		i := slices.IndexFunc(all, func(e Experiment) bool { return e.Name == wanted.Name })
		if i >= 0 {
			stored = all[i]
			return nil
		}

		var scenarios []string
		err = tx.QueryRow(ctx, `SELECT ARRAY(SELECT name FROM covisit.saved_scenarios WHERE dataset_id = $1)`, id).Scan(&scenarios)
		if err != nil {
			return fmt.Errorf("reading the scenarios' names: %w", err)
		}
		if err := admit(scenarios, all); err != nil {
			return err
		}

		rows, _ := tx.Query(ctx, `
			INSERT INTO covisit.saved_experiments (dataset_id, name, scenario, variants, scenarios, shares, control, metric)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING `+experimentColumns,
			id, wanted.Name, wanted.Scenario, wanted.Variants, wanted.Scenarios, wanted.Shares, wanted.Control, wanted.Metric)
		stored, err = pgx.CollectOneRow(rows, pgx.RowToStructByPos[Experiment])
		if err != nil {
			return fmt.Errorf("storing the experiment %s: %w", wanted.Name, err)
		}
		return nil
	})
	return stored, err
}

// StopExperiment ends an experiment at a time, unless it has ended, and returns it or ErrNoRecord.
func (s *Store) StopExperiment(ctx context.Context, dataset, name string, at time.Time) (Experiment, error) {
	return s.changeExperiment(ctx, dataset, func(tx pgx.Tx, id int64) pgx.Rows {
		rows, _ := tx.Query(ctx, `
			UPDATE covisit.saved_experiments SET stopped_at = coalesce(stopped_at, $3) WHERE dataset_id = $1 AND name = $2
			RETURNING `+experimentColumns, id, name, at)
		return rows
	})
}

// DeleteExperiment removes an experiment with its totals, or returns ErrNoRecord. The users' records drop what they
// have of it when they next change.
func (s *Store) DeleteExperiment(ctx context.Context, dataset, name string) error {
	_, err := s.changeExperiment(ctx, dataset, func(tx pgx.Tx, id int64) pgx.Rows {
		rows, _ := tx.Query(ctx, `
			DELETE FROM covisit.saved_experiments WHERE dataset_id = $1 AND name = $2 RETURNING `+experimentColumns, id, name)
		return rows
	})
	return err
}

// changeExperiment runs a statement that returns the experimentColumns of the row that it changes.
func (s *Store) changeExperiment(ctx context.Context, name string, change func(tx pgx.Tx, dataset int64) pgx.Rows) (Experiment, error) {
	var changed Experiment
	err := s.writeTo(ctx, name, wholeDataset, func(tx pgx.Tx) error {
		dataset, err := lockDataset(ctx, tx, name)
		if err != nil {
			return err
		}

		changed, err = pgx.CollectOneRow(change(tx, dataset.ID), pgx.RowToStructByPos[Experiment])
		if err != nil {
			return ifNoRows(ErrNoRecord, fmt.Errorf("changing an experiment: %w", err))
		}

		// The version comes second, because an erasure locks experiments for its totals before it removes pins.
		return raiseScenariosVersion(ctx, tx, dataset.ID)
	})
	return changed, err
}

// Experiments returns all of a dataset's experiments in order of name, or ErrNoDataset.
func (s *Store) Experiments(ctx context.Context, dataset string) ([]Experiment, error) {
	versions, err := s.DatasetVersions(ctx, dataset)
	if err != nil {
		return nil, err
	}
	return readExperiments(ctx, s.pool, versions.DatasetID)
}

func readExperiments(ctx context.Context, db pg.DB, dataset int64) ([]Experiment, error) {
	rows, _ := db.Query(ctx, `SELECT `+experimentColumns+` FROM covisit.saved_experiments WHERE dataset_id = $1 ORDER BY name`, dataset)
	experiments, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Experiment])
	if err != nil {
		return nil, fmt.Errorf("reading the experiments: %w", err)
	}
	return experiments, nil
}

// checkNotInUse returns a *ScenarioInUseError if a running experiment has a scenario, unless the definition is the
// stored one. A nil definition stands for deleting it, which is refused for the scenario that requests name too.
func checkNotInUse(ctx context.Context, tx pgx.Tx, dataset int64, scenario Scenario) error {
	var experiment string
	err := tx.QueryRow(ctx, `
		SELECT e.name FROM covisit.saved_experiments e JOIN covisit.saved_scenarios s USING (dataset_id)
		WHERE dataset_id = $1 AND s.name = $2 AND e.stopped_at IS NULL AND s.definition IS DISTINCT FROM $3
		  AND ($2 = ANY (e.scenarios) OR ($2 = e.scenario AND $3 IS NULL))
		ORDER BY e.name LIMIT 1`, dataset, scenario.Name, scenario.Definition).Scan(&experiment)

	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil:
		return fmt.Errorf("looking for experiments with the scenario %s: %w", scenario.Name, err)
	default:
		return &ScenarioInUseError{Experiment: experiment}
	}
}
