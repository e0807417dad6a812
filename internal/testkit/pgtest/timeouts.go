package pgtest

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// SetTimeouts gives later sessions on a database a limit on statements, locks, idling in a transaction and, from
// Postgres 17 on, whole transactions.
func SetTimeouts(tb testing.TB, database string, limit time.Duration) {
	tb.Helper()
	conn, err := pgx.Connect(tb.Context(), database)
	require.NoError(tb, err)
	defer conn.Close(tb.Context())

	rows, _ := conn.Query(tb.Context(), `
		SELECT format('ALTER DATABASE %I SET %I = %s', current_database(), name, $1::bigint) FROM pg_settings
		WHERE name IN ('statement_timeout', 'lock_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')`,
		limit.Milliseconds())
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(tb, err)

	for _, statement := range statements {
		_, err := conn.Exec(tb.Context(), statement)
		require.NoError(tb, err)
	}
}
