package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/covisit/covisit/internal/storelimits"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

const (
	// tokenPrefix tells a token from a key without a look-up. A JSON Web Token follows it.
	tokenPrefix   = "cvt_"
	visitorPrefix = "visitor-"

	namedUserLifetime = time.Hour
	visitorLifetime   = storelimits.MaxTokenLifetime
	// maxVisitorAge is the time from a visitor's first token beyond which none of theirs lasts.
	maxVisitorAge = 365 * 24 * time.Hour
)

// MaxTokenEvents is the most events that a token may send at a time, or have a list record.
const MaxTokenEvents = 100

// Token is what a browser's token says. It stands for one user of one dataset.
type Token struct {
	Dataset, User string
	// LastEnding is the number of the newest ending of any tokens when this one was made. Only a later one can end it.
	LastEnding int64

	// visitorSince is when a visitor got their first token. It is zero for a named user.
	visitorSince time.Time
}

// isVisitor reports whether the token is an anonymous visitor's, and so may renew itself.
func (t Token) isVisitor() bool { return !t.visitorSince.IsZero() }

// TokenRequest asks for a token.
type TokenRequest struct {
	Dataset string
	// User is nil for a new visitor or, if the caller is a token, for its own user.
	User *string
	// TTLSeconds is nil for the default: an hour for a named user, and 30 days for a visitor.
	TTLSeconds *int64
}

func (r TokenRequest) checkBody() error {
	if r.User != nil {
		if err := check.ID("user", *r.User); err != nil {
			return err
		}
	}

	if r.TTLSeconds != nil {
		return check.Between("ttl_seconds", *r.TTLSeconds, 1, int64(storelimits.MaxTokenLifetime/time.Second))
	}

	return nil
}

// checkRights refuses what a caller may not ask for, whatever its datasets.
func (r TokenRequest) checkRights(by Key) error {
	switch {
	case by.Token != nil && !by.Token.isVisitor():
		return problem.TokenForbidden("Only a visitor's token renews itself. Get a named user's from the site's own server.")
	case by.Token != nil && r.User != nil && *r.User != by.Token.User:
		return problem.TokenForbidden("A token renews itself only for its own user. Leave user out.")
	case by.Token != nil, by.Role == RolePublic && r.User == nil, by.Role.Includes(RoleWrite):
		return nil
	default:
		return problem.Errorf(problem.Forbidden, "role_forbidden",
			"A token for a named user takes the role write, and one for a new visitor write or public. "+
				"This key's is %s. Use another key.", by.Role)
	}
}

// IssuedToken is a new token.
type IssuedToken struct {
	Token     string    `json:"token"`
	User      string    `json:"user"`
	ExpiresAt time.Time `json:"expires_at"`
}

// CreateToken makes a token for a named user or a new visitor, or renews the caller's own.
func (s *Service) CreateToken(ctx context.Context, by Key, r TokenRequest) (IssuedToken, error) {
	err := cmp.Or(r.checkRights(by), by.CheckDataset(r.Dataset), check.DatasetName(r.Dataset), problem.AsFaultOfBody(r.checkBody()))
	if err != nil {
		return IssuedToken{}, err
	}

	now := s.now().UTC().Truncate(time.Millisecond)

	token := Token{Dataset: r.Dataset}
	switch {
	case by.Token != nil:
		token = *by.Token
	case r.User != nil:
		token.User = *r.User
	default:
		token.User = visitorPrefix + rand.Text()
		token.visitorSince = now
	}

	// The database is asked, and not this server's copy. That may lack an ending of the last second, which would then
	// end a token that was made after it, or miss one that is being renewed.
	newestEnding, ownEnding, err := s.store.NewestTokenEndings(ctx, token.Dataset, token.User)
	if err != nil {
		return IssuedToken{}, err
	}
	if by.Token != nil && ownEnding > by.Token.LastEnding {
		return IssuedToken{}, store.ErrTokenEnded
	}

	token.LastEnding = newestEnding
	expiresAt := token.expiry(now, r.TTLSeconds)

	// A renewed token keeps the ID of the key that made the first, and so ends with that key.
	signed, err := s.sign(token, by.ID, expiresAt)
	if err != nil {
		return IssuedToken{}, err
	}

	return IssuedToken{Token: signed, User: token.User, ExpiresAt: expiresAt}, nil
}

