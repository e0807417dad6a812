package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
)

const scrapeTimeout = 2 * time.Second

var (
	databaseUp = prometheus.NewDesc("covisit_database_up",
		"Whether the database answered this scrape.", nil, nil)
	poolConnections = prometheus.NewDesc("covisit_pool_connections",
		"Database connections for requests, by state.", []string{"state"}, nil)
	poolLimit = prometheus.NewDesc("covisit_pool_max_connections",
		"The most database connections that requests may use.", nil, nil)
	poolWait = prometheus.NewDesc("covisit_pool_wait_seconds_total",
		"Time that requests spent waiting for a database connection.", nil, nil)
	unfinishedJobs = prometheus.NewDesc("covisit_jobs",
		"Jobs of all servers that are queued, running, or failed and due for a retry.", []string{"state"}, nil)
	resultsAge = prometheus.NewDesc("covisit_results_age_seconds",
		"Time since the oldest results were built, over all datasets.", []string{"kind"}, nil)
	resultsLag = prometheus.NewDesc("covisit_results_lag_seconds",
		"The longest that a change has been waiting to reach results, over all datasets.", []string{"kind"}, nil)
)

// Collector returns the metrics of the connection pool, the job queue and the results' freshness.
func (s *Store) Collector() prometheus.Collector { return collector{s} }

type collector struct{ store *Store }

func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{databaseUp, poolConnections, poolLimit, poolWait, unfinishedJobs, resultsAge, resultsLag} {
		out <- desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	pool := c.store.pool.Stat()
	gauge(poolConnections, float64(pool.AcquiredConns()), "in_use")
	gauge(poolConnections, float64(pool.IdleConns()), "idle")
	gauge(poolLimit, float64(pool.MaxConns()))
	out <- prometheus.MustNewConstMetric(poolWait, prometheus.CounterValue, pool.EmptyAcquireWaitTime().Seconds())

	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	batch := &pgx.Batch{}
	byLabel := func(desc *prometheus.Desc, sql string) {
		batch.Queue(sql).Query(func(rows pgx.Rows) error {
			var (
				label string
				value float64
			)
			_, err := pgx.ForEachRow(rows, []any{&label, &value}, func() error {
				gauge(desc, value, label)
				return nil
			})
			return err
		})
	}
	byLabel(unfinishedJobs, `
		SELECT s, (SELECT count(*) FROM covisit.river_job j
		           WHERE j.state IN ('available', 'running', 'retryable', 'scheduled') AND `+jobState+` = s)
		FROM unnest(ARRAY['queued', 'running', 'failed']) s`)
	byLabel(resultsAge, `SELECT name, coalesce(extract(epoch FROM now() - min(built_at)), 0) FROM covisit.models GROUP BY name`)
	byLabel(resultsLag, `SELECT name, coalesce(extract(epoch FROM now() - min(stale_since)), 0) FROM covisit.models GROUP BY name`)
	up := 1.0
	if c.store.pool.SendBatch(ctx, batch).Close() != nil {
		up = 0
	}
	gauge(databaseUp, up)
}
