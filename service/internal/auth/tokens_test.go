package auth_test

import (
	"encoding/base64"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/store"
)

const (
	day         = 24 * time.Hour
	tokenPrefix = "cvt_"
)

// A tokenServer is a Service on a database that has the dataset "shop".
type tokenServer struct {
	*auth.Service
	t      *testing.T
	server *servicetest.Server
	// clock is the time by which its tokens expire.
	clock time.Time
}

func startTokenServer(t *testing.T, url string) *tokenServer {
	t.Helper()

	server := servicetest.New(t, servicetest.Options{URL: url})
	_, err := server.Datasets.PatchSettings(t.Context(), datasets.SettingsPatch{Dataset: "shop", Patch: []byte("{}")})
	require.NoError(t, err)

	s := &tokenServer{Service: auth.New(server.Store, server.Memory, server.Log), t: t, server: server}
	s.clock = time.Date(2027, 1, 1, 12, 0, 0, 999e6, time.UTC)
	s.SetClock(func() time.Time { return s.clock })

	return s
}

func (s *tokenServer) newAdmin(by auth.Key) auth.Key {
	s.t.Helper()

	key, err := s.Create(s.t.Context(), by, auth.Key{Role: auth.RoleAdmin})
	require.NoError(s.t, err)

	return key
}

func (s *tokenServer) issue(by auth.Key, r auth.TokenRequest) auth.IssuedToken {
	s.t.Helper()

	r.Dataset = "shop"
	issued, err := s.CreateToken(s.t.Context(), by, r)
	require.NoError(s.t, err)

	return issued
}

func (s *tokenServer) accepts(token string) auth.Key {
	s.t.Helper()

	key, err := s.Authenticate(s.t.Context(), token)
	require.NoError(s.t, err)

	return key
}

func (s *tokenServer) refuses(code, token string) {
	s.t.Helper()

	_, err := s.Authenticate(s.t.Context(), token)
	servicetest.RequireCode(s.t, code, err)
}

var keyless = auth.Key{Role: auth.RoleAdmin}

func TestATokenLastsExactlyItsLifetime(t *testing.T) {
	t.Parallel()
	s := startTokenServer(t, "")

	issued := s.issue(keyless, auth.TokenRequest{User: new("ann"), TTLSeconds: new(int64(1))})
	require.Equal(t, s.clock.Add(time.Second), issued.ExpiresAt)

	s.clock = issued.ExpiresAt.Add(-time.Millisecond)
	caller := s.accepts(issued.Token)
	assert.Equal(t, "ann", caller.Token.User)
	assert.False(t, caller.Role.Includes(auth.RoleRead))

	s.clock = issued.ExpiresAt
	s.refuses("token_expired", issued.Token)
}

func TestAVisitorRenewsForAYearFromTheFirstToken(t *testing.T) {
	t.Parallel()
	s := startTokenServer(t, "")
	start := s.clock
	first := s.issue(keyless, auth.TokenRequest{})

	latest := first
	for days := 28; days < 365; days += 28 {
		s.clock = start.Add(time.Duration(days) * day)
		latest = s.issue(s.accepts(latest.Token), auth.TokenRequest{})

		require.Equal(t, first.User, latest.User)
		require.Equal(t, start.Add(time.Duration(min(days+30, 365))*day), latest.ExpiresAt)
	}

	s.clock = start.Add(365 * day)
	s.refuses("token_expired", latest.Token)
}

func TestOnlyThisDatabasesSignatureCounts(t *testing.T) {
	t.Parallel()
	s := startTokenServer(t, "")
	token := s.issue(keyless, auth.TokenRequest{User: new("ann")}).Token

	parts := strings.Split(token, ".")
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	require.NoError(t, err)
	forBob := base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(payload), "ann", "bob", 1)))

	genuine := jwt.MapClaims{}
	_, _, err = jwt.NewParser().ParseUnverified(strings.TrimPrefix(token, tokenPrefix), genuine)
	require.NoError(t, err)
	unsigned, err := jwt.NewWithClaims(jwt.SigningMethodNone, genuine).SignedString(jwt.UnsafeAllowNoneSignatureType)
	require.NoError(t, err)
	otherKey, err := jwt.NewWithClaims(jwt.SigningMethodHS256, genuine).SignedString(s.server.Store.ListKey(1))
	require.NoError(t, err)

	s.refuses("token_invalid", parts[0]+"."+forBob+"."+parts[2])
	s.refuses("token_invalid", tokenPrefix+unsigned)
	s.refuses("token_invalid", tokenPrefix+otherKey)

	for i := len(tokenPrefix); i < len(token); i++ {
		s.refuses("token_invalid", token[:i])
		s.refuses("token_invalid", token[:i]+string(token[i]^1)+token[i+1:])
	}
}

