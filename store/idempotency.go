package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// idempotencyKeyLifetime is how long an upload's receipt is kept under its key.
const idempotencyKeyLifetime = 24 * time.Hour

// KeyUsed reports whether an upload of that kind was stored under an idempotency key that has not expired.
func (s *Store) KeyUsed(ctx context.Context, dataset string, kind Kind, key string) (used bool, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT EXISTS (
			SELECT FROM covisit.idempotency_keys k JOIN covisit.datasets d ON d.id = k.dataset_id
			WHERE d.name = $1 AND k.kind = $2 AND k.key = $3 AND k.created_at > now() - $4::interval)`,
		dataset, kind, []byte(key), idempotencyKeyLifetime).Scan(&used)
	if err != nil {
		return false, fmt.Errorf("looking up an idempotency key: %w", err)
	}
	return used, nil
}

// findReceipt returns the receipt of an earlier upload under the same key, waiting for one that is under way.
// It returns ErrKeyReused if that upload was a different one.
func findReceipt(ctx context.Context, tx pgx.Tx, dataset int64, kind Kind, u Upload) (_ Receipt, found bool, _ error) {
	if u.Key == "" {
		return Receipt{}, false, nil
	}

	if err := idempotencyLock(dataset, kind, u.Key).Exclusive(ctx, tx); err != nil {
		return Receipt{}, false, err
	}

	var (
		fingerprint []byte
		receipt     Receipt
	)
	err := tx.QueryRow(ctx, `
		SELECT fingerprint, receipt FROM covisit.idempotency_keys
		WHERE dataset_id = $1 AND kind = $2 AND key = $3 AND created_at > now() - $4::interval`,
		dataset, kind, []byte(u.Key), idempotencyKeyLifetime).Scan(&fingerprint, &receipt)

	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return Receipt{}, false, nil
	case err != nil:
		return Receipt{}, false, fmt.Errorf("looking up an idempotency key: %w", err)
	case !bytes.Equal(fingerprint, u.Fingerprint):
		return Receipt{}, false, ErrKeyReused
	default:
		return receipt, true, nil
	}
}

// saveReceipt keeps an upload's receipt under its key, if it has one. It overwrites an entry that has expired.
func saveReceipt(ctx context.Context, tx pgx.Tx, dataset int64, kind Kind, u Upload, receipt Receipt) error {
	if u.Key == "" {
		return nil
	}

	_, err := tx.Exec(ctx, `
		INSERT INTO covisit.idempotency_keys (dataset_id, kind, key, fingerprint, receipt) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (dataset_id, kind, key) DO UPDATE SET fingerprint = $4, receipt = $5, created_at = now()`,
		dataset, kind, []byte(u.Key), u.Fingerprint, receipt)
	if err != nil {
		return fmt.Errorf("saving an idempotency key: %w", err)
	}
	return nil
}

// forgetNotesQuoting removes the notes from every receipt in which they name or quote a record that is being erased.
func forgetNotesQuoting(ctx context.Context, tx pgx.Tx, dataset int64, kind Kind, id string) error {
	// Expired receipts are left to expireIdempotencyKeys, with which this could otherwise deadlock.
	_, err := tx.Exec(ctx, `
		UPDATE covisit.idempotency_keys SET receipt = receipt #- '{remarks,notes}' #- '{remarks,quoted}'
		WHERE dataset_id = $1 AND kind = $2 AND created_at > now() - $4::interval AND receipt #> '{remarks,quoted}' ? $3`,
		dataset, kind, id, idempotencyKeyLifetime)
	if err != nil {
		return fmt.Errorf("removing an erased record from the receipts: %w", err)
	}
	return nil
}

func (s *Store) expireIdempotencyKeys(ctx context.Context) error {
	// The transaction lifts any statement_timeout, under which a large backlog would never go.
	err := pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			DELETE FROM covisit.idempotency_keys WHERE created_at < now() - $1::interval`, idempotencyKeyLifetime)
		return err
	})
	if err != nil {
		return fmt.Errorf("deleting expired idempotency keys: %w", err)
	}
	return nil
}
