package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Kind is a kind of data that a dataset can hold.
type Kind string

// The kinds of data.
const (
	KindRatings     Kind = "ratings"
	KindItems       Kind = "items"
	KindTexts       Kind = "texts"
	KindRestaurants Kind = "restaurants"
	KindEvents      Kind = "events"
	KindShops       Kind = "shops"
)

var allKinds = []Kind{KindRatings, KindItems, KindTexts, KindRestaurants, KindEvents, KindShops}

// dataTables hold a dataset's data. Like the tables of results they have no foreign key to it, which would slow
// loading, so deleting the dataset must clear them.
var dataTables = append([]string{"user_ratings", "catalog_items", "named_texts", "restaurant_dishes", "shop_records"}, eventTables...)

// Dataset is a namespace for data.
type Dataset struct {
	Name      string
	CreatedAt time.Time
	Holdings  map[Kind]Holding
	// Impressions counts those events, which the holding of events does not.
	Impressions int64
	// ForYou is the state of ForYouModel, without Rows. It is nil unless a training has been requested.
	ForYou *Holding
}

// Holding is a dataset's data of one kind, and the state of that kind's own model.
type Holding struct {
	Rows         int64            `json:"row_count"`
	DataVersion  int64            `json:"data_version"`
	BuiltVersion int64            `json:"built_version"`
	BuiltAt      time.Time        `json:"built_at"`
	BuiltCounts  map[string]int64 `json:"built_counts"`
	// JobID is the newest build, or 0 for a kind that needs none.
	JobID int64 `json:"job_id"`
}

// Page is a part of a list.
type Page struct {
	Limit, Offset int
}

// datasetRef is a dataset's ID together with its name. Rows refer to it by the one, and its lock and jobs by the other.
type datasetRef struct {
	ID   int64
	Name string
}

// modelState is, in SQL, the members of a Holding's JSON that come from its model m.
const modelState = `'data_version', m.input_version, 'built_version', m.built_version,
	'built_at', m.built_at, 'built_counts', m.built_counts, 'job_id', m.job_id`

// selectDatasets reads the fields of Dataset, in their order. The holdings come as JSON.
const selectDatasets = `
	SELECT d.name, d.created_at, (
		SELECT jsonb_object_agg(h.kind, jsonb_build_object('row_count', h.row_count, ` + modelState + `))
		FROM covisit.holdings h JOIN covisit.models m ON m.dataset_id = h.dataset_id AND m.name = h.kind
		WHERE h.dataset_id = d.id
	), coalesce((SELECT impressions FROM covisit.event_streams WHERE dataset_id = d.id), 0), (
		SELECT jsonb_build_object(` + modelState + `)
		FROM covisit.models m WHERE m.dataset_id = d.id AND m.name = '` + string(ForYouModel) + `')
	FROM covisit.datasets d `

func scanDataset(row pgx.CollectableRow) (Dataset, error) {
	dataset, err := pgx.RowToStructByPos[Dataset](row)

	// JSON has the times in the database's zone.
	for kind, holding := range dataset.Holdings {
		holding.BuiltAt = holding.BuiltAt.UTC()
		dataset.Holdings[kind] = holding
	}
	if dataset.ForYou != nil {
		dataset.ForYou.BuiltAt = dataset.ForYou.BuiltAt.UTC()
	}
	return dataset, err
}

// Datasets lists those of some datasets that exist or, for nil, all, by name.
func (s *Store) Datasets(ctx context.Context, among []string, page Page) ([]Dataset, error) {
	rows, _ := s.pool.Query(ctx, selectDatasets+`
		WHERE $3::text[] IS NULL OR d.name = ANY ($3) ORDER BY d.name LIMIT $1 OFFSET $2`, page.Limit, page.Offset, among)
	datasets, err := pgx.CollectRows(rows, scanDataset)
	if err != nil {
		return nil, fmt.Errorf("listing datasets: %w", err)
	}
	return datasets, nil
}

