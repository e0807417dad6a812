// Package migrations holds covisit's schema as numbered SQL files, and applies them together with those of
// the job queue, River. A file that a release has applied must never change: add another.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed *.sql
var files embed.FS

const (
	schema           = "covisit"
	lockPollInterval = 50 * time.Millisecond
)

var errLocked = errors.New("another server is migrating")

// Apply brings the schema up to date, and refuses one that a newer release wrote.
// Any number of servers may call it at once. The pool must allow two connections.
func Apply(ctx context.Context, pool *pgxpool.Pool) error {
	// Waiting in Postgres for the lock would take up a session. Behind a pooler, the servers that wait could then take
	// them all, and leave none for the steps.
	for {
		err := pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: `BEGIN;` + transactionSettings}, func(lock pgx.Tx) error {
			return applyIfFree(ctx, pool, lock)
		})
		if !errors.Is(err, errLocked) {
			return err
		}

		time.Sleep(lockPollInterval) // The next transaction notices if ctx has ended.
	}
}

// applyIfFree migrates, or returns errLocked. The transaction only holds the lock: the steps commit one by one on
// other connections.
func applyIfFree(ctx context.Context, pool *pgxpool.Pool, lock pgx.Tx) error {
	var taken bool
	err := lock.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock(hashtextextended('covisit migrations', 0))`).Scan(&taken)
	if err != nil {
		return fmt.Errorf("take the migration lock: %w", err)
	}
	if !taken {
		return errLocked
	}

	if err := createSchema(ctx, pool); err != nil {
		return err
	}
	return applySteps(ctx, pool)
}

// createSchema creates the schema if it is missing, in a database whose encoding suits covisit.
func createSchema(ctx context.Context, pool *pgxpool.Pool) error {
	var (
		exists   bool
		encoding string
	)
	err := pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1), current_setting('server_encoding')`,
		schema).Scan(&exists, &encoding)
	switch {
	case err != nil:
		return fmt.Errorf("look for the schema: %w", err)
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		return fmt.Errorf("the database's encoding is %s, which cannot hold every ID: create it with ENCODING 'UTF8'", encoding)
	case exists:
		// IF NOT EXISTS would need the right to create schemas, which the schema's owner may lack.
		return nil
	}

	if _, err := pool.Exec(ctx, `CREATE SCHEMA `+schema); err != nil {
		return fmt.Errorf("create the schema %s (or have an administrator create it for this role): %w", schema, err)
	}
	return nil
}

// applySteps migrates the job queue and then the rest, once it is sure that neither is newer than this program.
func applySteps(ctx context.Context, pool *pgxpool.Pool) error {
	db := openForGoose(pool)
	defer db.Close()

	ours, err := goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithTableName(schema+".migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return fmt.Errorf("read the migrations: %w", err)
	}

	stored, known, err := ours.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if stored > known {
		return tooNew("schema", stored, known)
	}

	if err := migrateQueue(ctx, pool); err != nil {
		return err
	}

	if _, err := ours.Up(ctx); err != nil {
		return fmt.Errorf("migrate the schema: %w", err)
	}
	return nil
}

// migrateQueue has River bring its own tables up to date. It refuses tables that a newer River has migrated,
// which River itself would accept.
func migrateQueue(ctx context.Context, pool *pgxpool.Pool) error {
	driver := riverpgxv5.New(pool)
	config := &rivermigrate.Config{Schema: schema, Logger: slog.New(slog.DiscardHandler)}
	migrator, err := rivermigrate.New(riverDriver{driver}, config)
	if err != nil {
		return fmt.Errorf("read the job queue's migrations: %w", err)
	}

	// ExistingVersions fails on a version that it does not know, as it does for any other reason.
	if _, err := migrator.ExistingVersions(ctx); err != nil {
		steps := migrator.AllVersions()
		known := int64(steps[len(steps)-1].Version)
		stored, ok := storedQueueVersion(ctx, driver)
		if ok && stored > known {
			return tooNew("job queue", stored, known)
		}
		return fmt.Errorf("read the job queue's version: %w", err)
	}

	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate the job queue: %w", err)
	}
	return nil
}

// storedQueueVersion returns the last of River's migrations that the database has had, if it can tell.
func storedQueueVersion(ctx context.Context, driver *riverpgxv5.Driver) (version int64, ok bool) {
	params := &riverdriver.MigrationGetByLineParams{Line: riverdriver.MigrationLineMain, Schema: schema}
	applied, err := driver.GetExecutor().MigrationGetByLine(ctx, params)
	if err != nil {
		return 0, false
	}

	for _, step := range applied {
		version = max(version, int64(step.Version))
	}
	return version, true
}

func tooNew(part string, stored, known int64) error {
	return fmt.Errorf("the database has %s version %d, but this covisit knows only %d, and has changed nothing: "+
		"run a newer release, or restore a backup from before the upgrade", part, stored, known)
}
