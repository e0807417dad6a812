package store_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

// runWork runs jobs as w says, until the test ends or stop is called. Unless w has its own, builds wait for nextBuild.
func (s *server) runWork(w store.Work) (stop func()) {
	if w.Build == nil {
		w.Build = func(ctx context.Context, b *store.Build) (store.Outcome, error) {
			return store.Outcome{}, s.handOver(ctx, b)
		}
	}

	ctx, cancel := context.WithCancel(s.t.Context())
	var working sync.WaitGroup
	working.Go(func() { assert.NoError(s.t, s.Work(ctx, w)) })
	s.t.Cleanup(working.Wait)

	return func() {
		cancel()
		working.Wait()
	}
}

// setSettings stores overrides, says that they make those models stale, and returns the builds that are owed.
func (s *server) setSettings(overrides string, hurry bool, stale ...store.ModelName) []store.Job {
	s.t.Helper()
	builds, err := s.ChangeSettings(s.t.Context(), store.SettingsChange{
		Dataset: dataset,
		Hurry:   hurry,
		Patch: func(json.RawMessage) (json.RawMessage, []store.ModelName, error) {
			return json.RawMessage(overrides), stale, nil
		},
	})
	require.NoError(s.t, err)
	return builds
}

// trickle stores one rating that nobody waits for.
func (s *server) trickle(item string) (job int64) {
	s.t.Helper()
	return s.put(store.Upload{Dataset: dataset}, item)
}

// pretendSteadyWrites gives the models the cooldown of a costly build, and a history of one write a minute.
func (s *server) pretendSteadyWrites() {
	s.t.Helper()
	s.exec(`UPDATE covisit.models SET
		cooldown_until = now() + '1 hour', written_at = now(), streak_writes = 4, streak_longest_gap = '1 minute'`)
}

func (s *server) dueIn(job int64) time.Duration {
	s.t.Helper()
	return value[time.Duration](s, `SELECT scheduled_at - now() FROM covisit.river_job WHERE id = $1`, job)
}

// endsWhenInterrupted waits until a build is interrupted, and then ends it as a real one would.
func (s *server) endsWhenInterrupted(b *build) {
	s.t.Helper()
	receive(s.t, b.interrupted)
	b.outcome <- context.Canceled
}

func TestALoneWriteSkipsTheCooldown(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	s.complete(s.trickle("a"))

	for _, item := range []string{"b", "c"} {
		s.exec(`UPDATE covisit.models SET cooldown_until = now() + '1 hour'`)
		job := s.trickle(item)
		assert.Negative(t, s.dueIn(job))
		s.complete(job)
	}
}

func TestABuildUnderSteadyWritesIsPutOffUntil(t *testing.T) {
	t.Parallel()
	for name, event := range map[string]func(s *server){
		"the writes pause":             func(s *server) { s.exec(`UPDATE covisit.models SET writes_pause_at = now()`) },
		"the cooldown ends":            func(s *server) { s.exec(`UPDATE covisit.models SET cooldown_until = now()`) },
		"max_stale_seconds has passed": func(s *server) { s.exec(`UPDATE covisit.models SET job_queued_at = now() - interval '301 s'`) },
		"max_stale_seconds is lowered": func(s *server) { s.setSettings(`{"max_stale_seconds": 1}`, false) },
		"somebody waits":               func(s *server) { s.rate("b") },
		"the settings change":          func(s *server) { s.setSettings(`{}`, true, "ratings") },
		"a rating is erased": func(s *server) {
			_, err := s.Erase(s.t.Context(), store.Erasure{Dataset: dataset, User: "ann", Item: "a"})
			require.NoError(s.t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			s.work()
			s.complete(s.rate("a"))
			s.pretendSteadyWrites()
			s.exec(`UPDATE covisit.models SET build_duration = '10 ms'`)

			job := s.trickle("b")
			require.Greater(t, s.dueIn(job), 2*time.Minute)

			// Further writes leave the job's row as it is, and so write nothing to the queue's indexes.
			const rowVersion = `SELECT xmin::text FROM covisit.river_job WHERE id = $1`
			before := value[string](s, rowVersion, job)
			require.Equal(t, job, s.trickle("c"))
			assert.Equal(t, before, value[string](s, rowVersion, job))

			event(s)
			s.complete(job)
			assert.Contains(t, s.results(), "c")
		})
	}
}

