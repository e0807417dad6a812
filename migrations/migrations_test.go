package migrations_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/migrations"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// connect opens the smallest pool that Apply allows, as a role if one is given.
func connect(t *testing.T, url, role string) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	require.NoError(t, err)
	config.MaxConns = 2
	if role != "" {
		config.ConnConfig.RuntimeParams["role"] = role
	}
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func exec(t *testing.T, pool *pgxpool.Pool, sql string) {
	t.Helper()
	_, err := pool.Exec(t.Context(), sql)
	require.NoError(t, err)
}

func value[T any](t *testing.T, pool *pgxpool.Pool, sql string) (v T) {
	t.Helper()
	require.NoError(t, pool.QueryRow(t.Context(), sql).Scan(&v))
	return v
}

func TestManyAtOnceApplyEachStepOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	var servers errgroup.Group
	for range 8 {
		pool := connect(t, url, "")
		servers.Go(func() error { return migrations.Apply(t.Context(), pool) })
	}
	require.NoError(t, servers.Wait())

	steps, err := filepath.Glob("*.sql")
	require.NoError(t, err)
	assert.Len(t, steps, value[int](t, connect(t, url, ""), `SELECT count(*) FROM covisit.migrations WHERE version_id > 0`))
}

func TestANewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	for part, step := range map[string]string{
		"schema":    `INSERT INTO covisit.migrations (version_id, is_applied) VALUES (9999, true)`,
		"job queue": `INSERT INTO covisit.river_migration (line, version) VALUES ('main', 9999)`,
	} {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			pool := connect(t, pgtest.URL(t), "")
			require.NoError(t, migrations.Apply(t.Context(), pool))
			exec(t, pool, step)

			err := migrations.Apply(t.Context(), pool)
			require.ErrorContains(t, err, part+" version 9999")
			require.ErrorContains(t, err, "run a newer release, or restore a backup")
		})
	}
}

func TestNothingIsCreatedOutsideTheSchema(t *testing.T) {
	t.Parallel()
	const outside = `
		SELECT ARRAY(
			SELECT n.nspname || '.' || o.name FROM pg_namespace n JOIN (
				SELECT relnamespace, relname FROM pg_class
				UNION ALL SELECT pronamespace, proname FROM pg_proc
				UNION ALL SELECT typnamespace, typname FROM pg_type
				UNION ALL SELECT extnamespace, extname FROM pg_extension
				UNION ALL SELECT oid, '' FROM pg_namespace
			) o (namespace, name) ON o.namespace = n.oid
			WHERE n.nspname NOT IN ('covisit', 'pg_toast') ORDER BY 1)`
	pool := connect(t, pgtest.URL(t), "")
	before := value[[]string](t, pool, outside)
	require.NoError(t, migrations.Apply(t.Context(), pool))
	assert.Equal(t, before, value[[]string](t, pool, outside))
}

func TestAnOrdinaryRole(t *testing.T) {
	t.Parallel()
	setUp := func(t *testing.T) (admin, ordinary *pgxpool.Pool, database, role string) {
		t.Helper()
		url := pgtest.URL(t)
		admin = connect(t, url, "")
		database = admin.Config().ConnConfig.Database
		role = database + "_role"
		exec(t, admin, `CREATE ROLE `+role)
		return admin, connect(t, url, role), database, role
	}
	t.Run("that owns the database", func(t *testing.T) {
		t.Parallel()
		admin, ordinary, database, role := setUp(t)
		exec(t, admin, `ALTER DATABASE `+database+` OWNER TO `+role)
		require.NoError(t, migrations.Apply(t.Context(), ordinary))
		assert.Equal(t, role, value[string](t, admin, `SELECT tableowner FROM pg_tables WHERE tablename = 'datasets'`))
	})
	t.Run("that is given the schema", func(t *testing.T) {
		t.Parallel()
		admin, ordinary, _, role := setUp(t)
		require.ErrorContains(t, migrations.Apply(t.Context(), ordinary), "have an administrator create it")
		exec(t, admin, `CREATE SCHEMA covisit AUTHORIZATION `+role)
		require.NoError(t, migrations.Apply(t.Context(), ordinary))
	})
}

func TestAnAnalystNeedsOnlyTheGrantOfTheFunction(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	admin := connect(t, url, "")
	require.NoError(t, migrations.Apply(t.Context(), admin))
	role := admin.Config().ConnConfig.Database + "_analyst"
	exec(t, admin, `CREATE ROLE `+role+`; GRANT USAGE ON SCHEMA covisit TO `+role)
	analyst := connect(t, url, role)
	const call = `SELECT * FROM covisit.recommendations('shop', 'ann')`
	_, err := analyst.Exec(t.Context(), call)
	require.ErrorContains(t, err, "permission denied for function")

	exec(t, admin, `GRANT EXECUTE ON FUNCTION covisit.recommendations TO `+role)
	exec(t, analyst, call)
}