func TestAConfiguredKeyMayLookLikeAToken(t *testing.T) {
	t.Parallel()
	s := startTokenServer(t, "")

	require.NoError(t, s.SetAdminKey(t.Context(), tokenPrefix+"a.b.c"))

	assert.Equal(t, auth.RoleAdmin, s.accepts(tokenPrefix+"a.b.c").Role)
}

func TestNoTokenCausesAQueryOfItsOwn(t *testing.T) {
	t.Parallel()
	there := startTokenServer(t, "")
	here := startTokenServer(t, there.server.URL)

	admin := there.newAdmin(keyless)
	here.accepts(admin.Secret)

	// This server has read the keys, and has never heard of these two. The revoked one is the newest.
	fresh, revoked := there.newAdmin(admin), there.newAdmin(admin)
	good := there.issue(fresh, auth.TokenRequest{})
	ofRevoked := there.issue(revoked, auth.TokenRequest{})
	expired := there.issue(admin, auth.TokenRequest{TTLSeconds: new(int64(1))})
	erased := there.issue(admin, auth.TokenRequest{})

	require.NoError(t, there.Revoke(t.Context(), strconv.FormatInt(revoked.ID, 10)))
	_, err := there.server.Store.EraseUsers(t.Context(), "shop", []string{erased.User}, false)
	require.NoError(t, err)
	here.clock = here.clock.Add(time.Minute)

	reads := 0
	here.CountReads(&reads)

	started := time.Now()
	for range 200 {
		here.accepts(good.Token)
		here.refuses("token_ended", ofRevoked.Token)
		here.refuses("token_ended", erased.Token)
		here.refuses("token_expired", expired.Token)
		here.refuses("token_invalid", good.Token+"x")
	}

	// Each unknown key costs one read, and each cache one more whenever it has grown old.
	assert.LessOrEqual(t, reads, 2+2*(1+int(time.Since(started)/auth.CacheLifetime)))
}

func TestARenewalCannotOvertakeAnEnding(t *testing.T) {
	t.Parallel()
	s := startTokenServer(t, "")
	visitor := s.issue(keyless, auth.TokenRequest{})

	// The caller is as a server has it that has not heard of the merge yet.
	caller := s.accepts(visitor.Token)
	_, err := s.server.Store.MergeUser(t.Context(), store.Merge{Dataset: "shop", User: visitor.User, Into: "ann"})
	require.NoError(t, err)

	_, err = s.CreateToken(t.Context(), caller, auth.TokenRequest{Dataset: "shop"})
	assert.ErrorIs(t, err, store.ErrTokenEnded)
}

func TestEndingsAreReservedForAndDroppedOnceTheyAreOld(t *testing.T) {
	t.Parallel()
	s := startTokenServer(t, "")
	token := s.issue(keyless, auth.TokenRequest{}).Token

	db, err := pgx.Connect(t.Context(), s.server.URL)
	require.NoError(t, err)
	defer db.Close(t.Context())

	// There are a hundred a day, for 50 days until now.
	_, err = db.Exec(t.Context(), `INSERT INTO covisit.token_endings SELECT n, $1 - n / 100 * $2 FROM generate_series(0::bigint, 4999) n`,
		time.Now().UnixMicro(), day.Microseconds())
	require.NoError(t, err)

	before := s.server.Memory.Reserved()
	s.accepts(token)

	assert.Equal(t, 3200, s.EndingsHeld(), "today's and those of the 31 days before")
	assert.Greater(t, s.server.Memory.Reserved(), before)
}

func TestATokenIsNotLetInWhileItsEndingsCannotBeRead(t *testing.T) {
	t.Parallel()
	s := startTokenServer(t, "")
	token := s.issue(keyless, auth.TokenRequest{}).Token
	s.accepts("")
	s.server.Store.Close()

	_, err := s.Authenticate(t.Context(), token)

	assert.ErrorContains(t, err, "closed")
}
