package compute

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// rowsPerChunk is how many consecutive rows a worker takes at a time. Each chunk starts at a multiple of it.
const rowsPerChunk = 32

// rowJob is a parallel loop over independent rows. It balances best when the costly rows come first.
type rowJob struct {
	rows     int
	workers  int                 // all cores unless positive
	cost     func(row int32) int // how much a row counts toward progress: positive, in any unit
	progress progress
}

// run processes every row once, unless ctx ends first. Each goroutine calls newWorker for a function with
// scratch space of its own, then takes a chunk of rows at a time until none are left.
//
// If a worker panics, run panics in turn on the caller's goroutine, where that can be recovered.
func (j rowJob) run(ctx context.Context, newWorker func() func(row int32)) error {
	running := &runningJob{rowJob: j}
	running.meter.report = j.progress
	for row := range int32(j.rows) {
		running.meter.total += int64(j.cost(row))
	}

	var group sync.WaitGroup
	for range j.goroutines() {
		group.Go(func() {
			defer running.stopOnPanic()
			running.work(ctx, newWorker())
		})
	}
	group.Wait()

	if cause := running.panicked.Load(); cause != nil {
		panic(*cause)
	}
	if err := ctx.Err(); err != nil {
		return err
	}

	j.progress.report(1)

	return nil
}

// goroutines returns how many workers to start, which is no more than there are chunks.
func (j rowJob) goroutines() int {
	workers := j.workers
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}

	return min(workers, (j.rows+rowsPerChunk-1)/rowsPerChunk)
}

// runningJob is the state that the workers of a job share.
type runningJob struct {
	rowJob
	nextRow  atomic.Int64 // the first row that no worker has taken
	meter    progressMeter
	panicked atomic.Pointer[string] // a worker's panic, with its stack
}

// work processes chunks until there are none left or ctx ends.
func (j *runningJob) work(ctx context.Context, process func(row int32)) {
	rows := int64(j.rows)
	for {
		first := j.nextRow.Add(rowsPerChunk) - rowsPerChunk
		if first >= rows {
			return
		}

		var cost int64
		for row := first; row < min(first+rowsPerChunk, rows); row++ {
			if ctx.Err() != nil {
				return
			}
			process(int32(row))
			cost += int64(j.cost(int32(row)))
		}
		j.meter.advance(cost)
	}
}

// stopOnPanic, when deferred, records a worker's panic and leaves no more chunks for the other workers.
func (j *runningJob) stopOnPanic() {
	if cause := recover(); cause != nil {
		j.panicked.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
		j.nextRow.Store(int64(j.rows))
	}
}