// expiry returns when a token that is made now expires.
func (t Token) expiry(now time.Time, ttlSeconds *int64) time.Time {
	lifetime := namedUserLifetime
	switch {
	case ttlSeconds != nil:
		lifetime = time.Duration(*ttlSeconds) * time.Second
	case t.isVisitor():
		lifetime = visitorLifetime
	}

	if t.isVisitor() {
		lifetime = min(lifetime, t.visitorSince.Add(maxVisitorAge).Sub(now))
	}

	return now.Add(lifetime)
}

// claims are a token's payload. Its times are in milliseconds since 1970: the library rounds the standard exp to whole
// seconds, which could take all of a short lifetime.
type claims struct {
	jwt.RegisteredClaims

	Dataset      string `json:"dataset"`
	KeyID        int64  `json:"key"`
	LastEnding   int64  `json:"ending"`
	Until        int64  `json:"until"`
	VisitorSince int64  `json:"since,omitempty"`
}

var tokenParser = jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithStrictDecoding())

func (s *Service) sign(token Token, keyID int64, expiresAt time.Time) (string, error) {
	payload := claims{Dataset: token.Dataset, KeyID: keyID, LastEnding: token.LastEnding, Until: expiresAt.UnixMilli()}
	payload.Subject = token.User
	if token.isVisitor() {
		payload.VisitorSince = token.visitorSince.UnixMilli()
	}

	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, payload).SignedString(s.signingKey())
	if err != nil {
		return "", fmt.Errorf("sign a token: %w", err)
	}

	return tokenPrefix + signed, nil
}

// maxTokenBytes is above the size of a token whose user's ID is the longest, and has every byte escaped.
const maxTokenBytes = 8 << 10

var errTokenInvalid = problem.Errorf(problem.Unauthorized, "token_invalid",
	"The token is damaged, or was made for another database. Get a new one.")

// verify returns the claims of a token that has this database's signature and has not expired.
func (s *Service) verify(secret string) (claims, error) {
	if len(secret) > maxTokenBytes {
		return claims{}, errTokenInvalid
	}

	var payload claims
	signingKey := func(*jwt.Token) (any, error) { return s.signingKey(), nil }

	_, err := tokenParser.ParseWithClaims(strings.TrimPrefix(secret, tokenPrefix), &payload, signingKey)
	if err != nil {
		return claims{}, errTokenInvalid
	}

	if s.now().UnixMilli() >= payload.Until {
		return claims{}, problem.Errorf(problem.Unauthorized, "token_expired", "The token has expired. Get a new one.")
	}

	return payload, nil
}

// authenticateToken returns the stand-in for a token that is genuine and has neither expired nor ended.
func (s *Service) authenticateToken(ctx context.Context, secret string) (Key, error) {
	payload, err := s.verify(secret)
	if err != nil {
		return Key{}, err
	}

	token := &Token{Dataset: payload.Dataset, User: payload.Subject, LastEnding: payload.LastEnding}
	if payload.VisitorSince != 0 {
		token.visitorSince = time.UnixMilli(payload.VisitorSince)
	}

	keyIsInUse, err := s.keyIsInUse(ctx, payload.KeyID)
	if err != nil {
		return Key{}, err
	}
	if !keyIsInUse {
		return Key{}, store.ErrTokenEnded
	}

	// Unlike the keys, endings that may be out of date are not used. All that a token may do needs the database anyway.
	endings := s.endings.recent(ctx)
	if endings.err != nil {
		return Key{}, endings.err
	}
	if endings.value.hasEnded(token) {
		return Key{}, store.ErrTokenEnded
	}

	return Key{ID: payload.KeyID, Datasets: []string{token.Dataset}, Token: token}, nil
}
