package livelists

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/service/internal/broadcast"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

// A follower keeps one dataset's live counts in step with its stored events.
//
// It has no goroutine while it is up to date. When it learns that the store is ahead, it starts one, which runs until
// the counts have caught up or a replay has failed. There is never more than one.
type follower struct {
	dataset int64
	store   *store.Store
	budget  *memory.Budget
	log     *slog.Logger
	// preloaded is the catalog that has been loaded ahead of a read. Only Service.Follow uses it.
	preloaded preloadedCatalog

	// countsMu guards counts. Only the goroutine that catches up writes them, so it reads them without the lock.
	countsMu sync.RWMutex
	counts   counts

	// mu guards status, apart from the counts, so that nobody waits for a replay just to see how far it has got.
	mu     sync.Mutex
	status status
	// progressed is sent whenever status.counted changes or a step ends.
	progressed broadcast.Signal
}

// counts are a counter, with what it has counted.
type counts struct {
	// counter is nil before the first replay, and after the counts have been dropped.
	counter *live.Counter
	// reservation is the counter's memory.
	reservation *memory.Reservation
	options     countingOptions
	// epoch is that of the stream of events. It rises when events are erased or replaced, which a counter cannot undo.
	epoch     int64
	lastBatch int64
	// midBatch says that the counter has a part of the batch after lastBatch. If a replay stops there, the counts can
	// serve, but cannot be added to.
	midBatch bool
	built    store.Built
}

// release gives the counts' memory back to the budget.
func (c *counts) release() {
	if c.reservation != nil {
		c.reservation.Release()
	}
}

// status says how far a follower has got.
type status struct {
	// stored is the newest that the store is known to have, and counted the input version that the counts have.
	stored  store.Versions
	counted int64
	// stepStarted is when the goroutine that catches up began its step, or last finished counting. It is zero while
	// there is no such goroutine, and so is cancel, which ends it.
	stepStarted time.Time
	cancel      context.CancelFunc
	// err is why the last step failed.
	err error
	// shortage is the last count that did not fit in memory, or zero once one has.
	shortage shortage
	// bytes is what the counts had reserved when the last step ended.
	bytes int64
	// stopped says that the follower has been dropped, and will never catch up again.
	stopped bool

	// users counts the reads, builds and publications that are using the follower.
	users    int
	lastUsed time.Time
	// wasRead says that a request has used the follower, and not only builds and publications.
	wasRead bool
}

func (s *status) behind() bool  { return s.counted < s.stored.Data }
func (s *status) running() bool { return !s.stepStarted.IsZero() }

// needsStep reports whether a step could bring the counts any further.
func (s *status) needsStep() bool {
	return s.behind() && !s.stopped && !s.shortage.holdsFor(s.stored.Data)
}

func (f *follower) currentStatus() status {
	f.mu.Lock()
	defer f.mu.Unlock()

	return f.status
}

func (f *follower) updateStatus(update func(*status)) {
	f.mu.Lock()
	defer f.mu.Unlock()

	update(&f.status)
}

// release ends one use of the follower; see followers.use.
func (f *follower) release() {
	f.updateStatus(func(s *status) {
		s.users--
		s.lastUsed = time.Now()
	})
}

// follow tells the follower where the store stands. If that leaves it behind, it catches up in the background, for
// as long as ctx lasts.
func (f *follower) follow(ctx context.Context, versions store.Versions) {
	f.mu.Lock()
	defer f.mu.Unlock()

	// Callers read the versions at different times, so these may be older than some that came before.
	versions.Data = max(versions.Data, f.status.stored.Data)
	versions.Catalog = max(versions.Catalog, f.status.stored.Catalog)
	f.status.stored = versions

	if f.status.running() || !f.status.needsStep() {
		return
	}

	ctx, cancel := context.WithCancel(ctx)
	f.status.cancel = cancel
	f.status.stepStarted = time.Now()
	f.status.err = nil

	go func() {
		defer cancel()
		f.catchUp(ctx)
	}()
}

