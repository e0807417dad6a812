package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/auth"
)

type (
	// Key is an API key.
	Key = auth.Key
	// Role is what a key may do on its datasets. Of read, write and admin, each includes the one before.
	Role = auth.Role

	// Token is what a browser's token says. It stands for one user of one dataset.
	Token = auth.Token
	// TokenRequest asks for a token.
	TokenRequest = auth.TokenRequest
	// IssuedToken is a new token.
	IssuedToken = auth.IssuedToken
)

// The roles.
const (
	RoleRead  = auth.RoleRead
	RoleWrite = auth.RoleWrite
	RoleAdmin = auth.RoleAdmin
	// RolePublic only makes tokens for new visitors, so that its key can be printed in a page.
	RolePublic = auth.RolePublic
)

// Authenticate returns the key that a secret belongs to, or the stand-in for a token. Where there are no keys, anybody
// who sends no token is an admin.
func (s *Service) Authenticate(ctx context.Context, secret string) (Key, error) {
	return s.auth.Authenticate(ctx, secret)
}

// CreateKey makes a key with the name, role and datasets of wanted, for the caller by.
func (s *Service) CreateKey(ctx context.Context, by, wanted Key) (Key, error) {
	return s.auth.Create(ctx, by, wanted)
}

// CreateToken makes a token for a named user or a new visitor, or renews the caller's own.
func (s *Service) CreateToken(ctx context.Context, by Key, r TokenRequest) (IssuedToken, error) {
	return s.auth.CreateToken(ctx, by, r)
}

// Keys lists the keys, oldest first.
func (s *Service) Keys(ctx context.Context, page Page) (Listing[Key], error) {
	return s.auth.List(ctx, page)
}

// RevokeKey ends a key and its tokens: here at once, and on other servers within a second.
func (s *Service) RevokeKey(ctx context.Context, id string) error {
	return s.auth.Revoke(ctx, id)
}

// SetAdminKey makes a secret an admin of all datasets, and revokes the one that was last set so.
// A secret that has been revoked stays revoked.
func (s *Service) SetAdminKey(ctx context.Context, secret string) error {
	return s.auth.SetAdminKey(ctx, secret)
}
