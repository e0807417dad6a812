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

// A batchQuery answers the requests of several users at once. A request that is for no user has the ID "".
type batchQuery[Answer any] func(ctx context.Context, dataset string, users []string) (Answer, error)

// A readBatcher gathers the requests that arrive while a query is running into one batch, since a round trip costs far
// more than a row. A request never joins a batch that has been sent, so it sees all that was written before it came.
type readBatcher[Answer any] struct {
	query batchQuery[Answer]
	// concurrency is how many queries on one dataset run before further requests are batched.
	concurrency int

	mu sync.Mutex
	// running counts each dataset's queries that have been sent, and pending has its batch that has not.
	running map[string]int
	pending map[string]*readBatch[Answer]
}

// A readBatch is the requests that one query answers.
type readBatch[Answer any] struct {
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
	done   chan struct{}
	answer Answer
	err    error
}

func newReadBatcher[Answer any](query batchQuery[Answer]) *readBatcher[Answer] {
	return &readBatcher[Answer]{
		query:       query,
		concurrency: max(runtime.GOMAXPROCS(0)/2, 1),
		running:     map[string]int{},
		pending:     map[string]*readBatch[Answer]{},
	}
}

// ask returns the answer of the dataset's next query, and the user's index among those that it was for. Requests share
// the answer, and must change nothing of it but their own user's part.
func (r *readBatcher[Answer]) ask(ctx context.Context, dataset, user string) (answer Answer, index int, _ error) {
	batch, index := r.join(ctx, dataset, user)

	select {
	case <-batch.done:
		return batch.answer, index, batch.err
	case <-ctx.Done():
		r.leave(batch)
		return answer, 0, ctx.Err()
	}
}

// join adds a user to the dataset's pending batch, and sends that if it is full or need not wait.
// It returns the batch, and the user's index in it.
func (r *readBatcher[Answer]) join(ctx context.Context, dataset, user string) (*readBatch[Answer], int) {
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
func (r *readBatcher[Answer]) newBatch(ctx context.Context, dataset string) *readBatch[Answer] {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) //nolint:gosec // run or leave calls it.
	batch := &readBatch[Answer]{dataset: dataset, ctx: ctx, cancel: cancel, done: make(chan struct{})}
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
func (r *readBatcher[Answer]) leave(batch *readBatch[Answer]) {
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
func (r *readBatcher[Answer]) sendLocked(batch *readBatch[Answer]) {
	batch.timer.Stop()
	delete(r.pending, batch.dataset)
	r.running[batch.dataset]++
	go r.run(batch)
}

// run answers a batch, and then sends the one that has gathered meanwhile.
func (r *readBatcher[Answer]) run(batch *readBatch[Answer]) {
	defer batch.cancel()
	batch.err = panics.Catch(func() (err error) {
		batch.answer, err = r.query(batch.ctx, batch.dataset, batch.users)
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
