package nextitem

import (
	"context"

	"github.com/covisit/covisit/internal/parallel"
)

// pool runs parallel loops. What a loop computes must not depend on which worker takes which task.
type pool struct {
	ctx     context.Context
	workers int
}

// each calls do once for each task, unless the context ends first. The worker's number lets do choose scratch space.
func (p pool) each(tasks int, do func(worker, task int)) error {
	// A short loop gets small chunks, so that every worker has some.
	chunkSize := min(max(tasks/(p.workers*16), 1), 32)
	loop := parallel.Loop{Tasks: tasks, ChunkSize: chunkSize, Workers: min(p.workers, tasks)}

	return loop.Run(p.ctx, func(worker int) func(first, end int) {
		return func(first, end int) {
			for task := first; task < end; task++ {
				do(worker, task)
			}
		}
	})
}
