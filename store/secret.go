package store

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strconv"

	"github.com/covisit/covisit/internal/listid"
)

// A databaseSecret is what the keys for signing are derived from.
type databaseSecret []byte

func (s databaseSecret) key(purpose string) []byte {
	mac := hmac.New(sha256.New, s)
	mac.Write([]byte(purpose))

	return mac.Sum(nil)
}

func (s databaseSecret) listKey(dataset int64) listid.Key {
	return s.key("lists of " + strconv.FormatInt(dataset, 10))
}

// readSecret is called once, since the secret never changes.
func (s *Store) readSecret(ctx context.Context) error {
	if err := s.pool.QueryRow(ctx, `SELECT secret FROM covisit.signing_secret`).Scan(&s.secret); err != nil {
		return fmt.Errorf("reading the signing secret: %w", err)
	}
	return nil
}

// TokenKey returns the secret key that signs browsers' tokens. It is the same on every server of the database.
func (s *Store) TokenKey() []byte { return s.secret.key("tokens") }

// ListKey returns the key for the IDs of a dataset's lists. Only events with an ID of that key count in its reports.
func (s *Store) ListKey(dataset int64) []byte { return s.secret.listKey(dataset) }
