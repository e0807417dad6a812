package content

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"weak"

	"github.com/covisit/covisit/internal/textindex"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

// An index is made when a request first needs it, and is brought up to date by the first that needs it after a change.
// So a dataset that never asks pays nothing, and no answer is stale.

const indexRemedy = "Replace the catalog with one that has fewer items or shorter texts"

// An indexKind is one sort of index of a catalog. The zero Index is that of an empty one.
type indexKind[Index modelcache.Results] struct {
	// model is the index's name in the cache.
	model store.ModelName
	// purpose is the subject of an error about memory.
	purpose string
	// update returns the index of a snapshot. It leaves the earlier index as it is, and shares what it can with it.
	update func(earlier Index, ctx context.Context, items *catalog.Snapshot, reserve usage.Reserve) (Index, error)
}

// A cachedIndex is an index as the cache holds it. It implements modelcache.Derived.
type cachedIndex[Index modelcache.Results] struct {
	index Index
	// items is the snapshot that it is for. The pointer is weak, or an index that is no longer asked for would keep
	// segments in memory that the catalog has dropped, and that the budget no longer counts.
	items weak.Pointer[catalog.Snapshot]
	// oldestSegment is the serial of that snapshot's first segment, which has most of its items.
	oldestSegment uint64
}

func (c *cachedIndex[Index]) Bytes() int { return c.index.Bytes() }

func (c *cachedIndex[Index]) IsUsefulWith(base modelcache.Results) bool {
	return slices.ContainsFunc(base.(*catalog.Snapshot).Parts(), func(p catalog.Part) bool { return p.Serial() == c.oldestSegment })
}

// get returns an index, with the snapshot that it is for. That is the given one or a later one.
func (k indexKind[Index]) get(
	ctx context.Context, s *Service, versions store.Versions, items *catalog.Snapshot,
) (index Index, indexed *catalog.Snapshot, _ error) {
	if items.Len() == 0 {
		return index, items, nil
	}

	// An export asks once for each user, and must not go on holding every version that it has met.
	ctx = modelcache.WithoutHold(ctx)
	key := modelcache.Key{Dataset: versions.DatasetID, Model: k.model}
	versions.Catalog = items.Version()

	if err := k.outdateIfMerged(ctx, s, key, versions, items); err != nil {
		return index, nil, err
	}

	// loadedFor keeps the snapshot of this caller's own load alive, so that the loop ends with that load at the latest.
	var loadedFor atomic.Pointer[catalog.Snapshot]
	defer runtime.KeepAlive(&loadedFor)

	load := func(ctx context.Context) (*cachedIndex[Index], store.Built, error) {
		newest, err := s.catalogs.Snapshot(ctx, versions)
		if err != nil {
			return nil, store.Built{}, err
		}
		loadedFor.Store(newest)

		updated, err := k.load(ctx, s, key, newest)

		return updated, store.Built{Version: newest.Version()}, err
	}

	for {
		cached, _, err := modelcache.GetOrLoad(ctx, s.cache, key, items.Version(), load)
		if err != nil {
			return index, nil, fmt.Errorf("index the catalog: %w", err)
		}

		if indexed := cached.items.Value(); indexed != nil {
			return cached.index, indexed, nil
		}

		s.cache.Outdate(key, cached)
	}
}

// outdateIfMerged has the index loaded again if a merge has given the catalog other segments at the same version.
func (k indexKind[Index]) outdateIfMerged(
	ctx context.Context, s *Service, key modelcache.Key, versions store.Versions, items *catalog.Snapshot,
) error {
	cached, built, ok := modelcache.Get[*cachedIndex[Index]](s.cache, key)
	if !ok || built.Version != items.Version() || cached.items.Value() == items {
		return nil
	}

	// It may be the caller's snapshot that is from before the merge.
	newest, err := s.catalogs.Snapshot(ctx, versions)
	if err == nil && cached.items.Value() != newest {
		s.cache.Outdate(key, cached)
	}

	return err
}

func (k indexKind[Index]) load(
	ctx context.Context, s *Service, key modelcache.Key, items *catalog.Snapshot,
) (*cachedIndex[Index], error) {
	var earlier Index
	if cached, release, ok := modelcache.GetAndHold[*cachedIndex[Index]](s.cache, key); ok {
		defer release()
		earlier = cached.index
	}

	reservation := s.budget.NewReservation(k.purpose, indexRemedy)
	defer reservation.Release()

	index, err := k.update(earlier, ctx, items, reservation.Reserver(ctx))
	if errors.Is(err, textindex.ErrTooLarge) {
		return nil, problem.Errorf(problem.Unusable, "not_enough_memory", "%s failed: %v. %s.", k.purpose, err, indexRemedy)
	}
	if err != nil {
		return nil, err
	}

	loaded := &cachedIndex[Index]{index: index, items: weak.Make(items)}
	if parts := items.Parts(); len(parts) > 0 {
		loaded.oldestSegment = parts[0].Serial()
	}

	return loaded, nil
}
