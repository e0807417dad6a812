// Package store keeps all of covisit's state in Postgres: data, settings, jobs and results.
// It holds the only SQL. A method of Store owns its transaction. The methods of Build that write results share that of
// the build's job, and commit with it.
//
// A dataset holds data of several kinds, and models are built from those. To follow a change from start to end, read:
//
//   - uploads.go, for the transaction that stores data, and erasure.go, for the one that removes it;
//   - models.go and build_requests.go, for which models that makes stale, and how each gets a job;
//   - builds.go, for the job that writes a model's results, and versions.go, for how a reader knows that they are new.
//
// Most other files hold the SQL of one table, and are named after it. locks.go gives the order of locking.
package store

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/covisit/covisit/internal/gate"
	"github.com/covisit/covisit/migrations"
	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
)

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
	// exportPool serves the reads whose pace a client sets, so that they cannot keep connections from requests.
	exportPool *pgxpool.Pool

	log          *slog.Logger
	secret       databaseSecret
	queue        *jobs.Queue
	reads        *readBatcher[ratingsOfMany]
	versionReads *readBatcher[DatasetVersions]
	historyReads *readBatcher[historiesOfMany]
	// models is replaced whole by RegisterModels.
	models atomic.Pointer[registry]
	// tokensEndedAt is when this Store last may have ended tokens.
	tokensEndedAt atomic.Pointer[time.Time]

	// These limit how many connections writes may take: in all, for one dataset, and for one kind of its data.
	// However many writes wait for a lock, some connections so remain for reads and for other writes.
	datasetWriters, kindWriters *gate.Gate
}

// Open connects, and brings the schema up to date.
func Open(ctx context.Context, o Options) (*Store, error) {
	log := cmp.Or(o.Logger, slog.Default())
	config, err := poolConfig(o.URL, log)
	if err != nil {
		return nil, err
	}

	if err := adaptToServer(ctx, config); err != nil {
		return nil, fmt.Errorf("connect to Postgres: %w", err)
	}

	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to Postgres: %w", err)
	}

	exportPool, err := pgxpool.NewWithConfig(ctx, exportPoolConfig(config))
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("connect to Postgres for exports: %w", err)
	}

	conns := int(config.MaxConns)
	s := &Store{
		pool:           pool,
		exportPool:     exportPool,
		log:            log,
		datasetWriters: gate.New(conns*5/8, conns/2),
		kindWriters:    gate.New(math.MaxInt, conns/4),
	}
	s.reads = newReadBatcher(s.shortRatingsOfMany)
	s.versionReads = newReadBatcher(s.readDatasetVersions)
	s.historyReads = newReadBatcher(s.readHistories)
	s.models.Store(newRegistry(builtinModels))

	if err := s.prepare(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// prepare migrates the database and opens its job queue.
func (s *Store) prepare(ctx context.Context) error {
	if !pg.KeepsSessions(s.pool) {
		s.log.InfoContext(ctx, "working as behind a pooler: statements are not prepared, and jobs are polled for")
	}

	if err := migrations.Apply(ctx, s.pool); err != nil {
		return err
	}

	if err := s.readSecret(ctx); err != nil {
		return err
	}

	var err error
	s.queue, err = jobs.New(s.pool, s.log)
	return err
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.pool.Ping(ctx) }

// Close closes the connections, once those in use are returned.
func (s *Store) Close() {
	s.pool.Close()
	s.exportPool.Close()
}

// wholeDataset stands for the kind in a write that concerns no kind in particular.
const wholeDataset Kind = ""

// writeTo runs fn in a transaction, for a caller's change to one kind of a dataset's data. Writes that queue behind
// a long one wait here, without a connection, so that other datasets can still get theirs.
func (s *Store) writeTo(ctx context.Context, dataset string, kind Kind, fn func(pgx.Tx) error) error {
	leaveKind, err := s.kindWriters.Enter(ctx, dataset+" "+string(kind))
	if err != nil {
		return err
	}
	defer leaveKind()

	leaveDataset, err := s.datasetWriters.Enter(ctx, dataset)
	if err != nil {
		return err
	}
	defer leaveDataset()

	return pg.Write(ctx, s.pool, fn)
}
