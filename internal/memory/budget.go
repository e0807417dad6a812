// Package memory shares one budget among all that a server holds or builds, so that work which cannot fit is refused
// before it is allocated, instead of killing the process.
//
// Whatever grows with a dataset or with a request's parameters takes a Reservation first:
//
//	reservation := budget.NewReservation("Counting the word pairs", "Lower texts.window")
//	defer reservation.Release()
//
//	if err := reservation.Resize(ctx, bytes); err != nil {
//		return err // A *ShortageError, which names the size and the remedy.
//	}
//
// A reservation allocates nothing; it is only bookkeeping, and so is no better than its holder's estimate.
package memory

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MinBudget is the smallest budget that leaves a server room to work.
	MinBudget = 128 << 20

	// baseline is about what an idle server takes.
	baseline = 32 << 20

	// waitTimeout is how long Resize waits for other work to release memory. Two holders that both grow can wait for
	// each other, so the wait must end.
	waitTimeout = 5 * time.Second
)

// A Cache holds reservations that it can give up when other work needs the memory. The budget calls its methods
// without holding any lock, on the goroutine that calls Resize.
type Cache interface {
	// Evictable returns how many bytes Evict could release.
	Evictable() int64
	// Evict releases at least that many bytes if it can, starting with what is least in use.
	Evict(bytes int64)
}

// A Budget is the memory of one server. It is safe for concurrent use.
type Budget struct {
	total, capacity int64

	// collecting has large allocations wait for a collection that another one has started.
	collecting sync.Mutex

	mu       sync.Mutex
	reserved int64
	// garbage is how much has been released since the budget last ran the garbage collector.
	garbage int64
	// released, unless nil, is closed by the next release.
	released chan struct{}
	caches   []Cache
}

// NewBudget returns the budget of a process that may take total bytes in all. A third of that cannot be reserved: it
// is for garbage that awaits collection, and for the many small things that nobody reserves.
func NewBudget(total int64) *Budget {
	return &Budget{total: total, capacity: max(total/3*2-baseline, 0)}
}

// Total returns what the process may take in all.
func (b *Budget) Total() int64 { return b.total }

// Capacity returns what all reservations together may take.
func (b *Budget) Capacity() int64 { return b.capacity }

// Largest returns what one reservation may take. It is less than the capacity, so that one dataset's work cannot
// shut out all other work.
func (b *Budget) Largest() int64 { return b.capacity / 4 * 3 }

// totalFor returns a total under which Largest is at least that many bytes.
func totalFor(bytes int64) int64 { return 2*bytes + baseline*3/2 + 16 }

// Reserved returns what the reservations take now.
func (b *Budget) Reserved() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()

	return b.reserved
}

// AddCache lets the budget evict from a cache. Caches are asked in the order in which they were added, so the one that
// is cheapest to fill again should come first.
func (b *Budget) AddCache(cache Cache) {
	b.mu.Lock()
	defer b.mu.Unlock()

	b.caches = append(b.caches, cache)
}

// NewReservation returns a reservation of no bytes yet. The two texts are for its errors. purpose is the subject of a
// sentence, such as "Counting the word pairs". remedy says how to need less, such as "Lower texts.window", or is empty.
func (b *Budget) NewReservation(purpose, remedy string) *Reservation {
	return &Reservation{budget: b, purpose: purpose, remedy: remedy}
}

// Reserve returns a reservation of that many bytes, as NewReservation and Resize would.
func (b *Budget) Reserve(ctx context.Context, bytes int64, purpose, remedy string) (*Reservation, error) {
	r := b.NewReservation(purpose, remedy)
	if err := r.Resize(ctx, bytes); err != nil {
		return nil, err
	}

	return r, nil
}

// A Reservation is a part of a Budget. It is safe for concurrent use.
type Reservation struct {
	budget *Budget

	// These are guarded by the budget's lock.
	purpose, remedy string
	bytes           int64
}

// Describe replaces the texts that NewReservation was given, for work that goes on to its next step. Moving the bytes
// to a new reservation instead would let other work take them while they are still in use.
func (r *Reservation) Describe(purpose, remedy string) {
	r.budget.mu.Lock()
	defer r.budget.mu.Unlock()

	r.purpose = purpose
	r.remedy = remedy
}

// Bytes returns the reservation's size.
func (r *Reservation) Bytes() int64 {
	r.budget.mu.Lock()
	defer r.budget.mu.Unlock()

	return r.bytes
}

// Resize makes the reservation that many bytes. If they are not free, it evicts from the caches, and then waits a few
// seconds for other work to end. On a *ShortageError or the end of ctx, the reservation keeps its size.
//
// The caller must hold no lock that a Cache's methods take.
func (r *Reservation) Resize(ctx context.Context, bytes int64) error {
	return r.change(ctx, waitTimeout, func(int64) int64 { return bytes })
}

