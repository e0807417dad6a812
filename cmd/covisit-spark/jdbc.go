package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/covisit/covisit/internal/pgurl"
)

// jdbcURL converts a Postgres URL to a JDBC one for the cluster. It drops the password, and keeps the TLS mode.
func jdbcURL(databaseURL string) (string, error) {
	parsed, err := pgurl.Parse(databaseURL)
	if err != nil {
		return "", fmt.Errorf("--database-url cannot be read: %w", err)
	}

	config := &parsed.Pool.ConnConfig.Config
	hosts := pgurl.Hosts(config)
	if slices.ContainsFunc(hosts, pgurl.Host.IsSocket) {
		return "", errors.New("--database-url names a socket, as the embedded Postgres does, but executors need TCP: " +
			"use a Postgres that listens on the network, or give its address in --jdbc-url")
	}

	mode := sslMode(hosts[0])
	properties := url.Values{"user": {config.User}, "sslmode": {mode}}
	if config.ChannelBinding == "require" {
		properties.Set("channelBinding", "require")
	}
	if len(hosts) > 1 {
		properties.Set("targetServerType", "primary") // A standby has none of the staged rows.
	}

	var addresses []string
	for _, host := range hosts {
		addresses = append(addresses, jdbcAddress(host[0], mode))
	}

	database := cmp.Or(config.Database, config.User) // Postgres's default database is the one named after the role.
	return "jdbc:postgresql://" + strings.Join(addresses, ",") + "/" + url.QueryEscape(database) + "?" + properties.Encode(), nil
}

// jdbcAddress returns a host and its port. JDBC has no hostaddr, so where the certificate must have the host's name,
// the cluster has to look that name up.
func jdbcAddress(attempt *pgconn.FallbackConfig, sslMode string) string {
	host := attempt.Host
	if sslMode == "verify-full" {
		host = attempt.TLSConfig.ServerName
	}
	return net.JoinHostPort(host, strconv.Itoa(int(attempt.Port)))
}

// sslMode works out which sslmode the URL or the environment gave. pgx does not keep the mode itself, only the
// connection attempts that follow from it, each with a TLS configuration or none.
func sslMode(host pgurl.Host) string {
	secured := host[0].TLSConfig

	switch {
	case len(host) > 1:
		return "prefer"
	case secured == nil:
		return "disable"
	case !secured.InsecureSkipVerify:
		return "verify-full"
	case secured.VerifyPeerCertificate != nil:
		return "verify-ca" // pgx checks the chain in a callback of its own, which skips the host name.
	default:
		return "require"
	}
}
