package store_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/store"
)

// abandon leaves a job as a killed server does.
func (s *server) abandon(job int64) {
	s.t.Helper()
	s.exec(`UPDATE covisit.river_job SET state = 'running', attempt = 1, attempted_at = now(), metadata = '{"progress": 0.5}' WHERE id = $1`, job)
}

func TestOnlyAJobWhoseServerDiedIsRescued(t *testing.T) {
	t.Parallel()
	healthy := newServer(t)
	healthy.work()
	long := healthy.put(store.Upload{Dataset: "long"}, "a")
	b := healthy.nextBuild()
	other := healthy.put(store.Upload{Dataset: "other"}, "a")
	busy := healthy.nextBuild()

	s := openServer(t, healthy.url)
	s.builds = healthy.builds // Either server may take the job.
	orphan := s.rate("a")
	s.abandon(orphan)
	s.work()
	s.complete(orphan)

	b.outcome <- nil
	busy.outcome <- nil
	s.await(long, store.JobDone)
	s.await(other, store.JobDone)
	assert.Equal(t, 1, value[int](s, `SELECT attempt FROM covisit.river_job WHERE id = $1`, long))
}

func TestABuildThatLostItsConnectionIsNotRunTwiceAtOnce(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	// Its rescue shows when the sweep has had its chance at the other job.
	marker := s.put(store.Upload{Dataset: "marker"}, "a")
	_, err := s.CancelJob(t.Context(), marker)
	require.NoError(t, err)
	s.work()
	id := s.rate("a")
	b := s.write(s.nextBuild())

	s.exec(`SELECT pg_terminate_backend(pid, 10000) FROM pg_locks
	        WHERE relation = 'covisit.rated_items'::regclass AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
	s.exec(`UPDATE covisit.river_job SET state = 'running', attempted_at = now(), finalized_at = NULL WHERE id = $1`, marker)
	s.awaitSQL(`state = 'cancelled' FROM covisit.river_job WHERE id = $1`, marker)
	require.True(t, value[bool](s, `SELECT state = 'running' AND attempt = 1 FROM covisit.river_job WHERE id = $1`, id))

	b.outcome <- nil
	s.complete(id)
	assert.Equal(t, []string{"a"}, s.results())
}

func TestShutdownRequeuesWithoutAFailure(t *testing.T) {
	t.Parallel()
	// An interrupted query does not always say that its context ended.
	for _, cause := range []error{context.Canceled, os.ErrDeadlineExceeded, pgconn.ErrConnClosed} {
		t.Run(cause.Error(), func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			stop := s.work()
			id := s.rate("a")
			b := s.write(s.nextBuild())
			go func() {
				<-b.interrupted
				b.outcome <- cause
			}()
			stop()
			require.Equal(t, store.JobQueued, s.job(id).State)
			assert.Empty(t, s.results())

			s.work()
			s.complete(id)
			assert.Equal(t, []string{"a"}, s.results())
		})
	}
}

func TestTwoServersBuildEveryChangeOneAtATime(t *testing.T) {
	t.Parallel()
	first := newServer(t)
	servers := []*server{first, openServer(t, first.url)}
	var (
		building atomic.Int32
		uploads  errgroup.Group
	)

	const each = 25
	for n, s := range servers {
		s.workWith(func(ctx context.Context, b *store.Build) error {
			defer building.Add(-1)
			assert.EqualValues(t, 1, building.Add(1))
			return copyItems(ctx, b)
		})
		uploads.Go(func() error {
			for i := range each {
				item := fmt.Sprint(n, "-", i)
				receipt, err := s.PutRatings(t.Context(), ratings(store.Upload{Dataset: dataset, Hurry: true}, []string{"ann"}, item))
				if err != nil {
					return err
				}
				if i%5 == 4 {
					s.await(receipt.Job.ID, store.JobDone)
					assert.Contains(t, s.results(), item)
				}
			}
			return nil
		})
	}

	require.NoError(t, uploads.Wait())
	assert.Len(t, first.results(), 2*each)
	assert.EqualValues(t, 2*each, first.holding().BuiltVersion)
	assert.Zero(t, value[int](first, `SELECT count(*) FROM covisit.river_job WHERE errors IS NOT NULL`))
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(s.Collector())
	gauges := func() map[string]float64 {
		families, err := registry.Gather()
		require.NoError(t, err)
		values := map[string]float64{}
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				name := []string{family.GetName()}
				for _, label := range metric.GetLabel() {
					name = append(name, label.GetValue())
				}
				values[strings.Join(name, " ")] = metric.GetGauge().GetValue()
			}
		}
		return values
	}

	id := s.rate("a")
	before := gauges()
	assert.Subset(t, before, map[string]float64{"covisit_database_up": 1, "covisit_jobs queued": 1, "covisit_pool_max_connections": 6})
	assert.Positive(t, before["covisit_results_lag_seconds ratings"])

	stop := s.work()
	s.complete(id)
	stop()
	after := gauges()
	assert.Subset(t, after, map[string]float64{"covisit_jobs queued": 0, "covisit_results_lag_seconds ratings": 0})
	assert.Positive(t, after["covisit_results_age_seconds ratings"])

	s.Close()
	assert.Subset(t, gauges(), map[string]float64{"covisit_database_up": 0})
}
