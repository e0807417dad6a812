// Package gate is a semaphore with two limits: one on all callers, and one on the callers that share a name. With
// datasets as the names, no one dataset can use up a whole resource.
package gate

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Gate lets callers in, first come first served. It is safe for concurrent use.
type Gate struct {
	total        *semaphore.Weighted
	limitPerName int64

	mu    sync.Mutex
	names map[string]*nameLimit // only the names in use, so that the map cannot grow without end
}

// nameLimit is the semaphore of one name.
type nameLimit struct {
	semaphore *semaphore.Weighted
	callers   int // those inside the gate, and those waiting
}

// New returns a gate that lets in up to limit callers at once, and up to limitPerName of one name. A limit below 1 is
// taken as 1.
func New(limit, limitPerName int) *Gate {
	return &Gate{
		total:        semaphore.NewWeighted(int64(max(limit, 1))),
		limitPerName: int64(max(limitPerName, 1)),
		names:        map[string]*nameLimit{},
	}
}

// Enter waits until both limits let the caller in, or returns ctx's error. Calling leave again does nothing.
func (g *Gate) Enter(ctx context.Context, name string) (leave func(), err error) {
	// The name's limit comes first, so that a caller who is waiting for that keeps no other name out.
	own := g.addCaller(name)
	if err := own.Acquire(ctx, 1); err != nil {
		g.removeCaller(name)
		return nil, err
	}

	if err := g.total.Acquire(ctx, 1); err != nil {
		own.Release(1)
		g.removeCaller(name)
		return nil, err
	}

	return sync.OnceFunc(func() {
		g.total.Release(1)
		own.Release(1)
		g.removeCaller(name)
	}), nil
}

// addCaller returns a name's semaphore, which is kept until the matching removeCaller.
func (g *Gate) addCaller(name string) *semaphore.Weighted {
	g.mu.Lock()
	defer g.mu.Unlock()

	limit := g.names[name]
	if limit == nil {
		limit = &nameLimit{semaphore: semaphore.NewWeighted(g.limitPerName)}
		g.names[name] = limit
	}
	limit.callers++

	return limit.semaphore
}

func (g *Gate) removeCaller(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()

	limit := g.names[name]
	limit.callers--
	if limit.callers == 0 {
		delete(g.names, name)
	}
}
