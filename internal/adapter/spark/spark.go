// Package spark runs the steps of a build on an Apache Spark cluster, through Spark Connect.
//
// Executors read and write staged tables in Postgres by partitioned JDBC, so no data passes through here. Neither
// does the database's password, which the cluster keeps in a passfile: Spark's UI shows whatever a client sends.
//
// The service calls Cluster.Connect for each build, and then the session's Run (session.go) for each step. A step is
// one SQL statement from the folder steps. connection.go speaks the protocol.
package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/apache/spark-connect-go/spark/client/channel"

	"github.com/covisit/covisit/service"
)

const (
	defaultConnections = 8
	defaultIdleTimeout = 10 * time.Minute

	// connectTimeout is generous because a cluster's first statement is slow.
	connectTimeout = 2 * time.Minute
)

// Options configures a Cluster.
type Options struct {
	// ConnectURL is the Spark Connect server: sc://HOST:PORT, and for TLS /;token=TOKEN after it.
	ConnectURL string
	// JDBCURL is how the cluster reaches Postgres. It must hold no password.
	JDBCURL string
	// Connections is how many tasks of a step read or write a table at once. The default is 8.
	Connections int
	// IdleTimeout is how long a step may wait without a running task. The default is 10 minutes.
	IdleTimeout time.Duration
}

// Cluster is a Spark cluster that may or may not be up.
type Cluster struct {
	options Options
	channel *channel.BaseBuilder
	role    string
}

// New checks the options, without connecting. Its errors quote neither URL, since either may hold a secret.
func New(o Options) (*Cluster, error) {
	o.Connections = cmp.Or(o.Connections, defaultConnections)
	o.IdleTimeout = cmp.Or(o.IdleTimeout, defaultIdleTimeout)
	if o.Connections < 0 || o.IdleTimeout < 0 {
		return nil, errors.New("neither --connections nor --patience may be negative")
	}

	builder, err := parseConnectURL(o.ConnectURL)
	if err != nil {
		return nil, err
	}

	role, err := parseJDBCRole(o.JDBCURL)
	if err != nil {
		return nil, err
	}

	return &Cluster{options: o, channel: builder, role: role}, nil
}

// parseConnectURL also refuses the URLs that ask for security, but that Spark's client would connect to in plain text.
func parseConnectURL(connectURL string) (*channel.BaseBuilder, error) {
	builder, err := channel.NewBuilder(connectURL)
	if err != nil {
		return nil, errors.New("--connect-url must look like sc://HOST:15002, or sc://HOST:443/;token=TOKEN")
	}

	if builder.Token() == "" {
		if strings.Contains(connectURL, ";token=") {
			return nil, errors.New(`the token in --connect-url cannot be read: it must not be empty or hold "=" or ";"`)
		}
		if strings.EqualFold(builder.Headers()["use_ssl"], "true") {
			return nil, errors.New("--connect-url has use_ssl, but TLS is used only with a token: add ;token=TOKEN")
		}
	}

	return builder, nil
}

// parseJDBCRole checks a JDBC URL, and returns the role that it connects as.
func parseJDBCRole(jdbcURL string) (string, error) {
	address, query, _ := strings.Cut(jdbcURL, "?")
	properties, err := url.ParseQuery(query)
	if err != nil || !strings.HasPrefix(address, "jdbc:postgresql://") {
		return "", errors.New("--jdbc-url must look like jdbc:postgresql://HOST:5432/DATABASE?user=ROLE")
	}

	if strings.Contains(address, "@") || strings.Contains(strings.ToLower(query), "password=") {
		return "", errors.New("--jdbc-url must hold no password, which Spark's UI would show: " +
			"put it in a passfile on the cluster's machines")
	}

	if !properties.Has("user") {
		return "", errors.New("--jdbc-url must name the role to connect as: add ?user=ROLE")
	}
	return properties.Get("user"), nil
}

// Role is the database role that the cluster connects as.
func (c *Cluster) Role() string { return c.role }

// Address is the Connect server's host and port.
func (c *Cluster) Address() string { return fmt.Sprintf("%s:%d", c.channel.Host(), c.channel.Port()) }

// sessionSettings are set in every session, because results or limits depend on them and a
// cluster's defaults may differ.
var sessionSettings = [...]string{
	"spark.sql.variable.substitute = false",
	"spark.sql.ansi.enabled = true", // An overflow then fails the step, instead of wrapping around.
	"spark.sql.adaptive.enabled = true",
	"spark.sql.optimizer.windowGroupLimitThreshold = 100000",
	"spark.connect.progress.reportInterval = 500ms",
}

// Connect opens a session. Each session dials afresh, because a shared gRPC connection would still be backing off
// after an outage had ended.
func (c *Cluster) Connect(ctx context.Context) (service.SparkSession, error) {
	conn, err := dial(ctx, c.channel)
	if err != nil {
		return nil, c.explain(err)
	}

	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()

	for _, setting := range sessionSettings {
		if err := conn.execute(ctx, "SET "+setting, nil); err != nil {
			conn.close()
			return nil, c.explain(err)
		}
	}

	return &session{cluster: c, conn: conn, viewRows: map[string]int64{}}, nil
}
