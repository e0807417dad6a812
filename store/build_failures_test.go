package store_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/store"
)

const (
	doomedURL      = "COVISIT_TEST_DOOMED_URL"
	doomedExitCode = 42
)

// TestDoomedServer is the process that crash starts. Its trials end it, and so do the builds of the tests' usual
// dataset, once the others have started. Those last for ever the first time, and succeed if they ran before.
func TestDoomedServer(t *testing.T) {
	t.Parallel()
	url := os.Getenv(doomedURL)
	if url == "" {
		t.Skip("crash runs it in a process of its own")
	}

	s := openServer(t, url)
	isFirstRun := value[bool](s, `SELECT NOT EXISTS (SELECT FROM covisit.open_attempts)`)
	others := value[int](s, `SELECT count(*) FROM covisit.datasets WHERE name <> $1`, dataset)
	started := make(chan struct{}, others)

	require.NoError(t, s.Work(t.Context(), store.Work{
		Workers: 2,
		Try: func(context.Context, *store.Trial) (json.RawMessage, error) {
			os.Exit(doomedExitCode)
			return nil, nil
		},
		Build: func(ctx context.Context, b *store.Build) (store.Outcome, error) {
			if b.Dataset == dataset {
				for n := 0; isFirstRun && n < others; n++ {
					<-started
				}
				os.Exit(doomedExitCode)
			}

			if isFirstRun {
				started <- struct{}{}
				<-ctx.Done()
			}

			// This is long enough to die again, if it were run beside the other.
			time.Sleep(time.Second)
			return store.Outcome{}, nil
		},
	}))
}

// crash runs a server until a job ends its process.
func (s *server) crash() {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*timeout)
	defer cancel()

	command := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestDoomedServer$")
	command.Env = append(os.Environ(), doomedURL+"="+s.url)
	output, _ := command.CombinedOutput()
	require.Equal(s.t, doomedExitCode, command.ProcessState.ExitCode(), "%s", output)
}

// pretendDeath leaves what an attempt at building the ratings does when its server dies.
func (s *server) pretendDeath(job int64) {
	s.t.Helper()
	s.exec(`INSERT INTO covisit.open_attempts (attempt, work, job_id)
	        SELECT gen_random_uuid(), format('build %s ratings', id), $2 FROM covisit.datasets WHERE name = $1`, dataset, job)
}

func (s *server) deaths() int {
	s.t.Helper()
	return value[int](s, `SELECT count(*) FROM covisit.open_attempts`)
}

func TestABuildThatKillsTwoServersIsFailedAndItsNeighborIsNot(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	guilty := s.rate("a")
	innocent := s.put(store.Upload{Dataset: "other"}, "a")
	s.crash()
	require.Equal(t, 2, s.deaths())
	s.crash()

	var runs atomic.Int32
	s.workWith(func(_ context.Context, b *store.Build) error {
		if b.Dataset == dataset {
			runs.Add(1)
		}
		return nil
	})
	failed := s.await(guilty, store.JobFailed)
	assert.Contains(t, *failed.Error, "A server died 2 times")
	assert.Nil(t, failed.RetryAt)
	s.await(innocent, store.JobDone)
	assert.Zero(t, runs.Load())

	// New data gets a new chance, and a success wipes the record.
	s.await(s.trickle("b"), store.JobDone)
	assert.Zero(t, s.deaths())
	assert.Equal(t, store.JobFailed, s.job(guilty).State)
}

func TestATrialThatKillsTwoServersIsFailed(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.setSettings(`{}`, false)
	trial, err := s.RequestTrial(t.Context(), dataset, store.TrialTune, nil)
	require.NoError(t, err)
	s.crash()
	s.crash()

	s.runWork(store.Work{Workers: 1, Try: func(context.Context, *store.Trial) (json.RawMessage, error) { return nil, nil }})
	failed := s.await(trial.ID, store.JobFailed)
	assert.Contains(t, *failed.Error, "A server died 2 times")
	assert.NotNil(t, failed.FinishedAt)
}

