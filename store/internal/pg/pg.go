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

// Write runs fn in a transaction. Its level is READ COMMITTED whatever the database's default, because the store's
// locking counts on each statement seeing all that was committed before it.
func Write(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, fn)
}

// LongWrite is Write for a transaction that may take, or be idle, for as long as it needs.
func LongWrite(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	return Write(ctx, pool, func(tx pgx.Tx) error {
		// Only Postgres 17 and later have a transaction_timeout. The keepalives free the transaction's locks within
		// a minute if its machine vanishes without closing the connection; the usual default is over two hours.
		_, err := tx.Exec(ctx, `
			SET LOCAL idle_in_transaction_session_timeout = 0;
			SET LOCAL statement_timeout = 0;
			SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) <> '0';
			SET LOCAL tcp_keepalives_idle = 30;
			SET LOCAL tcp_keepalives_interval = 10;
			SET LOCAL tcp_keepalives_count = 3`)
		if err != nil {
			return fmt.Errorf("lifting the transaction's timeouts: %w", err)
		}
		return fn(tx)
	})
}

// Read runs fn in a read-only transaction, all of whose statements see one snapshot.
func Read(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, fn)
}
