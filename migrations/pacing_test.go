package migrations_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/migrations"
)

func TestAnUpgradeDropsWhatTheNightlyReindexingLeft(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	pool := connect(t, url, "")
	migrateTo(t, pool, beforeModels)

	// A reindexing waits for an older snapshot, such as an export's, until it is cancelled.
	export, err := pool.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = export.Rollback(t.Context()) }()
	_, err = export.Exec(t.Context(), `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1`)
	require.NoError(t, err)

	_, err = connect(t, url+"&lock_timeout=200", "").Exec(t.Context(), `REINDEX INDEX CONCURRENTLY covisit.river_job_kind`)
	require.ErrorContains(t, err, "lock timeout")
	require.NoError(t, export.Rollback(t.Context()))

	const invalid = `SELECT ARRAY(SELECT relname::text FROM pg_index JOIN pg_class ON oid = indexrelid WHERE NOT indisvalid)`
	require.Equal(t, []string{"river_job_kind_ccnew"}, value[[]string](t, pool, invalid))

	require.NoError(t, migrations.Apply(t.Context(), pool))
	assert.Empty(t, value[[]string](t, pool, invalid))
	assert.True(t, value[bool](t, pool, `SELECT to_regclass('covisit.river_job_kind') IS NOT NULL`))
}