// Grow is Resize to that many bytes more. Several goroutines can so add to one reservation.
func (r *Reservation) Grow(ctx context.Context, bytes int64) error {
	return r.change(ctx, waitTimeout, adding(bytes))
}

// Reserver returns Grow as a function, for the option Reserve of a package with no I/O. After one wait in vain it waits
// no more. Package compute asks for less when it is refused, and would else hold its memory through one wait after another.
func (r *Reservation) Reserver(ctx context.Context) func(bytes int64) error {
	var waitedInVain atomic.Bool

	return func(bytes int64) error {
		if waitedInVain.Load() {
			return r.change(ctx, 0, adding(bytes))
		}

		err := r.Grow(ctx, bytes)
		if IsTemporaryShortage(err) {
			waitedInVain.Store(true)
		}

		return err
	}
}

func adding(bytes int64) func(current int64) int64 {
	return func(current int64) int64 { return current + bytes }
}

// TryResize is Resize without evicting or waiting, and so can be called under any lock. It reports whether the bytes
// were free. Shrinking always succeeds.
func (r *Reservation) TryResize(bytes int64) bool {
	return r.try(func(int64) int64 { return bytes }).missing == 0
}

// Release gives all the bytes back. The reservation can be used, or released, again.
func (r *Reservation) Release() { r.TryResize(0) }

// change gives the reservation the size that wanted returns for its current one, and waits at most so long.
func (r *Reservation) change(ctx context.Context, wait time.Duration, wanted func(current int64) int64) error {
	b := r.budget

	var (
		timeout  <-chan time.Time
		timedOut bool
	)
	for {
		attempt := r.try(wanted)
		if attempt.missing == 0 {
			b.collectBefore(attempt.growth)
			return nil
		}
		if attempt.size > b.Largest() || timedOut {
			return r.shortage(attempt.size)
		}

		if timeout == nil {
			timeout = time.After(wait)
		}

		// An eviction is a release too, and so ends the wait at once.
		b.evict(attempt.missing)

		select {
		case <-attempt.released:
		case <-timeout:
			timedOut = true // There is one more try, since memory may have been released at the same moment.
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// An attempt is the outcome of one try to resize a reservation.
type attempt struct {
	// size is what was asked for, and growth how much more that is than the reservation had.
	size, growth int64
	// missing is 0 if the reservation now has that size. Otherwise released is closed by the next release.
	missing  int64
	released <-chan struct{}
}

func (r *Reservation) try(wanted func(current int64) int64) attempt {
	b := r.budget

	b.mu.Lock()
	defer b.mu.Unlock()

	size := max(wanted(r.bytes), 0)
	growth := size - r.bytes

	missing := max(size-b.Largest(), growth-(b.capacity-b.reserved), 0)
	if missing > 0 {
		if b.released == nil {
			b.released = make(chan struct{})
		}

		return attempt{size: size, growth: growth, missing: missing, released: b.released}
	}

	r.bytes = size
	b.reserved += growth

	if growth < 0 {
		b.garbage -= growth
		b.wakeWaiters()
	}

	return attempt{size: size, growth: growth}
}

// wakeWaiters is called with the lock held.
func (b *Budget) wakeWaiters() {
	if b.released != nil {
		close(b.released)
		b.released = nil
	}
}

// evict frees that many bytes from the caches. If they hold less, it leaves them alone, since emptying them would
// slow every read and still not be enough.
func (b *Budget) evict(bytes int64) {
	b.mu.Lock()
	caches := b.caches
	b.mu.Unlock()

	evictable := make([]int64, len(caches))
	var total int64
	for i, cache := range caches {
		evictable[i] = cache.Evictable()
		total += evictable[i]
	}
	if total < bytes {
		return
	}

	for i, cache := range caches {
		share := min(bytes, evictable[i])
		if share > 0 {
			cache.Evict(share)
			bytes -= share
		}
	}
}

// collectBefore runs the garbage collector if a large allocation is about to need memory that has been released but
// may not have been collected yet. The runtime would first grow the heap for it, and only then collect.
func (b *Budget) collectBefore(growth int64) {
	large := b.capacity / 16
	if growth < large {
		return
	}

	b.collecting.Lock()
	defer b.collecting.Unlock()

	b.mu.Lock()
	needed := b.garbage >= large && b.reserved+b.garbage > b.capacity
	if needed {
		b.garbage = 0
	}
	b.mu.Unlock()

	if needed {
		runtime.GC()
	}
}
