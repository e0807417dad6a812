package modelcache

import "context"

type holdKey struct{}

// A hold lists the entries that one long request has been given. It is guarded by the cache's lock.
type hold struct{ entries []*entry }

// Hold returns a context under which the results that GetOrLoad returns go on counting in the memory budget until
// release is called, even if the cache drops them meanwhile. It is for a request that uses results for long, such as
// an export. Others are done with theirs too soon to matter.
func (c *Cache) Hold(ctx context.Context) (_ context.Context, release func()) {
	h := &hold{}

	return context.WithValue(ctx, holdKey{}, h), func() {
		c.mu.Lock()
		defer c.mu.Unlock()

		for _, held := range h.entries {
			held.holds--
			held.releaseIfUnused()
		}
		h.entries = nil
	}
}

func (c *Cache) addToHold(ctx context.Context, e *entry) {
	h, ok := ctx.Value(holdKey{}).(*hold)
	if !ok {
		return
	}

	c.mu.Lock()
	defer c.mu.Unlock()

	e.holds++
	h.entries = append(h.entries, e)
}
