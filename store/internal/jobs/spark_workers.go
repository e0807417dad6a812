package jobs

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/jackc/pgx/v5"
)

const heartbeatInterval = 2 * time.Second

// missingSparkWorker is, in SQL, the error that a queued job shows. It is NULL unless the job needs a Spark worker
// and none has sent a heartbeat lately.
const missingSparkWorker = `CASE
	WHEN queue = '` + SparkQueue + `'
	 AND NOT EXISTS (SELECT FROM covisit.spark_workers WHERE seen_at > now() - interval '10 seconds')
	THEN 'No covisit-spark worker is connected. Start one on this database, or PATCH the settings with {"engine": "local"}.'
	END`

// AnnounceSparkWorker sends heartbeats until ctx ends, which tell all servers that SparkQueue has a worker.
// It ignores failures, since the store's sweep already reports an outage.
func (q *Queue) AnnounceSparkWorker(ctx context.Context) {
	id := rand.Text()
	for ctx.Err() == nil {
		batch := &pgx.Batch{}
		batch.Queue(`INSERT INTO covisit.spark_workers VALUES ($1, now()) ON CONFLICT (id) DO UPDATE SET seen_at = now()`, id)
		batch.Queue(`DELETE FROM covisit.spark_workers WHERE seen_at < now() - interval '1 hour'`)
		_ = q.pool.SendBatch(ctx, batch).Close()

		select {
		case <-ctx.Done():
		case <-time.After(heartbeatInterval):
		}
	}

	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeatInterval)
	defer cancel()
	_, _ = q.pool.Exec(leaving, `DELETE FROM covisit.spark_workers WHERE id = $1`, id)
}
