package events

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

func uploadWithKey(key string) store.EventsUpload {
	return store.EventsUpload{Upload: store.Upload{Dataset: "tv", Key: key}}
}

func TestUploadsThatArriveDuringACommitShareTheNextButARetryWaitsForItsOriginal(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		var committed [][]string
		release := make(chan struct{})

		c := newCommitter(func(_ context.Context, uploads []store.EventsUpload) ([]store.EventsReceipt, error) {
			<-release
			committed = append(committed, sliceutil.Map(uploads, func(u store.EventsUpload) string { return u.Key }))

			return make([]store.EventsReceipt, len(uploads)), nil
		})

		var requests sync.WaitGroup
		for _, key := range []string{"first", "a", "", "a", "", "b"} {
			requests.Go(func() {
				_, err := c.put(t.Context(), uploadWithKey(key), 1)
				assert.NoError(t, err)
			})
			synctest.Wait()
		}

		close(release)
		requests.Wait()
		synctest.Wait()

		assert.Equal(t, [][]string{{"first"}, {"a", "", "", "b"}, {"a"}}, committed)
		assert.Empty(t, c.queues)
	})
}

func TestTheQueueOfEventsIsBoundedAndDropsWhoGivesUp(t *testing.T) {
	t.Parallel()

	c := newCommitter(nil)
	c.queues["tv"] = make([]*pendingUpload, maxQueuedUploads-1)

	gone, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := c.put(gone, uploadWithKey(""), 1)
	require.ErrorIs(t, err, context.Canceled)

	_, err = c.enqueue(&pendingUpload{upload: uploadWithKey("")})
	require.NoError(t, err)

	_, err = c.put(t.Context(), uploadWithKey(""), 1)
	require.Equal(t, problem.Unavailable, problem.Explain(err).Class)
}

func TestAPanicInASharedCommitFailsOnlyItsUploads(t *testing.T) {
	t.Parallel()

	c := newCommitter(func(context.Context, []store.EventsUpload) ([]store.EventsReceipt, error) { panic("boom") })

	for range 2 {
		_, err := c.put(t.Context(), uploadWithKey(""), 1)
		require.ErrorIs(t, err, panics.Err)
	}
}
