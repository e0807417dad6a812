package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// ErrTooManyScenarios says that a dataset has all the scenarios that it may have.
var ErrTooManyScenarios = errors.New("too many scenarios")

// Scenario is a saved scenario. The store reads nothing of its definition but the items of its pins.
type Scenario struct {
	Name       string
	Definition json.RawMessage
}

// PutScenario saves a scenario in place of any of the same name, unless the dataset would then have more than most.
// It may return a *ScenarioInUseError.
func (s *Store) PutScenario(ctx context.Context, dataset string, scenario Scenario, most int) error {
	return s.changeScenarios(ctx, dataset, func(tx pgx.Tx, id int64) error {
		if err := checkNotInUse(ctx, tx, id, scenario); err != nil {
			return err
		}

		tag, err := tx.Exec(ctx, `
			INSERT INTO covisit.saved_scenarios (dataset_id, name, definition)
			SELECT $1, $2, $3 WHERE (SELECT count(*) FROM covisit.saved_scenarios WHERE dataset_id = $1 AND name <> $2) < $4
			ON CONFLICT (dataset_id, name) DO UPDATE SET definition = $3`, id, scenario.Name, scenario.Definition, most)
		if err != nil {
			return fmt.Errorf("saving the scenario %s: %w", scenario.Name, err)
		}

		if tag.RowsAffected() == 0 {
			return ErrTooManyScenarios
		}

		return nil
	})
}

// DeleteScenario removes a scenario, or returns ErrNoRecord or a *ScenarioInUseError.
func (s *Store) DeleteScenario(ctx context.Context, dataset, name string) error {
	return s.changeScenarios(ctx, dataset, func(tx pgx.Tx, id int64) error {
		if err := checkNotInUse(ctx, tx, id, Scenario{Name: name}); err != nil {
			return err
		}

		tag, err := tx.Exec(ctx, `DELETE FROM covisit.saved_scenarios WHERE dataset_id = $1 AND name = $2`, id, name)
		if err != nil {
			return fmt.Errorf("deleting the scenario %s: %w", name, err)
		}

		if tag.RowsAffected() == 0 {
			return ErrNoRecord
		}

		return nil
	})
}

func (s *Store) changeScenarios(ctx context.Context, name string, change func(tx pgx.Tx, dataset int64) error) error {
	return s.writeTo(ctx, name, wholeDataset, func(tx pgx.Tx) error {
		dataset, err := lockDataset(ctx, tx, name)
		if err != nil {
			return err
		}

		if err := raiseScenariosVersion(ctx, tx, dataset.ID); err != nil {
			return err
		}

		return change(tx, dataset.ID)
	})
}

// raiseScenariosVersion comes before any change to a dataset's scenarios. The lock on its row makes those take turns.
func raiseScenariosVersion(ctx context.Context, tx pgx.Tx, dataset int64) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO covisit.scenario_versions AS v VALUES ($1, 1)
		ON CONFLICT (dataset_id) DO UPDATE SET version = v.version + 1`, dataset)
	if err != nil {
		return fmt.Errorf("raising the scenarios' version: %w", err)
	}

	return nil
}

// SavedScenarios is one version of a dataset's scenarios and experiments, each in order of name.
type SavedScenarios struct {
	Version     int64
	Scenarios   []Scenario
	Experiments []Experiment
}

// Scenarios returns all of a dataset's scenarios and experiments, as of now.
func (s *Store) Scenarios(ctx context.Context, dataset int64) (SavedScenarios, error) {
	var saved SavedScenarios
	err := pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `SELECT version FROM covisit.scenario_versions WHERE dataset_id = $1`, dataset).Scan(&saved.Version)
		if err != nil {
			return ifNoRows(ErrNoDataset, fmt.Errorf("reading the scenarios' version: %w", err))
		}

		rows, _ := tx.Query(ctx, `SELECT name, definition FROM covisit.saved_scenarios WHERE dataset_id = $1 ORDER BY name`, dataset)
		saved.Scenarios, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Scenario])
		if err != nil {
			return fmt.Errorf("reading the scenarios: %w", err)
		}

		saved.Experiments, err = readExperiments(ctx, tx, dataset)

		return err
	})

	return saved, err
}

// removePins takes an erased item out of a dataset's scenarios, and returns how many pins it had.
func removePins(ctx context.Context, tx pgx.Tx, dataset int64, item string) (int64, error) {
	const pinning = `dataset_id = $1 AND definition -> 'pins' @> jsonb_build_array(jsonb_build_object('item', $2::text))`

	var pins int64
	err := tx.QueryRow(ctx, `
		SELECT count(*) FROM covisit.saved_scenarios, jsonb_path_query(definition, '$.pins[*]') pin
		WHERE `+pinning+` AND pin ->> 'item' = $2`, dataset, item).Scan(&pins)
	if err != nil {
		return 0, fmt.Errorf("looking for an erased item's pins: %w", err)
	}
	if pins == 0 {
		return 0, nil
	}

	if err := raiseScenariosVersion(ctx, tx, dataset); err != nil {
		return 0, err
	}

	_, err = tx.Exec(ctx, `
		UPDATE covisit.saved_scenarios SET definition = jsonb_set(definition, '{pins}',
			jsonb_path_query_array(definition, '$.pins[*] ? (@.item != $item)', jsonb_build_object('item', $2::text)))
		WHERE `+pinning, dataset, item)
	if err != nil {
		return 0, fmt.Errorf("removing an erased item's pins: %w", err)
	}

	return pins, nil
}
