package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// An erased item's record in the catalog is first replaced by a tombstone, which has only the item's ID and whether it is
// hidden. A hidden item's tombstone stays until the results are rid of the item, which would otherwise show in lists
// meanwhile. Any other is dropped at once.

// writeTombstone replaces an item's record in the catalog with a tombstone. That gets the catalog's next version,
// by which dropTombstone can find it without knowing the item.
func (e Erasure) writeTombstone(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	version, err := nextCatalogVersion(ctx, tx, dataset)
	if err != nil {
		return 0, err
	}

	tag, err := tx.Exec(ctx, `
		UPDATE covisit.catalog_items SET title = '', categories = '{}', version = $3
		WHERE dataset_id = $1 AND item = $2`, dataset, e.Item, version)
	return tag.RowsAffected(), err
}

// dropOrKeepTombstone drops a tombstone that has just been written, unless its item is hidden and may still be in some
// results. The erasure may repeat one whose builds are still to come, so it adds those to the versions to wait for.
func (s *Store) dropOrKeepTombstone(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, versions map[ModelName]int64,
) error {
	rows, _ := tx.Query(ctx, `
		SELECT name, input_version FROM covisit.models
		WHERE dataset_id = $1 AND name = ANY ($2) AND input_version <> built_version`,
		dataset.ID, s.models.Load().readersOf(KindRatings, KindEvents, KindItems))
	var (
		name    ModelName
		version int64
	)
	owed, err := pgx.ForEachRow(rows, []any{&name, &version}, func() error {
		versions[name] = version
		return nil
	})
	if err != nil {
		return fmt.Errorf("finding the builds that are owed: %w", err)
	}

	keepHidden := owed.RowsAffected() > 0
	_, err = s.dropTombstone(ctx, tx, dataset, versions[KindItems.model()], keepHidden)
	return err
}

// dropTombstone deletes the tombstone of that version, unless its item has been uploaded again.
// If it deletes one, it returns the versions that the models which read the catalog must reach.
func (s *Store) dropTombstone(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, version int64, keepHidden bool,
) (versions map[ModelName]int64, err error) {
	if err := dataLock(dataset.ID, KindItems).Exclusive(ctx, tx); err != nil {
		return nil, err
	}

	tag, err := tx.Exec(ctx, `
		DELETE FROM covisit.catalog_items WHERE dataset_id = $1 AND version = $2 AND NOT (hidden AND $3)`,
		dataset.ID, version, keepHidden)
	if err != nil {
		return nil, fmt.Errorf("deleting an erased item from the catalog: %w", err)
	}
	if tag.RowsAffected() == 0 {
		return map[ModelName]int64{}, nil
	}

	return s.rebuildWithout(ctx, tx, dataset, []holdingChange{{kind: KindItems, rows: -1}}, false)
}

// dropLeftoverTombstone drops the tombstone of a hidden item, if Erase left one. Any other model that reads the catalog
// has been built with the tombstone, and must be built once more without it. It returns the versions those must reach.
func (s *Store) dropLeftoverTombstone(ctx context.Context, tx pgx.Tx, args erasureArgs) (map[ModelName]int64, error) {
	if err := datasetLock(args.Dataset).Shared(ctx, tx); err != nil {
		return nil, err
	}

	catalog := KindItems.model()
	dataset := datasetRef{ID: args.DatasetID, Name: args.Dataset}
	rebuilds, err := s.dropTombstone(ctx, tx, dataset, args.Versions[catalog], false)
	if err != nil {
		return nil, err
	}

	// The catalog needs no waiting for, and its entry in the arguments must go on naming the tombstone.
	delete(rebuilds, catalog)
	return rebuilds, nil
}
