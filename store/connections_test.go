package store_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/store"
)

// via returns the same test's server through a second store, which has another URL to the database.
func (s *server) via(url string) *server {
	s.t.Helper()
	st, err := store.Open(s.t.Context(), store.Options{URL: url, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(s.t, err)
	s.t.Cleanup(st.Close)

	other := *s
	other.Store = st
	return &other
}

func (s *server) datasetID(name string) int64 {
	s.t.Helper()
	return value[int64](s, `SELECT id FROM covisit.datasets WHERE name = $1`, name)
}

func replayAll(store.Stream) (store.Replay, error) {
	return store.Replay{Batch: func(*store.EventBatch) {}}, nil
}

func TestEveryWayOfRunningStatementsWorks(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	s := openServer(t, database)
	s.putBatch(dataset, store.Event{User: "ann", Item: "v1", Time: time.Unix(1e9, 0)})

	for route, url := range map[string]string{"direct": database, "pooled": pgtest.PgBouncer(t, database, 3)} {
		for _, option := range []string{
			"default_query_exec_mode=cache_statement", "default_query_exec_mode=cache_describe",
			"default_query_exec_mode=describe_exec", "default_query_exec_mode=exec",
			"default_query_exec_mode=simple_protocol", "statement_cache_capacity=0", "description_cache_capacity=0",
		} {
			name := route + " " + option
			other := s.via(url + "&" + option)
			other.put(store.Upload{Dataset: dataset, Replace: true}, "a")
			other.rate(name)

			_, rated, err := other.RatingsOfMany(t.Context(), dataset, []string{"ann"})
			require.NoError(t, err, name)
			assert.Equal(t, [][]store.Rating{{{Item: "a", Value: 1}, {Item: name, Value: 1}}}, rated, name)
			require.NoError(t, other.ReplayEvents(t.Context(), s.datasetID(dataset), replayAll), name)
			other.Close()
		}
	}
}

func TestLongWorkOutlastsTheDatabasesTimeouts(t *testing.T) {
	t.Parallel()
	database, ctx := pgtest.URL(t), t.Context()
	setUp := openServer(t, database)
	stop := setUp.workWith(copyItems)
	for _, name := range []string{"read", "deleted", "erased"} {
		setUp.await(setUp.put(store.Upload{Dataset: name, Hurry: true}, "a"), store.JobDone)
	}
	setUp.putBatch("replayed", store.Event{User: "ann", Item: "v1", Time: time.Unix(1e9, 0)})
	setUp.awaitSQL(`NOT EXISTS (SELECT FROM covisit.river_job WHERE state <> 'completed')`)
	stop()

	build, id, stream := setUp.rate("a"), setUp.datasetID("read"), setUp.datasetID("replayed")
	versions, err := setUp.Versions(ctx, "read", store.KindRatings)
	require.NoError(t, err)

	pgtest.SetTimeouts(t, database, 2*time.Second)
	s := setUp.via(database)

	// Each piece of work waits for this lock, or is idle, until it is past the timeouts.
	s.exec(`BEGIN; LOCK covisit.user_ratings, covisit.rated_items, covisit.event_batches`)
	released := make(chan struct{})
	work := map[string]func() error{
		"an upload": func() error {
			_, err := s.PutRatings(ctx, ratings(store.Upload{Dataset: "uploaded"}, []string{"ann"}, "a"))
			return err
		},
		"a deletion": func() error {
			_, err := s.DeleteDataset(ctx, "deleted")
			return err
		},
		"an erasure": func() error {
			_, err := s.EraseUsers(ctx, "erased", []string{"ann"}, false)
			return err
		},
		"a load of results": func() error {
			_, err := s.EachRatedItem(ctx, id, 1<<20, func(store.RatedItem) {})
			return err
		},
		"an export":         func() error { return s.ExportRaters(ctx, id, func(string) error { return nil }) },
		"a replay":          func() error { return s.ReplayEvents(ctx, stream, replayAll) },
		"an export's pause": func() error { return s.ExportNeighbors(ctx, id, versions.Built, waitFor(ctx, released)) },
	}

	results, ended := map[string]chan error{}, make(chan struct{}, len(work))
	for name, do := range work {
		result := make(chan error, 1)
		results[name] = result
		go func() {
			result <- do()
			ended <- struct{}{}
		}()
	}
	s.workWith(copyItems)

	s.until("all the work, and a build, is overdue", func() bool {
		s.exec(`SELECT pg_stat_clear_snapshot()`)
		overdue := value[int](s, `SELECT count(*)`+otherSessions+`
			AND state <> 'idle' AND state_change < clock_timestamp() - interval '2.2s'`)
		return overdue > len(work) || len(ended) > 0
	})
	s.exec(`COMMIT`)
	close(released)

	for name, result := range results {
		assert.NoError(t, receive(t, result), name)
	}
	setUp.await(build, store.JobDone)
	assert.Empty(t, value[[]string](s, `SELECT ARRAY(SELECT unnest(errors)::text FROM covisit.river_job)`))
}

// waitFor returns a use of neighbors that does nothing until the channel is closed.
func waitFor(ctx context.Context, released <-chan struct{}) func(store.NeighborReader) error {
	return func(store.NeighborReader) error {
		select {
		case <-released:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func TestASingleQueryKeepsTheStatementTimeout(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	s := openServer(t, database).via(database + "&statement_timeout=2s&pool_max_conns=2")
	s.rate("a") // What this lifts must end with its transaction.

	s.exec(`BEGIN; LOCK covisit.datasets`)
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()

	_, err := s.Dataset(ctx, dataset)
	require.ErrorContains(t, err, "statement timeout")
	assert.True(t, store.IsUnavailable(err))
}

func TestSlowExportsNeitherDeadlockNorStarveRequests(t *testing.T) {
	t.Parallel()
	s := openServer(t, pgtest.URL(t)+"&pool_max_conns=2")
	s.work()
	s.complete(s.rate("a"))
	versions, err := s.Versions(t.Context(), dataset, store.KindRatings)
	require.NoError(t, err)

	const exports = 4
	stalled, released, ended := make(chan struct{}, exports), make(chan struct{}), make(chan error, exports)
	stall := func(store.UserRatings) error {
		stalled <- struct{}{}
		return waitFor(t.Context(), released)(nil)
	}

	// This nests as an export of recommendations does, where the neighbors are not in memory.
	for range exports {
		go func() {
			ended <- s.ExportNeighbors(t.Context(), versions.DatasetID, versions.Built, func(store.NeighborReader) error {
				return s.ExportRatings(t.Context(), versions.DatasetID, stall)
			})
		}()
	}
	for range exports {
		receive(t, stalled)
	}

	s.complete(s.rate("b"))
	close(released)
	for range exports {
		require.NoError(t, receive(t, ended))
	}
}

func TestADeletionThatWaitsLetsWritesPass(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.rate("a")
	const longUpload = `(hashtextextended('covisit dataset ` + dataset + `', 0))`
	s.exec(`SELECT pg_advisory_lock_shared` + longUpload)

	deleted := s.startDeleting()
	s.awaitSQL(`EXISTS (SELECT` + otherSessions + ` AND query LIKE '%virtualtransaction%')`)
	s.rate("b")
	require.Empty(t, deleted)

	s.exec(`SELECT pg_advisory_unlock_shared` + longUpload)
	require.NoError(t, receive(t, deleted))
	s.assertEmpty()
}

func TestALongStatementIsNotTakenForAPartition(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	s := openServer(t, database).via(pgtest.NewRelay(t, database).URL + "&connect_timeout=2")
	s.rate("a")

	// Nothing else uses this store, so only probes break the silence. Without them it would give up after 5 s.
	s.exec(`SELECT pg_advisory_lock(hashtextextended('covisit dataset ` + dataset + `', 0))`)
	uploaded := make(chan error, 1)
	go func() {
		_, err := s.PutRatings(t.Context(), ratings(store.Upload{Dataset: dataset}, []string{"bo"}, "a"))
		uploaded <- err
	}()

	s.awaitSQL(`EXISTS (SELECT` + otherSessions + ` AND state = 'active' AND query_start < now() - interval '7s')`)
	s.exec(`SELECT pg_advisory_unlock_all()`)
	require.NoError(t, receive(t, uploaded))
}

func TestASilentHostIsPassedOverForTheNext(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	first, second := pgtest.NewRelay(t, database), pgtest.NewRelay(t, database)
	s := openServer(t, database).via(strings.Replace(first.URL, first.Address, first.Address+","+second.Address, 1) + "&connect_timeout=2")

	// The first host goes silent in the middle of an upload.
	upload := ratings(store.Upload{Dataset: dataset}, []string{"ann"}, "a")
	users := upload.Users
	upload.Users = func(yield func(store.UserRatings, error) bool) {
		first.Stall()
		users(yield)
	}

	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	_, err := s.PutRatings(ctx, upload)
	require.ErrorContains(t, err, "stopped answering")
	assert.True(t, store.IsUnavailable(err))

	s.put(store.Upload{Dataset: "other"}, "a")
}
