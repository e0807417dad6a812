package catalog

import (
	"context"
	"fmt"
	"maps"

	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/store"
)

// maxChangedItems is how many changed items are laid over a snapshot before the catalog is loaded afresh.
const maxChangedItems = 4096

// Snapshot is a dataset's catalog as of one version. It never changes. The zero value is an empty catalog.
//
// Successive versions share the map of the last full load, and each has its own small map of what has changed since.
// So hiding one item of a million costs each server a read of one row.
type Snapshot struct {
	version       int64
	base, changed map[string]store.CatalogItem
	items, bytes  int
}

// Version rises with every change to the catalog. It is 0 where there is none.
func (c *Snapshot) Version() int64 { return c.version }

// Bytes estimates the memory that the snapshot takes.
func (c *Snapshot) Bytes() int { return c.bytes }

// Find returns an item's record, or a zero record if the catalog lacks it.
func (c *Snapshot) Find(id string) store.CatalogItem {
	if item, ok := c.changed[id]; ok {
		return item
	}

	return c.base[id]
}

// countIfNew adds an item to the snapshot's totals, unless the snapshot has a record of it already.
func (c *Snapshot) countIfNew(item store.CatalogItem) {
	const bytesPerItem, bytesPerCategory = 128, 32

	if c.Find(item.ID).ID == "" {
		c.items++
		c.bytes += bytesPerItem + len(item.ID) + len(item.Title) + bytesPerCategory*len(item.Categories)
	}
}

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

	return snapshot, nil
}

// IsCached reports whether some version of a dataset's catalog is in memory. That counts as a use of it.
func (s *Service) IsCached(dataset int64) bool {
	_, _, ok := modelcache.Get[*Snapshot](s.cache, cacheKey(dataset))

	return ok
}

func cacheKey(dataset int64) modelcache.Key { return modelcache.Key{Dataset: dataset, Model: Model} }

// load reads only the changes where it has an earlier snapshot to lay them over, and otherwise the whole catalog.
func (s *Service) load(ctx context.Context, dataset int64) (*Snapshot, store.Built, error) {
	earlier, _, ok := modelcache.Get[*Snapshot](s.cache, cacheKey(dataset))
	if !ok {
		return s.loadAll(ctx, dataset)
	}

	updated, built, err := s.loadChanges(ctx, dataset, earlier)
	if err != nil {
		return nil, store.Built{}, err
	}

	// A removed item leaves no row to read, and shows only as a difference in the number of items.
	someRemoved := int64(updated.items) != built.Counts["items"]
	if someRemoved || len(updated.changed) > maxChangedItems {
		return s.loadAll(ctx, dataset)
	}

	return updated, built, nil
}

func (s *Service) loadAll(ctx context.Context, dataset int64) (*Snapshot, store.Built, error) {
	snapshot := &Snapshot{base: map[string]store.CatalogItem{}, changed: map[string]store.CatalogItem{}}

	built, err := s.store.EachCatalogItem(ctx, dataset, 0, func(item store.CatalogItem) {
		snapshot.countIfNew(item)
		snapshot.base[item.ID] = item
	})
	if err != nil {
		return nil, store.Built{}, err
	}

	snapshot.version = built.Version

	return snapshot, built, nil
}

func (s *Service) loadChanges(ctx context.Context, dataset int64, earlier *Snapshot) (*Snapshot, store.Built, error) {
	snapshot := *earlier
	snapshot.changed = maps.Clone(earlier.changed)

	built, err := s.store.EachCatalogItem(ctx, dataset, earlier.version, func(item store.CatalogItem) {
		snapshot.countIfNew(item)
		snapshot.changed[item.ID] = item
	})
	if err != nil {
		return nil, store.Built{}, err
	}

	snapshot.version = built.Version

	return &snapshot, built, nil
}
