package pgtest

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Partition stalls the relay, and has the kernel drop the packets that reach it. A client then gets neither an
// acknowledgment nor a reset, until heal is called.
func (r *Relay) Partition(tb testing.TB) (heal func()) {
	tb.Helper()

	r.Stall()
	r.filterPackets(tb, 0)

	return func() {
		const everything = 1 << 30

		r.filterPackets(tb, everything)
		r.Resume()
	}
}

// filterPackets has the relay's sockets keep that many bytes of each packet. New ones inherit that from the listener.
func (r *Relay) filterPackets(tb testing.TB, keep uint32) {
	tb.Helper()

	r.mu.Lock()
	defer r.mu.Unlock()

	require.NoError(tb, attachFilter(r.listener, keep))
	for _, client := range r.clients {
		_ = attachFilter(client, keep) // It may have been closed.
	}
}

func attachFilter(socket syscall.Conn, keep uint32) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}

	program := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: keep}}

	var attachErr error
	err = raw.Control(func(fd uintptr) {
		attachErr = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &program)
	})
	if err != nil {
		return err
	}

	return attachErr
}