func TestWritesDoNotKeepABuildKillingServers(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	awaited := s.rate("a")
	for earlierJob := range int64(4) {
		s.pretendDeath(-earlierJob)
	}
	s.work()

	failed := s.await(awaited, store.JobFailed)
	assert.Contains(t, *failed.Error, "A server died 4 times")
	assert.InDelta(t, 20*time.Minute, s.dueIn(awaited), float64(time.Minute))

	next := s.trickle("b")
	assert.Greater(t, s.dueIn(next), 15*time.Minute)
	assert.Contains(t, *s.job(next).Error, "A server died 4 times")

	require.Equal(t, next, s.setSettings(`{}`, true, "ratings")[0].ID)
	s.complete(next)
	assert.Equal(t, store.JobCancelled, s.job(awaited).State)
}

func TestAServerThatLivesCountsNoDeath(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(s *server, b *build, stop func()){
		"a shutdown": func(s *server, b *build, stop func()) {
			go func() {
				<-b.interrupted
				b.outcome <- context.Canceled
			}()
			stop()
			s.work()
		},
		"a failure while the database is away": func(s *server, b *build, _ func()) {
			s.exec(`ALTER TABLE covisit.open_attempts RENAME TO away`)
			s.exec(`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
			        WHERE datname = current_database() AND application_name = 'covisit'`)
			b.outcome <- nil
			s.awaitSQL(`state <> 'running' OR errors IS NOT NULL FROM covisit.river_job`)
			s.exec(`ALTER TABLE covisit.away RENAME TO open_attempts`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			job := s.rate("a")
			s.pretendDeath(job) // One more would fail the job.
			stop := s.work()

			interrupt(s, s.nextBuild(), stop)
			s.complete(job)
		})
	}
}

