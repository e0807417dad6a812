package pgurl

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A Host is the attempts that pgx makes to connect to one host of a connection string. Under sslmode=prefer and allow
// there are two, with TLS and without, and otherwise one.
type Host []*pgconn.FallbackConfig

// IsSocket reports whether the host is the folder of a Unix socket.
func (h Host) IsSocket() bool {
	network, _ := pgconn.NetworkAddress(h[0].Host, h[0].Port)
	return network == "unix"
}

// Hosts returns a configuration's hosts, in the order in which they are tried.
func Hosts(conn *pgconn.Config) []Host {
	hosts := []Host{{{Host: conn.Host, Port: conn.Port, TLSConfig: conn.TLSConfig}}}
	for _, attempt := range conn.Fallbacks {
		last := hosts[len(hosts)-1]
		differsInTLS := (last[0].TLSConfig == nil) != (attempt.TLSConfig == nil)

		if len(last) == 1 && last[0].Host == attempt.Host && differsInTLS {
			hosts[len(hosts)-1] = append(last, attempt)
		} else {
			hosts = append(hosts, Host{attempt})
		}
	}
	return hosts
}

func setHosts(conn *pgconn.Config, hosts []Host) {
	attempts := slices.Concat(hosts...)
	conn.Host = attempts[0].Host
	conn.Port = attempts[0].Port
	conn.TLSConfig = attempts[0].TLSConfig
	conn.Fallbacks = attempts[1:]
}

// hostNames returns the name that goes with each address of hostaddr, for checking a certificate and finding a password.
//
// Where the host is missing or a socket, the address is its own name. pgx would otherwise set up no TLS for it.
func hostNames(conn *pgconn.Config, addresses []string) ([]string, error) {
	hosts := Hosts(conn)
	if len(hosts) == 1 && hosts[0].IsSocket() {
		hosts = slices.Repeat(hosts, len(addresses))
	}
	if len(hosts) != len(addresses) {
		return nil, fmt.Errorf("hostaddr has %d addresses for %d hosts", len(addresses), len(hosts))
	}

	names := make([]string, len(hosts))
	for i, address := range addresses {
		names[i] = hosts[i][0].Host
		if address == "" {
			continue
		}

		if _, err := netip.ParseAddr(address); err != nil {
			return nil, errors.New("hostaddr must hold IP addresses; names belong in host")
		}
		if hosts[i].IsSocket() {
			names[i] = address
		}
	}
	return names, nil
}

// connectToAddresses replaces each host's name with its address, if it has one. Its TLS configuration keeps the name.
func connectToAddresses(conn *pgconn.Config, addresses []string) {
	hosts := Hosts(conn)
	for i, host := range hosts {
		if addresses[i] == "" {
			continue
		}

		for _, attempt := range host {
			attempt.Host = addresses[i]
		}
	}
	setHosts(conn, hosts)
}

// shuffleHosts has one connection try the hosts in random order.
func shuffleHosts(_ context.Context, conn *pgx.ConnConfig) error {
	hosts := Hosts(&conn.Config)
	rand.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	setHosts(&conn.Config, hosts)
	return nil
}
