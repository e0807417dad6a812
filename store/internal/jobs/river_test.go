package jobs

// These tests pin what this package assumes of River beyond its documented API. If one fails after an upgrade of River,
// the SQL that its comment names needs a look.

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/migrations"
	"github.com/covisit/covisit/store/internal/pg"
)

const (
	timeout = time.Minute
	poll    = 10 * time.Millisecond
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type testArgs struct {
	DatasetID int64  `json:"dataset_id"`
	Dataset   string `json:"dataset"`
	DataKind  string `json:"kind"`
}

func (testArgs) Kind() string { return "test" }

// A rig is a queue whose attempts last until the test ends them.
type rig struct {
	*Queue
	t        *testing.T
	attempts chan heldAttempt
}

type heldAttempt struct {
	*Attempt
	interrupted <-chan struct{}
	// end takes a function whose error, or panic, is the attempt's.
	end chan func() error
}

func (a heldAttempt) endWith(err error) {
	a.end <- func() error { return err }
}

func newRig(t *testing.T) *rig {
	t.Helper()
	pool, err := pgxpool.New(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	require.NoError(t, migrations.Apply(t.Context(), pool))

	queue, err := New(pool, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return &rig{Queue: queue, t: t, attempts: make(chan heldAttempt)}
}

// work starts a worker that looks for jobs at that interval, besides when it is notified.
func (r *rig) work(pollInterval time.Duration) (stop func()) {
	r.t.Helper()
	handler := Handle(func(ctx context.Context, attempt *Attempt, _ testArgs) error {
		return attempt.Run(ctx, func(ctx context.Context, _ pgx.Tx) (json.RawMessage, error) {
			held := heldAttempt{Attempt: attempt, interrupted: ctx.Done(), end: make(chan func() error, 1)}
			select {
			case r.attempts <- held:
			case <-ctx.Done():
				return nil, ctx.Err()
			}

			select {
			case end := <-held.end:
				return json.RawMessage(`{"n": 1}`), end()
			case <-r.t.Context().Done():
				return nil, context.Canceled
			}
		})
	})

	config := riverConfig(r.log)
	config.FetchPollInterval = pollInterval
	options := WorkerOptions{Queues: []string{DefaultQueue}, Concurrency: 2, Handlers: []Handler{handler}}
	worker, err := r.startWorker(r.t.Context(), options, config)
	require.NoError(r.t, err)

	stop = sync.OnceFunc(func() { assert.NoError(r.t, worker.Stop(r.t.Context())) })
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) transact(fn func(ctx context.Context, tx pgx.Tx) error) {
	r.t.Helper()
	ctx := r.t.Context()
	require.NoError(r.t, pg.Write(ctx, r.pool, func(tx pgx.Tx) error { return fn(ctx, tx) }))
}

func (r *rig) insert(o InsertOptions) (id int64) {
	r.t.Helper()
	r.transact(func(ctx context.Context, tx pgx.Tx) (err error) {
		id, err = r.Insert(ctx, tx, testArgs{DatasetID: 7, Dataset: "shop", DataKind: "ratings"}, o)
		return err
	})
	return id
}

func (r *rig) schedule(id int64, at time.Time) {
	r.t.Helper()
	require.NoError(r.t, pgx.BeginFunc(r.t.Context(), r.pool, func(tx pgx.Tx) error {
		return Schedule(r.t.Context(), tx, id, DefaultQueue, at)
	}))
}

func (r *rig) get(id int64) Job {
	r.t.Helper()
	job, err := Get(r.t.Context(), r.pool, id)
	require.NoError(r.t, err)
	return job
}

// riverState returns a job's state as River has it.
func (r *rig) riverState(id int64) string {
	r.t.Helper()
	return value[string](r, `SELECT state::text FROM covisit.river_job WHERE id = $1`, id)
}

// await waits until a condition holds of a job's row.
func (r *rig) await(id int64, condition string) {
	r.t.Helper()
	deadline := time.Now().Add(timeout)
	for !value[bool](r, `SELECT EXISTS (SELECT FROM covisit.river_job WHERE id = $1 AND `+condition+`)`, id) {
		require.True(r.t, time.Now().Before(deadline), "waited in vain until %s", condition)
		time.Sleep(poll)
	}
}

func value[T any](r *rig, sql string, args ...any) (v T) {
	r.t.Helper()
	require.NoError(r.t, r.pool.QueryRow(r.t.Context(), sql, args...).Scan(&v))
	return v
}

func receive[T any](t *testing.T, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(timeout):
		require.FailNow(t, "waited in vain")
	}
	return v
}

// All of the package's SQL relies on this. A new column or state fails the test too: the statements that change
// a job's state might have to set the one, and the fragments in job.go to allow for the other.
func TestRiversTableOfJobs(t *testing.T) {
	t.Parallel()
	r := newRig(t)

	assert.Equal(t, map[string]string{
		"id":            "bigint not null",
		"kind":          "text not null",
		"queue":         "text not null",
		"args":          "jsonb not null",
		"metadata":      "jsonb not null",
		"state":         "river_job_state not null",
		"attempt":       "smallint not null",
		"max_attempts":  "smallint not null",
		"errors":        "jsonb[]",
		"created_at":    "timestamp with time zone not null",
		"scheduled_at":  "timestamp with time zone not null",
		"attempted_at":  "timestamp with time zone",
		"finalized_at":  "timestamp with time zone",
		"attempted_by":  "text[]",
		"priority":      "smallint not null",
		"tags":          "character varying(255)[] not null",
		"unique_key":    "bytea",
		"unique_states": "bit(8)",
	}, value[map[string]string](r, `
		SELECT jsonb_object_agg(attname, replace(format_type(atttypid, atttypmod), 'covisit.', '') ||
		                                 CASE WHEN attnotnull THEN ' not null' ELSE '' END)
		FROM pg_attribute WHERE attrelid = 'covisit.river_job'::regclass AND attnum > 0 AND NOT attisdropped`))

	assert.ElementsMatch(t,
		[]string{"available", "cancelled", "completed", "discarded", "pending", "retryable", "running", "scheduled"},
		value[[]string](r, `SELECT enum_range(NULL::covisit.river_job_state)::text[]`))

	assert.True(t, value[bool](r, `
		SELECT EXISTS (SELECT FROM pg_indexes WHERE tablename = 'river_job' AND indexdef LIKE '% USING gin (args)')`),
		"List and DeleteAll need an index on args")
}

// selectJobs and Attempt keep the progress and the result in the metadata, which River must leave alone.
func TestAJobThatSucceeds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.insert(InsertOptions{})
	queued := r.get(id)
	assert.Equal(t, Job{ID: id, Dataset: "shop", Type: "test", Kind: "ratings", State: "queued", CreatedAt: queued.CreatedAt}, queued)

	r.work(poll)
	attempt := receive(t, r.attempts)
	assert.Equal(t, "queued", r.get(id).State, "it has reported no progress")
	running, err := RunningAttempts(t.Context(), r.pool)
	require.NoError(t, err)
	assert.Equal(t, []string{attempt.Name}, running)

	attempt.SetProgress(0.5)
	r.await(id, `metadata ->> 'progress' = '0.500'`)
	assert.Equal(t, "running", r.get(id).State)

	attempt.endWith(nil)
	r.await(id, `state = 'completed'`)
	done := r.get(id)
	assert.Equal(t, "done", done.State)
	assert.Equal(t, 1.0, done.Progress)
	assert.JSONEq(t, `{"n": 1}`, string(done.Result))
	assert.NotNil(t, done.FinishedAt)
}

// lastError and Revive rely on how River records a failure.
func TestAJobThatFails(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end   func() error
		shown string
	}{
		"with an error": {func() error { return errors.New("broken") }, "broken"},
		"with a panic":  {func() error { panic("secret") }, "The server failed. Its log has the cause, under this job's ID."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			id := r.insert(InsertOptions{MaxAttempts: 2})
			r.work(poll)

			receive(t, r.attempts).end <- c.end
			second := receive(t, r.attempts)
			assert.Equal(t, 1, second.Failures)
			second.end <- c.end
			r.await(id, `state = 'discarded'`)
			job := r.get(id)
			assert.Equal(t, "failed", job.State)
			assert.Equal(t, &c.shown, job.Error)
			assert.Nil(t, job.RetryAt)

			require.NoError(t, r.Revive(t.Context(), "test", nil))
			revived := receive(t, r.attempts)
			assert.Equal(t, 1, revived.Failures)
			revived.endWith(nil)
			r.await(id, `state = 'completed'`)
		})
	}
}

