package scenarios

import (
	"context"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/store"
)

const (
	// impressionsCachedAs is the name under which a dataset's impressionCounts are cached.
	impressionsCachedAs store.ModelName = "impression counts"
	// countBytes is about the most memory that an entry of their map takes.
	countBytes = 40
)

// impressionCounts say how often each item is among a dataset's newest impressions.
type impressionCounts struct {
	mark store.ImpressionMark
	// byHash is keyed by the hash of an item's ID, because an idle server would otherwise keep the ID of an erased item.
	byHash map[uint64]int64
}

// Bytes implements modelcache.Results.
func (c *impressionCounts) Bytes() int { return countBytes * len(c.byHash) }

func (c *impressionCounts) of(item string) int64 { return c.byHash[xxhash.Sum64String(item)] }

// countImpressions returns a dataset's counts at its present mark, or at a later one.
func (s *Service) countImpressions(ctx context.Context, dataset int64) (*impressionCounts, error) {
	mark, err := s.store.ImpressionMark(ctx, dataset)
	if err != nil {
		return nil, err
	}
	if mark.Stored == 0 {
		return &impressionCounts{}, nil
	}

	key := modelcache.Key{Dataset: dataset, Model: impressionsCachedAs}

	counts, err := s.impressionCountsAt(ctx, key, mark.Through)
	if err != nil {
		return nil, err
	}

	if someWereRemoved := counts.mark.Through == mark.Through && counts.mark.Stored > mark.Stored; someWereRemoved {
		s.cache.Outdate(key, counts)
		return s.impressionCountsAt(ctx, key, mark.Through)
	}

	return counts, nil
}

// impressionCountsAt returns the cached counts if they reach that batch, and otherwise counts afresh.
func (s *Service) impressionCountsAt(ctx context.Context, key modelcache.Key, through int64) (*impressionCounts, error) {
	load := func(ctx context.Context) (*impressionCounts, store.Built, error) {
		byHash := map[uint64]int64{}
		mark, err := s.store.NewestImpressions(ctx, key.Dataset, func(item []byte) { byHash[xxhash.Sum64(item)]++ })

		return &impressionCounts{mark: mark, byHash: byHash}, store.Built{Version: mark.Through}, err
	}

	// An export asks again for each user, and must not hold every version that it meets.
	counts, _, err := modelcache.GetOrLoad(modelcache.WithoutHold(ctx), s.cache, key, through, load)
	if err != nil {
		return nil, fmt.Errorf("count the impressions: %w", err)
	}

	return counts, nil
}
