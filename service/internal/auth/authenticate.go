package auth

import (
	"context"
	"strings"
	"time"

	"github.com/covisit/covisit/service/internal/problem"
)

// Authenticate returns the key that a secret belongs to, or the stand-in for a token. Where there are no keys, anybody
// who sends no token is an admin.
func (s *Service) Authenticate(ctx context.Context, secret string) (Key, error) {
	keys := s.keys.recent(ctx)

	if secret != "" {
		// The keys come first, because the configured admin key may be any text, and so may look like a token.
		hash := string(hashSecret(secret))
		if key, known := keys.value.byHash[hash]; known {
			return key, nil
		}

		if strings.HasPrefix(secret, tokenPrefix) {
			return s.authenticateToken(ctx, secret)
		}

		// Another server may have just made the key.
		keys = s.keys.readAfter(ctx, time.Now())
		if key, known := keys.value.byHash[hash]; known {
			return key, nil
		}
	}

	switch {
	case keys.value.isEmpty():
		return Key{Role: RoleAdmin}, nil
	case keys.value.wasRead() && secret == "":
		return Key{}, problem.ErrKeyRequired
	case keys.err != nil:
		return Key{}, keys.err
	default:
		return Key{}, problem.Errorf(problem.Unauthorized, "key_unknown",
			"The key is unknown or has been revoked. An admin makes a new one with POST /v1/keys.")
	}
}

// A keySet has the keys that are not revoked. The zero value stands for keys that have never been read.
type keySet struct {
	byHash map[string]Key
	ids    map[int64]bool
	// completeThrough is an ID up to which a key that the set lacks has been revoked, and is not merely newer than it.
	completeThrough int64
}

func (k keySet) wasRead() bool { return k.byHash != nil }

// isEmpty reports whether the database is known to have no keys.
func (k keySet) isEmpty() bool { return k.wasRead() && len(k.byHash) == 0 }

func (s *Service) readKeys(ctx context.Context) (keySet, error) {
	// Every key up to one that has made a token was committed before this read, since IDs rise in the order of commits.
	keys := keySet{byHash: map[string]Key{}, ids: map[int64]bool{}, completeThrough: s.newestTokenKey.Load()}

	stored, err := s.store.Keys(ctx)
	if err != nil {
		return keySet{}, err
	}

	for _, key := range stored {
		keys.byHash[string(key.Hash)] = fromStored(key)
		keys.ids[key.ID] = true
	}

	return keys, nil
}

// invalidateKeys makes the next request read the keys again.
func (s *Service) invalidateKeys() { s.keysChangedAt.Store(new(time.Now())) }

// keyIsInUse reports whether the key that made a genuine token has not been revoked. The ID 0 stands for a server without
// keys, and is in use until the first is made.
func (s *Service) keyIsInUse(ctx context.Context, id int64) (bool, error) {
	keys := s.keys.recent(ctx)

	// Another server may have just made the key. One read settles that for all later tokens of this key and of older ones.
	if keys.err == nil && !keys.value.ids[id] && id > keys.value.completeThrough {
		s.noteTokenKey(id)
		keys = s.keys.readAfter(ctx, time.Now())
	}

	switch {
	case keys.value.ids[id], id == 0 && keys.value.isEmpty():
		return true, nil
	case keys.value.wasRead() && id <= keys.value.completeThrough:
		return false, nil
	default:
		return false, keys.err
	}
}

// noteTokenKey raises newestTokenKey to an ID.
func (s *Service) noteTokenKey(id int64) {
	for {
		newest := s.newestTokenKey.Load()
		if id <= newest || s.newestTokenKey.CompareAndSwap(newest, id) {
			return
		}
	}
}
