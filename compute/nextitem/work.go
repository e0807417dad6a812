package nextitem

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// pool runs parallel loops. What a loop computes must not depend on which worker takes which task.
type pool struct {
	ctx     context.Context
	workers int
}

// each calls do once for each task, unless the context ends first. The worker's number lets do choose scratch space.
// If do panics, each panics in turn on the caller's goroutine, where that can be recovered.
func (p pool) each(tasks int, do func(worker, task int)) error {
	var (
		next     atomic.Int64
		panicked atomic.Pointer[string]
		group    sync.WaitGroup
	)
	chunk := min(max(tasks/(p.workers*16), 1), 32)

	for worker := range min(p.workers, tasks) {
		group.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
					next.Store(int64(tasks))
				}
			}()

			for p.ctx.Err() == nil {
				first := int(next.Add(int64(chunk))) - chunk
				if first >= tasks {
					return
				}
				for task := first; task < min(first+chunk, tasks); task++ {
					do(worker, task)
				}
			}
		})
	}
	group.Wait()

	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}

	return p.ctx.Err()
}

// mix is a hash of a number (the finalizer of SplitMix64), for choices that must be even and repeatable.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb

	return x ^ x>>31
}
