package auth

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

const (
	// keyCacheLifetime is how long the keys are trusted without reading them again.
	keyCacheLifetime = 500 * time.Millisecond
	keyReadTimeout   = 2 * time.Second
)

// Authenticate returns the key that a secret belongs to. Where there are no keys, anybody is an admin.
func (s *Service) Authenticate(ctx context.Context, secret string) (Key, error) {
	now := time.Now()
	keys := s.cache.readAfter(ctx, now.Add(-keyCacheLifetime))

	if secret != "" {
		hash := hashSecret(secret)
		if key, known := keys.byHash[string(hash)]; known {
			return key, nil
		}

		// Another server may have just made the key.
		keys = s.cache.readAfter(ctx, now)
		if key, known := keys.byHash[string(hash)]; known {
			return key, nil
		}
	}

	everRead := keys.byHash != nil
	switch {
	case everRead && len(keys.byHash) == 0:
		return Key{Role: RoleAdmin}, nil
	case everRead && secret == "":
		return Key{}, problem.ErrKeyRequired
	case keys.err != nil:
		return Key{}, keys.err
	default:
		return Key{}, problem.Errorf(problem.Unauthorized, "key_unknown",
			"The key is unknown or has been revoked. An admin makes a new one with POST /v1/keys.")
	}
}

// keyCache is this server's copy of the keys, which spares each request a query.
type keyCache struct {
	store   *store.Store
	current atomic.Pointer[keySet]
	// changedAt is when this server last changed a key.
	changedAt atomic.Pointer[time.Time]
	// reading lets one request read the keys while the others wait for it.
	reading sync.Mutex
}

// keySet is the outcome of one attempt to read the keys.
type keySet struct {
	// byHash is nil if no attempt has succeeded yet.
	byHash map[string]Key
	readAt time.Time
	// err is why the attempt failed, in which case byHash is that of an earlier one.
	err error
}

// invalidate makes the next request read the keys again.
func (c *keyCache) invalidate() { c.changedAt.Store(new(time.Now())) }

// readAfter returns keys that were read after the given time, and after this server last changed any.
func (c *keyCache) readAfter(ctx context.Context, oldest time.Time) *keySet {
	if changedAt := c.changedAt.Load(); changedAt != nil && changedAt.After(oldest) {
		oldest = *changedAt
	}

	if cached := c.current.Load(); cached != nil && cached.readAt.After(oldest) {
		return cached
	}

	c.reading.Lock()
	defer c.reading.Unlock()

	// Another request may have read them while this one waited for the lock.
	cached := c.current.Load()
	if cached != nil && cached.readAt.After(oldest) {
		return cached
	}

	fresh := c.read(ctx, cached)
	c.current.Store(fresh)

	return fresh
}

// read queries the keys. While the database is away it keeps the previous ones, so that live lists go on serving.
func (c *keyCache) read(ctx context.Context, previous *keySet) *keySet {
	// Other requests wait for this read, so it must not end when its own request does.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keyReadTimeout)
	defer cancel()

	started := time.Now()
	stored, err := c.store.Keys(ctx)
	if err != nil {
		failed := &keySet{readAt: time.Now(), err: err}
		if previous != nil {
			failed.byHash = previous.byHash
		}

		return failed
	}

	fresh := &keySet{byHash: make(map[string]Key, len(stored)), readAt: started}
	for _, key := range stored {
		fresh.byHash[string(key.Hash)] = fromStored(key)
	}

	return fresh
}
