package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/store"
)

// errReadAll says that a catalog's changes cannot be applied to an earlier snapshot, or are not worth applying.
var errReadAll = errors.New("the whole catalog must be read")

// Snapshot returns the catalog at the version that the versions of any of the dataset's models name, or a later one.
func (s *Service) Snapshot(ctx context.Context, versions store.Versions) (*Snapshot, error) {
	if versions.Catalog == 0 {
		return &Snapshot{}, nil
	}

	load := func(ctx context.Context) (*Snapshot, store.Built, error) { return s.load(ctx, versions.DatasetID) }

	snapshot, _, err := modelcache.GetOrLoad(ctx, s.cache, cacheKey(versions.DatasetID), versions.Catalog, load)
	if err != nil {
		return nil, fmt.Errorf("load the catalog: %w", err)
	}

	if snapshot.needsMerge() {
		s.startMerge(ctx, versions.DatasetID)
	}

	return snapshot, nil
}

// IsCached reports whether some version of a dataset's catalog is in memory. That counts as a use of it.
func (s *Service) IsCached(dataset int64) bool {
	_, _, ok := modelcache.Get[*Snapshot](s.cache, cacheKey(dataset))

	return ok
}

func cacheKey(dataset int64) modelcache.Key { return modelcache.Key{Dataset: dataset, Model: Model} }

func (s *Service) newReservation() *memory.Reservation {
	return s.budget.NewReservation("Holding the catalog", "Replace it with one that has fewer items, categories or properties")
}

// load reads only the changes where it has an earlier snapshot to apply them to, and otherwise the whole catalog.
func (s *Service) load(ctx context.Context, dataset int64) (*Snapshot, store.Built, error) {
	snapshot, built, err := s.loadChanges(ctx, dataset)
	if errors.Is(err, errReadAll) {
		return s.read(ctx, dataset, &Snapshot{})
	}

	return snapshot, built, err
}

func (s *Service) loadChanges(ctx context.Context, dataset int64) (*Snapshot, store.Built, error) {
	earlier, release, ok := modelcache.GetAndHold[*Snapshot](s.cache, cacheKey(dataset))
	if !ok {
		return nil, store.Built{}, errReadAll
	}
	defer release()

	return s.read(ctx, dataset, earlier)
}

// read applies to a snapshot what has happened since. Unless that snapshot is the zero one, it may return errReadAll.
func (s *Service) read(ctx context.Context, dataset int64, earlier *Snapshot) (*Snapshot, store.Built, error) {
	reservation := s.newReservation()
	defer reservation.Release()

	var (
		delta   store.CatalogDelta
		written *builder
		schema  *Schema
		packer  fields.Packer
	)
	begin := func(d store.CatalogDelta) (err error) {
		delta = d

		schema, err = earlier.Schema().next(d.Settings)
		if err != nil {
			return err
		}
		packer.Schema = schema.Schema

		// Packed properties lack their names, so they are mostly over half the size of their JSON, and seldom under a quarter.
		size := segmentSize{rows: d.Rows, textBytes: d.TextBytes + d.PropertyBytes/4, memberships: d.Memberships}

		// Reading the whole catalog lets the budget evict the earlier snapshot to make room.
		allRewritten := d.Rows == d.Total
		tooLargeForBoth := int64(earlier.Bytes()+size.bytes()) > s.budget.Largest()
		if earlier.version > 0 && (allRewritten || tooLargeForBoth) {
			return errReadAll
		}

		written, err = newBuilder(ctx, reservation, size)

		return err
	}
	visit := func(row store.CatalogRow) error {
		properties, err := packer.Pack(row.Properties)
		if err != nil {
			return err
		}

		return written.add(ctx, row, properties)
	}

	built, err := s.store.ReadCatalog(ctx, dataset, earlier.version, begin, visit)
	if err != nil {
		return nil, store.Built{}, err
	}

	next := newEdit(earlier.parts)
	next.deleteKeys(delta.Removed)
	next.add(written.finish())
	snapshot := next.finish(built.Version, schema)

	// The snapshot has every item of the catalog. If it has more, the database no longer tells which were removed.
	if earlier.version > 0 && snapshot.Len() != delta.Total {
		return nil, store.Built{}, errReadAll
	}

	snapshot, err = snapshot.mergeSmallParts(ctx, reservation)

	return snapshot, built, err
}