func TestAJobThatWasFailedDuringAPartitionRunsAgain(t *testing.T) {
	t.Parallel()
	cutOff := newServer(t)
	job := cutOff.rate("a")
	cutOff.pretendDeath(job)
	cutOff.runWork(store.Work{Workers: 1})
	b := cutOff.write(cutOff.nextBuild())

	s := openServer(t, cutOff.url)
	s.builds = cutOff.builds
	s.work()
	s.exec(`SELECT pg_terminate_backend(pid, 10000) FROM pg_locks
	        WHERE relation = 'covisit.rated_items'::regclass AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
	assert.Contains(t, *s.await(job, store.JobFailed).Error, "A server died 2 times")

	b.outcome <- nil
	s.complete(job)
}

// oversized returns the error of work that can never fit, wrapped. Its text has what looks like an address.
func oversized(t *testing.T) (text string, _ error) {
	t.Helper()
	_, err := memory.NewBudget(memory.MinBudget).Reserve(t.Context(), 1<<40, "Counting", "Lower neighbors:100000")
	require.Error(t, err)
	return err.Error(), fmt.Errorf("count pairs: %w", err)
}

// busy is oversized for work that would fit on an idle server.
func busy(t *testing.T) (text string, _ error) {
	t.Helper()
	_, err := memory.NewBudget(memory.MinBudget).Reserve(t.Context(), 1<<40, "Counting", "")

	var shortage *memory.ShortageError
	require.ErrorAs(t, err, &shortage)
	shortage.Temporary = true
	return err.Error(), fmt.Errorf("count pairs: %w", err)
}

func TestABuildThatCannotFitFailsUntil(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(s *server, failed int64, stop func()) (job int64){
		"its data changes":    func(s *server, _ int64, _ func()) int64 { return s.trickle("b") },
		"its settings change": func(s *server, _ int64, _ func()) int64 { return s.setSettings(`{}`, true, "ratings")[0].ID },
		"a server starts": func(s *server, failed int64, stop func()) int64 {
			stop()
			s.work()
			return failed
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			stop := s.work()
			id := s.rate("a")
			b := s.nextBuild()

			text, err := oversized(t)
			b.outcome <- err
			assert.Equal(t, &text, s.await(id, store.JobFailed).Error)
			assert.Greater(t, s.dueIn(id), 50*time.Minute)

			s.complete(change(s, id, stop))
			assert.NotEqual(t, store.JobFailed, s.job(id).State)
		})
	}
}

func TestSteadyWritesDoNotRepeatABuildThatCannotFit(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	id := s.rate("a")
	text, err := oversized(t)
	s.nextBuild().outcome <- err
	s.await(id, store.JobFailed)
	s.exec(`UPDATE covisit.models SET written_at = now(), streak_writes = 4, streak_longest_gap = '1 minute'`)

	next := s.trickle("b")
	assert.Greater(t, s.dueIn(next), 20*time.Second)
	assert.Contains(t, *s.job(next).Error, text)
}

func TestAnErasureNamesWhyItsBuildFailedAndEndsWithTheNext(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.rate("a")
	erasure, err := s.Erase(t.Context(), store.Erasure{Dataset: dataset, User: "ann"})
	require.NoError(t, err)
	s.work()

	text, err := oversized(t)
	s.nextBuild().outcome <- err
	assert.Contains(t, *s.await(erasure.ID, store.JobFailed).Error, text)
	s.awaitSQL(`state = 'retryable' FROM covisit.river_job WHERE id = $1`, erasure.ID)
	s.exec(`UPDATE covisit.river_job SET scheduled_at = now() + '1 hour' WHERE id = $1`, erasure.ID)

	s.complete(s.setSettings(`{}`, true, "ratings")[0].ID)
	s.await(erasure.ID, store.JobDone)
}

// maxMemoryWait is how long the queue lets a job wait for memory.
const maxMemoryWait = 30 * time.Minute

// pretendShortOfMemoryFor says that every job has waited that long for memory. A job reads this when an attempt starts.
func (s *server) pretendShortOfMemoryFor(waited time.Duration) {
	s.t.Helper()
	s.exec(`UPDATE covisit.river_job SET
		metadata = metadata || jsonb_build_object('short_of_memory_since', now() - $1::interval)`, waited)
}

// shortOfMemoryFor returns how long a job has waited for memory, which is 0 if it never has.
func (s *server) shortOfMemoryFor(job int64) time.Duration {
	s.t.Helper()
	return value[time.Duration](s, `
		SELECT coalesce(now() - (metadata ->> 'short_of_memory_since')::timestamptz, '0')
		FROM covisit.river_job WHERE id = $1`, job)
}

func TestABuildWaitsForMemoryButNotForEver(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	id := s.rate("a")
	text, shortage := busy(t)

	s.nextBuild().outcome <- shortage
	b := s.nextBuild()
	assert.Positive(t, s.shortOfMemoryFor(id))

	// The pause between attempts grows with the wait, which leaves a busy machine time to see the reason.
	s.pretendShortOfMemoryFor(maxMemoryWait - 10*time.Minute)
	b.outcome <- shortage
	s.nextBuild().outcome <- shortage
	s.awaitSQL(`state = 'scheduled' FROM covisit.river_job WHERE id = $1`, id)

	waiting := s.job(id)
	assert.Equal(t, store.JobQueued, waiting.State)
	assert.Equal(t, &text, waiting.Error)

	s.pretendShortOfMemoryFor(maxMemoryWait + time.Minute)
	s.exec(`UPDATE covisit.models SET backoff_until = now()`)
	s.nextBuild().outcome <- shortage
	assert.Equal(t, &text, s.await(id, store.JobFailed).Error)
}

func TestABuildThatWaitsForMemoryGivesWayToTheNext(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	first := s.rate("a")
	b := s.nextBuild()
	next := s.trickle("b")

	_, shortage := busy(t)
	b.outcome <- shortage
	assert.JSONEq(t, fmt.Sprintf(`{"replaced_by": "%d"}`, next), string(s.await(first, store.JobCancelled).Result))
	s.complete(next)
}

func TestSteadyWritesDoNotKeepABuildWaitingForMemoryForEver(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.rate("a")
	s.pretendShortOfMemoryFor(maxMemoryWait - 10*time.Minute)
	s.work()
	b := s.nextBuild()
	next := s.rate("b")

	_, shortage := busy(t)
	b.outcome <- shortage
	s.nextBuild()
	assert.Greater(t, s.shortOfMemoryFor(next), maxMemoryWait-10*time.Minute, "it goes on with the first job's wait")
}

func TestATrialWaitsForMemoryButFailsIfItCannotFit(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.setSettings(`{}`, false)
	trial, err := s.RequestTrial(t.Context(), dataset, store.TrialEvaluate, nil)
	require.NoError(t, err)

	_, temporary := busy(t)
	text, lasting := oversized(t)
	outcomes := make(chan error, 2)
	outcomes <- temporary
	outcomes <- lasting
	s.runWork(store.Work{Workers: 1, Try: func(context.Context, *store.Trial) (json.RawMessage, error) {
		return nil, <-outcomes
	}})

	failed := s.await(trial.ID, store.JobFailed)
	assert.Equal(t, &text, failed.Error)
	assert.NotNil(t, failed.FinishedAt)
}
