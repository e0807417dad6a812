package localpg

import (
	"context"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServesAndKeepsDataInAPrivateFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.Chmod(dir, 0o700))
	writeFile(t, filepath.Join(dir, "ratings.csv"), "mine")

	server := mustStart(t, Options{Dir: dir})
	for setting, want := range map[string]string{
		"server_encoding": "UTF8", "fsync": "on", "synchronous_commit": "on", "listen_addresses": "",
	} {
		assert.Equal(t, want, query(t, server.URL(), "SHOW "+setting), setting)
	}
	assert.Equal(t, "C", query(t, server.URL(), "SELECT datcollate FROM pg_database WHERE datname = current_database()"))
	addNote(t, server.URL(), "宫保 鸡丁")

	_, err := start(t.Context(), Options{Dir: dir}, installedOnly())
	require.ErrorContains(t, err, "in use by another covisit")
	addNote(t, server.URL(), "undisturbed")

	require.NoError(t, server.Stop(), "open sessions must not hold up the stop")
	require.NoError(t, server.Stop())
	<-server.Done()
	assert.NoFileExists(t, filepath.Join(dir, clusterName, "postmaster.pid"))
	assert.Equal(t, "mine", readFile(t, filepath.Join(dir, "ratings.csv")))

	for _, private := range []string{dir, filepath.Join(dir, clusterName)} {
		info, err := os.Stat(private)
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o700), info.Mode().Perm(), private)
	}

	t.Log("A plain copy, with the copier's ownership and default permissions, is a working backup.")
	restored := t.TempDir()
	require.NoError(t, os.CopyFS(restored, os.DirFS(dir)))
	assert.Equal(t, "宫保 鸡丁, undisturbed", notes(t, mustStart(t, Options{Dir: restored}).URL()))
}

func TestAwkwardPaths(t *testing.T) {
	t.Parallel()
	programs, err := installedOnly().find(t.Context(), "", 0, account{}, quiet)
	require.NoError(t, err)

	for name, path := range map[string]string{
		"punctuation": `a b+c%20'"$x&é`,
		"comma":       "a,b",
		"long":        strings.Repeat("a long name/", 30),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := mustStart(t, Options{Dir: filepath.Join(t.TempDir(), path), Throwaway: true})
			addNote(t, server.URL(), name)
			psql := exec.Command(filepath.Join(programs.bin, "psql"), "-XAtc", "SELECT note FROM notes", server.URL())
			output, err := psql.CombinedOutput()
			require.NoError(t, err, "%s", output)
			assert.Equal(t, name+"\n", string(output))

			require.NoError(t, server.Stop())
			address, err := url.Parse(server.URL())
			require.NoError(t, err)
			assert.NoFileExists(t, address.Query().Get("host"), "a link to the socket must not stay behind")
		})
	}
}

func TestOrdinaryUserWithRelativePathAndForeignVariables(t *testing.T) {
	t.Parallel()
	home, err := os.MkdirTemp("/tmp", "localpg-") //nolint:usetesting // Another user could not enter t.TempDir.
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	user, err := accountFor(home)
	require.NoError(t, err)

	p := startParent(t, "data", func(cmd *exec.Cmd) {
		cmd.Dir = home
		cmd.Env = append(cmd.Env, "PGDATA=/nowhere", "PGPORT=1", "LC_ALL=xx_XX")
		if user.other != nil {
			require.NoError(t, os.Chown(home, int(user.other.Uid), int(user.other.Gid)))
			reachable := filepath.Join(home, "parent")
			require.NoError(t, exec.Command("install", cmd.Path, reachable).Run())
			cmd.Path, cmd.SysProcAttr.Credential = reachable, user.other
		}
	})
	assert.Equal(t, "covisit", query(t, p.url(t), "SELECT current_user"))
	assert.FileExists(t, filepath.Join(home, "data", clusterName, "PG_VERSION"))
	p.stop(t)
}

func TestRefusesAndKeepsWhatItCannotOpen(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ file, text, want string }{
		"older version":  {clusterName + "/PG_VERSION", "9.6\n", "with pg_upgrade"},
		"newer version":  {clusterName + "/PG_VERSION", "99\n", "install Postgres 99"},
		"broken version": {clusterName + "/PG_VERSION", "", "no readable PG_VERSION"},
		"no version":     {clusterName + "/base/1", "rows", "no readable PG_VERSION"},
		"bare cluster":   {"PG_VERSION", "15\n", "--database-url"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			writeFile(t, filepath.Join(dir, tc.file), tc.text)

			for range 2 { // A refusal frees the folder.
				_, err := start(t.Context(), Options{Dir: dir}, installedOnly())
				require.ErrorContains(t, err, tc.want)
			}
			assert.Equal(t, tc.text, readFile(t, filepath.Join(dir, tc.file)))
		})
	}
}

func TestFailedStartQuotesPostgres(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, mustStart(t, Options{Dir: dir, Throwaway: true}).Stop())
	writeFile(t, filepath.Join(dir, clusterName, "postgresql.auto.conf"), "no_such_setting = 1\n")
	_, err := start(t.Context(), Options{Dir: dir}, installedOnly())
	require.ErrorContains(t, err, "no_such_setting")
}

func TestCancelledStartLeavesNoCluster(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := start(ctx, Options{Dir: dir}, installedOnly())
	require.ErrorIs(t, err, context.Canceled)
	assert.NoDirExists(t, filepath.Join(dir, clusterName))
	require.NoError(t, mustStart(t, Options{Dir: dir, Throwaway: true}).Stop())
}
