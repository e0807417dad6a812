package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/covisit/covisit/internal/localpg"
	"github.com/covisit/covisit/internal/pgurl"
	"github.com/covisit/covisit/store"
)

// The classes of SQLSTATE codes with which Postgres refuses a login and a database's name.
const (
	invalidAuthorizationClass = "28"
	invalidCatalogNameClass   = "3D"
)

// databaseFlags choose between an embedded Postgres and an external one.
type databaseFlags struct {
	DataDir     string `help:"Folder of the embedded Postgres. The default is /var/lib/covisit for root, and otherwise ~/.local/share/covisit." placeholder:"DIR"`
	DatabaseURL string `env:"COVISIT_DATABASE_URL,DATABASE_URL" help:"Use this Postgres instead of an embedded one." placeholder:"URL"`
}

// database is the Postgres that a server uses.
type database struct {
	url string
	// embedded is nil for an external Postgres.
	embedded *localpg.Server
}

// start starts the embedded Postgres, unless the flags name an external one. The caller must call stop.
func (f databaseFlags) start(ctx context.Context, log *slog.Logger) (database, error) {
	if f.DatabaseURL != "" {
		if f.DataDir != "" {
			log.InfoContext(ctx, "the data folder is not used, since --database-url or DATABASE_URL is set",
				"dir", f.DataDir)
		}
		return database{url: f.DatabaseURL}, nil
	}

	dir, err := f.dataDir()
	if err != nil {
		return database{}, err
	}

	embedded, err := localpg.Start(ctx, localpg.Options{Dir: dir, Logger: log})
	if err != nil {
		return database{}, err
	}

	log.InfoContext(ctx, "embedded Postgres is up", "dir", dir, "url", embedded.URL())
	return database{url: embedded.URL(), embedded: embedded}, nil
}

func (f databaseFlags) dataDir() (string, error) {
	if f.DataDir != "" {
		return f.DataDir, nil
	}
	return localpg.DefaultDir()
}

// open connects to the database. With waitIfDown, it retries through an outage of an external Postgres until ctx ends.
func (d database) open(ctx context.Context, log *slog.Logger, waitIfDown bool) (*store.Store, error) {
	options := store.Options{URL: d.url, Logger: log}
	if d.embedded != nil {
		return store.Open(ctx, options)
	}

	for attempt := 1; ; attempt++ {
		st, err := store.Open(ctx, options)
		if err == nil {
			d.logAddress(ctx, log)
			return st, nil
		}
		if !waitIfDown || !isOutage(err) {
			return nil, err
		}

		if attempt == 1 {
			log.ErrorContext(ctx, "waiting for the database", "error", err)
		}

		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(time.Second):
		}
	}
}

// logAddress logs which Postgres is in use. Call it only once the URL has worked, because in a malformed URL any part
// might be the password.
func (d database) logAddress(ctx context.Context, log *slog.Logger) {
	parsed, err := pgurl.Parse(d.url)
	if err != nil {
		return
	}

	config := parsed.Pool.ConnConfig
	log.InfoContext(ctx, "using an external Postgres",
		"host", config.Host, "port", config.Port, "database", config.Database, "user", config.User)
}

// isOutage reports whether a failure to connect may end by itself, as a wrong login or database name will not.
func isOutage(err error) bool {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		isWrongLogin := strings.HasPrefix(pgErr.Code, invalidAuthorizationClass)
		isWrongName := strings.HasPrefix(pgErr.Code, invalidCatalogNameClass)
		if isWrongLogin || isWrongName {
			return false
		}
	}

	return store.IsUnavailable(err)
}

// watch returns an error if the embedded Postgres exits before ctx ends. That ends the process, so that a supervisor
// restarts both.
func (d database) watch(ctx context.Context) error {
	if d.embedded == nil {
		return nil
	}

	select {
	case <-d.embedded.Done():
		return errors.New("the embedded Postgres has stopped")
	case <-ctx.Done():
		return nil
	}
}

// stop stops the embedded Postgres, if there is one.
func (d database) stop() error {
	if d.embedded == nil {
		return nil
	}
	return d.embedded.Stop()
}
