package localpg

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRecoversAtOnceFromKills(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()

	p := startParent(t, dir)
	addNote(t, p.url(t), "parent")
	require.NoError(t, p.Process.Kill())

	p = startParent(t, dir)
	url := p.url(t)
	addNote(t, url, "both")
	require.NoError(t, syscall.Kill(postgresPID(t, dir), syscall.SIGKILL))
	require.NoError(t, p.Process.Kill())

	server := mustStart(t, Options{Dir: dir})
	addNote(t, server.URL(), "postgres")
	require.NoError(t, syscall.Kill(postgresPID(t, dir), syscall.SIGKILL))
	<-server.Done()
	require.ErrorContains(t, server.Stop(), "killed")

	t.Log("As in a restarted container, the dead server's process ID now belongs to a live process.")
	owner, err := accountFor(filepath.Join(dir, clusterName))
	require.NoError(t, err)
	stranger := owner.command("sleep", "600")
	require.NoError(t, stranger.Start())
	t.Cleanup(func() {
		_ = stranger.Process.Kill()
		_ = stranger.Wait()
	})
	for _, file := range []string{lockName, clusterName + "/postmaster.pid", clusterName + "/" + socketName + ".lock"} {
		writeFile(t, filepath.Join(dir, file), fmt.Sprintln(stranger.Process.Pid))
	}

	assert.Equal(t, "parent, both, postgres", notes(t, mustStart(t, Options{Dir: dir}).URL()))
}

func TestPostgresEndsWithItsParent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := startParent(t, dir)
	conn := connect(t, p.url(t))
	require.NoError(t, p.Process.Kill())

	idle, err := openIdle(t.Context(), filepath.Join(dir, clusterName))
	require.NoError(t, err, "every Postgres process must end")
	defer idle.Close()
	require.Error(t, conn.Ping(t.Context()))
}

func TestRecoversFromAKillDuringInitdb(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := startParent(t, dir)
	require.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(dir, stagingName, "global", "pg_control"))
		return err == nil
	}, waitTimeout, pollInterval)
	require.NoError(t, p.Process.Kill())

	assert.Equal(t, "on", query(t, mustStart(t, Options{Dir: dir}).URL(), "SHOW fsync"))
	assert.NoDirExists(t, filepath.Join(dir, stagingName))
}

func TestCtrlCReachesOnlyTheParent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := startParent(t, dir)
	url := p.url(t)
	group, err := syscall.Getpgid(postgresPID(t, dir))
	require.NoError(t, err)
	assert.NotEqual(t, p.Process.Pid, group)

	require.NoError(t, syscall.Kill(-p.Process.Pid, syscall.SIGINT))
	require.Equal(t, "draining", p.line(t))
	addNote(t, url, "the last request")
	p.stop(t)
}

func TestLeavesAServerStartedByHandAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := mustStart(t, Options{Dir: dir, Throwaway: true})
	require.NoError(t, server.Stop())

	path := filepath.Join(dir, clusterName)
	owner, err := accountFor(path)
	require.NoError(t, err)
	programs, err := installedOnly().find(t.Context(), path, 0, owner, quiet)
	require.NoError(t, err)
	unlocked, err := os.Open(path)
	require.NoError(t, err)
	defer unlocked.Close()

	c := cluster{folder: &folder{path: dir}, programs: programs, owner: owner, opts: Options{Logger: quiet}}
	byHand, err := c.launch("postgres", unlocked, serverArgs(true))
	require.NoError(t, err)
	defer byHand.abort()
	require.NoError(t, c.awaitReady(t.Context(), byHand))

	_, err = start(t.Context(), Options{Dir: dir}, installedOnly())
	require.ErrorContains(t, err, "PID "+strconv.Itoa(byHand.pid()))
	assert.Equal(t, byHand.pid(), postgresPID(t, dir))
}
