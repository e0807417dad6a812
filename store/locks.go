package store

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
)

// A lockName names an advisory lock. All are held by transactions, so they pass a transaction
// pooler and end with a killed server's connections. To rule out deadlock they are taken in
// this order: job, build, dataset, idempotency key and data (for events, data first); then rows of data, holdings, models by name, and jobs.
type lockName string

const jobLockPrefix = "covisit job "

// jobLock is held while a job runs.
func jobLock(id int64) lockName { return lockName(jobLockPrefix + strconv.FormatInt(id, 10)) }

// buildLock lets one build of a holding run at a time.
func buildLock(dataset int64, model ModelName) lockName {
	return lockName("covisit build " + strconv.FormatInt(dataset, 10) + " " + string(model))
}

// trialLock lets one trial of a dataset run at a time.
func trialLock(dataset int64) lockName {
	return lockName("covisit trial " + strconv.FormatInt(dataset, 10))
}

// datasetLock is shared by all who write to a dataset, and held alone to delete it or change its settings.
func datasetLock(name string) lockName { return lockName("covisit dataset " + name) }

// dataLock is shared by those who change some rows of a holding, and held alone to replace them all.
func dataLock(dataset int64, kind Kind) lockName {
	return lockName("covisit data " + strconv.FormatInt(dataset, 10) + " " + string(kind))
}

func lock(ctx context.Context, tx pgx.Tx, name lockName) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, string(name))
	return err
}

func lockShared(ctx context.Context, tx pgx.Tx, name lockName) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock_shared(hashtextextended($1, 0))`, string(name))
	return err
}

func tryLock(ctx context.Context, tx pgx.Tx, name lockName) (taken bool, err error) {
	err = tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))`, string(name)).Scan(&taken)
	return taken, err
}

// lockPolitely is lock for one that others share for long. Postgres queues new sharers behind a waiter, so this waits
// in the queue only briefly, and then outside it until those who held the lock have left. Its patience doubles each
// time, so that no stream of sharers can keep it out.
func lockPolitely(ctx context.Context, tx pgx.Tx, name lockName) error {
	for patience := 250 * time.Millisecond; ; patience *= 2 {
		err := pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error {
			if _, err := savepoint.Exec(ctx, fmt.Sprint(`SET LOCAL lock_timeout = `, patience.Milliseconds())); err != nil {
				return err
			}
			if err := lock(ctx, savepoint, name); err != nil {
				return err
			}
			_, err := savepoint.Exec(ctx, `SET LOCAL lock_timeout TO DEFAULT`)
			return err
		})
		if !isLockTimeout(err) {
			return err
		}
		if err := outwaitHolders(ctx, tx, name); err != nil {
			return err
		}
	}
}

// outwaitHolders returns once the transactions that hold a lock now have ended.
func outwaitHolders(ctx context.Context, tx pgx.Tx, name lockName) error {
	var holders []string
	for {
		err := tx.QueryRow(ctx, `
			SELECT ARRAY(
				SELECT virtualtransaction FROM pg_locks
				WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = hashtextextended($1, 0)
				  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
				  AND ($2::text[] IS NULL OR virtualtransaction = ANY ($2)))`, string(name), holders).Scan(&holders)
		if err != nil || len(holders) == 0 {
			return err
		}
		time.Sleep(50 * time.Millisecond) // The next query notices if ctx has ended.
	}
}
