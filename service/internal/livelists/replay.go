package livelists

import (
	"context"
	"errors"
	"time"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

const (
	// countSlice is about how long events are added before reads get their turn and the context is looked at. The clock
	// is read every eventsPerCheck events.
	countSlice     = 10 * time.Millisecond
	eventsPerCheck = 16

	// watchInterval is how often a long replay checks that its dataset and its settings are still there.
	watchInterval = 250 * time.Millisecond
)

var errSettingsChanged = errors.New("the settings changed during the count")

// step counts the events that are new. Then, for as long as no more have come, it subtracts expired baskets from the
// counter, a little at a time so that reads get their turn.
//
// If the counter cannot go on, because the settings have changed or events were erased, a new one counts the whole
// horizon. The old one serves until that is done, if the two fit in memory together.
func (f *follower) step(ctx context.Context) error {
	runCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	run := &replayRun{follower: f, ctx: runCtx, stop: stop, started: time.Now()}
	defer run.releaseUnused()

	err := run.replay()
	if err == nil {
		f.announceCounted()
		err = run.tidy()
	}

	if err != nil {
		err = run.withEstimate(ctx, err)
		run.recordFailure(err)
	}

	return err
}

// A replayRun is one step of a follower. The store calls its plan once, and then its addBatch for each batch. It is
// also the counter's live.Supervisor. Neither kind of call brings a context, so it holds the step's.
type replayRun struct {
	follower *follower
	ctx      context.Context
	// stop ends the replay, with the error to return.
	stop    context.CancelCauseFunc
	started time.Time

	// stream is where the stored events stood when the replay began.
	stream store.Stream
	// target is what the batches are added to: the counts that are serving, or new ones that nobody reads yet.
	target *counts
	// newestAdded is the latest second among the events that this run has given the counter.
	newestAdded int64
	// batchBytes is what reading the current batch has taken.
	batchBytes int
	// collectedAt is the counter's size when the run began, or last had the garbage collected.
	collectedAt int
	// watchTimer, unless nil, starts watch.
	watchTimer *time.Timer
}

func (r *replayRun) targetServing() bool { return r.target == &r.follower.counts }

// replay adds the stored batches that the counter has not seen, and has it serve.
func (r *replayRun) replay() error {
	f := r.follower

	err := f.store.ReplayEvents(r.ctx, f.dataset, r.plan)
	if r.watchTimer != nil {
		r.watchTimer.Stop()
	}
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	if err != nil {
		return err
	}

	f.countsMu.Lock()
	defer f.countsMu.Unlock()

	if !r.targetServing() {
		f.counts.release()
		f.counts = *r.target
		r.target = &f.counts
	}

	f.counts.lastBatch = r.stream.LastBatch
	f.counts.built = store.Built{Version: r.stream.Data, At: r.stream.ChangedAt}
	if r.stream.Newest != nil {
		f.counts.counter.Advance(r.stream.Newest.Unix())
	}

	return nil
}

// plan picks the counts to add to, and tells the store which batches they need.
func (r *replayRun) plan(stream store.Stream) (store.Replay, error) {
	options, err := countingOptionsOf(stream)
	if err != nil {
		return store.Replay{}, err
	}

	r.stream = stream
	if err := r.follower.repeatShortage(stream, options); err != nil {
		return store.Replay{}, err
	}

	serving := &r.follower.counts
	if serving.counter != nil && serving.options == options && serving.epoch == stream.Epoch && !serving.midBatch {
		r.target = serving
	} else {
		r.target = &counts{
			counter:     live.NewCounter(options.Options),
			reservation: r.follower.budget.NewReservation("Counting the events", countingRemedy),
			options:     options,
			epoch:       stream.Epoch,
		}
	}

	r.target.counter.Supervise(r)
	r.collectedAt = r.target.counter.Bytes()
	r.watchTimer = time.AfterFunc(watchInterval, func() { r.watch(options) })

	wanted := store.Replay{After: r.target.lastBatch, Batch: r.addBatch, NegativeTypes: options.negativeTypes.All()}
	if stream.Newest != nil {
		r.newestAdded = horizonStart(stream, options)
		wanted.Since = time.Unix(r.newestAdded, 0)
	}

	return wanted, nil
}

// countingOptions are the settings that decide the counts. Under others, the events must be counted afresh.
type countingOptions struct {
	live.Options
	negativeTypes settings.EventTypes
}

func countingOptionsOf(stream store.Stream) (countingOptions, error) {
	resolved, err := settings.Resolve(stream.Settings)
	if err != nil {
		return countingOptions{}, err
	}

	return countingOptions{Options: settings.CounterOptions(resolved.Events), negativeTypes: resolved.Events.NegativeTypes}, nil
}

// watch stops the run if its dataset is deleted or is given other options, through any server. An erasure does not
// stop it, or a steady stream of those would keep any count from ending.
func (r *replayRun) watch(options countingOptions) {
	f := r.follower

	for r.ctx.Err() == nil {
		// An outage fails the replay by itself.
		streams, err := f.store.Streams(r.ctx, []int64{f.dataset})
		if err == nil {
			r.stopIfOutdated(streams, options)
		}

		select {
		case <-r.ctx.Done():
		case <-time.After(watchInterval):
		}
	}
}

func (r *replayRun) stopIfOutdated(streams []store.Stream, options countingOptions) {
	if len(streams) == 0 {
		r.stop(store.ErrNoDataset)
		return
	}

	if current, err := countingOptionsOf(streams[0]); err == nil && current != options {
		r.stop(errSettingsChanged)
	}
}

func (r *replayRun) addBatch(batch *store.EventBatch) {
	if err := r.reserveForBatch(batch); err != nil {
		r.stop(err)
		return
	}

	for next := 0; next < len(batch.Seconds) && r.ctx.Err() == nil; {
		next = r.addSome(batch, next)

		if err := r.target.counter.Err(); err != nil {
			r.stop(err)
		}
	}
}

// addSome adds a batch's events from an index on, for one slice of time. It returns the index to go on from.
func (r *replayRun) addSome(batch *store.EventBatch, next int) int {
	if r.targetServing() {
		r.follower.countsMu.Lock()
		defer r.follower.countsMu.Unlock()
	}

	r.target.midBatch = true
	started := time.Now()

	for ; next < len(batch.Seconds); next++ {
		r.target.counter.Add(batch.Users[next], batch.Items[next], batch.Seconds[next])
		r.newestAdded = max(r.newestAdded, batch.Seconds[next])

		if next%eventsPerCheck == 0 && next+1 < len(batch.Seconds) && time.Since(started) > countSlice {
			return next + 1
		}
	}

	r.target.midBatch = false
	r.target.lastBatch = batch.Number

	return next
}

// tidy subtracts expired baskets until there are none, or new events have come.
func (r *replayRun) tidy() error {
	for more := true; more && r.ctx.Err() == nil; {
		if status := r.follower.currentStatus(); status.behind() {
			break
		}

		more = r.tidySome()
	}

	return r.target.counter.Err()
}

func (r *replayRun) tidySome() (more bool) {
	r.follower.countsMu.Lock()
	defer r.follower.countsMu.Unlock()

	return r.target.counter.Tidy()
}

// recordFailure drops the counts that a failure leaves of no use, and remembers it if it was for lack of memory.
func (r *replayRun) recordFailure(err error) {
	if r.target == nil {
		return // Nothing was counted.
	}

	short, isShortage := errors.AsType[*memory.ShortageError](err)
	broken := r.target.counter.Err() != nil

	// Counts that only could not begin a batch, while other work had the memory, can serve and go on later.
	if isShortage && short.Temporary && r.targetServing() && !broken {
		return
	}

	if isShortage {
		r.rememberShortage(short)
	}
	if isShortage || broken && r.targetServing() {
		r.follower.dropCounts()
	}
}
