package migrations_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/migrations"
	"github.com/covisit/covisit/store"
)

// beforeModels is the last version of the schema in which a holding had its own results.
const beforeModels = 10

// migrateTo gives an empty database the job queue, and the schema as of a version.
func migrateTo(t *testing.T, pool *pgxpool.Pool, version int64) {
	t.Helper()
	exec(t, pool, `CREATE SCHEMA covisit`)

	config := &rivermigrate.Config{Schema: "covisit", Logger: slog.New(slog.DiscardHandler)}
	queue, err := rivermigrate.New(riverpgxv5.New(pool), config)
	require.NoError(t, err)
	_, err = queue.Migrate(t.Context(), rivermigrate.DirectionUp, nil)
	require.NoError(t, err)

	db := stdlib.OpenDBFromPool(pool)
	defer db.Close()
	steps, err := goose.NewProvider(goose.DialectPostgres, db, os.DirFS("."), goose.WithTableName("covisit.migrations"))
	require.NoError(t, err)
	_, err = steps.UpTo(t.Context(), version)
	require.NoError(t, err)
}

// busyDatabase is what version 1.0 leaves when it is killed at work. The ratings and the catalog are up to date.
// The texts have a queued build, which an erasure waits for, and the restaurants a running one.
const busyDatabase = `
	INSERT INTO covisit.datasets (name) VALUES ('shop');
	INSERT INTO covisit.rated_items (dataset_id, number, users, item, neighbors) VALUES (1, 0, 2, 'tea', '\x01');
	INSERT INTO covisit.holdings (
		dataset_id, kind, row_count, data_version, stale_since, built_version, built_at, built_settings, built_counts,
		job_id, job_started, job_hurried, rest_until)
	VALUES (1, 'ratings', 2, 7, NULL, 7, '2020-01-01Z', '{"preference": "rating"}', '{"users": 2}', 1, true, false, '2020-01-02Z'),
	       (1, 'items', 4, 3, NULL, 3, '2020-01-03Z', NULL, '{"items": 4}', NULL, false, false, '2020-01-04Z'),
	       (1, 'texts', 1, 5, now(), 4, '2020-01-05Z', '{}', '{}', 2, false, true, now() + '1 hour'),
	       (1, 'restaurants', 9, 2, now(), 1, '2020-01-06Z', '{}', '{}', 3, true, false, '2020-01-07Z');
	INSERT INTO covisit.river_job (kind, state, max_attempts, attempt, attempted_at, finalized_at, metadata, args)
	SELECT type, state::covisit.river_job_state, 25, attempt, CASE WHEN attempt > 0 THEN now() END,
	       CASE WHEN state = 'completed' THEN now() END, metadata::jsonb, '{"dataset_id": 1, "dataset": "shop"}' || args::jsonb
	FROM (VALUES
		('build', 'completed', 1, '{"progress": 1}', '{"kind": "ratings"}'),
		('build', 'available', 0, '{}', '{"kind": "texts"}'),
		('build', 'running', 1, '{"progress": 0.5}', '{"kind": "restaurants"}'),
		('erase', 'available', 0, '{}', '{"kind": "texts", "versions": {"texts": 5}, "removed": {"texts": 1}, "bad_messages": 0}')
	) AS job (type, state, attempt, metadata, args)`

