// Package modelcache keeps the results of builds in memory, ready to answer from, up to a number of bytes.
//
// It drops the least recently used first. What has just been built or loaded stays even if it is over the bound by
// itself, or every request would load it again, which can take seconds. Caches that bound by weight refuse such an
// entry, so this one takes only the order of use from a library, and counts the bytes itself.
package modelcache

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"

	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/store"
)

const loadTimeout = 10 * time.Minute

// Results are one version of a model's results for one dataset. They never change, so requests can share them.
type Results interface {
	// Bytes estimates the memory that the results take.
	Bytes() int
}

// Key names the results of one model for one dataset.
type Key struct {
	Dataset int64
	Model   store.ModelName
}

type entry struct {
	results Results
	built   store.Built
	bytes   int64
}

// Cache holds the newest version that it has seen of each key's results. It is safe for concurrent use.
type Cache struct {
	maxBytes int64
	loading  singleflight.Group

	mu      sync.Mutex
	entries *simplelru.LRU[Key, *entry]
	bytes   int64
	// together holds the pairs of models that KeepTogether was given, in both orders.
	together map[[2]store.ModelName]bool
}

// New returns an empty cache. The results that were added last stay even if they alone are over maxBytes.
func New(maxBytes int64) *Cache {
	c := &Cache{maxBytes: maxBytes, together: map[[2]store.ModelName]bool{}}

	// The bound is on bytes and not on the number of entries. NewLRU fails only for a number below 1.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ Key, removed *entry) { c.bytes -= removed.bytes })

	return c
}

// MaxBytes returns the cache's bound.
func (c *Cache) MaxBytes() int64 { return c.maxBytes }

// Bytes returns the size of what the cache holds.
func (c *Cache) Bytes() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()

	return c.bytes
}

// KeepTogether says that one request needs the results of both models. Within a dataset, neither then evicts the
// other, or a cache too small for both would load them in turn for every request.
func (c *Cache) KeepTogether(a, b store.ModelName) {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.together[[2]store.ModelName{a, b}] = true
	c.together[[2]store.ModelName{b, a}] = true
}

// Get returns whichever version of a key's results the cache holds, if any.
func Get[R Results](c *Cache, key Key) (results R, built store.Built, ok bool) {
	cached, ok := c.get(key)
	if !ok {
		return results, built, false
	}

	return cached.results.(R), cached.built, true
}

// GetOrLoad returns a key's results at the given version or a later one. If the cache lacks them, it calls load once
// for all who ask meanwhile. The load goes on if its callers give up, so that a retry finds it done.
func GetOrLoad[R Results](
	ctx context.Context, c *Cache, key Key, version int64, load func(context.Context) (R, store.Built, error),
) (R, store.Built, error) {
	if results, built, ok := Get[R](c, key); ok && built.Version >= version {
		return results, built, nil
	}

	loaded, err := c.load(ctx, key, version, func(ctx context.Context) (Results, store.Built, error) {
		return load(ctx)
	})
	if err != nil {
		var none R
		return none, store.Built{}, err
	}

	return loaded.results.(R), loaded.built, nil
}

// Put adds results, unless the cache has the same version of them or a later one.
func (c *Cache) Put(key Key, results Results, built store.Built) { c.put(key, results, built) }

// Forget drops all of a dataset's results.
func (c *Cache) Forget(dataset int64) {
	c.mu.Lock()
	defer c.mu.Unlock()

	for _, key := range c.entries.Keys() {
		if key.Dataset == dataset {
			c.entries.Remove(key)
		}
	}
}

func (c *Cache) get(key Key) (*entry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()

	return c.entries.Get(key)
}

// load starts a shared load, or joins the one under way, and waits for it until ctx ends.
func (c *Cache) load(
	ctx context.Context, key Key, version int64, load func(context.Context) (Results, store.Built, error),
) (*entry, error) {
	outcome := c.loading.DoChan(fmt.Sprint(key, version), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
		defer cancel()

		// singleflight would raise a panic again on a goroutine of its own, where nothing could recover it.
		var loaded *entry
		err := panics.Catch(func() error {
			results, built, err := load(ctx)
			if err != nil {
				return err
			}

			loaded = c.put(key, results, built)

			return nil
		})

		return loaded, err
	})

	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case shared := <-outcome:
		return shared.Val.(*entry), shared.Err
	}
}

// put returns the entry that the cache holds afterwards, which is the newer of the given one and the one it had.
func (c *Cache) put(key Key, results Results, built store.Built) *entry {
	added := &entry{results: results, built: built, bytes: int64(results.Bytes())}

	c.mu.Lock()
	defer c.mu.Unlock()

	if old, ok := c.entries.Peek(key); ok && old.built.Version >= built.Version {
		return old
	}

	c.entries.Remove(key)
	c.makeRoom(key, added.bytes)

	c.entries.Add(key, added)
	c.bytes += added.bytes

	return added
}

// makeRoom evicts entries, least recently used first, until a key's results fit or nothing more may be evicted.
func (c *Cache) makeRoom(key Key, bytes int64) {
	for _, other := range c.entries.Keys() {
		if c.bytes+bytes <= c.maxBytes {
			return
		}

		neededWithKey := other.Dataset == key.Dataset && c.together[[2]store.ModelName{key.Model, other.Model}]
		if !neededWithKey {
			c.entries.Remove(other)
		}
	}
}
