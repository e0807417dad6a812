//go:build unix

package socket

import (
	"crypto/tls"
	"errors"
	"net"
	"syscall"
)

// HasInput reports, without waiting, whether the peer has written or hung up. Postgres writes to an idle connection
// only to say that it is closing it.
func HasInput(conn net.Conn) bool {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}

	socket, ok := conn.(syscall.Conn)
	if !ok {
		return false
	}

	raw, err := socket.SyscallConn()
	if err != nil {
		return true
	}

	// Go's sockets never block, so a peek at one that has no input fails with EAGAIN.
	var found bool
	err = raw.Control(func(fd uintptr) {
		var first [1]byte
		_, _, err := syscall.Recvfrom(int(fd), first[:], syscall.MSG_PEEK)
		found = !errors.Is(err, syscall.EAGAIN)
	})
	return found || err != nil
}
