package store_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

func TestUploadsShareAJobUntilItStarts(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	first := s.put(store.Upload{Dataset: dataset}, "a")
	require.Equal(t, first, s.rate("b"))
	require.Equal(t, store.JobQueued, s.job(first).State)

	s.work()
	running := s.write(s.nextBuild())
	later := s.rate("c")
	require.NotEqual(t, first, later)
	require.Equal(t, later, s.rate("d"))
	assert.Empty(t, s.results())

	running.outcome <- nil
	s.await(first, store.JobDone)
	assert.Equal(t, []string{"a", "b"}, s.results())
	assert.EqualValues(t, 2, s.holding().BuiltVersion)
	s.complete(later)
	assert.Equal(t, []string{"a", "b", "c", "d"}, s.results())
	assert.EqualValues(t, 4, s.holding().BuiltVersion)
}

func TestABuildWaitsForTheCooldownUnlessUrgent(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	var result struct{ Version int64 }
	require.NoError(t, json.Unmarshal(s.complete(s.rate("a")).Result, &result))
	assert.EqualValues(t, 1, result.Version)
	assert.True(t, value[bool](s, `SELECT cooldown_until > built_at FROM covisit.models`))

	s.exec(`UPDATE covisit.models SET min_cooldown_until = now() + '4 minutes'`)
	delayed := s.put(store.Upload{Dataset: dataset}, "b")
	assert.True(t, value[bool](s, `SELECT scheduled_at > now() + '3 minutes' FROM covisit.river_job WHERE id = $1`, delayed))
	require.Equal(t, delayed, s.rate("c"))
	s.complete(delayed)
	assert.Equal(t, []string{"a", "b", "c"}, s.results())
}

func TestAJobThatPredatesTheCooldownObservesIt(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.put(store.Upload{Dataset: dataset}, "a")
	s.exec(`UPDATE covisit.models SET min_cooldown_until = now() + '1 hour'`)
	s.work()
	s.awaitSQL(`metadata ? 'snoozes' FROM covisit.river_job`)
	assert.Equal(t, store.JobQueued, s.job(job).State)

	s.exec(`UPDATE covisit.models SET min_cooldown_until = now()`)
	s.complete(job)
}

func TestAFailedBuildKeepsTheOldResultsAndIsRetried(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	s.complete(s.rate("a"))

	id := s.rate("b")
	s.write(s.nextBuild()).outcome <- errors.New("out of luck")
	failed := s.await(id, store.JobFailed)
	assert.Equal(t, new("out of luck"), failed.Error)
	assert.NotNil(t, failed.RetryAt)
	assert.Equal(t, []string{"a"}, s.results())
	assert.EqualValues(t, 1, s.holding().BuiltVersion)

	assert.Nil(t, s.complete(id).Error)
	assert.Equal(t, []string{"a", "b"}, s.results())
}

func TestProgressIsVisible(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	id := s.rate("a")
	b := s.nextBuild()
	b.Progress(0.25)
	s.until("the progress shows", func() bool { return s.job(id).Progress == 0.25 })
	assert.Equal(t, store.JobRunning, s.job(id).State)

	b.outcome <- nil
	done := s.await(id, store.JobDone)
	assert.InDelta(t, 1, done.Progress, 0)
	assert.NotNil(t, done.FinishedAt)
}

func TestACancelledBuildWaitsForTheNextChange(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	cancelled, err := s.CancelJob(t.Context(), s.rate("a"))
	require.NoError(t, err)
	assert.Equal(t, store.JobCancelled, cancelled.State)

	jobs, err := s.ChangeSettings(t.Context(), store.SettingsChange{
		Dataset: dataset,
		Edit: func(json.RawMessage) (json.RawMessage, []store.Kind, error) {
			return json.RawMessage(`{"a": 1}`), nil, nil
		},
	})
	require.NoError(t, err)
	require.Len(t, jobs, 1)
	s.work()
	b := s.nextBuild()
	assert.JSONEq(t, `{"a": 1}`, string(b.Settings))
	b.outcome <- nil
	s.await(jobs[0].ID, store.JobDone)
	assert.Equal(t, store.JobCancelled, s.job(cancelled.ID).State)

	finished, err := s.CancelJob(t.Context(), jobs[0].ID)
	require.NoError(t, err)
	assert.Equal(t, store.JobDone, finished.State)
	_, err = s.CancelJob(t.Context(), 999)
	require.ErrorIs(t, err, store.ErrNoJob)
}