// selectJobs, Schedule and Reroute rely on a job with a long wait for its retry being "retryable", with the time of
// that in scheduled_at.
func TestAJobThatWaitsForARetry(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.insert(InsertOptions{})
	// After this many failures, the wait is MaxRetryDelay.
	value[int64](r, `UPDATE covisit.river_job SET errors = array_fill('{"error": "broken"}'::jsonb, '{9}') RETURNING id`)
	r.work(poll)

	attempt := receive(t, r.attempts)
	failedAt := time.Now()
	attempt.endWith(errors.New("broken"))
	r.await(id, `cardinality(errors) = 10`)
	assert.Equal(t, "retryable", r.riverState(id))

	job := r.get(id)
	assert.Equal(t, "failed", job.State)
	require.NotNil(t, job.RetryAt)
	assert.WithinRange(t, job.RetryAt.Add(-MaxRetryDelay), failedAt.Truncate(time.Microsecond), time.Now())

	r.schedule(id, time.Time{})
	assert.Equal(t, job, r.get(id), "Schedule leaves it alone")

	require.NoError(t, Reroute(t.Context(), r.pool, "test", `SELECT $2::text`, SparkQueue))
	assert.Equal(t, "available", r.riverState(id))
	require.NoError(t, Reroute(t.Context(), r.pool, "test", `SELECT $2::text`, DefaultQueue))
	assert.Equal(t, 10, receive(t, r.attempts).Failures)
}