func TestMaxStaleSecondsCutsAModelsOwnCooldownShort(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.runWork(store.Work{Workers: 1, Build: func(context.Context, *store.Build) (store.Outcome, error) {
		return store.Outcome{Rest: 24 * time.Hour}, nil
	}})
	s.await(s.rate("a"), store.JobDone)

	job := s.trickle("b")
	assert.InDelta(t, 300, s.dueIn(job).Seconds(), timeout.Seconds(), "the default")

	s.setSettings(`{"max_stale_seconds": 0}`, false)
	s.await(job, store.JobDone)
}

func TestAJobBehindALongBuildOfItsModelDoesNotPoll(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	first := s.rate("a")
	long := s.nextBuild()

	next := s.rate("b")
	s.awaitSQL(`state = 'scheduled' FROM covisit.river_job WHERE id = $1`, next)

	// The worker that it has given up is free for another dataset.
	other := s.put(store.Upload{Dataset: "other"}, "a")
	s.complete(other)
	assert.Equal(t, "default", value[string](s, `SELECT queue FROM covisit.river_job WHERE id = $1`, other))

	s.exec(`UPDATE covisit.river_job SET scheduled_at = now() + '1 hour' WHERE id = $1`, next)
	long.outcome <- nil
	s.await(first, store.JobDone)
	s.complete(next)
}

func TestARunningBuildIsReplaced(t *testing.T) {
	t.Parallel()
	changes := map[string]func(s *server) (job int64){
		"by new settings": func(s *server) int64 { return s.setSettings(`{}`, true, "ratings")[0].ID },
		"by new data":     func(s *server) int64 { return s.put(store.Upload{Dataset: dataset, Replace: true}, "b") },
	}
	for name, change := range changes {
		for phase, isWriting := range map[string]bool{"while it computes": false, "while it writes": true} {
			t.Run(name+" "+phase, func(t *testing.T) {
				t.Parallel()
				s := newServer(t)
				s.work()
				s.complete(s.rate("a"))
				s.pretendSteadyWrites()

				outdated := s.rate("b")
				b := s.nextBuild()
				if isWriting {
					s.write(b)
				}
				go func() {
					<-b.interrupted
					b.outcome <- context.Canceled
				}()

				successor := change(openServer(t, s.url))

				// A change that must wait for the dataset's lock cancels twice: before it has that, and after.
				for id := outdated; id != successor; {
					cancelled := s.job(id)
					require.Equal(t, store.JobCancelled, cancelled.State)

					var result struct {
						ReplacedBy int64 `json:"replaced_by,string"`
					}
					require.NoError(t, json.Unmarshal(cancelled.Result, &result))

					// Until it has stopped, its build could be the next that the test is handed.
					s.awaitSQL(`state = 'cancelled' FROM covisit.river_job WHERE id = $1`, id)
					id = result.ReplacedBy
				}

				s.complete(successor)
			})
		}
	}
}

func TestDeletingADatasetDoesNotWaitForItsBuildToWrite(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	s.complete(s.rate("a"))
	s.rate("b")
	b := s.write(s.nextBuild())

	deleted := s.startDeleting()
	s.endsWhenInterrupted(b)
	require.NoError(t, receive(t, deleted))
}

func TestARunningBuildGoesOn(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(s *server){
		"if other settings change": func(s *server) { s.setSettings(`{}`, true, "texts") },
		"if data is added":         func(s *server) { s.rate("b") },
		"if its data is replaced when the results are overdue": func(s *server) {
			s.exec(`UPDATE covisit.models SET stale_since = now() - interval '1 hour'`)
			s.put(store.Upload{Dataset: dataset, Replace: true}, "b")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			s.work()
			job := s.rate("a")
			b := s.nextBuild()

			change(s)
			b.outcome <- nil
			s.await(job, store.JobDone)
		})
	}
}

