// Package pgurl reads a Postgres connection string, as a URL or as keywords, the way that psql does.
//
// pgx knows only some of libpq's keywords, and sends the others to the server, which refuses the connection. Parse
// honors each of those, ignores it where that is harmless, or refuses it with the reason. keywords.go lists them.
package pgurl

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Config is what a connection string says.
type Config struct {
	// Pool's MaxConns is 0 unless the string has pool_max_conns.
	Pool *pgxpool.Config
	TCP  TCP
}

// Parse reads a connection string. Its errors do not quote the string, which may hold a password.
func Parse(text string) (Config, error) {
	config, err := parse(text)

	// pgx quotes it, and cannot always find the password to hide in a malformed one.
	if malformed, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		malformed.ConnString = "…"
	}
	return config, err
}

func parse(text string) (Config, error) {
	given, err := split(text)
	if err != nil {
		return Config{}, err
	}
	replaceRequireSSL(given.settings)

	// This first reading finds the hosts, and the keywords of a service file too. It has a single port, because the
	// hosts that several ports belong to may be given by hostaddr alone.
	first, err := pgconn.ParseConfig(given.with("port", "5432").String())
	if err != nil {
		return Config{}, err
	}

	addresses := first.RuntimeParams["hostaddr"]
	if addresses != "" {
		names, err := hostNames(first, strings.Split(addresses, ","))
		if err != nil {
			return Config{}, err
		}
		given = given.with("host", strings.Join(names, ","))
	}

	pool, err := pgxpool.ParseConfig(given.String())
	if err != nil {
		return Config{}, err
	}
	if _, sized := first.RuntimeParams["pool_max_conns"]; !sized {
		pool.MaxConns = 0
	}

	return applyKeywords(pool)
}

// replaceRequireSSL turns the old keyword requiressl into sslmode, as libpq does.
func replaceRequireSSL(settings []setting) {
	for i, s := range settings {
		switch {
		case s.keyword != "requiressl":
		case strings.HasPrefix(s.value, "1"):
			settings[i] = setting{"sslmode", "require"}
		default:
			settings[i] = setting{"sslmode", "prefer"}
		}
	}
}

// applyKeywords acts on the keywords that pgx has left among the server's settings.
func applyKeywords(pool *pgxpool.Config) (Config, error) {
	conn := &pool.ConnConfig.Config
	k := takeKeywords(conn.RuntimeParams)

	if k["hostaddr"] != "" {
		connectToAddresses(conn, strings.Split(k["hostaddr"], ","))
	}

	if err := k.refuseUnsupported(slices.ContainsFunc(Hosts(conn), Host.IsSocket)); err != nil {
		return Config{}, err
	}
	if err := k.limitTLSVersions(conn); err != nil {
		return Config{}, err
	}

	switch k["load_balance_hosts"] {
	case "", "disable":
	case "random":
		pool.BeforeConnect = shuffleHosts
	default:
		return Config{}, errors.New("load_balance_hosts must be disable or random")
	}

	if name := cmp.Or(conn.RuntimeParams["application_name"], k["fallback_application_name"]); name != "" {
		conn.RuntimeParams["application_name"] = name
	}

	tcp, err := k.tcp()
	return Config{Pool: pool, TCP: tcp}, err
}

// limitTLSVersions applies ssl_min_protocol_version and ssl_max_protocol_version.
func (k keywords) limitTLSVersions(conn *pgconn.Config) error {
	lowest, err := k.tlsVersion("ssl_min_protocol_version")
	if err != nil {
		return err
	}

	highest, err := k.tlsVersion("ssl_max_protocol_version")
	if err != nil {
		return err
	}

	// Without this check, sslmode=prefer would fall back to no encryption.
	if highest != 0 && highest < cmp.Or(lowest, tls.VersionTLS12) {
		return errors.New("ssl_max_protocol_version is below ssl_min_protocol_version, whose default is TLSv1.2")
	}

	for _, attempt := range slices.Concat(Hosts(conn)...) {
		if attempt.TLSConfig != nil {
			attempt.TLSConfig.MinVersion = lowest
			attempt.TLSConfig.MaxVersion = highest
		}
	}
	return nil
}

// tlsVersion returns the version that a keyword names, or 0 for the default.
func (k keywords) tlsVersion(keyword string) (uint16, error) {
	switch strings.ToLower(k[keyword]) {
	case "":
		return 0, nil
	case "tlsv1":
		return tls.VersionTLS10, nil
	case "tlsv1.1":
		return tls.VersionTLS11, nil
	case "tlsv1.2":
		return tls.VersionTLS12, nil
	case "tlsv1.3":
		return tls.VersionTLS13, nil
	default:
		return 0, fmt.Errorf("%s must be TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3", keyword)
	}
}
