package compute

import (
	"context"
	"runtime"

	"github.com/covisit/covisit/internal/parallel"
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
	meter := &progressMeter{report: j.progress}
	for row := range int32(j.rows) {
		meter.total += int64(j.cost(row))
	}

	loop := parallel.Loop{Tasks: j.rows, ChunkSize: rowsPerChunk, Workers: j.goroutines()}
	err := loop.Run(ctx, func(int) func(first, end int) {
		process := newWorker()

		return func(first, end int) {
			var cost int64
			for row := int32(first); row < int32(end); row++ {
				if ctx.Err() != nil {
					return
				}
				process(row)
				cost += int64(j.cost(row))
			}
			meter.advance(cost)
		}
	})
	if err != nil {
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
