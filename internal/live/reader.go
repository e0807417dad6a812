package live

import (
	"context"
	"sync"
	"time"
)

const (
	// lockSlice is about how long a read that can pause holds the lock at a time.
	lockSlice = 2 * time.Millisecond
	// checkEvery is how many items a read visits between looks at its context.
	checkEvery = 4096

	// smallRead is how many bytes a read may take without asking.
	smallRead = 1 << 20
	// rowBytes is about what a selected item takes, here and in the caller's copies of the list.
	rowBytes = 300
)

// A Reader answers one request from a Counter. It locks the counter only while it looks at the counts, and sorts and
// explains without the lock. Its methods return early when their context ends.
type Reader struct {
	Counter *Counter
	// Lock, if not nil, keeps the counter's writer out.
	Lock sync.Locker
	// Reserve, if not nil, is told without the lock how many bytes more a large read is about to take. An error ends
	// the read.
	Reserve func(bytes int) error
}

// A read is one call of a Reader.
type read struct {
	Reader
	// lockedAt is zero while the read does not hold the lock.
	lockedAt time.Time
	// unreserved is what the read has taken, or is about to, and has not told Reserve of.
	unreserved int
}

// lock takes the lock. The caller must call unlock whether or not it returns an error.
func (r *read) lock(ctx context.Context) error {
	if r.Lock != nil {
		r.Lock.Lock()
	}
	r.lockedAt = time.Now()

	if r.Counter.err != nil {
		return r.Counter.err
	}

	return ctx.Err()
}

// unlock does nothing if the read does not hold the lock.
func (r *read) unlock() {
	if r.Lock != nil && !r.lockedAt.IsZero() {
		r.Lock.Unlock()
	}
	r.lockedAt = time.Time{}
}

// pauseIfDue lets a waiting writer in, if the read has held the lock for a while. Ids are not valid across it.
func (r *read) pauseIfDue(ctx context.Context) error {
	if time.Since(r.lockedAt) < lockSlice {
		return nil
	}

	r.unlock()

	return r.lock(ctx)
}

// reserve records that the read is about to take that many bytes more. The read must hold the lock, which this may
// give up for a while, so ids are not valid across it.
func (r *read) reserve(ctx context.Context, bytes int) error {
	r.unreserved += bytes
	if r.unreserved <= smallRead || r.Reserve == nil {
		return nil
	}

	r.unlock()
	if err := r.Reserve(r.unreserved); err != nil {
		return err
	}
	r.unreserved = 0

	return r.lock(ctx)
}
