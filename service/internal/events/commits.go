package events

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

const (
	// maxSmallEvents is the size up to which an upload may share its commit.
	maxSmallEvents      = 10_000
	maxUploadsPerCommit = 500
	// maxQueuedUploads bounds a dataset's queue, whose uploads are held in memory.
	maxQueuedUploads = 4 * maxUploadsPerCommit
	commitTimeout    = 5 * time.Minute
	// gatherTime is how long uploads that nobody waits for gather before their commit.
	gatherTime = 50 * time.Millisecond
)

var errQueueFull = problem.Errorf(problem.Unavailable, "too_many_uploads",
	"%d uploads of events are waiting for this dataset, so this one was not stored. "+
		"Try again shortly, with more events in each upload.", maxQueuedUploads)

// commit stores uploads to one dataset in one transaction, and returns a receipt for each.
func (s *Service) commit(ctx context.Context, uploads []store.EventsUpload) ([]store.EventsReceipt, error) {
	receipts, err := s.store.PutEvents(ctx, store.EventsCommit{Uploads: uploads, Bounds: settings.EventBounds})
	if err != nil {
		return nil, err
	}

	s.commits.Inc()
	for _, receipt := range receipts {
		if !receipt.KeyReused {
			s.lateEvents.Add(float64(receipt.Late))
		}
	}

	return receipts, nil
}

type commitFunc func(context.Context, []store.EventsUpload) ([]store.EventsReceipt, error)

// A committer does group commit: the small uploads that arrive while one transaction is under way are all stored by
// the next. An upload that arrives alone never waits for others.
type committer struct {
	commit commitFunc

	mu sync.Mutex
	// queues has an entry, which may be empty, for each dataset whose commitQueued is running.
	queues map[string][]*pendingUpload
}

func newCommitter(commit commitFunc) *committer {
	return &committer{commit: commit, queues: map[string][]*pendingUpload{}}
}

// A pendingUpload is an upload whose commit has not ended. Its receipt and err are set before done is closed.
type pendingUpload struct {
	upload store.EventsUpload
	// isUnawaited says that no request waits for it.
	isUnawaited bool
	// ended, unless nil, is called once it has its outcome.
	ended func()

	done    chan struct{}
	receipt store.Receipt
	err     error
}

// endsWithin waits for the upload's outcome, and reports whether that came in time.
func (p *pendingUpload) endsWithin(ctx context.Context, timeout time.Duration) bool {
	select {
	case <-p.done:
		return true
	case <-time.After(timeout):
		return false
	case <-ctx.Done():
		return false
	}
}

// put stores an upload of so many events, and returns once it is committed.
func (c *committer) put(ctx context.Context, upload store.EventsUpload, events int) (store.Receipt, error) {
	pending := &pendingUpload{upload: upload, done: make(chan struct{})}

	if upload.Replace || events > maxSmallEvents {
		c.commitTogether(ctx, []*pendingUpload{pending})

		return pending.receipt, pending.err
	}

	if err := c.start(ctx, pending); err != nil {
		return store.Receipt{}, err
	}

	select {
	case <-pending.done:
	case <-ctx.Done():
		if c.withdraw(pending) {
			return store.Receipt{}, ctx.Err()
		}

		// A commit is reading this upload's events, which the caller frees on return.
		<-pending.done
	}

	return pending.receipt, pending.err
}

// start has an upload stored by its dataset's next commit.
func (c *committer) start(ctx context.Context, pending *pendingUpload) error {
	first, err := c.enqueue(pending)
	if first {
		// The goroutine goes on to commit other requests' uploads, so it must not end with this request.
		go c.commitQueued(context.WithoutCancel(ctx), pending.upload.Dataset)
	}

	return err
}

func (c *committer) queueLength(dataset string) int {
	c.mu.Lock()
	defer c.mu.Unlock()

	return len(c.queues[dataset])
}

// canGather reports whether a dataset's next commit has room for more uploads, and nobody waits for those that it has.
func (c *committer) canGather(dataset string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()

	queue := c.queues[dataset]
	isAwaited := slices.ContainsFunc(queue, func(pending *pendingUpload) bool { return !pending.isUnawaited })

	return len(queue) > 0 && len(queue) < maxUploadsPerCommit/2 && !isAwaited
}

// enqueue adds an upload to its dataset's queue, and reports whether the caller must start commitQueued.
func (c *committer) enqueue(pending *pendingUpload) (first bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	dataset := pending.upload.Dataset

	queue, running := c.queues[dataset]
	if len(queue) >= maxQueuedUploads {
		return false, errQueueFull
	}

	c.queues[dataset] = append(queue, pending)

	return !running, nil
}

// withdraw takes an upload out of its queue. It reports false if a commit has taken it already.
func (c *committer) withdraw(pending *pendingUpload) bool {
	c.mu.Lock()
	defer c.mu.Unlock()

	dataset := pending.upload.Dataset

	i := slices.Index(c.queues[dataset], pending)
	if i < 0 {
		return false
	}

	c.queues[dataset] = slices.Delete(c.queues[dataset], i, i+1)

	return true
}

// commitQueued commits a dataset's queued uploads until none are left.
func (c *committer) commitQueued(ctx context.Context, dataset string) {
	for {
		if c.canGather(dataset) {
			time.Sleep(gatherTime)
		}

		batch := c.takeBatch(dataset)
		if len(batch) == 0 {
			return
		}

		commitCtx, cancel := context.WithTimeout(ctx, commitTimeout)
		c.commitTogether(commitCtx, batch)
		cancel()
	}
}

// takeBatch takes the uploads for the next commit. If there are none it removes the queue, so that the next upload
// starts commitQueued again.
//
// Two uploads with one idempotency key never share a commit: the store recognizes a retry only once the original
// has been committed.
func (c *committer) takeBatch(dataset string) []*pendingUpload {
	c.mu.Lock()
	defer c.mu.Unlock()

	var batch, left []*pendingUpload
	keysInBatch := map[string]bool{}

	for _, pending := range c.queues[dataset] {
		key := pending.upload.Key
		if len(batch) == maxUploadsPerCommit || keysInBatch[key] {
			left = append(left, pending)
			continue
		}

		batch = append(batch, pending)
		if key != "" {
			keysInBatch[key] = true
		}
	}

	if len(batch) == 0 {
		delete(c.queues, dataset)
	} else {
		c.queues[dataset] = left
	}

	return batch
}

// commitTogether stores uploads in one transaction, and gives each its outcome.
func (c *committer) commitTogether(ctx context.Context, batch []*pendingUpload) {
	uploads := sliceutil.Map(batch, func(pending *pendingUpload) store.EventsUpload { return pending.upload })

	// This may be a goroutine of its own, where a panic would end the server.
	var receipts []store.EventsReceipt
	err := panics.Catch(func() (err error) {
		receipts, err = c.commit(ctx, uploads)
		return err
	})

	for i, pending := range batch {
		switch {
		case err != nil:
			pending.err = err
		case receipts[i].KeyReused:
			pending.err = store.ErrKeyReused
		case receipts[i].TokenEnded:
			pending.err = store.ErrTokenEnded
		default:
			pending.receipt = receipts[i].Receipt
		}

		close(pending.done)
		if pending.ended != nil {
			pending.ended()
		}
	}
}
