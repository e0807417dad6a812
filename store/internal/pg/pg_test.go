package pg_test

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/store/internal/pg"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// settingsForTCP names those that the session has changed. Their values cannot be read on a Unix socket.
func settingsForTCP(t *testing.T, db pg.DB) (names []string) {
	t.Helper()
	const query = `SELECT ARRAY(SELECT name FROM pg_settings WHERE name LIKE 'tcp\_%' AND source = 'session' ORDER BY name)`
	require.NoError(t, db.QueryRow(t.Context(), query).Scan(&names))
	return names
}

func connect(t *testing.T, url string) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(url + "&pool_max_conns=1&default_query_exec_mode=cache_describe")
	require.NoError(t, err)
	config.ConnConfig.AfterConnect = pg.KeepSessionAlive

	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func TestPostgresIsAskedToWatchItsClient(t *testing.T) {
	t.Parallel()
	keepalives := []string{"tcp_keepalives_count", "tcp_keepalives_idle", "tcp_keepalives_interval"}
	database := pgtest.URL(t)

	for name, c := range map[string]struct {
		url     string
		session []string
	}{
		"on a session of its own": {database, keepalives},
		"behind a pooler":         {pgtest.PgBouncer(t, database, 1), nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pool := connect(t, c.url)

			require.NoError(t, pg.LongWrite(t.Context(), pool, func(tx pgx.Tx) error {
				assert.ElementsMatch(t, append([]string{"tcp_user_timeout"}, keepalives...), settingsForTCP(t, tx))
				return nil
			}))

			require.NoError(t, pg.Read(t.Context(), pool, func(tx pgx.Tx) error {
				assert.ElementsMatch(t, c.session, settingsForTCP(t, tx))
				return nil
			}))
		})
	}
}
