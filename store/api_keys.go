package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

var (
	// ErrNoKey says that no key has that ID.
	ErrNoKey = errors.New("no such key")
	// ErrNoAdmin says that a change would leave keys, but no admin of all datasets to manage them.
	ErrNoAdmin = errors.New("no admin key of all datasets")
	// ErrNotFirstKey says that a key which was to be the first is not.
	ErrNotFirstKey = errors.New("a key exists")
)

// promptReadPoolTimeout is how long readPromptly waits for the pool before it opens a connection of its own.
const promptReadPoolTimeout = 250 * time.Millisecond

// Key is an API key, without its secret.
type Key struct {
	ID   int64
	Hash []byte
	Name string
	Role string
	// Datasets is nil for all.
	Datasets  []string
	CreatedAt time.Time
}

const (
	// keyColumns are the fields of Key, in their order.
	keyColumns = `id, hash, name, role, datasets, created_at`
	// isFullAdmin holds for a key that can manage the other keys.
	isFullAdmin = `role = 'admin' AND datasets IS NULL AND revoked_at IS NULL`
)

// Keys returns the keys that are not revoked, oldest first. Their IDs rise in the order of their commits.
func (s *Store) Keys(ctx context.Context) (keys []Key, err error) {
	err = s.readPromptly(ctx, func(db pg.DB) (err error) {
		keys, err = readKeys(ctx, db)
		return err
	})
	return keys, err
}

// readPromptly runs a read of who may call. A busy pool must not keep a revoked key or an ended token working.
func (s *Store) readPromptly(ctx context.Context, read func(pg.DB) error) error {
	acquiring, cancel := context.WithTimeout(ctx, promptReadPoolTimeout)
	defer cancel()

	conn, err := s.pool.Acquire(acquiring)
	if err != nil && acquiring.Err() != nil {
		return s.readOutsidePool(ctx, read)
	}
	if err != nil {
		return fmt.Errorf("connecting to read who may call: %w", err)
	}
	defer conn.Release()

	return read(conn)
}

func (s *Store) readOutsidePool(ctx context.Context, read func(pg.DB) error) error {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return fmt.Errorf("connecting to read who may call: %w", err)
	}
	defer func() { _ = conn.Close(ctx) }()

	if err := scanTimesAsUTC(ctx, conn); err != nil {
		return err
	}
	return read(conn)
}

func readKeys(ctx context.Context, db pg.DB) ([]Key, error) {
	rows, _ := db.Query(ctx, `SELECT `+keyColumns+` FROM covisit.api_keys WHERE revoked_at IS NULL ORDER BY id`)
	keys, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Key])
	if err != nil {
		return nil, fmt.Errorf("reading the keys: %w", err)
	}
	return keys, nil
}

// AddKey stores a key and returns it with its ID. With onlyFirst, it fails if there is any.
func (s *Store) AddKey(ctx context.Context, key Key, onlyFirst bool) (Key, error) {
	var added Key
	err := s.changeKeys(ctx, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			INSERT INTO covisit.api_keys (hash, name, role, datasets)
			SELECT $1, $2, $3, $4 WHERE NOT ($5 AND EXISTS (SELECT FROM covisit.api_keys))
			RETURNING `+keyColumns, key.Hash, key.Name, key.Role, key.Datasets, onlyFirst)

		var err error
		added, err = pgx.CollectOneRow(rows, pgx.RowToStructByPos[Key])
		if err != nil {
			return ifNoRows(ErrNotFirstKey, fmt.Errorf("adding a key: %w", err))
		}
		return nil
	})
	return added, err
}

// ConfigureAdminKey makes a secret an admin of all datasets, and revokes the one that was last set so.
// A secret that is stored with a lesser role, or revoked, is not usable, and nothing changes.
func (s *Store) ConfigureAdminKey(ctx context.Context, hash []byte, name string) (usable bool, err error) {
	err = s.changeKeys(ctx, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			SELECT NOT EXISTS (SELECT FROM covisit.api_keys WHERE hash = $1 AND NOT (`+isFullAdmin+`))`, hash).Scan(&usable)
		if err != nil {
			return fmt.Errorf("looking up the admin key: %w", err)
		}
		if !usable {
			return nil
		}

		_, err = tx.Exec(ctx, `
			WITH replaced AS (
				UPDATE covisit.api_keys SET revoked_at = now() WHERE configured AND revoked_at IS NULL AND hash <> $1)
			INSERT INTO covisit.api_keys (hash, name, role, configured) VALUES ($1, $2, 'admin', true)
			ON CONFLICT (hash) DO UPDATE SET configured = true`, hash, name)
		if err != nil {
			return fmt.Errorf("storing the admin key: %w", err)
		}
		return nil
	})
	return usable, err
}

// RevokeKey ends a key for good.
func (s *Store) RevokeKey(ctx context.Context, id int64) error {
	return s.changeKeys(ctx, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `UPDATE covisit.api_keys SET revoked_at = now() WHERE id = $1 AND revoked_at IS NULL`, id)
		if err != nil {
			return fmt.Errorf("revoking key %d: %w", id, err)
		}
		if tag.RowsAffected() == 0 {
			return ErrNoKey
		}
		return nil
	})
}

// changeKeys makes one change at a time, and undoes any that would leave no key that can manage the others.
func (s *Store) changeKeys(ctx context.Context, change func(pgx.Tx) error) error {
	return pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
		if err := apiKeysLock.Exclusive(ctx, tx); err != nil {
			return err
		}

		if err := change(tx); err != nil {
			return err
		}

		if err := tx.QueryRow(ctx, `SELECT FROM covisit.api_keys WHERE `+isFullAdmin+` LIMIT 1`).Scan(); err != nil {
			return ifNoRows(ErrNoAdmin, fmt.Errorf("looking for an admin key: %w", err))
		}
		return nil
	})
}
