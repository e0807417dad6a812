package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// orphanTimeout bounds the wait for the processes of a killed server to end.
const orphanTimeout = time.Minute

// cluster creates and runs the Postgres cluster in a folder.
type cluster struct {
	folder   *folder
	programs installation
	owner    account
	opts     Options
}

// create runs initdb under another name and then renames the result, so that a cluster is either
// whole or absent, and nothing that ever held data needs removing.
func (c cluster) create(ctx context.Context) error {
	c.opts.Logger.InfoContext(ctx, "creating the embedded database", "dir", c.folder.path, "postgres", c.programs.major)

	staging := c.folder.staging()
	if err := recreateEmpty(ctx, staging); err != nil {
		return err
	}
	if err := c.initdb(ctx, staging); err != nil {
		return err
	}

	// Unlike os.Rename, this replaces an empty folder; it never replaces a full one.
	if err := syscall.Rename(staging, c.folder.cluster()); err != nil {
		return fmt.Errorf("move the new cluster to %s: %w", c.folder.cluster(), err)
	}

	return syncDir(c.folder.path)
}

// recreateEmpty makes an empty folder for initdb. If an interrupted start left one there, it first waits until that
// start's processes have stopped writing to it.
func recreateEmpty(ctx context.Context, path string) error {
	abandoned, err := openIdle(ctx, path)
	switch {
	case err == nil:
		abandoned.Close()
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}

	if err := os.RemoveAll(path); err != nil {
		return err
	}

	return os.Mkdir(path, 0o700)
}

// initdb runs the program of that name on an empty folder, and waits for it.
func (c cluster) initdb(ctx context.Context, path string) error {
	dir, err := openIdle(ctx, path)
	if err != nil {
		return err
	}
	defer dir.Close()

	args := []string{"--username=" + superuser, "--auth=trust", "--encoding=UTF8", "--locale=C", "--data-checksums"}
	if c.opts.Throwaway {
		args = append(args, "--no-sync")
	}

	initdb, err := c.launch("initdb", dir, args)
	if err != nil {
		return err
	}

	select {
	case <-ctx.Done():
		initdb.abort()
		return ctx.Err()
	case <-initdb.done:
		return initdb.err
	}
}

// run starts Postgres and waits until it has recovered and accepts connections.
func (c cluster) run(ctx context.Context) (*process, error) {
	dir, err := openIdle(ctx, c.folder.cluster())
	if err != nil {
		return nil, err
	}
	defer dir.Close()

	if err := c.removeStaleLocks(); err != nil {
		return nil, err
	}

	postgres, err := c.launch("postgres", dir, serverArgs(c.opts.Throwaway))
	if err != nil {
		return nil, err
	}

	if err := c.folder.recordPID(postgres.pid()); err != nil {
		postgres.abort()
		return nil, err
	}
	if err := c.awaitReady(ctx, postgres); err != nil {
		postgres.abort()
		return nil, err
	}

	return postgres, nil
}

// launch starts one of Postgres's programs on a folder. The program inherits dir, and with it any lock on the folder.
func (c cluster) launch(program string, dir *os.File, args []string) (*process, error) {
	path, err := c.owner.grantAccess(dir)
	if err != nil {
		return nil, err
	}

	cmd := c.owner.command(filepath.Join(c.programs.bin, program), append([]string{"-D", path}, args...)...)
	cmd.ExtraFiles = []*os.File{dir}

	return startProcess(cmd, c.opts.Logger)
}

// openIdle opens and locks a cluster's folder. Postgres inherits the descriptor and hands it to
// every process that it forks, so the lock comes free exactly when the last of them has ended.
func openIdle(ctx context.Context, path string) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}

	if err := lockWithin(ctx, dir, orphanTimeout); err != nil {
		dir.Close()
		if errors.Is(err, errLocked) {
			return nil, fmt.Errorf("an earlier Postgres still runs in %s: end its processes and start again", path)
		}
		return nil, err
	}

	return dir, nil
}

// removeStaleLocks clears what a killed server of ours left behind. Postgres would trust the
// process ID in these files, which may now be a zombie's or, in a new container, a stranger's.
// The files of a server that somebody started by hand stay, and Postgres then refuses to start.
func (c cluster) removeStaleLocks() error {
	pid, _ := c.pidFile()
	if pid != "" && pid != c.folder.recordedPID() {
		return nil
	}

	for _, name := range []string{socketName + ".lock", "postmaster.pid"} {
		err := os.Remove(filepath.Join(c.folder.cluster(), name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// awaitReady polls postmaster.pid until it says that this process, and not an earlier one, accepts connections.
func (c cluster) awaitReady(ctx context.Context, postgres *process) error {
	for {
		pid, status := c.pidFile()
		if pid == strconv.Itoa(postgres.pid()) && status == "ready" {
			return nil
		}

		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-postgres.done:
			return errors.Join(errors.New("the server did not start"), postgres.err)
		case <-time.After(pollInterval):
		}
	}
}

// pidFile returns the process ID and the status that Postgres keeps in postmaster.pid. Either is empty until Postgres
// has written it.
func (c cluster) pidFile() (pid, status string) {
	const pidLine, statusLine = 0, 7

	text, _ := os.ReadFile(filepath.Join(c.folder.cluster(), "postmaster.pid")) // A missing file reads as empty.
	lines := strings.Split(string(text), "\n")
	if len(lines) > statusLine {
		status = strings.TrimSpace(lines[statusLine])
	}

	return lines[pidLine], status
}

// syncDir makes a rename within a folder survive a power cut.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()

	return dir.Sync()
}
