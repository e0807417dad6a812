// Package dialer opens the store's network connections, and closes those to a Postgres that has stopped answering.
//
// A network partition drops packets without a word, so a statement could wait for its answer for ever. A deadline is
// no remedy, since an upload's statement may rightly take an hour. TCP's keepalives are one, but not through a proxy,
// which answers them itself. So the Dialer also watches each address as a whole: when nothing has come from it for
// a while on any connection, it asks for a sign of life on a new one, which even a busy Postgres gives at once.
package dialer

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/covisit/covisit/internal/pgurl"
	"github.com/covisit/covisit/store/internal/socket"
)

var errNotAnswering = errors.New("the server has stopped answering")

// Dialer opens connections to Postgres. It is safe for concurrent use, and needs no closing.
type Dialer struct {
	system net.Dialer
	log    *slog.Logger
	// timeout is how long a server may take to accept a connection, or to answer a probe.
	timeout time.Duration

	mu sync.Mutex
	// servers has the TCP addresses that are being watched.
	servers map[string]*server
}

// New returns a Dialer that gives up on a server which does not answer within the timeout.
func New(tcp pgurl.TCP, timeout time.Duration, log *slog.Logger) *Dialer {
	system := net.Dialer{
		Timeout:         timeout,
		KeepAlive:       -1, // This turns keepalives off, unless KeepAliveConfig enables them.
		KeepAliveConfig: tcp.KeepAlive,
		Control: func(_, _ string, raw syscall.RawConn) error {
			// Some sandboxes lack the option, and the probes do most of its work.
			_ = socket.SetUserTimeout(raw, tcp.UserTimeout)
			return nil
		},
	}
	return &Dialer{system: system, log: log, timeout: timeout, servers: map[string]*server{}}
}

// Dial opens a connection. It fails at once for an address that has stopped answering, so that requests do not queue
// up behind attempts that must each time out, and so that pgx goes on to the URL's next host.
func (d *Dialer) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if network == "unix" {
		return (&net.Dialer{Timeout: d.timeout}).DialContext(ctx, network, address)
	}

	server := d.use(address)
	conn, err := server.dial(ctx)
	if err != nil {
		server.users.Add(-1)
		return nil, err
	}
	return conn, nil
}

// use returns an address's server, and counts the caller among its users.
func (d *Dialer) use(address string) *server {
	d.mu.Lock()
	defer d.mu.Unlock()

	s := d.servers[address]
	if s == nil {
		s = newServer(d, address)
		d.servers[address] = s
		go s.watch()
	}

	s.users.Add(1)
	return s
}

// forgetIfUnused removes a server that has no users, and reports whether it did.
func (d *Dialer) forgetIfUnused(s *server) bool {
	d.mu.Lock()
	defer d.mu.Unlock()

	if s.users.Load() > 0 {
		return false
	}

	delete(d.servers, s.address)
	return true
}

// forget removes a server, so that the next connection to its address starts afresh.
func (d *Dialer) forget(s *server) {
	d.mu.Lock()
	defer d.mu.Unlock()

	delete(d.servers, s.address)
}
