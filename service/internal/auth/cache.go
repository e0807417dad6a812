package auth

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// cacheLifetime is how long the keys and the endings of tokens are trusted without reading them again.
	cacheLifetime = 500 * time.Millisecond
	readTimeout   = 2 * time.Second
)

// A cache is this server's copy of something in the database, which spares each request a query.
type cache[T any] struct {
	// read queries the value. No two calls overlap.
	read func(context.Context) (T, error)
	// changedAt returns when this server last changed the value.
	changedAt func() time.Time

	current atomic.Pointer[snapshot[T]]
	// reading lets one request read the value while the others wait for it.
	reading sync.Mutex
}

// A snapshot is the outcome of one attempt to read a cache's value.
type snapshot[T any] struct {
	// value is zero if no attempt has succeeded yet.
	value  T
	readAt time.Time
	// err is why the attempt failed, in which case value is that of an earlier one.
	err error
}

// recent returns a snapshot that is young enough to trust.
func (c *cache[T]) recent(ctx context.Context) *snapshot[T] {
	return c.readAfter(ctx, time.Now().Add(-cacheLifetime))
}

// readAfter returns a snapshot that was read after the given time, and after this server last changed the value.
func (c *cache[T]) readAfter(ctx context.Context, oldest time.Time) *snapshot[T] {
	changedAt := c.changedAt()
	if changedAt.After(oldest) {
		oldest = changedAt
	}

	cached := c.current.Load()
	if cached != nil && cached.readAt.After(oldest) {
		return cached
	}

	c.reading.Lock()
	defer c.reading.Unlock()

	// Another request may have read it while this one waited for the lock.
	cached = c.current.Load()
	if cached != nil && cached.readAt.After(oldest) {
		return cached
	}

	fresh := c.attempt(ctx, cached)
	c.current.Store(fresh)

	return fresh
}

// attempt reads the value. While the database is away it keeps the previous one, so that live lists go on serving.
func (c *cache[T]) attempt(ctx context.Context, previous *snapshot[T]) *snapshot[T] {
	// Other requests wait for this read, so it must not end when its own request does.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()

	started := time.Now()

	value, err := c.read(ctx)
	if err == nil {
		return &snapshot[T]{value: value, readAt: started}
	}

	failed := &snapshot[T]{readAt: time.Now(), err: err}
	if previous != nil {
		failed.value = previous.value
	}

	return failed
}
