package events

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

// A recorderRig has a recorder whose commits take a millisecond of the test's fake time, or else until release is closed.
type recorderRig struct {
	*recorder
	release               chan struct{}
	failure               error
	stored, commits, lost atomic.Int64
}

func newRecorderRig() *recorderRig {
	r := &recorderRig{}
	commit := func(_ context.Context, uploads []store.EventsUpload) ([]store.EventsReceipt, error) {
		time.Sleep(time.Millisecond)
		if r.release != nil {
			<-r.release
		}
		if r.failure != nil {
			return nil, r.failure
		}

		r.commits.Add(1)
		r.stored.Add(int64(len(uploads)))
		return make([]store.EventsReceipt, len(uploads)), nil
	}

	r.recorder = newRecorder(newCommitter(commit), func(error) { r.lost.Add(1) })
	return r
}

func (r *recorderRig) recordOne(t *testing.T) string {
	t.Helper()
	note, err := r.record(t.Context(), uploadWithKey(""), 10)
	assert.NoError(t, err)
	return note
}

// atOnce records so many lists, and returns how often each note came.
func (r *recorderRig) atOnce(t *testing.T, lists int) map[string]int {
	t.Helper()

	var (
		requests sync.WaitGroup
		mu       sync.Mutex
		notes    = map[string]int{}
	)
	for range lists {
		requests.Go(func() {
			note := r.recordOne(t)

			mu.Lock()
			defer mu.Unlock()
			notes[note]++
		})
	}

	requests.Wait()
	return notes
}

func TestAnAnswerWaitsForItsCommitExceptUnderHeavyTraffic(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		r := newRecorderRig()
		const light = heavyTraffic - 1

		assert.Equal(t, map[string]int{"": light}, r.atOnce(t, light))
		require.EqualValues(t, light, r.stored.Load())

		commits := r.commits.Load()
		for range 20 {
			assert.Empty(t, r.recordOne(t))
			time.Sleep(2 * time.Millisecond)
		}
		assert.EqualValues(t, light, r.stored.Load())

		r.await(t.Context(), "tv")
		assert.EqualValues(t, light+20, r.stored.Load())
		assert.Equal(t, commits+1, r.commits.Load())

		time.Sleep(2 * time.Second)
		r.recordOne(t)
		assert.EqualValues(t, light+21, r.stored.Load(), "the traffic is light again")

		synctest.Wait()
		assert.Empty(t, r.newest)
	})
}

func TestAShutdownWaitsForWhatHasBeenRecorded(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		r := newRecorderRig()
		r.atOnce(t, heavyTraffic-1)
		r.recordOne(t)
		require.EqualValues(t, heavyTraffic-1, r.stored.Load())

		r.drain()
		assert.EqualValues(t, heavyTraffic, r.stored.Load())

		r.recordOne(t)
		assert.EqualValues(t, heavyTraffic+1, r.stored.Load())
	})
}

func TestListsAreAnsweredBehindALongWriteAndSayWhatBecameOfTheirImpressions(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		r := newRecorderRig()
		r.release = make(chan struct{})

		assert.Equal(t, queuedNote, r.recordOne(t))
		assert.Equal(t, map[string]int{queuedNote: 900}, r.atOnce(t, 900))
		assert.Equal(t, map[string]int{queuedNote: 600, fullNote: 300}, r.atOnce(t, 900))

		order := &pendingUpload{upload: uploadWithKey(""), done: make(chan struct{})}
		require.NoError(t, r.committer.start(t.Context(), order))

		close(r.release)
		<-order.done
		assert.EqualValues(t, 2+maxQueuedLists, r.stored.Load())
		assert.EqualValues(t, 300, r.lost.Load())
	})
}

func TestAFailedCommitIsReportedAndCounted(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		r := newRecorderRig()
		r.failure = errors.New("the database is away")

		_, err := r.record(t.Context(), uploadWithKey(""), 10)
		require.ErrorIs(t, err, r.failure)

		synctest.Wait()
		assert.EqualValues(t, 1, r.lost.Load())
	})
}
