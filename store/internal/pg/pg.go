// Package pg has the few ways of using Postgres that the store shares with its job queue and its staging:
// transactions, advisory locks, and telling one kind of failure from another.
package pg

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// DB runs statements. Pools, connections and transactions all do.
type DB interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// KeepsSessions reports whether each of the pool's connections has a Postgres session to itself. Behind a transaction
// pooler it has not, and nothing may then outlast a transaction: no LISTEN, no SET and no named statement.
func KeepsSessions(pool *pgxpool.Pool) bool {
	return pool.Config().ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement
}

// KeepSessionAlive has Postgres end a session a minute after its machine has vanished, which frees its snapshot and
// its place among max_connections. It sets nothing if the session turns out to be a pooler's.
func KeepSessionAlive(ctx context.Context, conn *pgconn.PgConn) error {
	sql := fmt.Sprintf(`
		SELECT set_config('tcp_keepalives_idle', '30', false),
		       set_config('tcp_keepalives_interval', '10', false),
		       set_config('tcp_keepalives_count', '3', false)
		WHERE pg_backend_pid() = %d`, conn.PID())
	if err := conn.Exec(ctx, sql).Close(); err != nil {
		return fmt.Errorf("setting the session's keepalives: %w", err)
	}
	return nil
}

// These settings are sent together with BEGIN, so they cost no round trip, and they end with the transaction.
const (
	// liftTimeouts keeps the limits of the role, the database or the URL from failing work that grows with a dataset,
	// which no retry would then complete. The caller's context bounds it instead.
	//
	// Only Postgres 17 and later have a transaction_timeout. BEGIN starts its timer, and setting it to 0 stops that.
	liftTimeouts = `
		SET LOCAL statement_timeout = 0;
		SET LOCAL lock_timeout = 0;
		SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) <> '0';`

	// watchClient frees the transaction's locks a minute after its machine has vanished without closing the connection.
	// The usual default is over two hours. Keepalives are sent only while no data is in flight, and the user timeout
	// covers the rest of the time.
	watchClient = `
		SET LOCAL tcp_keepalives_idle = 30;
		SET LOCAL tcp_keepalives_interval = 10;
		SET LOCAL tcp_keepalives_count = 3;` + limitUnacknowledged
	limitUnacknowledged = `SET LOCAL tcp_user_timeout = '1min';`

	// limitIdling does the same through a pooler or a proxy, which answers keepalives itself.
	limitIdling = `SET LOCAL idle_in_transaction_session_timeout = '1min';`
	allowIdling = `SET LOCAL idle_in_transaction_session_timeout = 0;`
)

const (
	beginWrite = `BEGIN ISOLATION LEVEL READ COMMITTED;` + liftTimeouts + watchClient
	// A read has no user timeout, which would also end a connection whose rows are taken slowly, as an export's may be.
	beginRead = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;` + liftTimeouts
)

// Write runs fn in a transaction, whose statements may take as long as they need. Its level is READ COMMITTED whatever
// the database's default, because the store's locking counts on each statement seeing all that was committed before it.
func Write(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: beginWrite + limitIdling}, fn)
}

// LongWrite is Write for a transaction that may also be idle for over a minute.
func LongWrite(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: beginWrite + allowIdling}, fn)
}

// ReadSlowly calls read, within a Write or a LongWrite, for a query whose rows may wait for over a minute to be taken.
// TCP's user timeout would mistake that for a vanished machine, so it is off meanwhile.
func ReadSlowly(ctx context.Context, tx pgx.Tx, read func() error) error {
	if _, err := tx.Exec(ctx, `SET LOCAL tcp_user_timeout = 0`); err != nil {
		return fmt.Errorf("lifting TCP's user timeout: %w", err)
	}

	if err := read(); err != nil {
		return err
	}

	if _, err := tx.Exec(ctx, limitUnacknowledged); err != nil {
		return fmt.Errorf("restoring TCP's user timeout: %w", err)
	}
	return nil
}

// Read runs fn in a read-only transaction, all of whose statements see one snapshot. It may take, or be idle, for as
// long as it needs.
func Read(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: beginRead + allowIdling}, fn)
}
