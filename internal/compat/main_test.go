package main

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	migration = "migrations/00001_items.sql"
	saved     = "cmd/covisit/testdata/saved/v1.sql"
)

// recordRelease returns a small repository, and the folder in which it is recorded.
func recordRelease(t *testing.T) (released files, baselines string) {
	t.Helper()
	released = files{migration: "CREATE TABLE items ();", saved: "COPY items;"}
	maps.Copy(released, releasedModule)
	maps.Copy(released, releasedSpec)

	baselines = filepath.Join(t.TempDir(), "release")
	require.NoError(t, record(io.Discard, promises(released.onDisk(t)), baselines))
	return released, baselines
}

func TestEachBrokenPromiseFailsTheCheckAndCannotBeRecorded(t *testing.T) {
	t.Parallel()
	released, baselines := recordRelease(t)

	for _, c := range []struct {
		name string
		edit edit
		want string
	}{
		{"a Go name", edit{store, "func Open", "func open"}, "Store_Open: removed"},
		{"a route", edit{spec, "/health:", "/healthz:"}, "GET /health"},
		{"a migration", edit{migration, "", "-- A comment."}, migration + ": changed"},
		{"a saved database", edit{saved, "items", "users"}, saved + ": changed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			broken := promises(released.with(t, c.edit).onDisk(t))

			var report strings.Builder
			require.ErrorIs(t, check(&report, broken, baselines), errIncompatible)
			assert.Contains(t, report.String(), c.want)
			assert.ErrorIs(t, record(io.Discard, broken, baselines), errIncompatible)
		})
	}
}

func TestAnAdditionIsPromisedOnceRecorded(t *testing.T) {
	t.Parallel()
	released, baselines := recordRelease(t)
	next := released.with(t, edit{"migrations/00002_users.sql", "", "CREATE TABLE users ();"})

	require.NoError(t, record(io.Discard, promises(next.onDisk(t)), baselines))
	assert.ErrorIs(t, check(io.Discard, promises(released.onDisk(t)), baselines), errIncompatible)
}

func TestAMissingBaselineFailsTheCheck(t *testing.T) {
	t.Parallel()
	assert.ErrorIs(t, check(io.Discard, promises(t.TempDir()), t.TempDir()), os.ErrNotExist)
}
