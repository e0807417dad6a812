package store_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/store"
)

func (s *server) merge(user, into string, hurry bool) int64 {
	s.t.Helper()
	job, err := s.MergeUser(s.t.Context(), store.Merge{Dataset: dataset, User: user, Into: into, Hurry: hurry})
	require.NoError(s.t, err)
	return job.ID
}

func (s *server) workOnEmptyBuilds() (stop func()) {
	return s.workWith(func(context.Context, *store.Build) error { return nil })
}

func playOf(user string) store.Event {
	return store.Event{User: user, Item: "a", Time: time.Unix(1e9, 0)}
}

// eventsByUser spells the numbers of events as "user=count".
func (s *server) eventsByUser() []string {
	s.t.Helper()
	return value[[]string](s, `SELECT ARRAY(SELECT user_id || '=' || count(*) FROM covisit.events GROUP BY user_id ORDER BY 1)`)
}

func TestWaitingMergesShareAJobThatNamesNobody(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.putBatch(dataset, playOf("guest1"), playOf("guest2"), playOf("guest3"), playOf("ann"))

	job := s.merge("guest1", "guest2", false)
	require.Equal(t, job, s.merge("guest2", "ann", false))
	require.Equal(t, job, s.merge("guest3", "bob", true))

	_, err := s.CancelJob(t.Context(), job)
	require.ErrorIs(t, err, store.ErrNotCancellable)

	s.workOnEmptyBuilds()
	assert.JSONEq(t, `{"merges": 3, "moved": {"events": 3, "impressions": 0, "ratings": 0}}`, string(s.await(job, store.JobDone).Result))
	assert.Equal(t, []string{"ann=3", "bob=1"}, s.eventsByUser())
	assert.NotRegexp(t, "guest|ann|bob", value[string](s, `SELECT string_agg(j::text, '') FROM covisit.river_job j`))

	assert.Equal(t, job, s.merge("guest1", "ann", true), "a repeat needs no job of its own")

	s.exec(`DELETE FROM covisit.river_job WHERE id = $1`, job)
	again := s.await(s.merge("guest1", "ann", true), store.JobDone)
	assert.JSONEq(t, `{"merges": 0, "moved": {"events": 0, "impressions": 0, "ratings": 0}}`, string(again.Result))
}

func TestAMergeHurriesOnlyTheLiveListsAndOnlyIfItIsAwaited(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.RegisterModels(blend)
	s.putBatch(dataset, playOf("ann"), playOf("guest"))
	s.rate("tea")
	s.workOnEmptyBuilds()
	s.awaitFresh()
	s.exec(`UPDATE covisit.models SET min_cooldown_until = now() + interval '1 hour'`)

	const stale = `SELECT ARRAY(SELECT name || CASE WHEN job_urgent OR job_prompt THEN '!' ELSE '' END
		FROM covisit.models WHERE input_version <> built_version ORDER BY name)`

	job := s.merge("ann", "bob", false)
	s.awaitSQL(`bool_and(moved) FROM covisit.merges`)
	assert.Equal(t, []string{"blend", "events", "ratings"}, value[[]string](s, stale))
	assert.False(t, s.job(job).State.Ended())

	require.Equal(t, job, s.merge("ann", "bob", true))
	s.await(job, store.JobDone)
	assert.Equal(t, []string{"blend", "ratings"}, value[[]string](s, stale))

	// The next job starts after a cooldown, unless somebody waits for it.
	s.exec(`UPDATE covisit.merge_queues SET cooldown_until = now() + interval '1 hour'`)
	job = s.merge("guest", "bob", false)
	s.awaitSQL(`metadata ? 'snoozes' FROM covisit.river_job WHERE id = $1`, job)
	assert.Equal(t, []string{"bob=1", "guest=1"}, s.eventsByUser())

	require.Equal(t, job, s.merge("other", "bob", true))
	s.await(job, store.JobDone)
	assert.Equal(t, []string{"bob=2"}, s.eventsByUser())
	assert.Equal(t, []string{"blend", "ratings"}, value[[]string](s, stale))
}

