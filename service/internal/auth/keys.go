// Package auth manages API keys and browsers' tokens, and tells whose a secret is. What each may do on each route is
// declared in openapi.yaml, and enforced by package api.
//
//	keys.go          making, listing and revoking keys
//	authenticate.go  from a secret to its key
//	tokens.go        making, renewing and checking tokens
//	endings.go       the users and datasets whose tokens have ended
//	cache.go         how a server keeps its copies of the keys and the endings fresh
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// secretPrefix lets a scanner tell a leaked key from other random text.
const secretPrefix = "cvk_"

// Role is what a key may do on its datasets. Of read, write and admin, each includes the one before.
type Role string

// The roles.
const (
	RoleRead  Role = "read"
	RoleWrite Role = "write"
	RoleAdmin Role = "admin"
	// RolePublic only makes tokens for new visitors, so that its key can be printed in a page.
	RolePublic Role = "public"
)

// roles go from the least to the most powerful. RolePublic stands apart: it includes none, and none includes it.
var roles = []Role{RoleRead, RoleWrite, RoleAdmin}

// Includes reports whether r may do what another role may. Nothing includes a role that does not exist.
func (r Role) Includes(other Role) bool {
	needed := slices.Index(roles, other)

	return needed >= 0 && slices.Index(roles, r) >= needed
}

// Key is an API key, or the stand-in for a token. That has no role, and the ID of the key that made the token.
type Key struct {
	// ID is 0 for the caller of a server that has no keys, who may do everything.
	ID int64 `json:"id,string"`
	// Secret is known only when the key is made.
	Secret string `json:"key,omitempty"`
	Name   string `json:"name"`
	Role   Role   `json:"role"`
	// Datasets is nil for all.
	Datasets  []string  `json:"datasets"`
	CreatedAt time.Time `json:"created_at"`
	// Token is nil unless this stands in for one.
	Token *Token `json:"-"`
}

// CheckDataset refuses a dataset that is outside the key's list, whether or not it exists.
func (k Key) CheckDataset(name string) error {
	switch {
	case k.Datasets == nil || slices.Contains(k.Datasets, name):
		return nil
	case k.Token != nil || k.Role == RolePublic:
		return problem.Errorf(problem.Forbidden, "dataset_forbidden", "This key or token is not for that dataset. Use one that is.")
	default:
		return problem.Errorf(problem.Forbidden, "dataset_forbidden",
			"This key is not for that dataset. GET /v1/datasets lists its own; use another key for others.")
	}
}

// check describes what is wrong with a key that a caller wants made.
func (k Key) check() error {
	if k.Datasets != nil && len(k.Datasets) == 0 {
		return problem.BadParameter("datasets is empty. Name some, or leave it out for all.")
	}

	for _, name := range k.Datasets {
		if err := check.DatasetName(name); err != nil {
			return err
		}
	}

	if k.Name != "" && check.ID("name", k.Name) != nil {
		return problem.BadParameter("name must be text of at most 512 bytes.")
	}

	return check.OneOf("role", k.Role, RoleRead, RoleWrite, RoleAdmin, RolePublic)
}

// Service manages the keys and the tokens. It is safe for concurrent use.
type Service struct {
	store *store.Store
	log   *slog.Logger
	// now is the clock by which tokens expire.
	now func() time.Time
	// signingKey is derived at its first use, because New must not touch the store, which may be nil.
	signingKey func() []byte

	keys    cache[keySet]
	endings cache[*endings]
	// keysChangedAt is when this server last changed a key.
	keysChangedAt atomic.Pointer[time.Time]
	// newestTokenKey is the highest ID of a key that a genuine token has named and that this server did not know.
	newestTokenKey atomic.Int64
}

// New returns a Service for the keys in a store.
func New(st *store.Store, budget *memory.Budget, log *slog.Logger) *Service {
	s := &Service{store: st, log: log, now: time.Now, signingKey: sync.OnceValue(st.TokenKey)}

	s.keysChangedAt.Store(&time.Time{})
	s.keys.read = s.readKeys
	s.keys.changedAt = func() time.Time { return *s.keysChangedAt.Load() }

	s.endings.read = newEndings(st, budget).catchUp
	s.endings.changedAt = st.TokensEndedAt

	return s
}

// Create makes a key with the name, role and datasets of wanted, for the caller by.
func (s *Service) Create(ctx context.Context, by, wanted Key) (Key, error) {
	if err := wanted.check(); err != nil {
		return Key{}, problem.AsFaultOfBody(err)
	}

	// Even a write that reports an error may have been committed.
	defer s.invalidateKeys()

	// A caller without a key was let in because there were none. The store refuses it if one has been made since.
	mustBeFirst := by.ID == 0
	secret := secretPrefix + rand.Text()

	stored, err := s.store.AddKey(ctx, store.Key{
		Hash:     hashSecret(secret),
		Name:     wanted.Name,
		Role:     string(wanted.Role),
		Datasets: wanted.Datasets,
	}, mustBeFirst)
	if err != nil {
		return Key{}, err
	}

	key := fromStored(stored)
	key.Secret = secret

	return key, nil
}

// List lists the keys, oldest first.
func (s *Service) List(ctx context.Context, page paging.Page) (paging.Listing[Key], error) {
	if err := paging.Check(page); err != nil {
		return paging.Listing[Key]{}, err
	}

	stored, err := s.store.Keys(ctx)
	if err != nil {
		return paging.Listing[Key]{}, err
	}

	return paging.Listing[Key]{Results: sliceutil.Map(paging.Cut(stored, page), fromStored)}, nil
}

// Revoke ends a key and its tokens: on this server at once, and on others within a second.
func (s *Service) Revoke(ctx context.Context, id string) error {
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return store.ErrNoKey
	}

	defer s.invalidateKeys()

	return s.store.RevokeKey(ctx, number)
}

// SetAdminKey makes a secret an admin of all datasets, and revokes the one that was last set so.
// A secret that has been revoked stays revoked.
func (s *Service) SetAdminKey(ctx context.Context, secret string) error {
	defer s.invalidateKeys()

	usable, err := s.store.ConfigureAdminKey(ctx, hashSecret(secret), "COVISIT_ADMIN_KEY")
	if err != nil {
		return fmt.Errorf("set the admin key: %w", err)
	}

	if !usable {
		s.log.WarnContext(ctx, "COVISIT_ADMIN_KEY is ignored: its value has been revoked, replaced by a later one, "+
			"or given a lesser role. The other keys still work; set it to the current value, or to one that was never used")
	}

	return nil
}

func fromStored(k store.Key) Key {
	return Key{ID: k.ID, Name: k.Name, Role: Role(k.Role), Datasets: k.Datasets, CreatedAt: k.CreatedAt}
}

// hashSecret needs no salt and no slow hash, because secrets are long and random. So a key can be looked up by it.
func hashSecret(secret string) []byte {
	hash := sha256.Sum256([]byte(secret))

	return hash[:]
}
