package faults

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/proctest"
)

const isolatedVariable = "FAULTS_IN_NAMESPACE"

// errNoMounts is why this process has no mount namespace of its own.
var errNoMounts error

// isolated runs the tests again in a mount namespace, whose mounts nobody else sees and no crash leaves behind.
// An ordinary user gets the right to mount from a user namespace.
func isolated(run func() int) int {
	if os.Getenv(isolatedVariable) != "" {
		return run()
	}

	const capSysAdmin = 21
	runtime.LockOSThread() // The child's death signal is tied to this thread.
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.AmbientCaps = []uintptr{capSysAdmin}
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	}

	errNoMounts = cmd.Start()
	if errNoMounts != nil {
		return run() // Only the faults that fill a disk will fail.
	}
	_ = cmd.Wait() // The exit code says it.
	return cmd.ProcessState.ExitCode()
}

// A disk is a folder that is a tmpfs, and is filled by shrinking it.
type disk struct{ dir string }

const diskSize = "size=4g"

func newDisk(t *testing.T) disk {
	t.Helper()
	d := disk{proctest.DataDir(t)}
	if errNoMounts == nil {
		require.NoError(t, syscall.Mount("tmpfs", d.dir, "tmpfs", 0, diskSize+",mode=0700"))
		t.Cleanup(func() { require.NoError(t, syscall.Unmount(d.dir, syscall.MNT_DETACH)) })
		require.NoError(t, os.WriteFile(filepath.Join(d.dir, "ballast"), []byte{1}, 0o600)) // A size of 0 would mean no limit.
	}
	return d
}

func (d disk) fill(t *testing.T) (free func()) {
	t.Helper()
	require.NoError(t, errNoMounts, "a full disk needs a mount namespace: allow unprivileged user namespaces, or give the container CAP_SYS_ADMIN")

	err := error(syscall.EINVAL)
	for tries := 0; errors.Is(err, syscall.EINVAL) && tries < 1000; tries++ { // It has grown meanwhile.
		var usage syscall.Statfs_t
		require.NoError(t, syscall.Statfs(d.dir, &usage))
		err = syscall.Mount("", d.dir, "", syscall.MS_REMOUNT, fmt.Sprint("nr_blocks=", usage.Blocks-usage.Bfree))
	}
	require.NoError(t, err)
	return func() { require.NoError(t, syscall.Mount("", d.dir, "", syscall.MS_REMOUNT, diskSize)) }
}

// fillDatabaseDisk leaves no room for tables and, every other time, none for the log, which Postgres does not survive.
func (r *rig) fillDatabaseDisk() {
	load := r.startLoad(errUnavailable)
	r.sleepUpTo(leadIn)
	free := r.data.fill(r.t)
	if r.random.IntN(2) == 0 {
		_, _ = r.sql.Exec(r.t.Context(), `SELECT pg_switch_wal()`) // It may be the first victim.
	}

	select {
	case <-load.refused:
	case <-time.After(r.timeout):
		require.FailNow(r.t, "no write was refused")
	}
	r.sleepUpTo(leadIn)
	load.stop()
	free()

	// Postgres recovers by itself, or has given up and is started again.
	for deadline := time.Now().Add(r.timeout); r.sql.Ping(r.t.Context()) != nil; time.Sleep(4 * poll) {
		require.True(r.t, time.Now().Before(deadline), "Postgres neither recovers nor exits")

		select {
		case <-r.postgres.Done():
			r.tally.add("full-database-disk, and Postgres exited")
			r.crashPostgres()
			r.startPostgres()
		default:
			_ = r.tryToConnect() // The next ping tells.
		}
	}
}

// fillSpoolDisk sends an upload that needs the disk, among others that do not.
func (r *rig) fillSpoolDisk() {
	defer r.spool.fill(r.t)()
	load := r.startLoad()
	r.await(uploadIsWriting)
	load.stop()

	large, enlarge := ratings, asParquet
	if r.random.IntN(2) == 0 {
		large, enlarge = texts, pastMemory
	}
	w := r.writerOf(large)
	change := w.next()
	require.NoError(r.t, enlarge(change))
	_, err := send(w.request(r.t.Context(), r.servers[0].URL, change))
	require.ErrorIs(r.t, err, errUnavailable)
	require.ErrorContains(r.t, err, "disk_full")
}

// asParquet uses a format that is always spooled.
func asParquet(w *write) error {
	type row struct{ User, Item, Rating string }
	var (
		rows []row
		file bytes.Buffer
	)
	for _, record := range w.records {
		user, item, _ := strings.Cut(record[0], ",")
		rows = append(rows, row{user, item, record[1]})
	}

	err := parquet.Write(&file, rows)
	w.body = file.Bytes()
	return err
}

// pastMemory puts 33 MB of texts first, which a later one of the same name replaces.
func pastMemory(w *write) error {
	line := fmt.Appendf(nil, "{\"name\": %q, \"text\": \"%s\"}\n", w.records[0][0], strings.Repeat("x", 1<<19))
	w.body = append(bytes.Repeat(line, 66), w.body...)
	return nil
}
