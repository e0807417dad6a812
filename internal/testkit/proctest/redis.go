package proctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// Redis is a redis-server on a socket of its own, which stays the same across restarts. It saves only when told to.
type Redis struct {
	// URL holds the password, RedisPassword.
	URL    string
	Client *goredis.Client

	tb          testing.TB
	dir, socket string
	cmd         *exec.Cmd
}

// RedisPassword is what every Redis asks for.
const RedisPassword = "open-sesame"

// NewRedis returns a Redis that is not running yet. It is killed when the test ends.
func NewRedis(tb testing.TB) *Redis {
	tb.Helper()
	dir := DataDir(tb) // A socket's path must be short.
	r := &Redis{tb: tb, dir: dir, socket: filepath.Join(dir, "socket")}
	r.URL = "unix://:" + RedisPassword + "@" + r.socket
	r.Client = goredis.NewClient(&goredis.Options{Network: "unix", Addr: r.socket, Password: RedisPassword})

	tb.Cleanup(func() {
		require.NoError(tb, r.Client.Close())
		r.Kill()
	})

	return r
}

// Start runs the server with any further arguments, and waits until it accepts connections.
func (r *Redis) Start(args ...string) *Redis {
	r.tb.Helper()
	log := filepath.Join(r.tb.TempDir(), "log")
	args = append([]string{
		"--port", "0",
		"--unixsocket", r.socket,
		"--dir", r.dir,
		"--save", "",
		"--logfile", log,
		"--requirepass", RedisPassword,
	}, args...)

	cmd := exec.CommandContext(r.tb.Context(), "redis-server", args...) //nolint:gosec // The test chooses the arguments.
	require.NoError(r.tb, cmd.Start())
	r.cmd = cmd

	require.Eventually(r.tb, func() bool {
		text, err := os.ReadFile(log)
		return err == nil && strings.Contains(strings.ToLower(string(text)), "ready to accept connections")
	}, Timeout, 10*time.Millisecond, "redis-server did not start")

	return r
}

// Kill ends the server, if it runs.
func (r *Redis) Kill() {
	if r.cmd != nil {
		_ = r.cmd.Process.Kill() // The test's end may have killed it already.
		_ = r.cmd.Wait()         // It reports the signal.
		r.cmd = nil
	}
}
