package socket

import (
	"cmp"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// SetUserTimeout has the system end a TCP connection whose data goes unacknowledged for that long.
func SetUserTimeout(raw syscall.RawConn, timeout time.Duration) error {
	var setErr error
	controlErr := raw.Control(func(fd uintptr) {
		setErr = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(timeout.Milliseconds()))
	})
	return cmp.Or(controlErr, setErr)
}
