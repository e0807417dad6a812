package pgtest

import (
	"context"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// A Relay offers a database on TCP, where the shared Postgres has only a socket. It can stall, as a network does.
type Relay struct {
	// URL names the database through the relay, and has a query. Address is its host and port.
	URL, Address string

	listener *net.TCPListener

	mu sync.Mutex
	// flowing is closed unless the relay is stalled.
	flowing chan struct{}
	// clients and sessions are the two ends of every connection so far.
	clients  []*net.TCPConn
	sessions []net.Conn
}

// NewRelay starts a relay to a database that URL made. It stops when the test ends.
func NewRelay(tb testing.TB, database string) *Relay {
	tb.Helper()
	config, err := pgconn.ParseConfig(database)
	require.NoError(tb, err)

	// Multipath TCP, which Go listens with by default, takes none of the filters that Partition needs.
	var listenConfig net.ListenConfig
	listenConfig.SetMultipathTCP(false)
	anyListener, err := listenConfig.Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	listener, ok := anyListener.(*net.TCPListener)
	require.True(tb, ok)

	r := &Relay{Address: listener.Addr().String(), listener: listener, flowing: make(chan struct{})}
	relayed := url.URL{Scheme: "postgres", User: url.User(config.User), Host: r.Address, Path: config.Database}
	r.URL = relayed.String() + "?sslmode=disable"
	r.Resume()

	// The test's own context ends before its servers have stopped.
	ctx, stop := context.WithCancel(context.WithoutCancel(tb.Context()))
	tb.Cleanup(func() {
		stop()
		r.Resume()
		require.NoError(tb, listener.Close())
	})

	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	go func() {
		for {
			client, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go r.serve(ctx, client, network, address)
		}
	}()
	return r
}

// Stall holds back all bytes and hang-ups, in both directions and on new connections too, until Resume.
func (r *Relay) Stall() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flowing = make(chan struct{})
}

// Resume delivers what Stall has held back.
func (r *Relay) Resume() {
	r.mu.Lock()
	defer r.mu.Unlock()

	select {
	case <-r.flowing:
	default:
		close(r.flowing)
	}
}

// CloseSessions closes Postgres's ends, as its keepalives would in time. The clients learn of it after Resume.
func (r *Relay) CloseSessions() {
	r.mu.Lock()
	defer r.mu.Unlock()

	for _, session := range r.sessions {
		_ = session.Close() // It may be closed already.
	}
}

func (r *Relay) awaitFlow() {
	r.mu.Lock()
	flowing := r.flowing
	r.mu.Unlock()

	<-flowing
}

// serve joins a client to Postgres until either hangs up.
func (r *Relay) serve(ctx context.Context, client *net.TCPConn, network, address string) {
	defer client.Close()

	server, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return
	}
	defer server.Close()

	r.mu.Lock()
	r.clients = append(r.clients, client)
	r.sessions = append(r.sessions, server)
	r.mu.Unlock()

	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()

	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, stallingReader{from, r})
		r.awaitFlow()
		hangUp()
	}
	go pass(server, client)
	go pass(client, server)
	<-ctx.Done()
}

type stallingReader struct {
	from  io.Reader
	relay *Relay
}

func (s stallingReader) Read(p []byte) (int, error) {
	defer s.relay.awaitFlow()
	return s.from.Read(p)
}
