package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/socket"
)

const (
	// connectTimeout applies where the URL has no connect_timeout. pgx would wait for two minutes.
	connectTimeout = 10 * time.Second
	// pingTimeout applies where the URL has no pool_ping_timeout. Without one, a connection to a machine
	// that has vanished would use up all of a request's time.
	pingTimeout = 2 * time.Second
)

// poolConfig reads a database's URL, and fills in covisit's defaults.
func poolConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx quotes the URL, and cannot always find the password to hide in a malformed one.
		if malformed, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			malformed.ConnString = "…"
		}
		return nil, fmt.Errorf("read the database URL: %w", err)
	}

	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = int32(min(max(16, 2*runtime.GOMAXPROCS(0)), 40))
	}
	config.MaxConns = max(config.MaxConns, 2) // Migrations need two.
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	config.PingTimeout = cmp.Or(config.PingTimeout, pingTimeout)

	params := config.ConnConfig.RuntimeParams
	params["application_name"] = cmp.Or(params["application_name"], "covisit")
	params["client_encoding"] = "UTF8"

	config.AfterConnect = scanTimesAsUTC
	dropStaleConnections(config)
	return config, nil
}

// exportPoolConfig describes a pool that opens a connection for each use, and closes it afterwards.
//
// It has no limit of its own, since the service bounds the exports under way. An export may need two connections at
// once, so under a limit several could each hold one and wait for another.
func exportPoolConfig(requests *pgxpool.Config) *pgxpool.Config {
	config := requests.Copy()
	config.MaxConns = math.MaxInt16
	config.MinConns = 0
	config.MinIdleConns = 0
	config.AfterRelease = func(*pgx.Conn) bool { return false }
	return config
}

// scanTimesAsUTC has a connection return times in UTC, rather than in the machine's zone.
func scanTimesAsUTC(_ context.Context, conn *pgx.Conn) error {
	utc := &pgtype.TimestamptzCodec{ScanLocation: time.UTC}
	conn.TypeMap().RegisterType(&pgtype.Type{Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: utc})
	return nil
}

// dropStaleConnections keeps a restart or a failover of Postgres from failing the requests that come after it.
func dropStaleConnections(config *pgxpool.Config) {
	// pgx pings only a connection that has been idle for a second, and a busy pool has none. One that Postgres has
	// closed has input waiting, which is cheap to check for.
	config.ShouldPing = func(_ context.Context, idle pgxpool.ShouldPingParams) bool {
		return idle.IdleDuration > time.Second || socket.HasInput(idle.Conn.PgConn().Conn())
	}

	// A primary that has become a standby keeps its connections. Closing them lets new ones reach its successor.
	keepOpen := config.ConnConfig.OnPgError
	config.ConnConfig.OnPgError = func(conn *pgconn.PgConn, failure *pgconn.PgError) bool {
		return failure.Code != pg.CodeReadOnly && keepOpen(conn, failure)
	}
}
