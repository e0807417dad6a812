package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/auth"
)

type (
	// Key is an API key.
	Key = auth.Key
	// Role is what a key may do on its datasets. Each includes the one before.
	Role = auth.Role
)

// The roles.
const (
	RoleRead  = auth.RoleRead
	RoleWrite = auth.RoleWrite
	RoleAdmin = auth.RoleAdmin
)

// Authenticate returns the key that a secret belongs to. Where there are no keys, anybody is an admin.
func (s *Service) Authenticate(ctx context.Context, secret string) (Key, error) {
	return s.auth.Authenticate(ctx, secret)
}

// CreateKey makes a key with the name, role and datasets of wanted, for the caller by.
func (s *Service) CreateKey(ctx context.Context, by, wanted Key) (Key, error) {
	return s.auth.Create(ctx, by, wanted)
}

// Keys lists the keys, oldest first.
func (s *Service) Keys(ctx context.Context, page Page) (Listing[Key], error) {
	return s.auth.List(ctx, page)
}

// RevokeKey ends a key: here at once, and on other servers within a second.
func (s *Service) RevokeKey(ctx context.Context, id string) error {
	return s.auth.Revoke(ctx, id)
}

// SetAdminKey makes a secret an admin of all datasets, and revokes the one that was last set so.
// A secret that has been revoked stays revoked.
func (s *Service) SetAdminKey(ctx context.Context, secret string) error {
	return s.auth.SetAdminKey(ctx, secret)
}
