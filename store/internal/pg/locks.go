package pg

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Lock is the name of an advisory lock. A lock is always held by a transaction, until that ends, so it works through
// a transaction pooler and is freed when a killed server's connections close.
type Lock string

const exclusiveSQL = `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`

// Exclusive takes the lock, once nobody else holds it.
func (l Lock) Exclusive(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, exclusiveSQL, string(l)); err != nil {
		return fmt.Errorf("taking the lock %q: %w", l, err)
	}
	return nil
}

const shareSQL = `SELECT pg_advisory_xact_lock_shared(hashtextextended($1, 0))`

// Shared takes the lock beside others who share it.
func (l Lock) Shared(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, shareSQL, string(l)); err != nil {
		return fmt.Errorf("sharing the lock %q: %w", l, err)
	}
	return nil
}

// QueueShared is Shared as a statement of a batch. Those that follow it see all that was committed while it waited.
func (l Lock) QueueShared(batch *pgx.Batch) {
	batch.Queue(shareSQL, string(l))
}

// QueueExclusive is to Exclusive as QueueShared is to Shared.
func (l Lock) QueueExclusive(batch *pgx.Batch) {
	batch.Queue(exclusiveSQL, string(l))
}

// TryExclusive takes the lock if it is free, and reports whether it was.
func (l Lock) TryExclusive(ctx context.Context, tx pgx.Tx) (bool, error) {
	var taken bool
	err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))`, string(l)).Scan(&taken)
	if err != nil {
		return false, fmt.Errorf("trying the lock %q: %w", l, err)
	}
	return taken, nil
}

// ExclusiveWithBackOff is Exclusive for a lock that others may share for a long time.
//
// Postgres queues new requests for a shared lock behind anyone who waits for it exclusively, so a plain wait behind one
// long upload would hold up every short one. This waits in the queue only briefly, and then outside it until the
// present holders have left. The time in the queue doubles with each try, so a stream of writers cannot starve it.
func (l Lock) ExclusiveWithBackOff(ctx context.Context, tx pgx.Tx) error {
	for timeout := 250 * time.Millisecond; ; timeout *= 2 {
		err := l.exclusiveWithin(ctx, tx, timeout)
		if !IsLockTimeout(err) {
			return err
		}

		if err := l.awaitHolders(ctx, tx); err != nil {
			return err
		}
	}
}

// exclusiveWithin is Exclusive with a timeout, after which IsLockTimeout holds and the transaction is still usable.
func (l Lock) exclusiveWithin(ctx context.Context, tx pgx.Tx, timeout time.Duration) error {
	return pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error {
		if err := SetLockTimeout(ctx, savepoint, timeout); err != nil {
			return err
		}
		if err := l.Exclusive(ctx, savepoint); err != nil {
			return err
		}

		return SetLockTimeout(ctx, savepoint, 0)
	})
}

// awaitHolders returns once the transactions that hold the lock at the time of the call have ended.
func (l Lock) awaitHolders(ctx context.Context, tx pgx.Tx) error {
	// The first query finds all holders. Each later one finds those of them that are left.
	var holders []string
	for {
		err := tx.QueryRow(ctx, `
			SELECT ARRAY(
				SELECT virtualtransaction FROM pg_locks
				WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = hashtextextended($1, 0)
				  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
				  AND ($2::text[] IS NULL OR virtualtransaction = ANY ($2)))`, string(l), holders).Scan(&holders)
		if err != nil {
			return fmt.Errorf("finding who holds the lock %q: %w", l, err)
		}
		if len(holders) == 0 {
			return nil
		}

		time.Sleep(50 * time.Millisecond) // The next query notices if ctx has ended.
	}
}

// SetLockTimeout limits each wait for a lock, for the rest of the transaction. 0 removes the limit.
func SetLockTimeout(ctx context.Context, tx pgx.Tx, timeout time.Duration) error {
	if _, err := tx.Exec(ctx, fmt.Sprintf(`SET LOCAL lock_timeout = %d`, timeout.Milliseconds())); err != nil {
		return fmt.Errorf("setting the lock timeout: %w", err)
	}
	return nil
}
