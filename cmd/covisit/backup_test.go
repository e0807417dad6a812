package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

// These tests take the steps that docs/database.md gives.

func backUp(t *testing.T, database string) (file string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "covisit.dump")
	runPostgresTool(t, database, "pg_dump", "--format=custom", "--schema=covisit", "--exclude-table=covisit.staged_*", "--file="+file)
	return file
}

func restoreBackup(t *testing.T, database, file string) {
	t.Helper()
	runPostgresTool(t, database, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges", file)
}

var embeddedURL = regexp.MustCompile(`"msg":"embedded Postgres is up".*"url":"([^"]+)"`)

func startInFolder(t *testing.T, dir string) (s *proctest.Server, database string) {
	t.Helper()
	s = proctest.Start(t, proctest.Options{Args: []string{"--data-dir", dir}})
	logged := embeddedURL.FindStringSubmatch(s.Log())
	require.NotNil(t, logged)
	return s, logged[1]
}

func TestABackupOfAnExternalDatabaseGivesTheSameAnswers(t *testing.T) {
	t.Parallel()
	original, restored := pgtest.URL(t), pgtest.URL(t)
	s := proctest.Start(t, onDatabase(original))
	storeEveryKind(t, s)
	then := askAll(t, s, original, questions)
	file := backUp(t, original)
	requireWritable(t, s) // Later changes are not in it.
	s.Stop()

	restoreBackup(t, restored, file)
	s = proctest.Start(t, onDatabase(restored))
	requireSameAnswers(t, then, askAll(t, s, restored, questions))
	requireWritable(t, s)
	requireShopGoesOn(t, s)
}

//nolint:tparallel // Its parts use one data folder in turn.
func TestBackupsOfTheEmbeddedDatabaseGiveTheSameAnswers(t *testing.T) {
	t.Parallel()
	original := proctest.DataDir(t)
	s, database := startInFolder(t, original)
	storeEveryKind(t, s)
	then := askAll(t, s, database, questions)
	file := backUp(t, database)
	s.Stop()

	t.Run("a copy of the folder", func(t *testing.T) {
		copied := filepath.Join(proctest.DataDir(t), "copy")
		output, err := exec.CommandContext(t.Context(), "cp", "-a", original, copied).CombinedOutput()
		require.NoError(t, err, string(output))
		require.NoError(t, os.RemoveAll(original))
		s, database := startInFolder(t, copied)
		requireSameAnswers(t, then, askAll(t, s, database, questions))
		requireWritable(t, s)
	})

	t.Run("a dump", func(t *testing.T) {
		dir := proctest.DataDir(t)
		s, database := startInFolder(t, dir)

		// Unlike a person, a test can be quick enough to drop the tables under a job queue that is still starting.
		status, body := s.Do(http.MethodPost, "/v1/datasets/scratch/ratings?wait=true", strings.NewReader("ann,tea\n"))
		require.Equal(t, http.StatusOK, status, body)

		runPostgresTool(t, database, "psql", "--command=DROP SCHEMA covisit CASCADE")
		restoreBackup(t, database, file)
		s.Stop()
		s, database = startInFolder(t, dir)
		requireSameAnswers(t, then, askAll(t, s, database, questions))
		requireWritable(t, s)
	})
}
