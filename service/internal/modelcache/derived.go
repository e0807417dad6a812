package modelcache

import "github.com/covisit/covisit/store"

// Derived are results that are made in memory from those of another model, their base, as an index is from a catalog.
type Derived interface {
	Results
	// IsUsefulWith reports whether they are worth keeping once the base has become this. It is called under the cache's
	// lock, so it must be quick.
	IsUsefulWith(base Results) bool
}

// Derive says that a model's results are Derived from a base's. Within a dataset they then count as the base does for
// KeepTogether. Loading them never evicts the base, but loading the base may evict them.
func (c *Cache) Derive(derived, base store.ModelName) {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.bases[derived] = base
}

// Outdate makes the next GetOrLoad load a key's results again, if they are still these. Until then Get returns them, so
// the load can start from them. It is for derived results whose base has been rewritten at the same version.
func (c *Cache) Outdate(key Key, results Results) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if cached, ok := c.entries.Peek(key); ok && cached.results == results {
		cached.outdated = true
	}
}

// The methods below are called with the lock held.

// baseOf returns the model itself, unless it is derived.
func (c *Cache) baseOf(model store.ModelName) store.ModelName {
	if base, derived := c.bases[model]; derived {
		return base
	}

	return model
}

// isInUse reports whether the budget must not evict an entry: it is held, or something is being derived from it.
//
// A base is not simply held for that time. It may be replaced meanwhile by a version that shares nearly all of its
// memory, and the budget would then count that memory twice.
func (c *Cache) isInUse(key Key, cached *entry) bool {
	for derived, base := range c.bases {
		if base == key.Model && c.turns[Key{Dataset: key.Dataset, Model: derived}] != nil {
			return true
		}
	}

	return cached.isHeld()
}

// dropUselessDerived is called when a key gets new results.
func (c *Cache) dropUselessDerived(key Key, results Results) {
	for derived, base := range c.bases {
		derivedKey := Key{Dataset: key.Dataset, Model: derived}

		cached, ok := c.entries.Peek(derivedKey)
		if ok && base == key.Model && !cached.results.(Derived).IsUsefulWith(results) {
			c.entries.Remove(derivedKey)
		}
	}
}
