package store

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/covisit/covisit/internal/pgurl"
	"github.com/covisit/covisit/store/internal/dialer"
	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/socket"
)

const (
	// connectTimeout applies where the URL has no connect_timeout. pgx would wait for two minutes.
	connectTimeout = 10 * time.Second
	// pingTimeout applies where the URL has no pool_ping_timeout. Without one, a connection to a machine
	// that has vanished would use up all of a request's time.
	pingTimeout = 2 * time.Second
	// descriptionCacheSize is pgx's default. It applies where the URL turns that cache off, since the store needs it.
	descriptionCacheSize = 512
)

// poolConfig reads a database's URL, and fills in covisit's defaults.
func poolConfig(url string, log *slog.Logger) (*pgxpool.Config, error) {
	parsed, err := pgurl.Parse(url)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}

	config := parsed.Pool
	config.MaxConns = cmp.Or(config.MaxConns, int32(min(max(16, 2*runtime.GOMAXPROCS(0)), 40)))
	config.MaxConns = max(config.MaxConns, 2) // Migrations need two.
	config.PingTimeout = cmp.Or(config.PingTimeout, pingTimeout)
	config.AfterConnect = scanTimesAsUTC
	dropStaleConnections(config)

	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.DialFunc = dialer.New(parsed.TCP, conn.ConnectTimeout, log).Dial
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "covisit")
	conn.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

// adaptToServer connects once, to find out whether connections have sessions of their own, and configures them to suit.
//
// Of pgx's ways to run a statement, two serve. A named statement is planned once, but needs its session. Under
// cache_describe each statement is sent whole in one round trip, so any session can run it. The other ways either
// cannot send binary values, or take two round trips, between which a pooler may change the session.
func adaptToServer(ctx context.Context, config *pgxpool.Config) error {
	conn := config.ConnConfig
	pooled, err := isPooled(ctx, conn)
	if err != nil {
		return err
	}

	if conn.DescriptionCacheCapacity <= 0 {
		conn.DescriptionCacheCapacity = descriptionCacheSize
	}

	// A URL that turns named statements off may be telling of a pooler that hides itself.
	if pooled || conn.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement || conn.StatementCacheCapacity <= 0 {
		conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		return nil
	}

	conn.AfterConnect = pg.KeepSessionAlive
	return nil
}

// isPooled reports whether a pooler stands between covisit and Postgres. At login a pooler must make up a process ID,
// since it has not yet chosen a session.
func isPooled(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close(ctx) }()

	var process int64
	if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&process); err != nil {
		return false, fmt.Errorf("looking for a pooler: %w", err)
	}
	return process != int64(conn.PgConn().PID()), nil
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
