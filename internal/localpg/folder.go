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

// These are all that this package puts in a data folder. The names are unlikely to be anyone else's.
const (
	lockName    = "covisit.lock"
	clusterName = "covisit-pg"
	stagingName = ".covisit-initdb"
)

const (
	// claimTimeout is how long to wait for the folder's lock, which a covisit that has just been killed may still hold.
	claimTimeout = 2 * time.Second
	pollInterval = 5 * time.Millisecond
)

var errLocked = errors.New("locked")

// DefaultDir returns the current user's data folder: /var/lib/covisit for root, and otherwise
// covisit under $XDG_DATA_HOME or ~/.local/share.
func DefaultDir() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/lib/covisit", nil
	}

	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "covisit"), nil
	}

	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no default data folder (%w): pass --data-dir", err)
	}

	return filepath.Join(home, ".local", "share", "covisit"), nil
}

// folder is a data folder that this process alone may use.
type folder struct {
	path string
	// lock is held for as long as this process owns the folder. It holds the ID of the last
	// Postgres process started there.
	lock *os.File
}

// claimFolder creates a data folder if need be, and locks it until release is called.
func claimFolder(ctx context.Context, path string) (*folder, error) {
	if path == "" {
		return nil, errors.New("no data folder given: pass --data-dir")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}

	if _, err := os.Stat(filepath.Join(path, "PG_VERSION")); err == nil {
		return nil, fmt.Errorf("%s is itself a Postgres cluster: pass another --data-dir, "+
			"or start that cluster and pass --database-url", path)
	}

	lock, err := openLock(path)
	if err != nil {
		return nil, fmt.Errorf("cannot use the data folder (%w): pass a --data-dir that you can write to", err)
	}

	if err := lockWithin(ctx, lock, claimTimeout); err != nil {
		lock.Close()
		if errors.Is(err, errLocked) {
			return nil, fmt.Errorf("%s is in use by another covisit: stop that one, or pass another --data-dir", path)
		}
		return nil, err
	}

	return &folder{path: path, lock: lock}, nil
}

func openLock(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}

	return os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
}

func (f *folder) release() error  { return f.lock.Close() }
func (f *folder) cluster() string { return filepath.Join(f.path, clusterName) }
func (f *folder) staging() string { return filepath.Join(f.path, stagingName) }

// majorVersion returns the Postgres version that wrote the cluster, or 0 if there is no cluster yet.
func (f *folder) majorVersion() (int, error) {
	entries, err := os.ReadDir(f.cluster())
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(entries) == 0) {
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("%w: run as the user who owns it, or pass another --data-dir", err)
	}

	text, err := os.ReadFile(filepath.Join(f.cluster(), "PG_VERSION"))
	// Before version 10 the file held two numbers.
	first, _, _ := strings.Cut(strings.TrimSpace(string(text)), ".")
	major, _ := strconv.Atoi(first)
	if err != nil || major <= 0 {
		return 0, fmt.Errorf("%s has files but no readable PG_VERSION, and was left untouched: "+
			"restore it, move it away, or pass another --data-dir", f.cluster())
	}

	return major, nil
}

// recordPID notes which Postgres process we started, so that the next start can tell our stale files from those of a
// server that somebody started by hand.
func (f *folder) recordPID(pid int) error {
	// It is one write of a fixed width, so that no crash leaves part of an older number.
	_, err := f.lock.WriteAt(fmt.Appendf(nil, "%-10d\n", pid), 0)
	return err
}

// recordedPID returns what recordPID last wrote, in this process or an earlier one.
func (f *folder) recordedPID() string {
	text := make([]byte, 10)
	n, _ := f.lock.ReadAt(text, 0) // A new folder has no record.

	return strings.TrimSpace(string(text[:n]))
}

// lockWithin takes an exclusive lock, which the kernel drops when the last copy of file closes.
func lockWithin(ctx context.Context, file *os.File, timeout time.Duration) error {
	deadline := time.After(timeout)
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return os.NewSyscallError("flock", err) // It is nil if err is.
		}

		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline:
			return errLocked
		case <-time.After(pollInterval):
		}
	}
}
