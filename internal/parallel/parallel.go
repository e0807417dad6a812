// Package parallel spreads a loop over several goroutines.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Loop is a loop over independent tasks, which are numbered from 0.
type Loop struct {
	Tasks int
	// ChunkSize is how many consecutive tasks a worker takes at a time. Each chunk starts at a multiple of it.
	ChunkSize int
	Workers   int
}

// Run processes every chunk once, unless ctx ends first. Each goroutine calls newWorker with its own number, for a
// function that does the tasks from first up to end. It then takes a chunk at a time until none are left.
//
// If a worker panics, Run panics in turn on the caller's goroutine, where that can be recovered.
func (l Loop) Run(ctx context.Context, newWorker func(worker int) func(first, end int)) error {
	running := &runningLoop{Loop: l}

	var group sync.WaitGroup
	for worker := range l.Workers {
		group.Go(func() {
			defer running.stopOnPanic()
			running.work(ctx, newWorker(worker))
		})
	}
	group.Wait()

	if cause := running.panicked.Load(); cause != nil {
		panic(*cause)
	}

	return ctx.Err()
}

// runningLoop is the state that the workers of a loop share.
type runningLoop struct {
	Loop
	next     atomic.Int64           // the first task that no worker has taken
	panicked atomic.Pointer[string] // a worker's panic, with its stack
}

// work processes chunks until there are none left or ctx ends.
func (l *runningLoop) work(ctx context.Context, process func(first, end int)) {
	tasks, size := int64(l.Tasks), int64(l.ChunkSize)

	for ctx.Err() == nil {
		first := l.next.Add(size) - size
		if first >= tasks {
			return
		}

		process(int(first), int(min(first+size, tasks)))
	}
}

// stopOnPanic, when deferred, records a worker's panic and leaves no more chunks for the other workers.
func (l *runningLoop) stopOnPanic() {
	if cause := recover(); cause != nil {
		l.panicked.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
		l.next.Store(int64(l.Tasks))
	}
}
