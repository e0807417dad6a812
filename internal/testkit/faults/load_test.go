package faults

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/testkit/proctest"
)

// A load is the writers and a reader at work.
type load struct {
	// refused is closed once a write has not been acknowledged.
	refused chan struct{}
	stop    func()
}

// startLoad has each writer go on until a write of its is not acknowledged, which must be for one of the expected
// reasons. It returns when each has had an answer.
func (r *rig) startLoad(expected ...error) load {
	var (
		working, end = context.WithCancel(r.t.Context())
		servers      = slices.Clone(r.servers)
		refused      = make(chan struct{})
		refuse       = sync.OnceFunc(func() { close(refused) })
		workers      sync.WaitGroup
		firstAnswers sync.WaitGroup
	)

	for _, w := range r.writers {
		firstAnswers.Add(1)
		answered := sync.OnceFunc(firstAnswers.Done)
		workers.Go(func() {
			for n := 0; working.Err() == nil; n++ {
				// The writers slow down, so that a fault which takes long neither piles data up nor starves its own work.
				time.Sleep(poll * time.Duration(min(1+n, 40)))

				failures := r.sendNextWrite(w, servers, n > 0)
				answered()

				for _, err := range failures {
					assert.NoError(r.t, unless(err, expected...), w)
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
	workers.Go(func() { r.keepReading(working, servers, expected) })

	stop := func() {
		end()
		workers.Wait()
	}
	r.t.Cleanup(stop)

	firstAnswers.Wait()
	return load{refused: refused, stop: stop}
}

// sendNextWrite sends a writer's next write to all servers at once, where it must still count once.
// It returns each server's error.
func (r *rig) sendNextWrite(w *writer, servers []*proctest.Server, mayWait bool) []error {
	change := w.next()
	// A write that waits for its build is committed but unanswered for long, which gives a fault the time to come then.
	waits := mayWait && change.takesWait && w.random.IntN(3) == 0

	failures := make([]error, len(servers))
	var sending sync.WaitGroup
	for i, server := range servers {
		request := w.request(r.t.Context(), server.URL, change)
		if waits {
			request.URL.RawQuery += "&wait=true&timeout=1"
		}
		sending.Go(func() { _, failures[i] = send(request) })
	}
	sending.Wait()
	return failures
}

// keepReading asks the servers for lists until ctx ends.
func (r *rig) keepReading(ctx context.Context, servers []*proctest.Server, expected []error) {
	paths := []string{
		"own/users/u0/recommendations", "own/trending", "own/words", "own/top-restaurants", "own/settings",
		"shop/users/au0/for-you", "shop/scenarios/home/items?user=au0", "shop/scenarios/home/report",
	}
	for n := 0; ctx.Err() == nil; n++ {
		_, err := get(ctx, servers[n%len(servers)].URL+"/v1/datasets/"+paths[n%len(paths)])
		assert.NoError(r.t, unless(err, append(expected, context.Canceled)...))
		time.Sleep(2 * poll)
	}
}