// Dataset returns one dataset, or ErrNoDataset.
func (s *Store) Dataset(ctx context.Context, name string) (Dataset, error) {
	rows, _ := s.pool.Query(ctx, selectDatasets+`WHERE d.name = $1`, name)
	dataset, err := pgx.CollectOneRow(rows, scanDataset)
	if err != nil {
		return Dataset{}, ifNoRows(ErrNoDataset, fmt.Errorf("reading the dataset %s: %w", name, err))
	}
	return dataset, nil
}

// DeleteDataset removes a dataset with its data, results and jobs, and returns the ID that it had.
func (s *Store) DeleteDataset(ctx context.Context, name string) (id int64, err error) {
	defer s.noteTokensEnded()

	if err := s.interruptBuilds(ctx, name, s.models.Load().all()); err != nil {
		return 0, err
	}

	err = s.writeTo(ctx, name, wholeDataset, func(tx pgx.Tx) error {
		if err := datasetLock(name).ExclusiveWithBackOff(ctx, tx); err != nil {
			return err
		}

		err := tx.QueryRow(ctx, `DELETE FROM covisit.datasets WHERE name = $1 RETURNING id`, name).Scan(&id)
		if err != nil {
			return ifNoRows(ErrNoDataset, fmt.Errorf("deleting the dataset %s: %w", name, err))
		}

		for _, table := range slices.Concat(dataTables, s.models.Load().resultTables()) {
			if err := clearTable(ctx, tx, table, id); err != nil {
				return err
			}
		}
		if err := s.queue.DeleteAll(ctx, tx, id); err != nil {
			return err
		}
		return s.endTokens(ctx, tx, name, allUsers)
	})
	return id, err
}

// lockDataset shares the lock of a dataset that exists, or returns ErrNoDataset.
func lockDataset(ctx context.Context, tx pgx.Tx, name string) (datasetRef, error) {
	if err := datasetLock(name).Shared(ctx, tx); err != nil {
		return datasetRef{}, err
	}

	id, err := findDataset(ctx, tx, name)
	if err != nil {
		return datasetRef{}, err
	}
	return datasetRef{ID: id, Name: name}, nil
}

// lockOrCreateDataset is lockDataset, but creates the dataset if need be. Every upload starts with it,
// so it takes only one round trip.
func lockOrCreateDataset(ctx context.Context, tx pgx.Tx, name string) (datasetRef, error) {
	dataset := datasetRef{Name: name}
	batch := &pgx.Batch{}
	datasetLock(name).QueueShared(batch)

	// NOT EXISTS keeps a write to an existing dataset from using up an ID. ON CONFLICT covers two first writes at once.
	batch.Queue(`
		INSERT INTO covisit.datasets (name)
		SELECT $1::text WHERE NOT EXISTS (SELECT FROM covisit.datasets WHERE name = $1)
		ON CONFLICT DO NOTHING`, name)
	find := batch.Queue(`SELECT id FROM covisit.datasets WHERE name = $1`, name)
	find.QueryRow(func(row pgx.Row) error { return row.Scan(&dataset.ID) })

	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return datasetRef{}, fmt.Errorf("finding or creating the dataset %s: %w", name, err)
	}
	return dataset, nil
}

// findDataset returns a dataset's ID, or ErrNoDataset.
func findDataset(ctx context.Context, tx pgx.Tx, name string) (int64, error) {
	var id int64
	if err := tx.QueryRow(ctx, `SELECT id FROM covisit.datasets WHERE name = $1`, name).Scan(&id); err != nil {
		return 0, ifNoRows(ErrNoDataset, fmt.Errorf("finding the dataset %s: %w", name, err))
	}
	return id, nil
}

// findDatasetForPreview is findDataset for a dry run. A dataset that does not exist yet gets the ID 0, which has no rows.
func findDatasetForPreview(ctx context.Context, tx pgx.Tx, name string) (int64, error) {
	id, err := findDataset(ctx, tx, name)
	if errors.Is(err, ErrNoDataset) {
		return 0, nil
	}
	return id, err
}