// stop ends any count, and gives the follower's memory back. Anybody who still uses the follower finds that the dataset
// is gone, since for no other reason is one stopped while it is in use.
func (f *follower) stop() {
	defer f.progressed.Send()

	f.mu.Lock()
	defer f.mu.Unlock()

	f.status.stopped = true
	if f.status.running() {
		f.status.cancel() // endStep then releases the memory.
	} else {
		f.counts.release()
	}
}

// await returns once the counts have reached an input version, or with the error that keeps them from it.
func (f *follower) await(ctx context.Context, version int64) error {
	for {
		progressed := f.progressed.Listen()

		// An error is passed over if the follower has gone on to a later version, whose settings may make it fit.
		status := f.currentStatus()
		switch {
		case status.counted >= version:
			return nil
		case status.stopped:
			return store.ErrNoDataset
		case status.err != nil && (!status.running() || status.shortage.version >= version):
			return status.err
		}

		select {
		case <-progressed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// currentCounts returns the counts that are serving. Their counter may be read only under countsMu.
func (f *follower) currentCounts() counts {
	f.countsMu.RLock()
	defer f.countsMu.RUnlock()

	return f.counts
}

// awaitCounts is await, but returns the counts.
func (f *follower) awaitCounts(ctx context.Context, version int64) (counts, error) {
	for {
		if err := f.await(ctx, version); err != nil {
			return counts{}, err
		}

		// A recount may just have dropped them.
		if current := f.currentCounts(); current.counter != nil {
			return current, nil
		}
	}
}

// size returns what the counts hold, which is nothing before the first replay.
func (f *follower) size() live.Size {
	f.countsMu.RLock()
	defer f.countsMu.RUnlock()

	if f.counts.counter == nil {
		return live.Size{}
	}

	return f.counts.counter.Size()
}

// catchUp takes steps until the counts are up to date or a step fails.
func (f *follower) catchUp(ctx context.Context) {
	for {
		err := panics.Catch(func() error { return f.step(ctx) })
		switch {
		case errors.Is(err, panics.Err):
			// The counts may be half changed. The next step starts afresh.
			f.log.ErrorContext(ctx, "dropping a dataset's live counts", "dataset_id", f.dataset, "error", err)
			f.dropCounts()
		case err != nil && ctx.Err() != nil:
			err = fmt.Errorf("%w: %w", problem.ErrShuttingDown, ctx.Err())
		case errors.Is(err, errSettingsChanged):
			continue
		}

		if again := f.endStep(err); !again {
			return
		}
	}
}

// dropCounts frees the counts that are serving. Reads then wait for new ones.
func (f *follower) dropCounts() {
	f.updateStatus(func(s *status) { s.counted = 0 })

	f.countsMu.Lock()
	defer f.countsMu.Unlock()

	f.counts.release()
	f.counts = counts{}
}

// announceCounted wakes those who wait for the version that the counts have just reached.
func (f *follower) announceCounted() {
	defer f.progressed.Send()

	f.updateStatus(func(s *status) {
		s.counted = f.counts.built.Version
		s.stepStarted = time.Now()
		s.err = nil
		s.shortage = shortage{}
	})
}

// endStep records how a step ended, and reports whether to take another. Deciding that under the same lock as follow
// takes means that a new version is seen either here or by a new goroutine, and never by neither.
func (f *follower) endStep(err error) (again bool) {
	defer f.progressed.Send()

	f.mu.Lock()
	defer f.mu.Unlock()

	s := &f.status
	s.counted = f.counts.built.Version
	s.err = err

	if s.stopped {
		f.counts.release()
	}

	s.bytes = 0
	if f.counts.reservation != nil {
		s.bytes = f.counts.reservation.Bytes()
	}

	// After any other error, the next call of follow tries again.
	if s.needsStep() && (err == nil || errors.Is(err, s.shortage.err)) {
		s.stepStarted = time.Now()
		return true
	}

	s.stepStarted = time.Time{}
	s.cancel = nil

	return false
}
