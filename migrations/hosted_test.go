package migrations_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/migrations"
)

func applyAtOnce(t *testing.T, url string, count int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	var servers errgroup.Group
	for range count {
		pool := connect(t, url, "")
		servers.Go(func() error { return migrations.Apply(ctx, pool) })
	}
	require.NoError(t, servers.Wait())
}

func TestMoreServersThanAPoolerHasSessionsStartAtOnce(t *testing.T) {
	t.Parallel()
	applyAtOnce(t, pgtest.PgBouncer(t, pgtest.URL(t), 2)+"&default_query_exec_mode=cache_describe", 5)
}

func TestSlowStepsOutlastTheDatabasesTimeouts(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	admin := connect(t, url, "")

	// This slows one of the job queue's steps, and one of ours.
	exec(t, admin, `
		CREATE SEQUENCE slow_steps;
		CREATE FUNCTION slow_down() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			PERFORM nextval('slow_steps'), pg_sleep(2.2) FROM pg_event_trigger_ddl_commands()
			WHERE command_tag = 'CREATE TABLE' AND object_identity IN ('covisit.river_job', 'covisit.datasets');
		END $$;
		CREATE EVENT TRIGGER slow_down ON ddl_command_end EXECUTE FUNCTION slow_down()`)
	pgtest.SetTimeouts(t, url, 2*time.Second)

	applyAtOnce(t, url, 2)
	assert.Equal(t, 2, value[int](t, admin, `SELECT last_value FROM slow_steps`))
}
