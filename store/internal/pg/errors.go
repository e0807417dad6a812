package pg

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Postgres's SQLSTATE codes.
const (
	CodeReadOnly         = "25006"
	codeLockNotAvailable = "55P03"
)

// transientCodes are the codes, or the classes of code, of failures that are no fault of the statement's.
var transientCodes = []string{
	"08",                 // connection exceptions
	CodeReadOnly,         // as on a standby, after a failover
	"25P03",              // idle_in_transaction_session_timeout
	"25P04",              // transaction_timeout
	"40",                 // deadlock, serialization failure, unknown outcome
	"53",                 // out of disk, memory or connections
	codeLockNotAvailable, // lock_timeout
	"57",                 // shutdown, crash, statement_timeout
	"58",                 // input and output errors
}

// IsTransient reports whether err means that the database is down, out of reach, out of resources or contended.
func IsTransient(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		if slices.ContainsFunc(transientCodes, func(code string) bool { return strings.HasPrefix(failure.Code, code) }) {
			return true
		}
	}

	return IsNetworkFailure(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// IsNetworkFailure reports whether err comes from making or using a connection. Its text may then hold an address.
func IsNetworkFailure(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	return connecting || network
}

// IsLockTimeout reports whether a statement gave up on a lock, under lock_timeout or NOWAIT.
func IsLockTimeout(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == codeLockNotAvailable
}
