package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
)

// Versions says which results of a holding are current. Every read fetches it afresh, so
// no server answers from results that another has replaced.
type Versions struct {
	DatasetID int64
	// Data is 0 where the dataset holds nothing of the kind.
	Data int64
	// Built is the data version that the results reflect; 0 before the first build.
	Built   int64
	BuiltAt *time.Time
	// JobID is the newest build.
	JobID int64
	// Catalog is the version of the dataset's catalog, which lists of items depend on too; 0 if it has none.
	Catalog int64
}

const (
	versionColumns = `d.id, coalesce(m.input_version, 0), coalesce(m.built_version, 0), m.built_at, coalesce(m.job_id, 0),
		coalesce((SELECT input_version FROM covisit.models WHERE dataset_id = d.id AND name = 'items'), 0)`
	versionTables = `covisit.datasets d LEFT JOIN covisit.models m ON m.dataset_id = d.id AND m.name = $2`
)

// ModelVersions returns the versions of a dataset's model, or ErrNoDataset.
func (s *Store) ModelVersions(ctx context.Context, dataset string, model ModelName) (Versions, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+versionColumns+` FROM `+versionTables+` WHERE d.name = $1`, dataset, model)
	v, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Versions])
	return v, orMissing(err, ErrNoDataset)
}

// Versions is ModelVersions for the kind's own model.
func (s *Store) Versions(ctx context.Context, dataset string, kind Kind) (Versions, error) {
	return s.ModelVersions(ctx, dataset, kind.model())
}

// Built describes a holding's current results.
type Built struct {
	Version int64
	At      time.Time
	// Settings and Counts are what the build returned in its Outcome.
	Settings json.RawMessage
	Counts   map[string]int64
}

// loadResults runs load on one snapshot with the description of the results that it holds.
func (s *Store) loadResults(ctx context.Context, dataset int64, kind Kind, load func(pgx.Tx) error) (built Built, err error) {
	err = s.read(ctx, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			SELECT built_version, built_at, built_settings, built_counts FROM covisit.models
			WHERE dataset_id = $1 AND name = $2 AND built_version > 0`, dataset, kind).
			Scan(&built.Version, &built.At, &built.Settings, &built.Counts)
		if err != nil {
			return orMissing(err, ErrNoDataset)
		}
		if err := preferIndexOrder(ctx, tx); err != nil {
			return err
		}
		return load(tx)
	})
	return built, err
}
