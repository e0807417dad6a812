// Package localpg runs a private Postgres server as a child process, on Linux and macOS.
//
// The server listens only on a socket in its own 0700 folder, ends when its parent does, and
// recovers from any crash at the next start.
//
// [Start] goes through these steps:
//
//  1. It locks the data folder against other covisits (folder.go).
//  2. It picks the account that Postgres runs as, since Postgres refuses root (account.go).
//  3. It finds Postgres's programs, or downloads them (programs.go, download.go).
//  4. It creates the cluster if there is none, and runs it (cluster.go) as a child process (process.go).
package localpg

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"syscall"
	"time"
)

// stopTimeout bounds the final checkpoint; past it, the next start replays the log instead.
const stopTimeout = time.Minute

// Options says where and how Postgres runs.
type Options struct {
	// Dir is the data folder. It is created if missing, and other files in it are left alone.
	Dir string
	// Logger receives Postgres's log, mostly at debug level. Nil discards it.
	Logger *slog.Logger
	// Throwaway gives up durability for speed and allows many more connections. It is for tests.
	Throwaway bool
}

// Server is a running Postgres.
type Server struct {
	url      string
	postgres *process
	cleanups []func() error // run in reverse order, once Postgres has ended
	stop     func() error
}

// Start runs Postgres in opts.Dir, creating the cluster on first use, and returns once it accepts
// connections. The context bounds only the start: the server runs until Stop.
func Start(ctx context.Context, opts Options) (*Server, error) {
	return start(ctx, opts, systemSource())
}

// start is Start with a choice of where the programs come from, which keeps tests off the network.
func start(ctx context.Context, opts Options, from source) (*Server, error) {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}

	s := &Server{}
	if err := s.boot(ctx, opts, from); err != nil {
		cleanupErr := s.cleanUp()
		return nil, fmt.Errorf("embedded Postgres: %w", errors.Join(err, cleanupErr))
	}

	s.stop = sync.OnceValue(func() error {
		shutdownErr := s.shutDown()
		cleanupErr := s.cleanUp()

		return errors.Join(shutdownErr, cleanupErr)
	})

	return s, nil
}

// boot starts Postgres. Whatever it acquires on the way is added to s.cleanups, even if it then fails.
func (s *Server) boot(ctx context.Context, opts Options, from source) error {
	dir, err := claimFolder(ctx, opts.Dir)
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, dir.release)

	major, err := dir.majorVersion()
	if err != nil {
		return err
	}

	owner, err := accountFor(dir.cluster())
	if err != nil {
		return err
	}

	programs, err := from.find(ctx, dir.cluster(), major, owner, opts.Logger)
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, programs.release)

	c := cluster{folder: dir, programs: programs, owner: owner, opts: opts}
	if major == 0 {
		if err := c.create(ctx); err != nil {
			return err
		}
	}

	host, unlink, err := socketHost(dir.cluster())
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, unlink)
	s.url = connectionURL(host)

	s.postgres, err = c.run(ctx)
	return err
}

// URL returns a superuser's connection string, for pgx and psql alike.
func (s *Server) URL() string { return s.url }

// Done is closed when Postgres exits, whether by Stop or by itself.
func (s *Server) Done() <-chan struct{} { return s.postgres.done }

// Stop ends open sessions, shuts Postgres down cleanly and frees the folder. If Postgres has
// already failed, Stop returns the cause. Later calls return the first call's result.
func (s *Server) Stop() error { return s.stop() }

func (s *Server) shutDown() error {
	s.postgres.signal(syscall.SIGINT) // Postgres's "fast" shutdown, which does not wait for sessions to end.

	select {
	case <-s.postgres.done:
		return s.postgres.err
	case <-time.After(stopTimeout):
		s.postgres.abort()
		return fmt.Errorf("postgres did not shut down within %s and will recover at the next start", stopTimeout)
	}
}

func (s *Server) cleanUp() error {
	var errs []error
	for _, cleanup := range slices.Backward(s.cleanups) {
		errs = append(errs, cleanup())
	}

	return errors.Join(errs...)
}