func TestNothingOfACancelledBuildCommits(t *testing.T) {
	t.Parallel()
	for name, noticed := range map[string]bool{"interrupted": true, "the notice is lost": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			s.work()
			id := s.rate("a")
			b := s.write(s.nextBuild())
			if noticed {
				_, err := openServer(t, s.url).CancelJob(t.Context(), id)
				require.NoError(t, err)
				receive(t, b.interrupted)
			} else {
				s.exec(`UPDATE covisit.river_job SET metadata = metadata || jsonb_build_object('cancel_attempted_at', now())`)
			}
			assert.Equal(t, store.JobCancelled, s.job(id).State)

			b.outcome <- nil
			s.awaitSQL(`state = 'cancelled' FROM covisit.river_job`)
			assert.Empty(t, s.results())
			assert.Zero(t, s.holding().BuiltVersion)
		})
	}
}

func TestUploadsDoNotGetPastTheBackOff(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	failed := s.rate("a")
	b := s.nextBuild()
	next := s.put(store.Upload{Dataset: dataset}, "b")
	s.exec(`UPDATE covisit.models SET stale_since = now() - interval '1 hour'`)
	b.outcome <- errors.New("out of luck")
	s.await(failed, store.JobCancelled)
	assert.Equal(t, store.JobQueued, s.job(next).State)
	assert.True(t, value[bool](s, `SELECT backoff_until - now() BETWEEN '9 minutes' AND '10 minutes' FROM covisit.models`))

	require.Equal(t, next, s.rate("c"))
	s.complete(next)
}

func TestAFailedJobThatIsReplacedEndsCancelled(t *testing.T) {
	t.Parallel()
	for name, failedRunsFirst := range map[string]bool{"its retry comes first": true, "the later job comes first": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			failed := s.rate("a")
			s.exec(`UPDATE covisit.river_job SET attempt = 1, errors = ARRAY['{"error": "broken"}'::jsonb]`)
			later := s.rate("b")
			require.NotEqual(t, failed, later)

			const holdBack = `UPDATE covisit.river_job SET scheduled_at = now() + '1 hour' WHERE id = $1`
			if failedRunsFirst {
				// The sweep would wake the later job, unless its model says that it is not due.
				s.exec(holdBack, later)
				s.exec(`UPDATE covisit.models SET job_urgent = false, backoff_until = now() + '1 hour'`)
				s.work()
				s.await(failed, store.JobCancelled)

				s.exec(`UPDATE covisit.models SET backoff_until = NULL`)
				s.complete(later)
			} else {
				s.exec(holdBack, failed)
				s.work()
				b := s.nextBuild()
				assert.Equal(t, store.JobCancelled, s.job(failed).State)

				s.write(b).outcome <- nil
				s.await(later, store.JobDone)
			}

			assert.Equal(t, []string{"a", "b"}, s.results())
			assert.EqualValues(t, 2, s.holding().BuiltVersion)
		})
	}
}

// After an outage, River may record the failure of one attempt when the job's next attempt has already begun.
func TestAJobThatIsMarkedFailedWhileItStartsDoesNotReplaceItself(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.rate("a")

	s.exec(`BEGIN; SELECT FROM covisit.models FOR UPDATE`)
	s.work()
	s.until("the build waits for its model's row", func() bool {
		s.exec(`SELECT pg_stat_clear_snapshot()`)
		return value[bool](s, `SELECT count(*) > 0`+otherSessions+` AND query LIKE '%SET job_started = job_started%'`)
	})

	s.exec(`
		UPDATE covisit.river_job SET
			state = 'retryable', scheduled_at = now() + '1 hour', errors = ARRAY['{"error": "broken"}'::jsonb];
		COMMIT`)

	b := s.nextBuild()
	require.NotEqual(t, store.JobCancelled, s.job(job).State)

	s.write(b).outcome <- nil
	s.awaitSQL(`built_version = input_version FROM covisit.models`)
	assert.Equal(t, []string{"a"}, s.results())
}

func TestAJobShowsNoStackOrAddress(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.workWith(func(_ context.Context, b *store.Build) error {
		switch b.Dataset {
		case "panic":
			panic("secret")
		case "network":
			return &net.OpError{Op: "dial", Net: "secret", Err: errors.New("refused")}
		}
		return errors.New("count pairs: secret.example:15002 cannot open jdbc:postgresql://secret/db\n\tat secret.Stack")
	})

	for name, shown := range map[string]string{
		"panic":   "server failed",
		"network": "connection failed",
		"cluster": "count pairs: ",
	} {
		job := s.await(s.put(store.Upload{Dataset: name}, "a"), store.JobFailed)
		assert.Contains(t, *job.Error, shown, name)
		assert.NotContains(t, *job.Error, "secret", name)
	}
}
