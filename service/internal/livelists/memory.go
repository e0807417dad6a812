package livelists

import (
	"context"
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/store"
)

const (
	countingRemedy = "Lower events.max_basket or events.horizon_seconds"
	snapshotRemedy = "Raise events.min_support, lower events.max_basket or events.horizon_seconds"

	// spareShare is the part of its size that a counter keeps reserved beyond it, so as seldom to ask for more.
	spareShare = 16
	// rowEventBytes is what an event takes in a batch that has been read, beside its two IDs.
	rowEventBytes = 80
	// countedEventBytes is what an ordinary event adds to a counter.
	countedEventBytes = 128

	// largeCounts is the size from which a count does not leave its garbage to the collector's own pace. Growing tables
	// leave as much garbage as they take, so the heap would double before it was collected.
	largeCounts = 128 << 20
	// collectShare is the part of its size by which a large counter grows between two collections.
	collectShare = 8

	// besideTimeout is how long a recount waits for memory before the old counts are dropped to make room.
	besideTimeout = 100 * time.Millisecond

	// A count that did not fit is tried again after at least that many times as long as it took: if other work had
	// the memory, if a part of its events has expired, and if nothing has changed that is likely to help.
	busyBackOffFactor     = 2
	expiryBackOffFactor   = 20
	hopelessBackOffFactor = 200

	minBusyBackOff     = time.Second
	minHopelessBackOff = 15 * time.Minute
)

// Err implements live.Supervisor. The error is for the reads that find the counter stopped.
func (r *replayRun) Err() error {
	if r.ctx.Err() != nil {
		return errStillReplaying
	}

	return nil
}

// Reserve implements live.Supervisor.
func (r *replayRun) Reserve(bytes int) (allowed int, err error) {
	reservation := r.target.reservation

	if needed := int64(bytes + r.batchBytes); needed > reservation.Bytes() {
		err := r.grow(needed)
		if err != nil && r.ctx.Err() != nil {
			return 0, errStillReplaying
		}
		if err != nil {
			return 0, err
		}
	}

	return int(reservation.Bytes()) - r.batchBytes, nil
}

// reserveForBatch reserves what an ordinary batch needs, before the counter is locked. So reads seldom wait for memory
// with it, and a refusal leaves the counts whole.
func (r *replayRun) reserveForBatch(batch *store.EventBatch) error {
	r.batchBytes = len(batch.Seconds) * rowEventBytes
	for i := range batch.Seconds {
		r.batchBytes += len(batch.Users[i]) + len(batch.Items[i])
	}

	r.collectIfGrown()

	counter := r.target.counter
	counter.Supervise(r) // What it was allowed did not count this batch.

	_, err := r.Reserve(counter.Needs() + len(batch.Seconds)*countedEventBytes)

	return err
}

// collectIfGrown runs the garbage collector if a large counter has grown much since this run last did.
func (r *replayRun) collectIfGrown() {
	used := r.target.counter.Bytes()
	if used >= largeCounts && used > r.collectedAt+r.collectedAt/collectShare {
		runtime.GC()
		r.collectedAt = used
	}
}

// grow makes the target's reservation at least that many bytes.
func (r *replayRun) grow(needed int64) error {
	f := r.follower
	reservation := r.target.reservation
	largest := f.budget.Largest()

	wanted := max(needed, min(needed+needed/(2*spareShare), largest))

	// Old and new counts together get no more than one piece of work may take.
	if !r.targetServing() && f.counts.counter != nil {
		ctx, cancel := context.WithTimeout(r.ctx, besideTimeout)
		defer cancel()

		if f.counts.reservation.Bytes()+wanted <= largest && reservation.Resize(ctx, wanted) == nil {
			return nil
		}
		if err := r.ctx.Err(); err != nil {
			return err
		}

		f.dropCounts()
	}

	return reservation.Resize(r.ctx, wanted)
}

