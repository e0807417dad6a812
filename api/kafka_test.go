package api_test

import (
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

const (
	rewind      = shop + "/kafka/rewind"
	playsTopic  = `{"topic": "plays"}`
	goodMessage = `{"user": "ann", "item": "tea"}`
)

func playsFeed(t *testing.T, s *apitest.Server, reading service.Reading) *service.Feed {
	t.Helper()
	feed, err := s.Service.Feed(service.FeedOptions{Dataset: "shop", Topic: "plays", Reading: reading})
	require.NoError(t, err)
	return feed
}

func messagesFrom(offset int64, values ...string) []service.Message {
	messages := make([]service.Message, len(values))
	for i, value := range values {
		messages[i] = service.Message{Offset: offset + int64(i), Value: []byte(value)}
	}
	return messages
}

func describeShop(t *testing.T, s *apitest.Server) service.Dataset {
	t.Helper()
	return apitest.OK[service.Dataset](t, s.Get(t, shop))
}

func TestCorrectedFlagsReadATopicAgainAfterARewind(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	messages := messagesFrom(0, `{"who": "ann", "what": "tea", "id": "1"}`, `{"who": "bob", "what": "tea"}`)

	require.NoError(t, playsFeed(t, s, service.Reading{}).Store(t.Context(), messages))
	assert.Contains(t, describeShop(t, s).Warning, `"plays" is bad (2 in a row)`)
	assert.Contains(t, s.Get(t, "/v1/datasets").Body, "kafka/rewind")

	corrected := playsFeed(t, s, service.Reading{Columns: "user:who,item:what,id:id"})
	rewindAndCount := func() int64 {
		assert.JSONEq(t, playsTopic, s.Post(t, rewind, playsTopic).Is(t, 200).Body)
		require.NoError(t, corrected.Store(t.Context(), messages))
		return describeShop(t, s).Events.Rows
	}

	assert.EqualValues(t, 2, rewindAndCount())
	assert.Empty(t, describeShop(t, s).Warning)
	assert.EqualValues(t, 3, rewindAndCount(), "only the event with an ID is known to be a repeat")

	s.Delete(t, shop).Is(t, 204)
	assert.EqualValues(t, 2, rewindAndCount())
}

func TestAFewBadMessagesAfterAnEventAreNoCauseForAWarning(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	feed := playsFeed(t, s, service.Reading{})
	nineBad := slices.Repeat([]string{"no JSON"}, 9)
	messages := messagesFrom(0, slices.Concat(nineBad, []string{goodMessage}, nineBad)...)

	for range 2 { // A repeat counts nothing.
		require.NoError(t, feed.Store(t.Context(), messages))
		assert.Empty(t, describeShop(t, s).Warning)
	}

	// The second is a transaction's marker.
	require.NoError(t, feed.Store(t.Context(), messagesFrom(19, "no JSON", "")))
	assert.Contains(t, describeShop(t, s).Warning, "(10 in a row)")
}

func TestARewindOutlastsMessagesThatWereFetchedBeforeIt(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	feed := playsFeed(t, s, service.Reading{})
	state, err := feed.State(t.Context())
	require.NoError(t, err)
	reader := feed.InGeneration(state.Generation)
	require.NoError(t, reader.Store(t.Context(), messagesFrom(0, goodMessage)))

	// The lock stops a commit after it has written a new partition's offset, and the rewind then comes up behind it.
	blocker, err := s.SQL(t).Begin(t.Context())
	require.NoError(t, err)
	_, err = blocker.Exec(t.Context(), `SELECT FROM covisit.holdings FOR UPDATE`)
	require.NoError(t, err)

	observer := s.SQL(t)
	awaitBlocked := func(want int) {
		require.Eventually(t, func() bool {
			var blocked int
			err := observer.QueryRow(t.Context(), `
				SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&blocked)
			return err == nil && blocked == want
		}, time.Minute, 5*time.Millisecond)
	}

	var running sync.WaitGroup
	running.Go(func() {
		assert.NoError(t, reader.Store(t.Context(), []service.Message{{Partition: 1, Value: []byte(goodMessage)}}))
	})
	awaitBlocked(1)
	running.Go(func() { assert.NoError(t, s.Service.RewindTopic(t.Context(), "shop", "plays")) })
	awaitBlocked(2)
	require.NoError(t, blocker.Rollback(t.Context()))
	running.Wait()

	require.ErrorIs(t, reader.Store(t.Context(), messagesFrom(1, goodMessage)), service.ErrFeedRewound)

	offsets, err := feed.Offsets(t.Context())
	require.NoError(t, err)
	assert.Empty(t, offsets)
	assert.EqualValues(t, 2, describeShop(t, s).Events.Rows)
}

func TestOnlyATopicThatWasReadCanBeRewound(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Post(t, rewind, playsTopic).Fails(t, http.StatusNotFound, "dataset_not_found")

	s.Post(t, shop+"/items", "item\ntea\n").Is(t, 200)
	s.Post(t, rewind, playsTopic).Fails(t, http.StatusNotFound, "topic_not_found")

	require.NoError(t, playsFeed(t, s, service.Reading{}).Store(t.Context(), messagesFrom(0, goodMessage)))
	assert.Contains(t, s.Post(t, rewind, `{"topic": "play"}`).Fails(t, http.StatusNotFound, "topic_not_found").Detail, `It has read "plays".`)

	for _, body := range []string{`{}`, `{"topic": "a\u0000"}`, `{"topic": 1}`, `{"topic": "plays", "partition": 0}`} {
		s.Post(t, rewind, body).Fails(t, http.StatusUnprocessableEntity, "bad_body")
	}
}
