package livelists

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/service/internal/broadcast"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// invalidEpoch marks counts that must neither serve nor be added to. No stream has it.
const invalidEpoch = -1

// A follower keeps one dataset's live counts in step with its stored events.
//
// It has no goroutine while it is up to date. When it learns that the store is ahead, it starts one, which runs until
// the counts have caught up or a replay has failed. There is never more than one.
type follower struct {
	dataset int64
	store   *store.Store
	log     *slog.Logger
	// hadCatalog says that the dataset's catalog has been loaded ahead of a read. Only Service.Follow uses it.
	hadCatalog bool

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
	// counter is nil before the first replay.
	counter *live.Counter
	options live.Options
	// epoch is that of the stream of events. It rises when events are erased or replaced, which a counter cannot undo.
	epoch     int64
	lastBatch int64
	built     store.Built
}

// status says how far a follower has got.
type status struct {
	// stored is the newest that the store is known to have, and counted the input version that the counts have.
	stored  store.Versions
	counted int64
	// stepStarted is when the goroutine that catches up began its step, or last finished counting. It is zero while
	// there is no such goroutine.
	stepStarted time.Time
	// err is why the last step failed.
	err      error
	lastUsed time.Time
}

func (s status) behind() bool  { return s.counted < s.stored.Data }
func (s status) running() bool { return !s.stepStarted.IsZero() }

func (f *follower) currentStatus() status {
	f.mu.Lock()
	defer f.mu.Unlock()

	return f.status
}

func (f *follower) markUsed() {
	f.mu.Lock()
	defer f.mu.Unlock()

	f.status.lastUsed = time.Now()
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

	if f.status.behind() && !f.status.running() {
		f.status.stepStarted = time.Now()
		f.status.err = nil

		go f.catchUp(ctx)
	}
}

// await returns once the counts have reached an input version, or with the error that keeps them from it.
func (f *follower) await(ctx context.Context, version int64) error {
	for {
		progressed := f.progressed.Listen()

		status := f.currentStatus()
		if status.counted >= version {
			return nil
		}
		if status.err != nil {
			return status.err
		}

		select {
		case <-progressed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// snapshot copies the pairs that can be listed. The counts must have reached some version.
func (f *follower) snapshot() (*live.Snapshot, live.Size) {
	f.countsMu.RLock()
	defer f.countsMu.RUnlock()

	return f.counts.counter.Snapshot(), f.counts.counter.Size()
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
			f.log.ErrorContext(ctx, "dropping a dataset's live counts", "dataset_id", f.dataset, "error", err)
			f.invalidate()
		case err != nil && ctx.Err() != nil:
			err = fmt.Errorf("%w: %w", problem.ErrShuttingDown, err)
		}

		if again := f.endStep(err); !again {
			return
		}
	}
}

// step counts the events that are new. Then, for as long as no more have come, it subtracts expired baskets from the
// counter, a little at a time so that reads get their turn.
func (f *follower) step(ctx context.Context) error {
	if err := f.replay(ctx); err != nil {
		return err
	}

	f.announceCounted()

	for !f.currentStatus().behind() {
		if more := f.tidySome(); !more {
			break
		}
	}

	return nil
}

func (f *follower) tidySome() (more bool) {
	f.countsMu.Lock()
	defer f.countsMu.Unlock()

	return f.counts.counter.Tidy()
}

// invalidate keeps counts that a panic may have left half changed from being used. The next step starts afresh.
func (f *follower) invalidate() {
	f.countsMu.Lock()
	defer f.countsMu.Unlock()

	f.counts.epoch = invalidEpoch
	f.counts.built = store.Built{}
}

// announceCounted wakes those who wait for the version that the counts have just reached.
func (f *follower) announceCounted() {
	defer f.progressed.Send()

	f.mu.Lock()
	defer f.mu.Unlock()

	f.status.counted = f.counts.built.Version
	f.status.stepStarted = time.Now()
}

// endStep records how a step ended, and reports whether to take another. Deciding that under the same lock as follow
// takes means that a new version is seen either here or by a new goroutine, and never by neither.
func (f *follower) endStep(err error) (again bool) {
	defer f.progressed.Send()

	f.mu.Lock()
	defer f.mu.Unlock()

	f.status.counted = f.counts.built.Version
	f.status.err = err

	if err != nil || !f.status.behind() {
		f.status.stepStarted = time.Time{}
		return false
	}

	f.status.stepStarted = time.Now()

	return true
}

// replay adds the stored batches that the counter has not seen. If the counter cannot go on, because the settings
// have changed or events were erased, a new one counts the whole horizon, and the old one serves until it is done.
func (f *follower) replay(ctx context.Context) error {
	run := &replayRun{follower: f}
	if err := f.store.ReplayEvents(ctx, f.dataset, run.plan); err != nil {
		return err
	}

	f.countsMu.Lock()
	defer f.countsMu.Unlock()

	f.counts = *run.target
	f.counts.lastBatch = run.stream.LastBatch
	f.counts.built = store.Built{Version: run.stream.Data, At: run.stream.ChangedAt}
	if run.stream.Newest != nil {
		f.counts.counter.Advance(run.stream.Newest.Unix())
	}

	return nil
}

// A replayRun is one replay. The store calls its plan once, and then its addBatch for each batch.
type replayRun struct {
	follower *follower
	// stream is where the stored events stood when the replay began.
	stream store.Stream
	// target is what the batches are added to: the counts that are serving, or new ones that nobody reads yet.
	target        *counts
	targetServing bool
}

// plan picks the counts to add to, and tells the store which batches they need.
func (r *replayRun) plan(stream store.Stream) (store.Replay, error) {
	resolved, err := settings.Resolve(stream.Settings)
	if err != nil {
		return store.Replay{}, err
	}

	options := settings.CounterOptions(resolved.Events)
	serving := &r.follower.counts

	r.stream = stream
	r.targetServing = serving.counter != nil && serving.options == options && serving.epoch == stream.Epoch
	if r.targetServing {
		r.target = serving
	} else {
		r.target = &counts{counter: live.NewCounter(options), options: options, epoch: stream.Epoch}
	}

	wanted := store.Replay{After: r.target.lastBatch, Batch: r.addBatch}
	if stream.Newest != nil {
		wanted.Since = time.Unix(options.Start(stream.Newest.Unix()), 0)
	}

	return wanted, nil
}

func (r *replayRun) addBatch(batch *store.EventBatch) {
	if r.targetServing {
		r.follower.countsMu.Lock()
		defer r.follower.countsMu.Unlock()
	}

	for i, second := range batch.Seconds {
		r.target.counter.Add(batch.Users[i], batch.Items[i], second)
	}

	r.target.lastBatch = batch.Number
}
