package dialer_test

import (
	"log/slog"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/covisit/covisit/internal/pgurl"
	"github.com/covisit/covisit/store/internal/dialer"
)

// option returns an option of the socket that a Dialer opens, given a connection string's keywords.
func option(t *testing.T, keywords string, level, name int) (value int) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()

	config, err := pgurl.Parse(keywords)
	require.NoError(t, err)
	conn, err := dialer.New(config.TCP, time.Minute, slog.Default()).Dial(t.Context(), "tcp", listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()

	raw, err := conn.(syscall.Conn).SyscallConn()
	require.NoError(t, err)
	require.NoError(t, raw.Control(func(fd uintptr) {
		value, err = unix.GetsockoptInt(int(fd), level, name)
		require.NoError(t, err)
	}))
	return value
}

func TestTheKeywordsReachTheSocket(t *testing.T) {
	t.Parallel()
	assert.Equal(t, 1, option(t, "", unix.SOL_SOCKET, unix.SO_KEEPALIVE))
	assert.Equal(t, 0, option(t, "keepalives=0", unix.SOL_SOCKET, unix.SO_KEEPALIVE))
	assert.Equal(t, 7, option(t, "keepalives_idle=7", unix.IPPROTO_TCP, unix.TCP_KEEPIDLE))
	assert.Equal(t, 6, option(t, "keepalives_interval=6", unix.IPPROTO_TCP, unix.TCP_KEEPINTVL))
	assert.Equal(t, 5, option(t, "keepalives_count=5", unix.IPPROTO_TCP, unix.TCP_KEEPCNT))
	assert.Equal(t, 4000, option(t, "tcp_user_timeout=4000", unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT))
	assert.Equal(t, 60_000, option(t, "", unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT))
}
