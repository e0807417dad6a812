// Package apitest runs covisit in a test's process, on a database of its own, and checks every
// answer against openapi.yaml. The test binary's TestMain must call pgtest.Main.
//
//	s := apitest.Start(t, apitest.Options{})
//	s.Post(t, "/v1/datasets/shop/ratings?wait=true", "ann,tea\n").Is(t, 200)
//	list := apitest.OK[service.Ranking[service.ScoredItem]](t, s.Get(t, "/v1/datasets/shop/popular"))
package apitest

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service"
	"github.com/covisit/covisit/store"
)

// Options configures a Server. Zero values choose the product's defaults.
type Options struct {
	// HoldBuilds keeps the server from running jobs until RunBuilds is called.
	HoldBuilds  bool
	MemoryBytes int64
	CacheBytes  int64
	Limits      service.Limits
	// API configures the HTTP layer. Its Logger and Registry are replaced by the Server's own.
	API api.Options
}

// Server is a running covisit. It stops when the test ends.
type Server struct {
	Service *service.Service
	// Key, unless empty, goes with every request.
	Key string

	database string
	store    *store.Store
	http     *httptest.Server
	// stopBuilds is nil while builds are held.
	stopBuilds func()
	stop       sync.Once
}

// Start starts a server on an empty database.
func Start(tb testing.TB, o Options) *Server {
	tb.Helper()
	return start(tb, pgtest.MigratedURL(tb), o)
}

// Another starts a further server on the same database.
func (s *Server) Another(tb testing.TB, o Options) *Server {
	tb.Helper()
	return start(tb, s.database, o)
}

// Restart stops the server and returns its successor, which has nothing in memory.
func (s *Server) Restart(tb testing.TB, o Options) *Server {
	tb.Helper()
	s.Stop()
	return s.Another(tb, o)
}

func start(tb testing.TB, database string, o Options) *Server {
	tb.Helper()
	log := slog.New(slog.NewTextHandler(tb.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	st, err := store.Open(tb.Context(), store.Options{URL: database, Logger: log})
	require.NoError(tb, err)
	tb.Cleanup(st.Close)

	registry := prometheus.NewRegistry()
	svc := service.New(st, service.Options{
		Logger:      log,
		Registry:    registry,
		MemoryBytes: o.MemoryBytes,
		CacheBytes:  o.CacheBytes,
		TempDir:     tb.TempDir(),
		Limits:      o.Limits,
	})

	o.API.Logger = log
	o.API.Registry = registry
	handler, err := api.New(svc, o.API)
	require.NoError(tb, err)

	s := &Server{Service: svc, database: database, store: st, http: httptest.NewServer(handler)}
	tb.Cleanup(s.Stop)
	if !o.HoldBuilds {
		s.RunBuilds(tb)
	}
	return s
}

// RunBuilds lets the server run jobs.
func (s *Server) RunBuilds(tb testing.TB) {
	tb.Helper()
	require.Nil(tb, s.stopBuilds, "builds are running already")

	ctx, cancel := context.WithCancel(context.WithoutCancel(tb.Context()))
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(tb, s.Service.Run(ctx)) })

	s.stopBuilds = func() {
		cancel()
		running.Wait()
	}
}

// HoldBuilds returns once the server has stopped running jobs.
func (s *Server) HoldBuilds() {
	if s.stopBuilds != nil {
		s.stopBuilds()
		s.stopBuilds = nil
	}
}

// Stop shuts the server down, and lets the requests under way finish.
func (s *Server) Stop() {
	s.stop.Do(func() {
		s.Service.Drain()
		s.http.Close()
		s.HoldBuilds()
		s.store.Close()
	})
}

// Address is the server's host and port, for tests that need a bare connection.
func (s *Server) Address() string { return s.http.Listener.Addr().String() }

// DatabaseURL names the server's database.
func (s *Server) DatabaseURL() string { return s.database }

// SQL connects to the server's database, as an analyst would.
func (s *Server) SQL(tb testing.TB) *pgx.Conn {
	tb.Helper()
	conn, err := pgx.Connect(tb.Context(), s.database)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, conn.Close(context.WithoutCancel(tb.Context()))) })
	return conn
}

// CutDatabase takes the database away from all servers until restore is called.
func (s *Server) CutDatabase(tb testing.TB) (restore func()) {
	tb.Helper()
	return pgtest.Cut(tb, s.database)
}

// Metric returns the value of a series, spelled as in /metrics, or 0 if there is none yet.
func (s *Server) Metric(t T, series string) float64 {
	t.Helper()
	_, after, _ := strings.Cut(s.Get(t, "/metrics").Body, "\n"+series+" ")
	value, _, _ := strings.Cut(after, "\n")
	number, _ := strconv.ParseFloat(value, 64)
	return number
}

// Rows returns a query's rows as structs, whose fields take the columns in order.
func Rows[Row any](t T, conn *pgx.Conn, query string, args ...any) []Row {
	t.Helper()
	rows, _ := conn.Query(t.Context(), query, args...) // CollectRows reports any error.
	collected, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
	require.NoError(t, err)
	return collected
}
