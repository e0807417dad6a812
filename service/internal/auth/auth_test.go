package auth_test

import (
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/servicetest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func start(t *testing.T, url string) (*servicetest.Server, *auth.Service) {
	t.Helper()

	server := servicetest.New(t, servicetest.Options{URL: url})

	return server, auth.New(server.Store, server.Memory, server.Log)
}

func TestTheFirstKeyClosesTheServerAndARevokedOneEndsAtOnce(t *testing.T) {
	t.Parallel()
	_, keys := start(t, "")

	anybody, err := keys.Authenticate(t.Context(), "")
	require.NoError(t, err)
	require.Equal(t, auth.RoleAdmin, anybody.Role)

	admin, err := keys.Create(t.Context(), anybody, auth.Key{Role: auth.RoleAdmin})
	require.NoError(t, err)

	_, err = keys.Authenticate(t.Context(), "")
	servicetest.RequireCode(t, "key_required", err)

	_, err = keys.Create(t.Context(), anybody, auth.Key{Role: auth.RoleAdmin})
	servicetest.RequireCode(t, "key_required", err)

	reader, err := keys.Create(t.Context(), admin, auth.Key{Role: auth.RoleRead, Datasets: []string{"shop"}})
	require.NoError(t, err)

	caller, err := keys.Authenticate(t.Context(), reader.Secret)
	require.NoError(t, err)
	assert.Empty(t, caller.Secret)
	assert.NoError(t, caller.CheckDataset("shop"))
	servicetest.RequireCode(t, "dataset_forbidden", caller.CheckDataset("other"))

	require.NoError(t, keys.Revoke(t.Context(), strconv.FormatInt(reader.ID, 10)))

	_, err = keys.Authenticate(t.Context(), reader.Secret)
	servicetest.RequireCode(t, "key_unknown", err)

	listed, err := keys.List(t.Context(), paging.Page{Limit: 10})
	require.NoError(t, err)
	assert.Len(t, listed.Results, 1)
}

func TestAKeyFromAnotherServerWorksAtOnceAndThroughAnOutage(t *testing.T) {
	t.Parallel()
	first, here := start(t, "")
	_, there := start(t, first.URL)

	anybody, err := here.Authenticate(t.Context(), "")
	require.NoError(t, err)

	admin, err := there.Create(t.Context(), anybody, auth.Key{Role: auth.RoleAdmin})
	require.NoError(t, err)

	caller, err := here.Authenticate(t.Context(), admin.Secret)
	require.NoError(t, err)
	assert.Equal(t, admin.ID, caller.ID)

	first.Store.Close()

	// An unknown secret makes the server read the keys again, which now fails.
	_, err = here.Authenticate(t.Context(), "cvk_unknown")
	require.ErrorContains(t, err, "closed")

	caller, err = here.Authenticate(t.Context(), admin.Secret)
	require.NoError(t, err)
	assert.Equal(t, admin.ID, caller.ID)
}

func TestAServerThatNeverReadTheKeysLetsNobodyIn(t *testing.T) {
	t.Parallel()
	server, keys := start(t, "")
	server.Store.Close()

	_, err := keys.Authenticate(t.Context(), "")

	assert.Error(t, err)
}

func TestARoleIncludesThoseBeforeIt(t *testing.T) {
	t.Parallel()

	assert.True(t, auth.RoleAdmin.Includes(auth.RoleRead))
	assert.True(t, auth.RoleWrite.Includes(auth.RoleWrite))
	assert.False(t, auth.RoleRead.Includes(auth.RoleWrite))
	assert.False(t, auth.RoleAdmin.Includes("owner"))
	assert.False(t, auth.Role("owner").Includes(auth.RoleRead))
}
