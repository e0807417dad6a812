package main

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

func TestTwoServersStartAtOnceOnOneDatabase(t *testing.T) {
	t.Parallel()
	options := onDatabase(pgtest.URL(t))
	first, second := proctest.Launch(t, options), proctest.Launch(t, options)
	first.AwaitReady()
	second.AwaitReady()
	uploadExample(t, first)
	requireExampleAnswer(t, second)
	first.Stop()
	second.Stop()
}

func TestAWrongURLIsExplainedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	missing, err := url.Parse(pgtest.URL(t))
	require.NoError(t, err)
	missing.Path = "/absent"

	const malformed = "read the database URL"
	for name, c := range map[string]struct{ url, cause string }{
		"a missing database":           {missing.String() + "&password=sesame", `database "absent" does not exist`},
		"a port that is no number":     {"postgres://app:sesame@localhost:port/db", malformed},
		"a slash in the password":      {"postgres://localhost:sesame/x@localhost/db", malformed},
		"a bad escape in the password": {"postgres://app:sesame%zz@localhost/db", malformed},
		"one slash after the scheme":   {"postgres:/app:sesame@localhost/db", malformed},
		"spaces around an equals sign": {"port=none password = sesame", malformed},
		"a space in the password":      {"port=none password=open sesame", malformed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			s := proctest.Launch(t, onDatabase(c.url))
			assert.Equal(t, 1, s.Wait())
			assert.Contains(t, s.Log(), c.cause)
			assert.NotContains(t, s.Log(), "sesame")
		})
	}
}

func TestAnOutageGives503AndPasses(t *testing.T) {
	t.Parallel()
	address := pgtest.URL(t)
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	name := strings.TrimPrefix(parsed.Path, "/")
	admin, err := pgx.Connect(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	defer admin.Close(t.Context())
	exec := func(sql string, args ...any) {
		_, err := admin.Exec(t.Context(), sql, args...)
		require.NoError(t, err)
	}

	s := proctest.Start(t, onDatabase(address))
	status := func(path string) int {
		status, _ := s.Do(http.MethodGet, path, nil)
		return status
	}

	uploadExample(t, s)

	exec(`ALTER DATABASE ` + name + ` ALLOW_CONNECTIONS false`)
	exec(`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = $1`, name)
	// More than once, to meet both the dead connections and the refusal of new ones.
	for range 10 {
		assert.Equal(t, http.StatusServiceUnavailable, status(recommendationsPath))
		assert.Equal(t, http.StatusServiceUnavailable, status("/readyz"))
	}

	assert.Equal(t, http.StatusOK, status("/healthz"))
	assert.Equal(t, http.StatusOK, status("/metrics"))

	exec(`ALTER DATABASE ` + name + ` ALLOW_CONNECTIONS true`)
	for deadline := time.Now().Add(proctest.Timeout); status("/readyz") != http.StatusOK; time.Sleep(pollInterval) {
		require.True(t, time.Now().Before(deadline), "the server did not recover")
	}

	requireExampleAnswer(t, s)
	uploadExample(t, s) // Builds run again too.
	s.Stop()
}

func TestAURLWinsOverAFolderAndTheLogSaysSo(t *testing.T) {
	t.Parallel()
	s := proctest.Start(t, proctest.Options{
		Args: []string{"--data-dir", proctest.DataDir(t)},
		Env:  []string{"DATABASE_URL=" + pgtest.URL(t) + "&password=sesame"},
	})

	s.Stop()
	assert.Contains(t, s.Log(), "the data folder is not used")
	assert.Contains(t, s.Log(), "using an external Postgres")
	assert.NotContains(t, s.Log(), "sesame")
}
