package store

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/covisit/covisit/internal/panics"
)

const (
	// maxBatchSize is the most users in one query.
	maxBatchSize = 64
	// maxBatchDelay is the longest that a batch waits for the queries before it, which may be on a dead connection.
	maxBatchDelay = 20 * time.Millisecond
)

// ratingsQuery reads several users' ratings, as Store.RatingsOfMany does.
type ratingsQuery func(ctx context.Context, dataset string, users []string) (Versions, [][]Rating, error)

// A readBatcher gathers the requests for users' ratings that arrive while a query is running into one batch, since
// a round trip costs far more than a row. A request never joins a batch that has been sent, so it sees all that was
// written before it came.
type readBatcher struct {
	query ratingsQuery
	// concurrency is how many queries on one dataset run before further requests are batched.
	concurrency int

	mu sync.Mutex
	// running counts each dataset's queries that have been sent, and pending has its batch that has not.
	running map[string]int
	pending map[string]*readBatch
}

// A readBatch is the requests that one query answers.
type readBatch struct {
	dataset string
	users   []string
	// waiters counts the requests that still want the answer. The last to give up cancels the query.
	waiters int

	// ctx is the query's. It belongs to no one request, since any of them may give up.
	ctx    context.Context
	cancel context.CancelFunc
	// timer sends the batch after maxBatchDelay.
	timer *time.Timer

	// done is closed once the other fields hold the answer.
	done     chan struct{}
	versions Versions
	ratings  [][]Rating
	err      error
}

func newReadBatcher(query ratingsQuery) *readBatcher {
	return &readBatcher{
		query:       query,
		concurrency: max(runtime.GOMAXPROCS(0)/2, 1),
		running:     map[string]int{},
		pending:     map[string]*readBatch{},
	}
}

// ratingsOf returns a user's ratings, and their versions, from the dataset's next query.
func (r *readBatcher) ratingsOf(ctx context.Context, dataset, user string) (Versions, []Rating, error) {
	batch, index := r.join(ctx, dataset, user)

	select {
	case <-batch.done:
	case <-ctx.Done():
		r.leave(batch)
		return Versions{}, nil, ctx.Err()
	}

	if batch.err != nil {
		return Versions{}, nil, batch.err
	}
	return batch.versions, batch.ratings[index], nil
}

// join adds a user to the dataset's pending batch, and sends that if it is full or need not wait.
// It returns the batch, and the user's index in it.
func (r *readBatcher) join(ctx context.Context, dataset, user string) (*readBatch, int) {
	r.mu.Lock()
	defer r.mu.Unlock()

	batch := r.pending[dataset]
	if batch == nil {
		batch = r.newBatch(ctx, dataset)
		r.pending[dataset] = batch
	}

	batch.users = append(batch.users, user)
	batch.waiters++

	if r.running[dataset] < r.concurrency || len(batch.users) == maxBatchSize {
		r.sendLocked(batch)
	}
	return batch, len(batch.users) - 1
}

// newBatch returns an empty batch, which is sent after maxBatchDelay if it is then still pending.
func (r *readBatcher) newBatch(ctx context.Context, dataset string) *readBatch {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	batch := &readBatch{dataset: dataset, ctx: ctx, cancel: cancel, done: make(chan struct{})}
	batch.timer = time.AfterFunc(maxBatchDelay, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.pending[dataset] == batch {
			r.sendLocked(batch)
		}
	})
	return batch
}

// leave takes a request that has given up out of a batch. If it was the last, the batch is dropped or interrupted.
func (r *readBatcher) leave(batch *readBatch) {
	r.mu.Lock()
	defer r.mu.Unlock()

	batch.waiters--
	if batch.waiters > 0 {
		return
	}

	batch.cancel()
	if r.pending[batch.dataset] == batch {
		delete(r.pending, batch.dataset)
	}
}

// sendLocked starts a pending batch's query. The caller holds mu.
func (r *readBatcher) sendLocked(batch *readBatch) {
	batch.timer.Stop()
	delete(r.pending, batch.dataset)
	r.running[batch.dataset]++
	go r.run(batch)
}

// run answers a batch, and then sends the one that has gathered meanwhile.
func (r *readBatcher) run(batch *readBatch) {
	defer batch.cancel()
	batch.err = panics.Catch(func() (err error) {
		batch.versions, batch.ratings, err = r.query(batch.ctx, batch.dataset, batch.users)
		return err
	})
	close(batch.done)

	r.mu.Lock()
	defer r.mu.Unlock()

	r.running[batch.dataset]--
	if r.running[batch.dataset] == 0 {
		delete(r.running, batch.dataset)
	}

	if next, ok := r.pending[batch.dataset]; ok {
		r.sendLocked(next)
	}
}
