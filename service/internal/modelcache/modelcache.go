// Package modelcache keeps the results of builds in memory, ready to answer from, up to a number of bytes. They are
// part of the server's memory budget, which evicts them when other work needs the room.
//
// It drops the least recently used first. What has just been built or loaded stays even if it is over the bound by
// itself, or every request would load it again, which can take seconds. Caches that bound by weight refuse such an
// entry, so this one takes only the order of use from a library, and counts the bytes itself.
//
// loading.go fills the cache, hold.go keeps results counted while they are in use, and derived.go is for results that
// are made from others in memory.
package modelcache

import (
	"maps"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/store"
)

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

	// The reservation is released once the entry has left the cache and no Hold has it.
	reservation *memory.Reservation
	cached      bool
	holds       int
	// sharers are earlier versions that were held when this one came, and whose shared memory it counts.
	sharers []*entry
	// outdated makes the next GetOrLoad load the results again, whatever their version.
	outdated bool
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
	// bases has for each derived model the one that it is made from.
	bases map[store.ModelName]store.ModelName
	// turns has the load or the Rewrite that is under way for a key.
	turns map[Key]*turn
	// refusals has the keys whose results were too large to load.
	refusals map[Key]refusal
}

// New returns an empty cache. The results that were added last stay even if they alone are over maxBytes.
func New(budget *memory.Budget, maxBytes int64) *Cache {
	c := &Cache{
		budget:   budget,
		maxBytes: min(maxBytes, budget.Largest()),
		together: map[[2]store.ModelName]bool{},
		bases:    map[store.ModelName]store.ModelName{},
		turns:    map[Key]*turn{},
		refusals: map[Key]refusal{},
	}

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

// neededTogether is called with the lock held.
func (c *Cache) neededTogether(a, b Key) bool {
	models := [2]store.ModelName{c.baseOf(a.Model), c.baseOf(b.Model)}

	return a.Dataset == b.Dataset && (models[0] == models[1] || c.together[models])
}

// Get returns whichever version of a key's results the cache holds, if any.
func Get[R Results](c *Cache, key Key) (results R, built store.Built, ok bool) {
	cached, ok := c.get(key)
	if !ok {
		return results, built, false
	}

	return cached.results.(R), cached.built, true
}

// Put adds results, unless the cache has the same version of them or a later one, or other work has the memory.
func (c *Cache) Put(key Key, results Results, built store.Built) {
	added := c.newEntry(results, built)

	c.mu.Lock()
	defer c.mu.Unlock()

	c.addIfNewer(key, added)
}

// Forget drops all of a deleted dataset's results, and stops loading any.
func (c *Cache) Forget(dataset int64) {
	c.mu.Lock()
	defer c.mu.Unlock()

	for _, key := range c.entries.Keys() {
		if key.Dataset == dataset {
			c.entries.Remove(key)
		}
	}

	for key, running := range c.turns {
		if key.Dataset == dataset {
			running.cancel(store.ErrNoDataset)
		}
	}

	maps.DeleteFunc(c.refusals, func(key Key, _ refusal) bool { return key.Dataset == dataset })
}

// Evictable implements memory.Cache.
func (c *Cache) Evictable() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()

	var bytes int64
	for _, key := range c.entries.Keys() {
		if cached, _ := c.entries.Peek(key); !c.isInUse(key, cached) {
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

		if cached, _ := c.entries.Peek(key); !c.isInUse(key, cached) {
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

func (c *Cache) newEntry(results Results, built store.Built) *entry {
	return &entry{
		results:     results,
		built:       built,
		bytes:       int64(results.Bytes()),
		reservation: c.budget.NewReservation("Holding the results", ""),
	}
}

// addIfNewer returns the newer of the given entry and the one that the cache had. It is called with the lock held.
func (c *Cache) addIfNewer(key Key, added *entry) *entry {
	if old, ok := c.entries.Peek(key); ok && !old.outdated && old.built.Version >= added.built.Version {
		return old
	}

	c.replace(key, added)

	return added
}

// replace drops a key's entry, and adds the given one if the budget has room. It is called with the lock held.
func (c *Cache) replace(key Key, added *entry) {
	old, _ := c.entries.Peek(key)
	c.entries.Remove(key)
	added.takeOverShared(old)
	c.dropUselessDerived(key, added.results)

	if !c.reserveFor(key, added) {
		return
	}

	for _, other := range c.entries.Keys() {
		if c.bytes+added.bytes <= c.maxBytes {
			break
		}

		if !c.neededTogether(key, other) {
			c.entries.Remove(other)
		}
	}

	added.cached = true
	c.entries.Add(key, added)
	c.bytes += added.bytes
	delete(c.refusals, key)
}

// reserveFor reserves a new entry's memory, and reports whether it could. It evicts others for that, least recently
// used first, but none if even all of them would not be enough.
func (c *Cache) reserveFor(key Key, added *entry) bool {
	if added.reservation.TryResize(added.bytes) {
		return true
	}

	var evictable []Key
	available := c.budget.Capacity() - c.budget.Reserved()
	for _, other := range c.entries.Keys() {
		if cached, _ := c.entries.Peek(other); !c.isInUse(other, cached) && !c.neededTogether(key, other) {
			evictable = append(evictable, other)
			available += cached.bytes
		}
	}
	if added.bytes > min(available, c.budget.Largest()) {
		return false
	}

	for _, other := range evictable {
		c.entries.Remove(other)
		if added.reservation.TryResize(added.bytes) {
			return true
		}
	}

	return false
}
