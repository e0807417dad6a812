// Package pgtest gives each test an empty database on a real Postgres that the test binary shares.
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/localpg"
	"github.com/covisit/covisit/migrations"
)

var (
	// shared is set by Main, and starts the server on its first call.
	shared    func() (*localpg.Server, error)
	databases atomic.Int64

	// migrateTemplate makes the database that MigratedURL copies, on its first call.
	migrateTemplate = sync.OnceValue(createMigratedTemplate)
)

const migratedTemplate = "migrated"

// Main runs the tests and returns their exit code. The server starts when a test first asks for
// a database, and is stopped and removed at the end.
func Main(m *testing.M) int {
	var (
		dir    string
		server *localpg.Server
	)
	shared = sync.OnceValues(func() (*localpg.Server, error) {
		var err error
		dir, err = os.MkdirTemp("", "pgtest-")
		if err != nil {
			return nil, fmt.Errorf("making a folder for Postgres: %w", err)
		}

		server, err = localpg.Start(context.Background(), localpg.Options{Dir: dir, Throwaway: true})
		return server, err
	})

	code := m.Run()

	var stopErr error
	if server != nil {
		stopErr = server.Stop()
	}
	removeErr := os.RemoveAll(dir)

	if err := errors.Join(stopErr, removeErr); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return 1
	}

	return code
}

// URL creates an empty database and returns its connection string. The database is dropped when
// the test ends, even if connections to it remain.
func URL(tb testing.TB) string {
	tb.Helper()
	return copyDatabase(tb, sharedServer(tb), "template0")
}

// MigratedURL is like URL, but the database has covisit's schema already. It is a copy of one that was migrated once,
// which takes a fraction of the time.
func MigratedURL(tb testing.TB) string {
	tb.Helper()
	server := sharedServer(tb)
	require.NoError(tb, migrateTemplate())

	return copyDatabase(tb, server, migratedTemplate)
}

func sharedServer(tb testing.TB) *localpg.Server {
	tb.Helper()
	require.NotNil(tb, shared, "call pgtest.Main from this package's TestMain")
	server, err := shared()
	require.NoError(tb, err)

	return server
}

func createMigratedTemplate() error {
	server, err := shared()
	if err != nil {
		return err
	}
	if err := execute(server, "CREATE DATABASE "+migratedTemplate+" TEMPLATE template0"); err != nil {
		return err
	}

	config, err := pgxpool.ParseConfig(server.URL())
	if err != nil {
		return fmt.Errorf("reading the server's URL: %w", err)
	}
	config.ConnConfig.Database = migratedTemplate

	ctx := context.Background() // The template outlives the test that first asks for it.
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return fmt.Errorf("connecting to the template: %w", err)
	}
	defer pool.Close()

	if err := migrations.Apply(ctx, pool); err != nil {
		return fmt.Errorf("migrating the template: %w", err)
	}

	// Postgres copies only a database that nobody is connected to.
	return execute(server, "ALTER DATABASE "+migratedTemplate+" ALLOW_CONNECTIONS false")
}

func copyDatabase(tb testing.TB, server *localpg.Server, template string) string {
	tb.Helper()

	name := fmt.Sprintf("test_%d", databases.Add(1))
	require.NoError(tb, execute(server, "CREATE DATABASE "+name+" TEMPLATE "+template))
	tb.Cleanup(func() {
		require.NoError(tb, execute(server, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)"))
	})

	address, err := url.Parse(server.URL())
	require.NoError(tb, err)
	address.Path = "/" + name
	return address.String()
}

// Cut ends all connections to a database that URL made, and refuses new ones until restore is called.
func Cut(tb testing.TB, database string) (restore func()) {
	tb.Helper()
	server, err := shared()
	require.NoError(tb, err)

	address, err := url.Parse(database)
	require.NoError(tb, err)
	name := address.Path[1:]

	allowConnections := "ALTER DATABASE " + name + " ALLOW_CONNECTIONS "
	terminate := "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '" + name + "'"
	require.NoError(tb, execute(server, allowConnections+"false"))
	require.NoError(tb, execute(server, terminate))

	return func() { require.NoError(tb, execute(server, allowConnections+"true")) }
}

// execute runs a statement as the superuser, outside any test's database.
func execute(server *localpg.Server, statement string) error {
	ctx := context.Background() // A test's own context has ended by the time it cleans up.
	conn, err := pgx.Connect(ctx, server.URL())
	if err != nil {
		return fmt.Errorf("connecting to Postgres: %w", err)
	}
	defer conn.Close(ctx)

	if _, err := conn.Exec(ctx, statement); err != nil {
		return fmt.Errorf("running %q: %w", statement, err)
	}

	return nil
}
