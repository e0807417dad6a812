package store

import (
	"context"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
)

// A dataset's setting "engine" says who runs its builds: the servers, or a Spark worker. Each has a queue, and a build
// that is unfinished when the setting changes moves to the other. One that is running starts again there.

const (
	sparkEngine = "spark"
	// engineSetting is the engine of the dataset d, in SQL.
	engineSetting = `coalesce(d.settings ->> 'engine', '')`
)

// queueUnder returns the queue for the model's builds in a dataset with that engine.
func (m Model) queueUnder(engine string) string {
	if m.Spark && engine == sparkEngine {
		return jobs.SparkQueue
	}
	return jobs.DefaultQueue
}

// buildQueueSQL is queueUnder as the query that jobs.Reroute takes. $2 is the only dataset to look at, or NULL.
// $3 names the models that this server knows, and $4 those of them that Spark can build.
const buildQueueSQL = `
	SELECT CASE WHEN model = ANY ($4) AND ` + engineSetting + ` = '` + sparkEngine + `'
	            THEN '` + jobs.SparkQueue + `'
	            WHEN job.queue = '` + jobs.ExpressQueue + `' THEN job.queue
	            ELSE '` + jobs.DefaultQueue + `' END
	FROM covisit.datasets d, coalesce(job.args ->> 'model', job.args ->> 'kind') AS model
	WHERE d.id = (job.args ->> 'dataset_id')::bigint AND ($2::bigint IS NULL OR d.id = $2) AND model = ANY ($3)`

// routeBuilds moves the unfinished builds of a dataset or, for nil, of all, to their engine's queue.
// It may pass over a job whose row is locked, which the next sweep then moves.
func (s *Store) routeBuilds(ctx context.Context, db pg.DB, dataset *int64) error {
	models := s.models.Load()
	onSpark := models.names(func(m Model) bool { return m.Spark })
	return jobs.Reroute(ctx, db, buildJob, buildQueueSQL, dataset, models.all(), onSpark)
}