// startSlowUpload starts an upload of one event that holds the lock of the events until finish is called.
func (s *server) startSlowUpload(event store.Event) (finish func()) {
	s.t.Helper()
	started, released, ended := make(chan struct{}), make(chan struct{}), make(chan error, 1)

	upload := store.EventsUpload{Upload: store.Upload{Dataset: dataset}, Events: func(yield func(store.Event, error) bool) {
		close(started)
		select {
		case <-released:
			yield(event, nil)
		case <-s.t.Context().Done():
		}
	}}
	go func() {
		_, err := s.PutEvents(s.t.Context(), store.EventsCommit{Uploads: []store.EventsUpload{upload}, Bounds: noBounds})
		ended <- err
	}()

	receive(s.t, started)
	return func() {
		close(released)
		require.NoError(s.t, receive(s.t, ended))
	}
}

func TestAMergeTakesInAnUploadThatMissedItEvenIfItsJobIsInterrupted(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.putBatch(dataset, playOf("guest"))
	finish := s.startSlowUpload(playOf("guest"))

	job := s.merge("guest", "ann", true)
	stop := s.workOnEmptyBuilds()
	s.awaitBlocked()

	// The job has searched the batches, and waits for the upload. To Postgres, this is the death of its server.
	s.exec(`SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`)
	stop()

	s.workOnEmptyBuilds()
	s.awaitSQL(`EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory')`)
	finish()

	s.await(job, store.JobDone)
	assert.Equal(t, []string{"ann=2"}, s.eventsByUser())
}

func TestMergesBesideUploadsOnTwoServersLoseNothing(t *testing.T) {
	t.Parallel()
	first := newServer(t)
	servers := []*server{first, openServer(t, first.url)}
	first.putBatch(dataset, playOf("m"))
	first.rate("tea")

	// Each of these is merged into the next, so that IDs stand both for earlier and for later ones.
	ids := []string{"z", "b", "y", "c", "x", "m"}
	const rounds = 10

	var (
		all  errgroup.Group
		jobs []int64
	)
	for n, s := range servers {
		s.workOnEmptyBuilds()

		all.Go(func() error {
			for round := range rounds {
				users := [][]string{{"b", "m", "z"}, {"c", "x", "y"}}[(n+round)%2]
				if _, err := s.PutRatings(t.Context(), ratings(store.Upload{Dataset: dataset}, users, fmt.Sprint(n, "-", round))); err != nil {
					return err
				}
			}
			return nil
		})

		all.Go(func() error {
			for round := range rounds {
				messages := make([]store.Message, len(ids))
				for i, id := range ids {
					messages[i] = store.Message{Offset: int64(round*len(ids) + i), Event: playOf(id)}
				}

				if _, err := s.PutMessages(t.Context(), store.Feed{Dataset: dataset, Topic: strconv.Itoa(n)}, messages, noBounds); err != nil {
					return err
				}
			}
			return nil
		})
	}

	for i, id := range ids[:len(ids)-1] {
		jobs = append(jobs, servers[i%2].merge(id, ids[i+1], true))
	}
	require.NoError(t, all.Wait())

	for _, job := range jobs {
		first.await(job, store.JobDone)
	}

	assert.Equal(t, []string{fmt.Sprint("m=", 1+2*rounds*len(ids))}, first.eventsByUser())
	assert.Equal(t, []string{"ann=1", fmt.Sprint("m=", 2*rounds)},
		value[[]string](first, `SELECT ARRAY(SELECT user_id || '=' || count(*) FROM covisit.ratings GROUP BY user_id ORDER BY 1)`))
	assert.EqualValues(t, 1+2*rounds, first.holding().Rows)
}

func TestAUsersEventsAreReadOnlyAsFarBackAsNeeded(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for second := range int64(40) {
		s.putBatch(dataset, playedAt(second+1))
	}

	// The oldest batch cannot be decoded, since it has more users than times.
	s.exec(`UPDATE covisit.event_batches SET users = '{ann, ann}' WHERE number = 1`)

	query := store.UserEventsQuery{
		DatasetID: value[int64](s, `SELECT id FROM covisit.datasets`), User: "ann", Limit: 10,
		Keep:    func(store.Event) bool { return true },
		Reserve: func(int64) error { return nil },
	}
	events, err := s.UserEvents(t.Context(), query)
	require.NoError(t, err)
	require.Len(t, events, 10)
	assert.EqualValues(t, 31, events[9].Time.Unix())

	query.Reserve = func(int64) error { return assert.AnError }
	_, err = s.UserEvents(t.Context(), query)
	assert.ErrorIs(t, err, assert.AnError)
}
