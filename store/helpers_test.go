package store_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/store"
)

const (
	dataset = "films"
	timeout = 30 * time.Second
	poll    = 10 * time.Millisecond
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// server is a store whose builds the test carries out by hand.
type server struct {
	*store.Store
	t      *testing.T
	url    string
	db     *pgx.Conn
	builds chan *build
}

func newServer(t *testing.T) *server {
	t.Helper()
	return openServer(t, pgtest.MigratedURL(t)+"&pool_max_conns=6")
}

func openServer(t *testing.T, url string) *server {
	t.Helper()
	st, err := store.Open(t.Context(), store.Options{URL: url, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(st.Close)

	config, err := pgx.ParseConfig(url)
	require.NoError(t, err)
	delete(config.RuntimeParams, "pool_max_conns")
	db, err := pgx.ConnectConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close(context.Background()) })
	return &server{Store: st, t: t, url: url, db: db, builds: make(chan *build)}
}

// build is an attempt that lasts until the test sends its outcome.
type build struct {
	*store.Build
	interrupted <-chan struct{}
	outcome     chan error
}

// work runs jobs, each of which waits for nextBuild.
func (s *server) work() (stop func()) {
	return s.workWith(s.handOver)
}

// handOver passes a build to nextBuild, and returns the outcome that the test sends.
func (s *server) handOver(ctx context.Context, b *store.Build) error {
	attempt := &build{Build: b, interrupted: ctx.Done(), outcome: make(chan error, 1)}
	select {
	case s.builds <- attempt:
	case <-ctx.Done():
		return ctx.Err()
	}

	select {
	case err := <-attempt.outcome:
		return err
	case <-s.t.Context().Done():
		return context.Canceled
	}
}

func (s *server) workWith(run func(context.Context, *store.Build) error) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var working sync.WaitGroup
	working.Go(func() {
		assert.NoError(s.t, s.Work(ctx, store.Work{Workers: 2, Build: func(ctx context.Context, b *store.Build) (store.Outcome, error) {
			return store.Outcome{Settings: json.RawMessage(`{}`), Counts: map[string]int64{"rows": b.Rows}}, run(ctx, b)
		}}))
	})
	s.t.Cleanup(working.Wait)
	return func() {
		cancel()
		working.Wait()
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(timeout):
		require.FailNow(t, "waited in vain")
	}
	return value
}

func (s *server) nextBuild() *build {
	s.t.Helper()
	return receive(s.t, s.builds)
}

// copyItems is a build whose results are the rated items.
func copyItems(ctx context.Context, b *store.Build) error {
	rated := map[string]bool{}
	err := b.Ratings().EachUser(ctx, false, func(user store.RatingColumns) {
		for _, item := range user.Items {
			rated[string(item)] = true
		}
	})
	if err != nil {
		return err
	}

	return b.PutRatedItems(ctx, func(yield func(store.RatedItem) bool) {
		for number, item := range slices.Sorted(maps.Keys(rated)) {
			if !yield(store.RatedItem{Number: int32(number), ID: item, Users: 1}) {
				return
			}
		}
	})
}

// write has a build write its results, without ending it.
func (s *server) write(b *build) *build {
	s.t.Helper()
	require.NoError(s.t, copyItems(s.t.Context(), b.Build))
	return b
}

// complete lets the next build succeed, and waits for its job.
func (s *server) complete(job int64) store.Job {
	s.t.Helper()
	s.write(s.nextBuild()).outcome <- nil
	return s.await(job, store.JobDone)
}

// ratings is an upload in which all the users rate all the items. Both must be sorted.
func ratings(u store.Upload, users []string, items ...string) store.RatingsUpload {
	var rated []store.Rating
	for _, item := range items {
		rated = append(rated, store.Rating{Item: item, Value: 1})
	}

	return store.RatingsUpload{
		Upload: u,
		Users: func(yield func(store.UserRatings, error) bool) {
			for _, user := range users {
				if !yield(store.UserRatings{User: user, Ratings: rated}, nil) {
					return
				}
			}
		},
		Merge: func(stored []store.Rating, user store.UserRatings) (merged []store.Rating, _ error) {
			byItem := map[string]store.Rating{}
			for _, r := range slices.Concat(stored, user.Ratings) {
				byItem[r.Item] = r
			}
			for _, item := range slices.Sorted(maps.Keys(byItem)) {
				merged = append(merged, byItem[item])
			}
			return merged, nil
		},
	}
}

func (s *server) put(u store.Upload, item string) (job int64) {
	s.t.Helper()
	receipt, err := s.PutRatings(s.t.Context(), ratings(u, []string{"ann"}, item))
	require.NoError(s.t, err)
	return receipt.Job.ID
}

// rate stores one rating, and makes its build urgent.
func (s *server) rate(item string) (job int64) {
	s.t.Helper()
	return s.put(store.Upload{Dataset: dataset, Hurry: true}, item)
}

func (s *server) job(id int64) store.Job {
	s.t.Helper()
	job, err := s.Job(s.t.Context(), id)
	require.NoError(s.t, err)
	return job
}

func (s *server) until(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(timeout); !holds(); time.Sleep(poll) {
		require.True(s.t, time.Now().Before(deadline), "waited in vain until %s", what)
	}
}

func (s *server) await(id int64, state store.JobState) (job store.Job) {
	s.t.Helper()
	s.until("the job is "+string(state), func() bool {
		job = s.job(id)
		return job.State == state
	})
	return job
}

func (s *server) awaitSQL(condition string, args ...any) {
	s.t.Helper()
	s.until(condition, func() bool { return value[bool](s, `SELECT `+condition, args...) })
}

// awaitBlocked waits until some statement waits for a lock.
func (s *server) awaitBlocked() {
	s.t.Helper()
	s.awaitSQL(`EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory')`)
}

func (s *server) exec(sql string, args ...any) {
	s.t.Helper()
	_, err := s.db.Exec(s.t.Context(), sql, args...)
	require.NoError(s.t, err)
}

func value[T any](s *server, sql string, args ...any) (v T) {
	s.t.Helper()
	require.NoError(s.t, s.db.QueryRow(s.t.Context(), sql, args...).Scan(&v))
	return v
}

// results lists the items that committed builds have written.
func (s *server) results() []string {
	s.t.Helper()
	return value[[]string](s, `SELECT ARRAY(SELECT item FROM covisit.rated_items ORDER BY dataset_id, number)`)
}

func (s *server) holding() store.Holding {
	s.t.Helper()
	d, err := s.Dataset(s.t.Context(), dataset)
	require.NoError(s.t, err)
	return d.Holdings[store.KindRatings]
}
