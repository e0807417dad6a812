package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// account is who Postgres runs as: the current user or, since Postgres refuses root, another.
type account struct {
	// other is nil for the current user.
	other *syscall.Credential
}

// accountFor picks the account for a cluster's folder. Any user but root runs Postgres as themselves. Root uses the
// folder's owner or, if the folder is missing or root's own, the user postgres or nobody.
func accountFor(cluster string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}

	if info, err := os.Stat(cluster); err == nil {
		uid, gid := ownerOf(info)
		if uid != 0 {
			return account{other: &syscall.Credential{Uid: uid, Gid: gid}}, nil
		}
	}

	for _, name := range []string{"postgres", "nobody"} {
		if found, err := user.Lookup(name); err == nil {
			return accountOf(found)
		}
	}

	return account{}, errors.New("it cannot run as root, and there is no postgres or nobody account: " +
		"run covisit as an ordinary user, or pass --database-url")
}

func accountOf(u *user.User) (account, error) {
	// The numbers are parsed as signed, because macOS's nobody is -2.
	uid, err := strconv.ParseInt(u.Uid, 10, 64)
	if err != nil {
		return account{}, err
	}
	gid, err := strconv.ParseInt(u.Gid, 10, 64)
	if err != nil {
		return account{}, err
	}

	return account{other: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
}

func ownerOf(info fs.FileInfo) (uid, gid uint32) {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat.Uid, stat.Gid
}

// command prepares a program to run as the account.
func (a account) command(program string, args ...string) *exec.Cmd {
	//nolint:gosec,noctx // It is one of Postgres's programs, and outlives the context of its start.
	cmd := exec.Command(program, args...)
	cmd.Dir = "/" // The account may not be allowed into our working directory.

	// The environment is not inherited: it may hold secrets, or a PGDATA or PGOPTIONS meant for another server.
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	if path, ok := os.LookupEnv("LD_LIBRARY_PATH"); ok {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+path)
	}

	// A session of its own keeps the terminal's Ctrl-C from Postgres, so that covisit can finish its requests first.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: a.other}

	return cmd
}

// grantAccess makes a cluster's folder private to the account, and returns the path by which a child
// that inherits dir as its first extra file can reach it.
func (a account) grantAccess(dir *os.File) (string, error) {
	// A restored copy often has wider permissions than Postgres accepts.
	if err := dir.Chmod(0o700); err != nil {
		return "", fmt.Errorf("%w: run as the user who owns it, or pass another --data-dir", err)
	}

	if a.other == nil {
		return dir.Name(), nil
	}

	if err := a.takeOver(dir); err != nil {
		return "", fmt.Errorf("it cannot run as root, and handing %s to user %d failed (%w): "+
			"run covisit as an ordinary user, or pass --database-url", dir.Name(), a.other.Uid, err)
	}

	// Linux resolves /proc/self/fd/3 straight to the open folder, without searching the folders above it,
	// so a data folder under /root needs no wider permissions and Postgres no privileges.
	for _, path := range []string{"/proc/self/fd/3", dir.Name()} {
		probe := a.command("/bin/sh", "-c", `test -w "$1/."`, "sh", path)
		probe.ExtraFiles = []*os.File{dir}
		if probe.Run() == nil {
			return path, nil
		}
	}

	return "", fmt.Errorf("it cannot run as root, and user %d cannot reach %s: run covisit as an ordinary user, "+
		"or pass a --data-dir that all users may enter", a.other.Uid, dir.Name())
}

// takeOver gives the account a folder that root has just created, or has restored from a copy.
func (a account) takeOver(dir *os.File) error {
	info, err := dir.Stat()
	if err != nil {
		return err
	}
	owner, _ := ownerOf(info)
	if owner == a.other.Uid {
		return nil
	}

	root, err := os.OpenRoot(dir.Name())
	if err != nil {
		return err
	}
	defer root.Close()

	uid, gid := int(a.other.Uid), int(a.other.Gid)
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return root.Lchown(path, uid, gid)
	})
	if err != nil {
		return err
	}

	// The folder itself changes hands last, so that the next start repeats a takeover that was interrupted.
	return dir.Chown(uid, gid)
}
