package auth

import (
	"context"
	"time"
)

// CacheLifetime is how long a server goes without reading the keys or the endings again.
const CacheLifetime = cacheLifetime

// SetClock replaces the clock by which tokens expire.
func (s *Service) SetClock(now func() time.Time) { s.now = now }

// CountReads has every read of the keys or of the endings counted.
func (s *Service) CountReads(reads *int) {
	countReads(&s.keys, reads)
	countReads(&s.endings, reads)
}

func countReads[T any](c *cache[T], reads *int) {
	read := c.read
	c.read = func(ctx context.Context) (T, error) {
		*reads++
		return read(ctx)
	}
}

// EndingsHeld returns how many endings are in memory, once a token has been checked.
func (s *Service) EndingsHeld() int { return len(s.endings.current.Load().value.bySubject) }