// The fragment state takes any error for a failure, so River must record none for a snooze.
// Attempt.Name relies on each attempt getting a new attempted_at.
func TestASnoozeIsNoFailure(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.insert(InsertOptions{MaxAttempts: 1})
	r.work(poll)

	first := receive(t, r.attempts)
	first.endWith(Snooze(0))
	second := receive(t, r.attempts)
	assert.NotEqual(t, first.Name, second.Name)
	assert.Zero(t, second.Failures)

	// Schedule can bring a job forward only while it is "available".
	second.endWith(Snooze(time.Second))
	r.await(id, `metadata ->> 'snoozes' = '2'`)
	assert.Contains(t, []string{"available", "running"}, r.riverState(id))
	assert.Equal(t, "queued", r.get(id).State)
}

// Likewise, River must record no error for an attempt that Stop interrupts.
func TestStoppingIsNoFailure(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.insert(InsertOptions{})
	stop := r.work(poll)

	attempt := receive(t, r.attempts)
	go func() {
		<-attempt.interrupted
		attempt.endWith(errors.New("connection closed"))
	}()
	stop()

	r.await(id, `state = 'available' AND errors IS NULL`)
}

// cancelRequested relies on the mark that River leaves on a running job.
func TestCancellingARunningJob(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.insert(InsertOptions{})
	r.work(poll)
	attempt := receive(t, r.attempts)
	r.transact(func(ctx context.Context, tx pgx.Tx) error { return Hold(ctx, tx, id) })

	require.NoError(t, r.Cancel(t.Context(), id))
	r.await(id, `state = 'running' AND `+cancelRequested)
	assert.Equal(t, "cancelled", r.get(id).State)
	r.transact(func(ctx context.Context, tx pgx.Tx) error {
		assert.ErrorIs(t, Hold(ctx, tx, id), errCancelled)
		return nil
	})

	receive(t, attempt.interrupted)
	attempt.endWith(nil)
	r.await(id, `state = 'cancelled'`)
}

