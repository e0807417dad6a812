package faults

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
)

// A load is the writers and a reader at work.
type load struct {
	// refused is closed once a write has not been acknowledged.
	refused chan struct{}
	stop    func()
}

// startLoad has each writer go on until a write of its is not acknowledged, for one of the excused reasons.
// Every write goes to all servers at once, and must still count once. It returns when each has had an answer.
func (r *rig) startLoad(excused ...error) load {
	var (
		ctx          = r.t.Context()
		running, end = context.WithCancel(ctx)
		servers      = slices.Clone(r.servers)
		refused      = make(chan struct{})
		refuse       = sync.OnceFunc(func() { close(refused) })
		workers      sync.WaitGroup
		beginners    sync.WaitGroup
	)
	for _, w := range r.writers {
		beginners.Add(1)
		begun := sync.OnceFunc(beginners.Done)
		workers.Go(func() {
			for n := 0; running.Err() == nil; n++ {
				time.Sleep(poll)
				change, failures := w.next(), make([]error, len(servers))
				// One that waits for its build spends long committed and unanswered.
				waits := n > 0 && w.random.IntN(3) == 0
				var sending sync.WaitGroup
				for i, server := range servers {
					request := w.request(ctx, server.URL, change)
					if waits {
						request.URL.RawQuery += "&wait=true&timeout=1"
					}
					sending.Go(func() { _, failures[i] = send(request) })
				}
				sending.Wait()
				begun()
				for _, err := range failures {
					assert.NoError(r.t, unless(err, excused...), w)
				}
				if slices.Contains(failures, nil) {
					w.acknowledge()
					r.tally.add("writes acknowledged")
				}
				if errors.Join(failures...) != nil {
					refuse()
					return
				}
			}
		})
	}
	workers.Go(func() {
		paths := []string{"users/u0/recommendations", "trending", "words", "top-restaurants", "settings"}
		for n := 0; running.Err() == nil; n++ {
			_, err := get(running, servers[n%len(servers)].URL+"/v1/datasets/own/"+paths[n%len(paths)])
			assert.NoError(r.t, unless(err, append(excused, context.Canceled)...))
			time.Sleep(2 * poll)
		}
	})
	stop := func() {
		end()
		workers.Wait()
	}
	r.t.Cleanup(stop)
	beginners.Wait()
	return load{refused: refused, stop: stop}
}
