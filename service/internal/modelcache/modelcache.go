// Package modelcache keeps the results of builds in memory, ready to answer from, up to a number of bytes. They are
// part of the server's memory budget, which evicts them when other work needs the room.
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

	"github.com/covisit/covisit/internal/memory"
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

type loadFunc func(context.Context) (Results, store.Built, error)

type entry struct {
	results Results
	built   store.Built
	bytes   int64

	// The reservation is released once the entry has left the cache and no Hold has it.
	reservation *memory.Reservation
	cached      bool
	holds       int
}

func (e *entry) releaseIfUnused() {
	if !e.cached && e.holds == 0 {
		e.reservation.Release()
	}
}

// Cache holds the newest version that it has seen of each key's results. It is safe for concurrent use.
type Cache struct {
	budget   *memory.Budget
	maxBytes int64
	loading  singleflight.Group

	mu      sync.Mutex
	entries *simplelru.LRU[Key, *entry]
	bytes   int64
	// together holds the pairs of models that KeepTogether was given, in both orders.
	together map[[2]store.ModelName]bool
}

// New returns an empty cache. The results that were added last stay even if they alone are over maxBytes.
func New(budget *memory.Budget, maxBytes int64) *Cache {
	c := &Cache{budget: budget, maxBytes: min(maxBytes, budget.Largest()), together: map[[2]store.ModelName]bool{}}

	// The bound is on bytes and not on the number of entries. NewLRU fails only for a number below 1.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ Key, removed *entry) {
		c.bytes -= removed.bytes
		removed.cached = false
		removed.releaseIfUnused()
	})

	budget.AddCache(c)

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
// for all who ask meanwhile, whichever versions they want. The load goes on if its callers give up, so that a retry
// finds it done. It must read the newest version, and reserve the memory that it takes until it returns.
func GetOrLoad[R Results](
	ctx context.Context, c *Cache, key Key, version int64, load func(context.Context) (R, store.Built, error),
) (R, store.Built, error) {
	found, err := c.getOrLoad(ctx, key, version, func(ctx context.Context) (Results, store.Built, error) {
		return load(ctx)
	})
	if err != nil {
		var none R
		return none, store.Built{}, err
	}

	c.addToHold(ctx, found)

	return found.results.(R), found.built, nil
}

func (c *Cache) getOrLoad(ctx context.Context, key Key, version int64, load loadFunc) (*entry, error) {
	if cached, ok := c.get(key); ok && cached.built.Version >= version {
		return cached, nil
	}

	loaded, err := c.load(ctx, key, load)
	if err != nil || loaded.built.Version >= version {
		return loaded, err
	}

	// That load began before the version was written. The next one begins after it, and so has it.
	return c.load(ctx, key, load)
}

// Put adds results, unless the cache has the same version of them or a later one, or other work has the memory.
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

// Evictable implements memory.Cache.
func (c *Cache) Evictable() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()

	var bytes int64
	for _, cached := range c.entries.Values() {
		if cached.holds == 0 {
			bytes += cached.bytes
		}
	}

	return bytes
}

// Evict implements memory.Cache.
func (c *Cache) Evict(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()

	for _, key := range c.entries.Keys() {
		if bytes <= 0 {
			return
		}

		if cached, _ := c.entries.Peek(key); cached.holds == 0 {
			c.entries.Remove(key)
			bytes -= cached.bytes
		}
	}
}

func (c *Cache) get(key Key) (*entry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()

	return c.entries.Get(key)
}

// load starts a shared load, or joins the one under way, and waits for it until ctx ends.
func (c *Cache) load(ctx context.Context, key Key, load loadFunc) (*entry, error) {
	outcome := c.loading.DoChan(fmt.Sprint(key), func() (any, error) {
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

// put returns the newer of the given results and those that the cache had.
func (c *Cache) put(key Key, results Results, built store.Built) *entry {
	added := &entry{
		results:     results,
		built:       built,
		bytes:       int64(results.Bytes()),
		reservation: c.budget.NewReservation("Holding the results", ""),
	}

	c.mu.Lock()
	defer c.mu.Unlock()

	if old, ok := c.entries.Peek(key); ok && old.built.Version >= built.Version {
		return old
	}

	c.entries.Remove(key)
	if !c.makeRoom(key, added) {
		return added
	}

	added.cached = true
	c.entries.Add(key, added)
	c.bytes += added.bytes

	return added
}

// makeRoom evicts entries, least recently used first, until a new one fits or nothing more may be evicted. It reports
// whether it could reserve the new one's memory.
func (c *Cache) makeRoom(key Key, added *entry) bool {
	if added.bytes > c.budget.Largest() {
		return false
	}

	for _, other := range c.entries.Keys() {
		if c.bytes+added.bytes <= c.maxBytes && added.reservation.TryResize(added.bytes) {
			return true
		}

		neededWithKey := other.Dataset == key.Dataset && c.together[[2]store.ModelName{key.Model, other.Model}]
		if !neededWithKey {
			c.entries.Remove(other)
		}
	}

	return added.reservation.TryResize(added.bytes)
}
