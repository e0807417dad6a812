package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
)

const (
	// sparkQueue has the builds that only covisit-spark works.
	sparkQueue = "spark"

	heartbeatInterval = 2 * time.Second
	workerIsAlive     = `seen_at > now() - interval '10 seconds'`
)

// waitsForWorker is the error of a queued job j: NULL, unless it needs a worker and there is none.
const waitsForWorker = `CASE
	WHEN j.queue = '` + sparkQueue + `' AND NOT EXISTS (SELECT FROM covisit.spark_workers WHERE ` + workerIsAlive + `)
	THEN 'No covisit-spark worker is connected. Start one on this database, or PATCH the settings with {"engine": "local"}.' END`

var errEngineChanged = errors.New("the dataset's engine has changed")

// engineSetting is the engine of the dataset d, in SQL.
const engineSetting = `coalesce(d.settings ->> 'engine', '')`

// queueUnder returns the queue for the model's builds in a dataset with that engine.
func (m Model) queueUnder(engine string) string {
	if m.Spark && engine == "spark" {
		return sparkQueue
	}
	return river.QueueDefault
}

type executor interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

// routeBuilds moves the unfinished builds of a dataset or, for nil, of all, to their engine's queue, where a failed one
// is due at once. It waits for no row, and so cannot deadlock; the sweep moves those that it passes over.
func (s *Store) routeBuilds(ctx context.Context, db executor, dataset *int64) error {
	models := s.models.Load()
	_, err := db.Exec(ctx, `
		WITH strays AS MATERIALIZED (
			SELECT j.id, due.queue FROM covisit.river_job j
			JOIN covisit.datasets d ON d.id = (j.args ->> 'dataset_id')::bigint
			CROSS JOIN LATERAL (
				SELECT CASE WHEN `+engineSetting+` = 'spark' AND model = ANY ($4) THEN 'spark' ELSE 'default' END AS queue
				FROM coalesce(j.args ->> 'model', j.args ->> 'kind') model WHERE model = ANY ($3)) due
			WHERE j.kind = $1 AND j.state IN ('available', 'retryable', 'running', 'scheduled') AND j.queue <> due.queue
			  AND ($2::bigint IS NULL OR d.id = $2)
			FOR UPDATE OF j SKIP LOCKED)
		UPDATE covisit.river_job j SET
			queue = strays.queue, scheduled_at = least(j.scheduled_at, now()),
			state = CASE WHEN j.state = 'running' THEN j.state ELSE 'available' END
		FROM strays WHERE j.id = strays.id`, buildArgs{}.Kind(), dataset, models.all(), models.names(func(m Model) bool { return m.Spark }))
	return err
}

// leaveIfMoved interrupts a build on Spark once its job is in another queue. It would otherwise keep the
// build lock from the servers for as long as the cluster hangs.
func leaveIfMoved(ctx context.Context, pool *pgxpool.Pool, job int64, interrupt context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(turnRetry):
		}
		var queue string
		if err := pool.QueryRow(ctx, `SELECT queue FROM covisit.river_job WHERE id = $1`, job).Scan(&queue); err == nil && queue != sparkQueue {
			interrupt(errEngineChanged)
		}
	}
}

// announceWorker keeps a row in spark_workers fresh until ctx ends. The sweep reports an outage, so this does not.
func (s *Store) announceWorker(ctx context.Context) {
	id := rand.Text()
	for ctx.Err() == nil {
		batch := &pgx.Batch{}
		batch.Queue(`INSERT INTO covisit.spark_workers VALUES ($1, now()) ON CONFLICT (id) DO UPDATE SET seen_at = now()`, id)
		batch.Queue(`DELETE FROM covisit.spark_workers WHERE seen_at < now() - interval '1 hour'`)
		_ = s.pool.SendBatch(ctx, batch).Close()
		select {
		case <-ctx.Done():
		case <-time.After(heartbeatInterval):
		}
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeatInterval)
	defer cancel()
	_, _ = s.pool.Exec(leaving, `DELETE FROM covisit.spark_workers WHERE id = $1`, id)
}
