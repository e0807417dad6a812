package dialer

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

// A server is checked once a second. Time is counted in checks, so a pause of this process does not pass for silence.
const (
	checkInterval = time.Second
	// checksBeforeProbing is how long a server may be silent before it is probed, once a check.
	checksBeforeProbing = 2
	// checksWhileDown is how long a server that is down is remembered and probed. Its address may never be used again.
	checksWhileDown = 300
)

// A server is one address of Postgres, from the first connection to it until it is unused, or has been down.
type server struct {
	dialer  *Dialer
	address string

	// up ends when the server is found to be down, which closes its connections.
	up       context.Context
	markDown context.CancelFunc

	// users counts the connections that are open or being opened, and waiting the dials, reads and writes under way.
	users, waiting atomic.Int64
	// heard says that something has come from the server since the last check.
	heard atomic.Bool
}

func newServer(d *Dialer, address string) *server {
	up, markDown := context.WithCancel(context.Background())
	return &server{dialer: d, address: address, up: up, markDown: markDown}
}

// dial opens a connection that closes when the server goes down.
func (s *server) dial(ctx context.Context) (net.Conn, error) {
	if s.up.Err() != nil {
		return nil, errNotAnswering
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(s.up, cancel)
	defer stop()

	s.waiting.Add(1)
	defer s.waiting.Add(-1)

	conn, err := s.dialer.system.DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, s.explain(err)
	}

	watched := &watchedConn{Conn: conn, server: s}
	watched.unwatch = context.AfterFunc(s.up, func() { _ = conn.Close() })
	return watched, nil
}

// explain gives the real cause of a failure that comes from marking the server as down.
func (s *server) explain(err error) error {
	if err == nil || s.up.Err() == nil {
		return err
	}
	return &net.OpError{Op: "wait for", Net: "tcp", Err: errNotAnswering}
}

// watch runs for as long as the Dialer knows the server.
func (s *server) watch() {
	defer s.markDown()

	checks := time.NewTicker(checkInterval)
	defer checks.Stop()

	if !s.awaitSilence(checks.C) {
		return
	}

	s.dialer.log.Warn("Postgres has stopped answering; closing its connections", "address", s.address)
	s.markDown()

	if s.awaitAnswer(checks.C) {
		s.dialer.log.Info("Postgres answers again", "address", s.address)
	}
	s.dialer.forget(s)
}

// awaitSilence returns true once the server has ignored its probes for too long, or false once it is unused.
func (s *server) awaitSilence(checks <-chan time.Time) bool {
	limit := checksBeforeProbing + int(s.dialer.timeout/checkInterval)

	for silent := 0; silent <= limit; {
		if silent >= checksBeforeProbing {
			go s.probe()
		}

		<-checks
		if s.dialer.forgetIfUnused(s) {
			return false
		}

		silent++
		heard := s.heard.Swap(false)
		if heard || s.waiting.Load() == 0 {
			silent = 0
		}
	}
	return true
}

// awaitAnswer probes a server that is down, and reports whether it answered in time.
func (s *server) awaitAnswer(checks <-chan time.Time) bool {
	for range checksWhileDown {
		go s.probe()

		<-checks
		if s.heard.Load() {
			return true
		}
	}
	return false
}

// probe notes whether the server reacts to a new connection. A refusal counts too, since it shows that packets pass.
func (s *server) probe() {
	err := s.askAboutTLS()
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ECONNRESET) {
		s.heard.Store(true)
	}
}

// askAboutTLS sends the one question that Postgres and its poolers answer without a login or a free session.
func (s *server) askAboutTLS() error {
	conn, err := s.dialer.system.Dial("tcp", s.address)
	if err != nil {
		return err
	}
	defer conn.Close()

	if err := conn.SetDeadline(time.Now().Add(s.dialer.timeout)); err != nil {
		return err
	}

	frontend := pgproto3.NewFrontend(conn, conn)
	frontend.Send(&pgproto3.SSLRequest{})
	if err := frontend.Flush(); err != nil {
		return err
	}

	var answer [1]byte
	_, err = conn.Read(answer[:])
	return err
}

// A watchedConn tells its server when it waits, and when it hears something.
type watchedConn struct {
	net.Conn
	server  *server
	unwatch func() bool
	closed  atomic.Bool
}

func (c *watchedConn) Read(p []byte) (int, error) {
	c.server.waiting.Add(1)
	defer c.server.waiting.Add(-1)

	n, err := c.Conn.Read(p)
	if n > 0 {
		c.server.heard.Store(true)
	}
	return n, c.server.explain(err)
}

func (c *watchedConn) Write(p []byte) (int, error) {
	c.server.waiting.Add(1)
	defer c.server.waiting.Add(-1)

	n, err := c.Conn.Write(p)
	return n, c.server.explain(err)
}

func (c *watchedConn) Close() error {
	if !c.closed.Swap(true) {
		c.unwatch()
		c.server.users.Add(-1)
	}
	return c.Conn.Close()
}

// SyscallConn lets socket.HasInput look at the connection.
func (c *watchedConn) SyscallConn() (syscall.RawConn, error) {
	return c.Conn.(syscall.Conn).SyscallConn()
}
