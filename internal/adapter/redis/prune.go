package redis

import (
	"context"

	"github.com/covisit/covisit/service"
)

// A pruning deletes lists, and writes nothing. It works on a Redis that has reached maxmemory, which refuses SET, and
// any command inside a transaction, but still takes DEL and HDEL.
//
// Each of its steps also deletes the version key. That ends any round that is under way, and has the next one write
// what is missing.
type pruning struct {
	publisher *Publisher
	keys      datasetKeys
	// pending are the items whose lists the next step deletes.
	pending []string
}

// prunedError is the failure of a round after which Redis lacks some lists, but has none that is outdated.
type prunedError struct{ cause error }

func (e prunedError) Error() string { return e.cause.Error() + " (the outdated lists were deleted)" }
func (e prunedError) Unwrap() error { return e.cause }

// Pruned tells the service that whatever was erased has left Redis.
func (prunedError) Pruned() bool { return true }

// noLists is the lists of a dataset that is gone.
func noLists() (relatedLists, error) {
	return func(func(string, []service.RelatedItem) bool) {}, nil
}

// prune deletes the lists of the items that have none any more and, unless keepOutdated is set, those that have changed.
func (p *Publisher) prune(
	ctx context.Context, keys datasetKeys, loadLists func() (relatedLists, error), keepOutdated bool,
) error {
	r := &pruning{publisher: p, keys: keys}

	// The lists are costly, so they are loaded only if Redis takes deletions, and has something to delete.
	if err := r.flush(ctx); err != nil {
		return err
	}

	published, err := p.client.HLen(ctx, keys.digests()).Result()
	if err != nil || published == 0 {
		return err
	}

	lists, err := loadLists()
	if err != nil {
		return err
	}

	listed, err := p.compare(ctx, keys, lists, func(list comparedList) error {
		if keepOutdated || list.publishedDigest == "" || list.publishedDigest == list.digest {
			return nil
		}
		return r.add(ctx, list.item)
	})
	if err != nil {
		return err
	}

	err = p.eachUnlisted(ctx, keys, listed, func(item string) error { return r.add(ctx, item) })
	if err != nil {
		return err
	}

	return r.flush(ctx)
}

// add makes the deletion of an item's list pending, and takes a step once there are enough.
func (r *pruning) add(ctx context.Context, item string) error {
	r.pending = append(r.pending, item)
	if len(r.pending) < chunkSize {
		return nil
	}

	return r.flush(ctx)
}

// flush deletes the pending lists, their digests and the version.
func (r *pruning) flush(ctx context.Context) error {
	client := r.publisher.client

	names := []string{r.keys.version()}
	for _, item := range r.pending {
		names = append(names, r.keys.related(item))
	}

	// The digests go only once the lists have, since a list without a digest would never be found again.
	if err := client.Del(ctx, names...).Err(); err != nil {
		return err
	}
	if len(r.pending) == 0 {
		return nil
	}

	if err := client.HDel(ctx, r.keys.digests(), r.pending...).Err(); err != nil {
		return err
	}

	r.publisher.removed.Add(float64(len(r.pending)))
	r.pending = r.pending[:0]
	return nil
}
