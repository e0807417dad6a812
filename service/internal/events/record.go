package events

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/store"
)

// A list is answered once its impressions are committed, with two exceptions, in which they stay queued for the next commit.
// One is a commit that does not come, as behind a long upload: that must not take a shop's pages down. The other is heavy
// traffic. Requests that wait can fill only small commits, and those cost several times what the lists do.
const (
	// recordTimeout is the longest that an answer waits for its commit.
	recordTimeout = time.Second
	// heavyTraffic is the lists a second on one server from which answers do not wait.
	heavyTraffic = 1000
	// maxUnawaitedRows bounds the memory of a list that is queued without its request.
	maxUnawaitedRows = 100
	// maxQueuedLists leaves room in a dataset's queue for uploads, such as those of orders.
	maxQueuedLists = maxQueuedUploads * 3 / 4
)

// These tell the caller of an answer that comes without its commit, other than under heavy traffic.
const (
	queuedNote = "Another write to the dataset's events is under way, so the impressions will be stored when that has ended."
	fullNote   = "Nothing was recorded, because too many writes are waiting for the dataset's events."
)

// Record stores the impressions of a list that the server has just made for one user. The token is nil unless one asked
// for the list. It returns a note for the answer, or "".
func (s *Service) Record(ctx context.Context, dataset string, impressions []store.Event, token *auth.Token) (note string, _ error) {
	// The commit may come after the answer, and must then bring back neither an erased user nor a deleted dataset.
	check := store.TokenCheckAt(impressions[0].User, impressions[0].Time)
	if token != nil {
		check = &store.TokenCheck{User: token.User, LastEnding: token.LastEnding}
	}

	upload := store.EventsUpload{Upload: store.Upload{Dataset: dataset}, Events: inMemory(impressions), NeedsNoJob: true, Token: check}

	note, err := s.recorder.record(ctx, upload, len(impressions))
	if errors.Is(err, store.ErrTokenEnded) && token == nil {
		return "Nothing was recorded, because the user has just been erased or merged.", nil
	}

	return note, err
}

// AwaitRecorded waits briefly for the commit of the impressions that this server has recorded for a dataset.
func (s *Service) AwaitRecorded(ctx context.Context, dataset string) { s.recorder.await(ctx, dataset) }

// Drain has every later answer wait for its commit, and itself waits briefly for that of the earlier ones.
func (s *Service) Drain() { s.recorder.drain() }

// A recorder decides whether a list waits for the commit of its impressions.
type recorder struct {
	committer *committer
	// lost is told of each list that is not stored, for a cause that its caller may never hear of.
	lost func(error)

	mu sync.Mutex
	// lists counts those of the present second, which is in Unix time, and listsBefore those of the one before.
	second             int64
	lists, listsBefore int
	isDraining         bool
	// newest has each dataset's last list, until that is committed. The earlier ones are committed no later.
	newest map[string]*pendingUpload
}

func newRecorder(c *committer, lost func(error)) *recorder {
	return &recorder{committer: c, lost: lost, newest: map[string]*pendingUpload{}}
}

func (r *recorder) record(ctx context.Context, upload store.EventsUpload, rows int) (note string, _ error) {
	if rows > maxUnawaitedRows {
		_, err := r.committer.put(ctx, upload, rows)
		return "", err
	}

	pending, err := r.enqueue(ctx, upload)
	if err != nil {
		r.lost(err)
		return fullNote, nil
	}
	if pending.isUnawaited {
		return "", nil
	}

	if !pending.endsWithin(ctx, recordTimeout) {
		return queuedNote, nil
	}

	return "", pending.err
}

func (r *recorder) enqueue(ctx context.Context, upload store.EventsUpload) (*pendingUpload, error) {
	r.mu.Lock()
	defer r.mu.Unlock()

	queued := r.committer.queueLength(upload.Dataset)
	if queued >= maxQueuedLists {
		return nil, errQueueFull
	}

	// Where commits fall behind, requests wait for them again, which slows the callers down before the queue is full.
	isHeavy := r.countList(time.Now()) >= heavyTraffic
	keepsUp := queued < maxQueuedUploads/2

	pending := &pendingUpload{upload: upload, done: make(chan struct{}), isUnawaited: isHeavy && keepsUp && !r.isDraining}
	pending.ended = func() { r.noteEnd(pending) }

	if err := r.committer.start(ctx, pending); err != nil {
		return nil, err
	}
	r.newest[upload.Dataset] = pending

	return pending, nil
}

// countList counts a list, and returns the number of lists in this second or in the one before, whichever is larger.
func (r *recorder) countList(now time.Time) int {
	switch now.Unix() {
	case r.second:
	case r.second + 1:
		r.listsBefore, r.lists = r.lists, 0
	default:
		r.listsBefore, r.lists = 0, 0
	}

	r.second = now.Unix()
	r.lists++

	return max(r.lists, r.listsBefore)
}

func (r *recorder) noteEnd(pending *pendingUpload) {
	if pending.err != nil && !errors.Is(pending.err, store.ErrTokenEnded) {
		r.lost(pending.err)
	}

	r.mu.Lock()
	defer r.mu.Unlock()

	dataset := pending.upload.Dataset
	if r.newest[dataset] == pending {
		delete(r.newest, dataset)
	}
}

func (r *recorder) await(ctx context.Context, dataset string) {
	r.mu.Lock()
	newest := r.newest[dataset]
	r.mu.Unlock()

	if newest != nil {
		newest.endsWithin(ctx, recordTimeout)
	}
}

func (r *recorder) drain() {
	const timeout = 5 * time.Second

	r.mu.Lock()
	r.isDraining = true
	all := slices.Collect(maps.Values(r.newest))
	r.mu.Unlock()

	deadline := time.Now().Add(timeout)
	for _, pending := range all {
		pending.endsWithin(context.Background(), time.Until(deadline))
	}
}
