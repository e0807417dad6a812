package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

// fromToken returns an upload of one event by a token that was made before any ending.
func fromToken(user string) store.EventsUpload {
	return store.EventsUpload{
		Upload: store.Upload{Dataset: dataset},
		Events: rowsOf(store.Event{User: user, Item: "v1", Time: time.Unix(1e9, 0)}),
		Token:  &store.TokenCheck{User: user},
	}
}

func (s *server) putTogether(uploads ...store.EventsUpload) ([]store.EventsReceipt, error) {
	return s.PutEvents(s.t.Context(), store.EventsCommit{Uploads: uploads, Bounds: noBounds})
}

func TestOnlyTheEndedTokensOfASharedCommitAreDropped(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.putBatch(dataset, store.Event{User: "ann", Item: "v1", Time: time.Unix(1e9, 0)})
	_, err := s.Erase(t.Context(), store.Erasure{Dataset: dataset, User: "ann"})
	require.NoError(t, err)

	ended, lasting := fromToken("ann"), fromToken("bob")
	receipts, err := s.putTogether(ended, lasting)
	require.NoError(t, err)

	assert.Equal(t, []bool{true, false}, []bool{receipts[0].TokenEnded, receipts[1].TokenEnded})
	assert.Equal(t, []int64{0, 1}, []int64{receipts[0].Stored, receipts[1].Stored})
}

func TestATokenDoesNotBringBackADeletedDataset(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.putBatch(dataset, store.Event{User: "ann", Item: "v1", Time: time.Unix(1e9, 0)})
	_, err := s.DeleteDataset(t.Context(), dataset)
	require.NoError(t, err)

	_, err = s.putTogether(fromToken("ann"), fromToken("bob"))

	require.ErrorIs(t, err, store.ErrTokenEnded)
	s.assertEmpty()
}

func TestEndingsRiseThoughTheClockGoesBackAndExpireAfterTheirTokens(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour

	s := newServer(t)
	s.putBatch(dataset, store.Event{User: "ann", Item: "v1", Time: time.Unix(1e9, 0)})

	old, recent, ahead := time.Now().Add(-32*day).UnixMicro(), time.Now().Add(-30*day).UnixMicro(), time.Now().Add(day).UnixMicro()
	_, err := s.db.Exec(t.Context(), `INSERT INTO covisit.token_endings VALUES (1, $1), (2, $2), (3, $3)`, old, recent, ahead)
	require.NoError(t, err)

	_, err = s.EraseUsers(t.Context(), dataset, []string{"ann", "bob"}, false)
	require.NoError(t, err)
	require.NoError(t, s.ExpireTokenEndings(t.Context()))

	var numbers []int64
	require.NoError(t, s.TokenEndings(t.Context(), 0, func(_, number int64) error {
		numbers = append(numbers, number)
		return nil
	}))
	assert.Equal(t, []int64{recent, ahead, ahead + 1, ahead + 1}, numbers)
}