// Schedule relies on River leaving an "available" job alone until its time, and on the channel and the payload of
// River's notifications. The worker here never polls.
func TestScheduleHoldsAJobBackAndWakesAWorker(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	later := r.insert(InsertOptions{})
	r.schedule(later, time.Now().Add(time.Hour))
	now := r.insert(InsertOptions{})

	r.work(time.Hour)
	attempt := receive(t, r.attempts)
	require.Equal(t, now, attempt.JobID)
	attempt.endWith(nil)
	r.await(now, `state = 'completed'`)
	r.await(later, `state = 'available' AND attempt = 0`)

	// The worker may still be starting to listen, so the notification is repeated.
	deadline := time.Now().Add(timeout)
	for value[bool](r, `SELECT state = 'available' FROM covisit.river_job WHERE id = $1`, later) {
		require.True(t, time.Now().Before(deadline), "no notification woke the worker")
		r.schedule(later, time.Time{})
		time.Sleep(poll)
	}
	assert.Equal(t, later, receive(t, r.attempts).JobID)
}

// Reroute and setArgs rely on River reading a job's queue and arguments afresh, and never writing them back.
func TestAJobKeepsItsNewQueueAndArguments(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.insert(InsertOptions{Queue: SparkQueue})
	r.work(poll)
	require.NoError(t, Reroute(t.Context(), r.pool, "test", `SELECT $2::text WHERE job.args ? 'dataset'`, DefaultQueue))
	attempt := receive(t, r.attempts)

	require.NoError(t, Reroute(t.Context(), r.pool, "test", `SELECT $2::text`, SparkQueue))
	r.transact(func(ctx context.Context, tx pgx.Tx) error { return setArgs(ctx, tx, id, testArgs{Dataset: "moved"}) })

	receive(t, attempt.interrupted)
	attempt.endWith(context.Canceled)
	r.await(id, `state = 'available' AND queue = 'spark' AND args ->> 'dataset' = 'moved'`)
}

// requeue relies on River running a job again that has merely been set back to "available".
func TestARescuedJobRunsAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.insert(InsertOptions{MaxAttempts: 1})
	value[int64](r, `UPDATE covisit.river_job SET state = 'running', attempt = 1, attempted_at = now() RETURNING id`)

	rescuer := r.NewRescuer()
	require.NoError(t, rescuer.Rescue(t.Context()))
	r.await(id, `state = 'running'`)
	require.NoError(t, rescuer.Rescue(t.Context()))

	r.work(poll)
	attempt := receive(t, r.attempts)
	assert.Zero(t, attempt.Failures)
	attempt.endWith(nil)
	r.await(id, `state = 'completed'`)
}

// riverConfig relies on a JobTimeout of -1 keeping River's own rescuer from a job, however long that has run.
// WorkerOptions.Handlers must cover every type of job because that rescuer still discards those of other types.
func TestRiverRescuesNoLongJobOfAKnownType(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	known := r.insert(InsertOptions{})
	unknown := r.insert(InsertOptions{})
	_, err := r.pool.Exec(t.Context(), `
		UPDATE covisit.river_job SET
			state = 'running', attempt = 1, attempted_at = now() - interval '1 year',
			kind = CASE WHEN id = $1 THEN 'unknown' ELSE kind END`, unknown)
	require.NoError(t, err)

	// River goes through the jobs in order of ID, so it has decided on the first by the time it discards the second.
	r.work(poll)
	r.await(unknown, `state = 'discarded'`)
	assert.Equal(t, "running", r.riverState(known))
	assert.Nil(t, value[[]string](r, `SELECT errors::text[] FROM covisit.river_job WHERE id = $1`, known))
}

// DeleteAll relies on River interrupting an attempt whose row is gone by the time that it is told.
func TestDeletingInterruptsARunningJob(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.insert(InsertOptions{})
	r.work(poll)
	attempt := receive(t, r.attempts)

	r.transact(func(ctx context.Context, tx pgx.Tx) error { return r.DeleteAll(ctx, tx, 7) })
	receive(t, attempt.interrupted)
	_, err := Get(t.Context(), r.pool, id)
	assert.ErrorIs(t, err, ErrNotFound)
}

// riverConfig relies on River's reindexer taking its times from the schedule. Those are then centuries apart.
func TestRiverNeverReindexes(t *testing.T) {
	t.Parallel()
	schedule := riverConfig(slog.Default()).ReindexerSchedule
	require.NotNil(t, schedule, "River's default is every midnight")
	assert.Greater(t, time.Until(schedule.Next(time.Now())), 100*365*24*time.Hour)
}
