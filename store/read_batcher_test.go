package store

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// heldQuery is a query that answers when it is told to.
type heldQuery struct {
	users  []string
	answer chan struct{}
	ended  <-chan struct{}
}

func heldReads() (*readBatcher[ratingsOfMany], chan heldQuery) {
	sent := make(chan heldQuery, 10)
	reads := newReadBatcher[ratingsOfMany](nil)
	reads.concurrency = 1
	reads.query = func(ctx context.Context, _ string, users []string) (ratingsOfMany, error) {
		q := heldQuery{users: users, answer: make(chan struct{}), ended: ctx.Done()}
		sent <- q
		select {
		case <-q.answer:
		case <-ctx.Done():
		}
		all := make([][]Rating, len(users))
		for i, user := range users {
			all[i] = []Rating{{Item: "of " + user}}
		}
		return ratingsOfMany{ratings: all}, ctx.Err()
	}
	return reads, sent
}

func ask(ctx context.Context, t *testing.T, reads *readBatcher[ratingsOfMany], dataset, user string) {
	t.Helper()
	go func() {
		_, ratings, err := sharedRatingsOf(ctx, reads, dataset, user)
		if assert.Equal(t, ctx.Err(), err) && err == nil {
			assert.Equal(t, []Rating{{Item: "of " + user}}, ratings)
		}
	}()
	synctest.Wait()
}

func TestReadsShareOnlyAQueryThatIsStillToBeSent(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		reads, sent := heldReads()
		leaving, leave := context.WithCancel(t.Context())
		ask(t.Context(), t, reads, "shop", "a")
		ask(leaving, t, reads, "shop", "b")
		ask(t.Context(), t, reads, "shop", "a")
		ask(t.Context(), t, reads, "other", "c")
		require.Len(t, sent, 2)
		first, other := <-sent, <-sent
		assert.Equal(t, [][]string{{"a"}, {"c"}}, [][]string{first.users, other.users})

		leave()
		close(first.answer)
		second := <-sent
		assert.Equal(t, []string{"b", "a"}, second.users)
		close(second.answer)
		close(other.answer)
		synctest.Wait()
		assert.Empty(t, reads.running)
	})
}

func TestAQueryThatHangsHoldsUpNoOtherForLong(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		reads, sent := heldReads()
		leaving, leave := context.WithCancel(t.Context())
		ask(leaving, t, reads, "shop", "a")
		ask(t.Context(), t, reads, "shop", "b")
		started, hung, next := time.Now(), <-sent, <-sent
		assert.Equal(t, maxBatchDelay, time.Since(started))
		close(next.answer)

		leave()
		<-hung.ended
		synctest.Wait()
	})
}