func TestResultsAndJobsSurviveTheMoveToModels(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	pool := connect(t, url, "")
	migrateTo(t, pool, beforeModels)
	exec(t, pool, busyDatabase)
	before := value[[]string](t, pool, `
		SELECT ARRAY(SELECT (kind, row_count, data_version, stale_since, built_version, built_at, built_settings, built_counts,
		                     job_id, job_started, job_hurried, rest_until)::text FROM covisit.holdings ORDER BY kind)`)

	st, err := store.Open(t.Context(), store.Options{URL: url, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer st.Close()
	assert.Equal(t, before, value[[]string](t, pool, `
		SELECT ARRAY(SELECT (name, row_count, input_version, stale_since, built_version, built_at, built_settings, built_counts,
		                     job_id, job_started, job_urgent, cooldown_until)::text
		             FROM covisit.models JOIN covisit.holdings ON kind = name ORDER BY name)`))

	var (
		mu      sync.Mutex
		built   []store.ModelName
		working sync.WaitGroup
	)
	build := func(_ context.Context, b *store.Build) (store.Outcome, error) {
		mu.Lock()
		defer mu.Unlock()
		built = append(built, b.Model)
		return store.Outcome{Settings: json.RawMessage(`{}`)}, nil
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	working.Go(func() { assert.NoError(t, st.Work(ctx, store.Work{Workers: 1, Build: build})) })
	require.Eventually(t, func() bool {
		return value[bool](t, pool, `SELECT bool_and(state = 'completed') FROM covisit.river_job`)
	}, time.Minute, 20*time.Millisecond)
	stop()
	working.Wait()

	assert.ElementsMatch(t, []store.ModelName{"texts", "restaurants"}, built, "only the builds that were owed")
	assert.Equal(t, 4, value[int](t, pool, `SELECT count(*) FROM covisit.river_job`))
	assert.True(t, value[bool](t, pool, `SELECT bool_and(built_version = input_version) FROM covisit.models`))
	assert.Equal(t, "tea", value[string](t, pool, `SELECT item FROM covisit.recommendations('shop', 'ann')`))
}

func TestAWriteThatCommitsDuringTheMoveToModelsIsKept(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	pool := connect(t, url, "")
	migrateTo(t, pool, beforeModels)
	exec(t, pool, busyDatabase)
	exec(t, pool, `ALTER DATABASE `+pool.Config().ConnConfig.Database+` SET default_transaction_isolation = 'repeatable read'`)

	write, err := pool.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = write.Rollback(t.Context()) }()
	_, err = write.Exec(t.Context(), `UPDATE covisit.holdings SET data_version = 8 WHERE kind = 'ratings'`)
	require.NoError(t, err)

	// Only new connections get the database's new default.
	upgraded := connect(t, url, "")
	applied := make(chan error, 1)
	go func() { applied <- migrations.Apply(t.Context(), upgraded) }()
	require.Eventually(t, func() bool {
		return value[bool](t, pool, `
			SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation')`)
	}, time.Minute, 20*time.Millisecond)

	require.NoError(t, write.Commit(t.Context()))
	require.NoError(t, <-applied)
	assert.Equal(t, 8, value[int](t, pool, `SELECT input_version FROM covisit.models WHERE name = 'ratings'`))
}

func TestViewsAndGrantsSurviveTheMoveToModels(t *testing.T) {
	t.Parallel()
	pool := connect(t, pgtest.URL(t), "")
	migrateTo(t, pool, beforeModels)
	role := pool.Config().ConnConfig.Database + "_analyst"
	exec(t, pool, `CREATE ROLE `+role+`;
		GRANT SELECT ON covisit.word_pairs, covisit.related_items TO `+role+`;
		GRANT EXECUTE ON FUNCTION covisit.recommendations TO `+role)
	const describe = `
		SELECT ARRAY(
			SELECT (c.relname, c.relacl, a.attnum, a.attname, a.atttypid, a.attcollation)::text
			FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
			WHERE c.relnamespace = 'covisit'::regnamespace AND c.relkind = 'v'
			UNION ALL
			SELECT (proacl, prosecdef, provolatile, pg_get_function_arguments(oid), pg_get_function_result(oid))::text
			FROM pg_proc WHERE oid = 'covisit.recommendations'::regproc
			UNION ALL
			SELECT unnest(proconfig) FROM pg_proc WHERE oid = 'covisit.recommendations'::regproc)`
	before := value[[]string](t, pool, describe)

	require.NoError(t, migrations.Apply(t.Context(), pool))
	assert.Subset(t, value[[]string](t, pool, describe), before)
}
