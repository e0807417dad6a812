package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/covisit/covisit/store/internal/jobs"
)

// scrapeTimeout is how long a scrape waits for the database before it reports it as down.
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
	removalLag = prometheus.NewDesc("covisit_redis_removal_lag_seconds",
		"The longest that Redis has been known to hold something erased, hidden or deleted, over all datasets.", nil, nil)

	// The label "kind" of these two is the model's name.
	resultsAge = prometheus.NewDesc("covisit_results_age_seconds",
		"Time since the oldest results were built, over all datasets.", []string{"kind"}, nil)
	resultsLag = prometheus.NewDesc("covisit_results_lag_seconds",
		"The longest that a change has been waiting to reach results, over all datasets.", []string{"kind"}, nil)
)

// Collector returns the metrics of the connection pool, the job queue and the results' freshness.
func (s *Store) Collector() prometheus.Collector { return collector{s} }

type collector struct{ store *Store }

func (collector) Describe(out chan<- *prometheus.Desc) {
	out <- databaseUp
	out <- poolConnections
	out <- poolLimit
	out <- poolWait
	out <- unfinishedJobs
	out <- removalLag
	out <- resultsAge
	out <- resultsLag
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	pool := c.store.pool.Stat()
	out <- gauge(poolConnections, float64(pool.AcquiredConns()), "in_use")
	out <- gauge(poolConnections, float64(pool.IdleConns()), "idle")
	out <- gauge(poolLimit, float64(pool.MaxConns()))
	out <- prometheus.MustNewConstMetric(poolWait, prometheus.CounterValue, pool.EmptyAcquireWaitTime().Seconds())

	up := 1.0
	if err := c.collectFromDatabase(out); err != nil {
		up = 0
	}

	out <- gauge(databaseUp, up)
}

// collectFromDatabase sends the metrics that need a query, all of which share one round trip.
func (c collector) collectFromDatabase(out chan<- prometheus.Metric) error {
	batch := &pgx.Batch{}

	// Each query returns rows of a label and a value.
	addQuery := func(desc *prometheus.Desc, sql string) {
		batch.Queue(sql).Query(func(rows pgx.Rows) error {
			var (
				label string
				value float64
			)
			_, err := pgx.ForEachRow(rows, []any{&label, &value}, func() error {
				out <- gauge(desc, value, label)
				return nil
			})
			return err
		})
	}

	addQuery(unfinishedJobs, jobs.CountUnfinishedSQL)
	addQuery(resultsAge, `
		SELECT name, coalesce(extract(epoch FROM now() - min(built_at)), 0) FROM covisit.models GROUP BY name`)
	addQuery(resultsLag, `
		SELECT name, coalesce(extract(epoch FROM now() - min(stale_since) FILTER (WHERE `+awaitsBuild+`)), 0)
		FROM covisit.models m GROUP BY name`)

	batch.Queue(removalLagSQL).QueryRow(func(row pgx.Row) error {
		var seconds float64
		if err := row.Scan(&seconds); err != nil {
			return err
		}

		out <- gauge(removalLag, seconds)
		return nil
	})

	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	return c.store.pool.SendBatch(ctx, batch).Close()
}

func gauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}
