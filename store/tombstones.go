package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// An erased item's record in the catalog is first replaced by a tombstone, which has only the item's ID and whether it is
// hidden. A hidden item's tombstone stays until the results are rid of the item, which would otherwise show in lists
// meanwhile. Any other is dropped at once. Servers learn of that from catalog_removals, which has the row's surrogate
// key and not the item's ID.

// removalVersionsKept is for how many versions of a catalog a removal is kept. A server whose copy is older than that
// finds that it has too many items, and reads the catalog again.
const removalVersionsKept = 10_000

// writeTombstone replaces an item's record in the catalog with a tombstone. That gets the catalog's next version,
// by which dropTombstone can find it without knowing the item.
func (e Erasure) writeTombstone(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	version, err := nextCatalogVersion(ctx, tx, dataset)
	if err != nil {
		return 0, err
	}

	if err := forgetNotesQuoting(ctx, tx, dataset, KindItems, e.Item); err != nil {
		return 0, err
	}

	tag, err := tx.Exec(ctx, `
		UPDATE covisit.catalog_items
		SET title = '', categories = '{}', properties = NULL, set_aside = NULL, added_at = NULL, version = $3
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

	item, err := findTombstone(ctx, tx, dataset.ID, version)
	if err != nil {
		return nil, err
	}
	if item.ID == "" || (item.Hidden && keepHidden) {
		return map[ModelName]int64{}, nil
	}

	if err := removeCatalogItem(ctx, tx, dataset.ID, item.ID); err != nil {
		return nil, err
	}

	return s.rebuildWithout(ctx, tx, dataset, []holdingChange{{kind: KindItems, rows: -1}}, false)
}

// findTombstone returns the tombstone of that version, or a zero item if there is none.
func findTombstone(ctx context.Context, tx pgx.Tx, dataset, version int64) (CatalogItem, error) {
	if err := preferIndexOrder(ctx, tx); err != nil {
		return CatalogItem{}, err
	}

	// An upload gives all its rows one version, so the planner takes "version = $2" to match most of the catalog, and
	// scans it. Asking for the first row from that version on makes it use the index.
	var tombstone CatalogItem
	err := tx.QueryRow(ctx, `
		SELECT item, hidden FROM (SELECT item, hidden, version FROM `+writtenAfter+` LIMIT 1) first WHERE version = $2 + 1`,
		dataset, version-1).Scan(&tombstone.ID, &tombstone.Hidden)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return CatalogItem{}, fmt.Errorf("finding an erased item's tombstone: %w", err)
	}

	return tombstone, restoreSorts(ctx, tx)
}

// removeCatalogItem deletes an item's row, and records that under the catalog's next version.
func removeCatalogItem(ctx context.Context, tx pgx.Tx, dataset int64, item string) error {
	version, err := nextCatalogVersion(ctx, tx, dataset)
	if err != nil {
		return err
	}

	_, err = tx.Exec(ctx, `
		WITH removed AS (
			DELETE FROM covisit.catalog_items WHERE dataset_id = $1 AND item = $2 RETURNING surrogate_key
		), expired AS (
			DELETE FROM covisit.catalog_removals WHERE dataset_id = $1 AND version <= $4
		)
		INSERT INTO covisit.catalog_removals (dataset_id, version, surrogate_key) SELECT $1, $3, surrogate_key FROM removed`,
		dataset, item, version, version-removalVersionsKept)
	if err != nil {
		return fmt.Errorf("deleting an erased item from the catalog: %w", err)
	}
	return nil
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
