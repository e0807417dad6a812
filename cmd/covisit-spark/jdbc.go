package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// jdbcURL converts a Postgres URL to a JDBC one for the cluster. It drops the password, and keeps the TLS mode.
func jdbcURL(databaseURL string) (string, error) {
	config, err := pgconn.ParseConfig(databaseURL)
	if err != nil {
		// The parser's own error might quote the password.
		return "", errors.New("--database-url cannot be read; " +
			"it should look like postgres://USER:PASSWORD@HOST:5432/DATABASE")
	}
	if strings.HasPrefix(config.Host, "/") {
		return "", errors.New("--database-url names a socket, as the embedded Postgres does, but executors need TCP: " +
			"use a Postgres that listens on the network, or give its address in --jdbc-url")
	}

	address := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	database := cmp.Or(config.Database, config.User) // Postgres's default database is the one named after the role.
	properties := url.Values{"user": {config.User}, "sslmode": {sslMode(config)}}

	return "jdbc:postgresql://" + address + "/" + url.QueryEscape(database) + "?" + properties.Encode(), nil
}

// sslMode works out which sslmode the URL or the environment gave. pgx does not keep the mode itself, only the
// connection attempts that follow from it, each with a TLS configuration or none.
func sslMode(config *pgconn.Config) string {
	attempts := []*tls.Config{config.TLSConfig}
	for _, fallback := range config.Fallbacks {
		attempts = append(attempts, fallback.TLSConfig)
	}

	triesPlain := slices.Contains(attempts, nil)
	triesTLS := slices.ContainsFunc(attempts, func(attempt *tls.Config) bool { return attempt != nil })

	switch {
	case !triesTLS:
		return "disable"
	case triesPlain:
		return "prefer"
	case !config.TLSConfig.InsecureSkipVerify:
		return "verify-full"
	case config.TLSConfig.VerifyPeerCertificate != nil:
		return "verify-ca" // pgx checks the chain in a callback of its own, which skips the host name.
	default:
		return "require"
	}
}
