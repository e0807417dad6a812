package migrations

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// goose and River each begin a transaction for a step, and neither has a hook there. This file wraps their drivers so
// that every such transaction starts with transactionSettings. Setting the session instead would fail behind a pooler.

// transactionSettings lift the timeouts of the role, the database or the URL, since a step may rewrite a large table or
// wait for a backup. The keepalives free the locks a minute after the migrating machine has vanished.
// Only Postgres 17 and later have a transaction_timeout.
//
// The level is READ COMMITTED whatever the database's default, so that a step sees what was committed while it waited
// for a lock. It comes first, since it cannot be changed after a query.
const transactionSettings = `
	SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
	SET LOCAL statement_timeout = 0;
	SET LOCAL lock_timeout = 0;
	SET LOCAL idle_in_transaction_session_timeout = 0;
	SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) <> '0';
	SET LOCAL tcp_keepalives_idle = 30;
	SET LOCAL tcp_keepalives_interval = 10;
	SET LOCAL tcp_keepalives_count = 3;
	SET LOCAL tcp_user_timeout = '1min'`

// openForGoose returns a view of the pool, which the caller must close.
func openForGoose(pool *pgxpool.Pool) *sql.DB {
	db := sql.OpenDB(gooseConnector{stdlib.GetPoolConnector(pool)})
	db.SetMaxIdleConns(0) // An idle connection must go back to the pool, since River needs it.
	return db
}

type gooseConnector struct{ driver.Connector }

func (c gooseConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return gooseConn{conn.(*stdlib.Conn)}, nil
}

type gooseConn struct{ *stdlib.Conn }

func (c gooseConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.BeginTx(ctx, options)
	if err != nil {
		return nil, err
	}

	if _, err := c.ExecContext(ctx, transactionSettings, nil); err != nil {
		_ = tx.Rollback()
		return nil, fmt.Errorf("lift the timeouts: %w", err)
	}
	return tx, nil
}

type riverDriver struct{ *riverpgxv5.Driver }

func (d riverDriver) GetExecutor() riverdriver.Executor {
	return riverExecutor{d.Driver.GetExecutor()}
}

type riverExecutor struct{ riverdriver.Executor }

func (e riverExecutor) Begin(ctx context.Context) (riverdriver.ExecutorTx, error) {
	tx, err := e.Executor.Begin(ctx)
	if err != nil {
		return nil, err
	}

	if err := tx.Exec(ctx, transactionSettings); err != nil {
		_ = tx.Rollback(ctx)
		return nil, fmt.Errorf("lift the timeouts: %w", err)
	}
	return tx, nil
}
