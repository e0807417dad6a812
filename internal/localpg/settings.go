package localpg

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

const (
	superuser = "covisit"
	// port only names the socket: nothing listens on TCP.
	port       = "5432"
	socketName = ".s.PGSQL." + port
	// maxSocketPath is macOS's limit; Linux allows four bytes more.
	maxSocketPath = 103
)

// serverArgs returns the postgres program's settings, as flags.
func serverArgs(throwaway bool) []string {
	settings := []string{
		"listen_addresses=",
		"port=" + port,
		// Postgres works inside the cluster's 0700 folder, so "." fits however long that path is.
		"unix_socket_directories=.",
		"log_destination=stderr",
		"logging_collector=off",
		"log_line_prefix=",

		// Bulk loads go faster with fewer checkpoints and log flushes. No replica can connect, so none needs a log.
		"shared_buffers=256MB",
		"wal_buffers=16MB",
		"max_wal_size=2GB",
		"checkpoint_timeout=15min",
		"wal_level=minimal",
		"max_wal_senders=0",
		"work_mem=16MB",
		// Most queries look rows up by key on a local disk, and compiling them costs more than it saves.
		"random_page_cost=1.1",
		"jit=off",
	}

	if runtime.GOOS == "linux" {
		// Without this, a busy backend would not notice a crash, and would keep the folder locked until its query ends.
		settings = append(settings, "client_connection_check_interval=1s")
	}

	if throwaway {
		settings = append(settings, "fsync=off", "full_page_writes=off", "max_connections=500", "shared_buffers=64MB")
	} else {
		settings = append(settings, "fsync=on", "max_connections=100")
	}

	args := make([]string, len(settings))
	for i, setting := range settings {
		args[i] = "--" + setting
	}

	return args
}

// socketHost returns the folder by which clients reach the cluster's socket. A path that is too
// long for a socket, or that clients would split at a comma, gets a short link; unlink removes it.
func socketHost(cluster string) (host string, unlink func() error, err error) {
	if len(filepath.Join(cluster, socketName)) <= maxSocketPath && !strings.Contains(cluster, ",") {
		return cluster, func() error { return nil }, nil
	}

	return linkToSocket(cluster)
}

// linkToSocket makes a link to the cluster's folder, in a new folder under /tmp. $TMPDIR might itself be too long.
func linkToSocket(cluster string) (host string, unlink func() error, err error) {
	short, err := os.MkdirTemp("/tmp", "covisit-")
	if err != nil {
		return "", nil, fmt.Errorf("%s cannot name a socket, and linking to it failed (%w): "+
			"pass a shorter --data-dir", cluster, err)
	}

	dir, err := os.Open(short)
	if err != nil {
		return "", nil, err
	}
	unlink = func() error {
		dir.Close()
		return os.RemoveAll(short)
	}
	host = filepath.Join(short, "socket")

	// systemd ages old files out of /tmp, but spares a locked folder.
	err = syscall.Flock(int(dir.Fd()), syscall.LOCK_SH)
	if err == nil {
		err = os.Symlink(cluster, host)
	}
	if err != nil {
		_ = unlink()
		return "", nil, fmt.Errorf("link to the socket: %w", err)
	}

	return host, unlink, nil
}

// connectionURL names the port, the user and the SSL mode, so that a client's PGPORT, PGUSER and PGSSLMODE cannot
// change them.
func connectionURL(host string) string {
	// libpq does not read "+" as a space, and slashes are easier to read as they are.
	host = strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(host))
	return "postgres:///postgres?host=" + host + "&port=" + port + "&user=" + superuser + "&sslmode=disable"
}
