package pgtest_test

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestDatabasesAreSeparate(t *testing.T) {
	t.Parallel()
	for range 2 {
		conn, err := pgx.Connect(t.Context(), pgtest.URL(t))
		require.NoError(t, err)
		_, err = conn.Exec(t.Context(), "CREATE TABLE only_once (id int)")
		require.NoError(t, err)
		require.NoError(t, conn.Close(t.Context()))
	}
}

//nolint:tparallel // The subtest must have ended before the check.
func TestDatabaseIsDroppedDespiteOpenConnections(t *testing.T) {
	t.Parallel()
	var (
		url  string
		conn *pgx.Conn
	)
	t.Run("leaks a connection", func(t *testing.T) {
		var err error
		url = pgtest.URL(t)
		conn, err = pgx.Connect(t.Context(), url)
		require.NoError(t, err)
	})
	require.Error(t, conn.Ping(t.Context()))
	_, err := pgx.Connect(t.Context(), url)
	require.ErrorContains(t, err, "does not exist")
}
