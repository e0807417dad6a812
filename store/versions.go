package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// Versions says which results of a model are current. Every read fetches it afresh, so
// no server answers from results that another has replaced.
type Versions struct {
	DatasetID int64
	// Data is what the docs and the rest of this package call the model's input version (the column input_version).
	// It rises with every change to the model's inputs or its settings, and is 0 where the dataset holds none
	// of its inputs.
	Data int64
	// Built is the input version that the results reflect; 0 before the first build.
	Built   int64
	BuiltAt *time.Time
	// JobID is the newest build.
	JobID int64
	// Catalog is the version of the dataset's catalog, which lists of items depend on too; 0 if it has none.
	Catalog int64
}

const (
	// versionColumns are the fields of Versions, in their order, for a dataset d and its model m.
	versionColumns = `d.id, coalesce(m.input_version, 0), coalesce(m.built_version, 0), m.built_at, coalesce(m.job_id, 0),
		coalesce((SELECT input_version FROM covisit.models WHERE dataset_id = d.id AND name = 'items'), 0)`
	// versionTables joins each dataset d to its model m of the name $2, if it has one.
	versionTables = `covisit.datasets d LEFT JOIN covisit.models m ON m.dataset_id = d.id AND m.name = $2`
)

// ModelVersions returns the versions of a dataset's model, or ErrNoDataset.
func (s *Store) ModelVersions(ctx context.Context, dataset string, model ModelName) (Versions, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+versionColumns+` FROM `+versionTables+` WHERE d.name = $1`, dataset, model)
	versions, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Versions])
	if err != nil {
		return Versions{}, ifNoRows(ErrNoDataset, fmt.Errorf("reading the versions of %s in %s: %w", model, dataset, err))
	}
	return versions, nil
}

// Versions is ModelVersions for the kind's own model.
func (s *Store) Versions(ctx context.Context, dataset string, kind Kind) (Versions, error) {
	return s.ModelVersions(ctx, dataset, kind.model())
}

// DatasetVersions says which of a dataset's scenarios are current, and which results of each of its models.
type DatasetVersions struct {
	DatasetID int64
	// Scenarios rises with every change to the scenarios. It is 0 until the first is saved.
	Scenarios int64

	models map[ModelName]Versions
}

// Of returns what ModelVersions would have.
func (d DatasetVersions) Of(model ModelName) Versions {
	versions := d.models[model]
	versions.DatasetID = d.DatasetID
	versions.Catalog = d.models[KindItems.model()].Data

	return versions
}

// DatasetVersions returns all of a dataset's versions as of now, or ErrNoDataset. Concurrent calls share a query.
func (s *Store) DatasetVersions(ctx context.Context, dataset string) (DatasetVersions, error) {
	versions, _, err := s.versionReads.ask(ctx, dataset, "")

	return versions, err
}

func (s *Store) readDatasetVersions(ctx context.Context, dataset string, _ []string) (DatasetVersions, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT d.id, coalesce(v.version, 0), coalesce(m.name, ''),
			coalesce(m.input_version, 0), coalesce(m.built_version, 0), m.built_at, coalesce(m.job_id, 0)
		FROM covisit.datasets d
		LEFT JOIN covisit.scenario_versions v ON v.dataset_id = d.id
		LEFT JOIN covisit.models m ON m.dataset_id = d.id
		WHERE d.name = $1`, dataset)

	var (
		all   = DatasetVersions{models: map[ModelName]Versions{}}
		name  string
		model Versions
	)
	columns := []any{&all.DatasetID, &all.Scenarios, &name, &model.Data, &model.Built, &model.BuiltAt, &model.JobID}

	tag, err := pgx.ForEachRow(rows, columns, func() error {
		all.models[ModelName(name)] = model
		model = Versions{} // The next row must not be scanned into the same time.

		return nil
	})
	if err != nil {
		return DatasetVersions{}, fmt.Errorf("reading the versions of %s: %w", dataset, err)
	}
	if tag.RowsAffected() == 0 {
		return DatasetVersions{}, ErrNoDataset
	}

	return all, nil
}

// Built describes a model's current results.
type Built struct {
	Version int64
	At      time.Time
	// Settings and Counts are what the build returned in its Outcome.
	Settings json.RawMessage
	Counts   map[string]int64
}

// loadResults has load read a model's results, and returns their description from the same snapshot.
// It returns ErrNoDataset if there are none.
func (s *Store) loadResults(ctx context.Context, dataset int64, model ModelName, load func(pgx.Tx) error) (Built, error) {
	var built Built
	err := pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			SELECT built_version, built_at, built_settings, built_counts FROM covisit.models
			WHERE dataset_id = $1 AND name = $2 AND built_version > 0`, dataset, model).
			Scan(&built.Version, &built.At, &built.Settings, &built.Counts)
		if err != nil {
			return ifNoRows(ErrNoDataset, fmt.Errorf("reading the last build of %s: %w", model, err))
		}

		if err := preferIndexOrder(ctx, tx); err != nil {
			return err
		}
		return load(tx)
	})
	return built, err
}
