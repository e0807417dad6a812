// Package store keeps all of covisit's state in Postgres: data, settings, jobs and results.
// It holds the only SQL, and each exported method owns its transaction.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/covisit/covisit/internal/gate"
	"github.com/covisit/covisit/migrations"
)

// connectTimeout applies where the URL has no connect_timeout. pgx would wait for two minutes.
const connectTimeout = 10 * time.Second

// Options configures a Store.
type Options struct {
	// URL names the database, in either of libpq's forms. Its pool_max_conns sizes the pool that serves requests.
	URL string
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// Store is a connection to one covisit database. It is safe for concurrent use.
type Store struct {
	pool *pgxpool.Pool
	// queue inserts and cancels jobs. Work has a client of its own to run them.
	queue *river.Client[pgx.Tx]
	log   *slog.Logger
	reads *sharedReads
	// models is replaced whole by RegisterModels.
	models atomic.Pointer[registry]
	// The gates keep some connections for reads, and some for other datasets and kinds, however many writes wait for locks.
	datasetWriters, kindWriters *gate.Gate
	// active has the IDs of the jobs that this server is running.
	active sync.Map
}

// Open connects, and brings the schema up to date.
func Open(ctx context.Context, o Options) (*Store, error) {
	config, err := pgxpool.ParseConfig(o.URL)
	if err != nil {
		if malformed, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			malformed.ConnString = "…" // pgx cannot always find the password in a malformed string.
		}
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	if !strings.Contains(o.URL, "pool_max_conns") {
		config.MaxConns = int32(min(max(16, 2*runtime.GOMAXPROCS(0)), 40))
	}
	config.MaxConns = max(config.MaxConns, 2) // Migrations need two.
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	dropStaleConnections(config)
	params := config.ConnConfig.RuntimeParams
	params["application_name"] = cmp.Or(params["application_name"], "covisit")
	params["client_encoding"] = "UTF8"
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		utc := &pgtype.TimestamptzCodec{ScanLocation: time.UTC}
		conn.TypeMap().RegisterType(&pgtype.Type{Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: utc})
		return nil
	}

	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to Postgres: %w", err)
	}
	s := &Store{pool: pool, log: cmp.Or(o.Logger, slog.Default())}
	s.models.Store(newRegistry(builtinModels))
	s.reads = newSharedReads(s)
	conns := int(config.MaxConns)
	s.datasetWriters, s.kindWriters = gate.New(conns*5/8, conns/2), gate.New(math.MaxInt, conns/4)
	if err := s.prepare(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context) (err error) {
	if err := s.Ping(ctx); err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	if err := migrations.Apply(ctx, s.pool); err != nil {
		return err
	}
	s.queue, err = river.NewClient(riverpgxv5.New(s.pool), s.queueConfig())
	return err
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.pool.Ping(ctx) }

// Close closes the connections, once those in use are returned.
func (s *Store) Close() { s.pool.Close() }

// write runs fn in a transaction. The locking here counts on each statement seeing what was
// committed before it, whatever the database's default.
func (s *Store) write(ctx context.Context, fn func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, fn)
}

// writeTo is write for a caller's change to one kind of a dataset's data or, with no kind, to the whole. Those
// that queue behind a long one wait here without a connection, so that other datasets can still get theirs.
func (s *Store) writeTo(ctx context.Context, dataset string, kind Kind, fn func(pgx.Tx) error) error {
	leaveKind, err := s.kindWriters.Enter(ctx, dataset+" "+string(kind))
	if err != nil {
		return err
	}
	defer leaveKind()
	leave, err := s.datasetWriters.Enter(ctx, dataset)
	if err != nil {
		return err
	}
	defer leave()
	return s.write(ctx, fn)
}

// read runs fn on one snapshot.
func (s *Store) read(ctx context.Context, fn func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, fn)
}