func TestTheFirstUploadOfAnotherInputReplacesNoBuild(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.RegisterModels(blend)
	s.work()
	s.play("ann", "a")
	running := s.versions(blend.Name).JobID

	// One worker builds the events, and the other the blend.
	s.nextBuild()
	s.nextBuild()

	s.hide("a")
	assert.NotEqual(t, store.JobCancelled, s.job(running).State)
}

func TestARunningBuildMovesToTheOtherEngine(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	job := s.rate("a")
	b := s.nextBuild()

	s.setSettings(`{"engine": "spark"}`, true, "ratings")
	s.endsWhenInterrupted(b)
	s.awaitSQL(`state = 'available' AND queue = 'spark' AND errors IS NULL FROM covisit.river_job WHERE id = $1`, job)
}

// Behind a transaction pooler no notification arrives.
func TestADeletedJobIsInterruptedWithoutANotification(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	started, interrupted := make(chan struct{}), make(chan struct{})
	s.put(store.Upload{Dataset: dataset}, "a")
	_, err := s.RequestTrial(t.Context(), dataset, store.TrialTune, nil)
	require.NoError(t, err)

	s.runWork(store.Work{Workers: 1, Try: func(ctx context.Context, _ *store.Trial) (json.RawMessage, error) {
		close(started)
		<-ctx.Done()
		close(interrupted)
		return nil, ctx.Err()
	}})
	b := s.nextBuild()
	receive(t, started)

	s.exec(`DELETE FROM covisit.river_job`)
	s.endsWhenInterrupted(b)
	receive(t, interrupted)
}

func TestShortJobsPassLongBuilds(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.runWork(store.Work{Workers: 1}.WithExpressLimit(time.Hour))
	s.put(store.Upload{Dataset: "slow"}, "a")
	s.nextBuild()

	s.complete(s.trickle("a"))

	erasure, err := s.Erase(t.Context(), store.Erasure{Dataset: dataset, User: "ann"})
	require.NoError(t, err)
	s.write(s.nextBuild()).outcome <- nil
	s.await(erasure.ID, store.JobDone)
	assert.Empty(t, s.results())
}

func TestOnlyTheOrdinaryWorkersRunLongBuilds(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.runWork(store.Work{Workers: 1}.WithExpressLimit(time.Second))
	s.put(store.Upload{Dataset: "slow"}, "a")
	slow := s.nextBuild()

	// On a busy machine the limit can pass before the build is handed over, so this does not wait for that.
	long := s.rate("a")
	for !value[bool](s, `SELECT build_duration IS NOT NULL FROM covisit.models WHERE job_id = $1`, long) {
		select {
		case b := <-s.builds:
			s.endsWhenInterrupted(b)
		case <-time.After(poll):
		}
	}
	s.awaitSQL(`state = 'available' AND queue = 'default' AND errors IS NULL FROM covisit.river_job WHERE id = $1`, long)

	// A job that comes later shows when the sweep has had its chance at the long one.
	marker := s.put(store.Upload{Dataset: "marker"}, "a")
	s.awaitSQL(`attempted_at IS NOT NULL FROM covisit.river_job WHERE id = $1`, marker)
	assert.Equal(t, 1, value[int](s, `SELECT (metadata ->> 'snoozes')::integer FROM covisit.river_job WHERE id = $1`, long))
	assert.Equal(t, "default", value[string](s, `SELECT queue FROM covisit.river_job WHERE id = $1`, long))
	_, err := s.CancelJob(t.Context(), marker)
	require.NoError(t, err)
	s.awaitSQL(`state = 'cancelled' FROM covisit.river_job WHERE id = $1`, marker)

	slow.outcome <- nil
	s.complete(long)
}

func TestACorrectionKeepsItsPlaceInTheQueue(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.rate("a")
	s.put(store.Upload{Dataset: "other"}, "a")
	s.exec(`UPDATE covisit.holdings SET row_count = 1e9`) // Neither can be short.

	s.runWork(store.Work{Workers: 1})
	b := s.nextBuild()
	require.Equal(t, dataset, b.Dataset)

	s.setSettings(`{}`, true, "ratings")
	s.rate("b") // Asking for the job again must not send it back.
	s.endsWhenInterrupted(b)
	assert.Equal(t, dataset, s.nextBuild().Dataset)
}