// releaseUnused gives back what the run reserved beyond the counts that serve after it.
func (r *replayRun) releaseUnused() {
	if r.target == nil {
		return
	}

	if counter := r.target.counter; counter != nil && r.targetServing() {
		counter.Supervise(nil)

		used := int64(counter.Bytes())
		r.target.reservation.TryResize(min(used+used/spareShare, r.target.reservation.Bytes()))

		return
	}

	r.target.release()
	r.target = nil

	// An idle server would not collect for minutes, and then return the memory only slowly.
	if r.collectedAt >= largeCounts {
		debug.FreeOSMemory()
	}
}

// withEstimate returns the error that ended the run. If the counts can never fit, it adds how far they had come.
func (r *replayRun) withEstimate(ctx context.Context, cause error) error {
	short, isShortage := errors.AsType[*memory.ShortageError](cause)
	if !isShortage || short.Temporary || r.target == nil {
		return cause
	}

	since := time.Unix(horizonStart(r.stream, r.target.options), 0)
	all, err := r.follower.store.CountReplay(ctx, r.follower.dataset, since)
	if err != nil || all == 0 {
		return cause // It is clear enough without the estimate.
	}

	return short.Partway(float64(r.target.counter.Size().Events) / float64(all))
}

// A shortage is a count that did not fit in memory. It is remembered so that it is not repeated for every read and
// every new event.
type shortage struct {
	err error
	// version is the newest input version that is known to be no better.
	version int64
	retryAt time.Time

	// The rest describes the count.
	options countingOptions
	epoch   int64
	// The events that did not fit were from start to newest, in Unix seconds.
	start, newest int64
	endedAt       time.Time
	took          time.Duration
}

// holdsFor reports whether counting that version now would only fail again.
func (s shortage) holdsFor(version int64) bool {
	return s.err != nil && version <= s.version && time.Now().Before(s.retryAt)
}

// carriedTo returns the shortage as it applies to a later state of its stream, which is not at all if the settings have
// changed, if events were erased, or if all that did not fit have expired.
func (s shortage) carriedTo(stream store.Stream, options countingOptions) shortage {
	start := horizonStart(stream, options)
	if options != s.options || stream.Epoch != s.epoch || start > s.newest {
		return shortage{}
	}

	s.version = stream.Data
	if afterExpiry := s.endedAt.Add(expiryBackOffFactor * s.took); start > s.start && afterExpiry.Before(s.retryAt) {
		s.retryAt = afterExpiry
	}

	return s
}

// horizonStart returns the first second that counts.
func horizonStart(stream store.Stream, options countingOptions) int64 {
	if stream.Newest == nil {
		return math.MinInt64
	}

	return options.Start(stream.Newest.Unix())
}

// repeatShortage returns the error of the last count that did not fit, unless another is worth trying.
func (f *follower) repeatShortage(stream store.Stream, options countingOptions) error {
	f.mu.Lock()
	defer f.mu.Unlock()

	carried := f.status.shortage.carriedTo(stream, options)
	if !carried.holdsFor(stream.Data) {
		carried = shortage{}
	}
	f.status.shortage = carried

	return carried.err
}

func (r *replayRun) rememberShortage(err *memory.ShortageError) {
	f := r.follower
	took := time.Since(r.started)

	backOff := max(hopelessBackOffFactor*took, minHopelessBackOff)
	if err.Temporary {
		backOff = max(busyBackOffFactor*took, minBusyBackOff)
	}

	f.log.WarnContext(r.ctx, "a dataset's live counts do not fit in memory", "dataset", r.stream.Dataset, "error", err)

	failed := shortage{
		err:     err,
		version: r.stream.Data,
		retryAt: time.Now().Add(backOff),
		options: r.target.options,
		epoch:   r.stream.Epoch,
		start:   horizonStart(r.stream, r.target.options),
		newest:  r.newestAdded,
		endedAt: time.Now(),
		took:    took,
	}
	f.updateStatus(func(s *status) { s.shortage = failed })
}
