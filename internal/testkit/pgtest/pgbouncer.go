package pgtest

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// pgbouncerConfig has the sessions take turns, so that a client's next transaction seldom gets the same one.
const pgbouncerConfig = `
[databases]
%[1]s = host=%[2]s port=%[3]s user=%[4]s

[pgbouncer]
unix_socket_dir = %[5]s
listen_port = 6432
auth_type = any
pool_mode = transaction
default_pool_size = %[6]d
min_pool_size = %[6]d
max_client_conn = 500
server_round_robin = 1
`

// PgBouncer puts a real PgBouncer, in transaction mode and with that many sessions, before a database that URL made.
// It returns the plain URL through it, which has a query. PgBouncer is killed when the test ends.
func PgBouncer(tb testing.TB, database string, sessions int) string {
	tb.Helper()
	config, err := pgconn.ParseConfig(database)
	require.NoError(tb, err)

	// PgBouncer refuses to run as root, and another account cannot open Postgres's socket or a test's TempDir.
	host, port, err := net.SplitHostPort(NewRelay(tb, database).Address)
	require.NoError(tb, err)
	dir, err := os.MkdirTemp("", "pgbouncer-") //nolint:usetesting // See above.
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, os.RemoveAll(dir)) })

	file := filepath.Join(dir, "pgbouncer.ini")
	text := fmt.Appendf(nil, pgbouncerConfig, config.Database, host, port, config.User, dir, sessions)
	require.NoError(tb, os.WriteFile(file, text, 0o644)) //nolint:gosec // It holds no secret.

	args := []string{file}
	if os.Geteuid() == 0 {
		require.NoError(tb, os.Chmod(dir, 0o777)) //nolint:gosec // PgBouncer makes its socket there.
		args = append(args, "--user=nobody")
	}
	runPgBouncer(tb, args)

	require.Eventually(tb, func() bool {
		conn, err := new(net.Dialer).DialContext(tb.Context(), "unix", filepath.Join(dir, ".s.PGSQL.6432"))
		return err == nil && conn.Close() == nil
	}, time.Minute, 10*time.Millisecond, "PgBouncer did not start")

	query := url.Values{"host": {dir}, "port": {"6432"}, "user": {config.User}}
	return "postgres:///" + config.Database + "?" + query.Encode()
}

// runPgBouncer starts the program. A test that fails shows its log.
func runPgBouncer(tb testing.TB, args []string) {
	tb.Helper()
	log, err := os.Create(filepath.Join(tb.TempDir(), "log"))
	require.NoError(tb, err)
	defer log.Close()

	// The test's own context ends before its servers have stopped.
	ctx, kill := context.WithCancel(context.WithoutCancel(tb.Context()))
	tb.Cleanup(kill)

	cmd := exec.CommandContext(ctx, "pgbouncer", args...) //nolint:gosec // The arguments are our own.
	cmd.Stderr = log
	require.NoError(tb, cmd.Start(), "run the tests through scripts/with pgbouncer")

	tb.Cleanup(func() {
		kill()
		_ = cmd.Wait() // It reports the signal.

		if text, err := os.ReadFile(log.Name()); err == nil && tb.Failed() {
			tb.Logf("log of PgBouncer:\n%s", text)
		}
	})
}
