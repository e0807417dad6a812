package faults

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/covisit/covisit/internal/testkit/proctest"
)

// partition has the network between a server and Postgres lose every packet, until the server says that it is not
// ready. Every other time, Postgres has meanwhile given its sessions up, and a second server has taken the jobs over.
func (r *rig) partition() {
	network := newLink(r.t, r.url)
	cutOff := r.switchToServer(proctest.Options{Args: []string{"--database-url=" + network.url}})

	load := r.startLoad(errUnavailable)
	r.sleepUpTo(leadIn)
	r.await([]string{uploadIsWriting, buildIsWriting}[r.random.IntN(2)])
	network.cut()

	status, body := cutOff.Do(http.MethodGet, "/readyz", nil)
	require.Equal(r.t, http.StatusServiceUnavailable, status, body)

	if r.random.IntN(2) == 0 {
		r.tally.add("network-partition, and Postgres gave the sessions up")
		network.dropSessions()
		r.startServer()
		r.await(`SELECT WHERE NOT EXISTS (SELECT FROM covisit.models, pg_sleep(0.05) WHERE input_version <> built_version)`)
	}

	network.heal()
	load.stop()
	r.mayLag = true
}

// A link is a TCP proxy in front of Postgres's socket. While it is cut, the kernel drops the packets that reach it, so
// the other end gets neither an acknowledgment nor a reset.
type link struct {
	t *testing.T
	// url names the database through the link.
	url      string
	listener *net.TCPListener

	// flowing is locked for writing while the link is cut.
	flowing sync.RWMutex

	mu       sync.Mutex
	isCut    bool
	clients  []*net.TCPConn
	sessions []net.Conn
}

func newLink(t *testing.T, database string) *link {
	t.Helper()

	address, err := url.Parse(database)
	require.NoError(t, err)
	query := address.Query()
	socket := filepath.Join(query.Get("host"), ".s.PGSQL."+query.Get("port"))

	// Multipath TCP, which Go listens with by default, takes no filters.
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener, err := config.Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)

	host, port, _ := net.SplitHostPort(listener.Addr().String())
	query.Set("host", host)
	query.Set("port", port)
	address.RawQuery = query.Encode()

	l := &link{t: t, url: address.String(), listener: listener.(*net.TCPListener)}
	t.Cleanup(func() {
		l.heal()
		assert.NoError(t, listener.Close())
	})
	go l.accept(socket)

	return l
}

func (l *link) accept(socket string) {
	for {
		client, err := l.listener.AcceptTCP()
		if err != nil {
			return
		}

		session, err := net.Dial("unix", socket)
		if err != nil {
			client.Close()
			continue
		}

		l.mu.Lock()
		l.clients = append(l.clients, client)
		l.sessions = append(l.sessions, session)
		_ = dropPackets(client, l.isCut) // It may have been closed.
		l.mu.Unlock()

		go l.forward(client, session)
		go l.forward(session, client)
	}
}

// forward passes on what one end sends, and then that it has closed, but neither while the link is cut.
func (l *link) forward(to io.WriteCloser, from io.Reader) {
	defer to.Close()

	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)

		l.flowing.RLock()
		l.flowing.RUnlock() //nolint:gocritic,staticcheck // It only waits for the link to heal.

		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

func (l *link) cut()  { l.setCut(true) }
func (l *link) heal() { l.setCut(false) }

func (l *link) setCut(cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()

	if l.isCut == cut {
		return
	}
	l.isCut = cut

	assert.NoError(l.t, dropPackets(l.listener, cut))
	for _, client := range l.clients {
		_ = dropPackets(client, cut) // It may have been closed.
	}

	if cut {
		l.flowing.Lock()
	} else {
		l.flowing.Unlock()
	}
}

// dropSessions closes Postgres's ends, as its keepalives would in time. The other ends learn of it once the link heals.
func (l *link) dropSessions() {
	l.mu.Lock()
	defer l.mu.Unlock()

	for _, session := range l.sessions {
		session.Close()
	}
}

// dropPackets gives a socket a filter that keeps nothing of any packet, or all of it.
func dropPackets(socket syscall.Conn, drop bool) error {
	keep := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: 1 << 30}
	if drop {
		keep.K = 0
	}

	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}

	var filterErr error
	err = raw.Control(func(fd uintptr) {
		filterErr = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: 1, Filter: &keep})
	})
	if err != nil {
		return err
	}

	return filterErr
}
