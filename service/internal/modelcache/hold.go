package modelcache

import (
	"context"
	"fmt"
	"slices"
)

type holdKey struct{}

// A hold lists entries that the budget must go on counting, and so cannot evict. It is guarded by the cache's lock.
type hold struct {
	entries  []*entry
	released bool
}

func (h *hold) add(e *entry) {
	e.holds++
	h.entries = append(h.entries, e)
}

func (c *Cache) release(h *hold) {
	c.mu.Lock()
	defer c.mu.Unlock()

	for _, held := range h.entries {
		held.holds--
		held.releaseIfUnused()
	}

	*h = hold{released: true}
}

// Hold returns a context under which the results that GetOrLoad returns go on counting in the memory budget until
// release is called, even if the cache drops them meanwhile. It is for a request that uses results for long, such as
// an export. Others are done with theirs too soon to matter.
func (c *Cache) Hold(ctx context.Context) (_ context.Context, release func()) {
	h := &hold{}

	return context.WithValue(ctx, holdKey{}, h), func() { c.release(h) }
}

// WithoutHold returns a context under which GetOrLoad holds nothing. It is for a step of a long request that takes the
// newest results each time, and is soon done with them.
func WithoutHold(ctx context.Context) context.Context { return context.WithValue(ctx, holdKey{}, nil) }

// GetAndHold is Get for results that must go on counting in the memory budget until release is called. It is for work
// that makes new results from them, and whose own reservation must not evict them.
func GetAndHold[R Results](c *Cache, key Key) (results R, release func(), ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()

	cached, ok := c.entries.Get(key)
	if !ok {
		return results, nil, false
	}

	h := &hold{}
	h.add(cached)

	return cached.results.(R), func() { c.release(h) }, true
}

// addToHold adds an entry to the context's Hold, if it has one.
func (c *Cache) addToHold(ctx context.Context, e *entry) error {
	h, ok := ctx.Value(holdKey{}).(*hold)
	if !ok {
		return nil
	}

	// A hold of its own covers the wait for memory, during which the context's may be released.
	waiting := &hold{}
	defer c.release(waiting)

	c.mu.Lock()
	waiting.add(e)
	if !h.released && !slices.Contains(h.entries, e) {
		h.add(e)
	}
	bytes := e.bytes
	c.mu.Unlock()

	// The entry has no memory reserved if the cache had no room for it, or has dropped it since.
	if err := e.reservation.Resize(ctx, bytes); err != nil {
		return fmt.Errorf("hold the results: %w", err)
	}

	return nil
}

// holdNeededWith holds the results that a request needs together with the key's.
func (c *Cache) holdNeededWith(key Key) (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()

	h := &hold{}
	for pair := range c.together {
		if cached, ok := c.entries.Peek(Key{Dataset: key.Dataset, Model: pair[1]}); ok && pair[0] == key.Model {
			h.add(cached)
		}
	}

	return func() { c.release(h) }
}

// Sharing are results that have memory in common with an earlier version of themselves, as a catalog has.
type Sharing interface {
	Results
	// SharedBytes returns how much of it. It is called under the cache's lock, so it must be quick.
	SharedBytes(earlier Results) int
}

// takeOverShared makes a new entry count the memory that it shares with the earlier versions which are still held, in
// their place. Otherwise a large catalog that an export holds would count twice from its next change on, and might then
// not fit. The entry that it replaces may be nil, and must have left the cache. It is called with the lock held.
func (e *entry) takeOverShared(replaced *entry) {
	sharing, ok := e.results.(Sharing)
	if !ok || replaced == nil {
		return
	}

	for _, earlier := range append(replaced.sharers, replaced) {
		if earlier.holds == 0 {
			continue
		}

		// If a merge has ended the sharing and the budget is full, the rest goes uncounted until the hold ends.
		shared := sharing.SharedBytes(earlier.results)
		earlier.bytes = int64(earlier.results.Bytes() - shared)
		earlier.reservation.TryResize(earlier.bytes)

		if shared > 0 {
			e.sharers = append(e.sharers, earlier)
		}
	}

	replaced.sharers = nil
}

// isHeld reports whether evicting the entry would free less than it has reserved. It is called with the lock held.
func (e *entry) isHeld() bool {
	return e.holds > 0 || slices.ContainsFunc(e.sharers, func(earlier *entry) bool { return earlier.holds > 0 })
}
