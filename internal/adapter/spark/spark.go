// Package spark runs the steps of a build on an Apache Spark cluster, through Spark Connect.
//
// Executors read and write staged tables in Postgres by partitioned JDBC, so no data passes through here. Neither
// does the database's password, which the cluster keeps in a passfile: Spark's UI shows whatever a client sends.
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

const connectTimeout = 2 * time.Minute // A cluster's first statement is slow.

// Options configures a Cluster.
type Options struct {
	// ConnectURL is the Spark Connect server: sc://HOST:PORT, and for TLS /;token=TOKEN after it.
	ConnectURL string
	// JDBC is how the cluster reaches Postgres. It must hold no password.
	JDBC string
	// Connections is how many tasks of a step read or write a table at once. The default is 8.
	Connections int
	// Patience is how long a step may wait without a running task. The default is 10 minutes.
	Patience time.Duration
}

// Cluster is a Spark cluster that may or may not be up.
type Cluster struct {
	options Options
	channel *channel.BaseBuilder
	role    string
}

// New checks the options. Its errors repeat neither address, which may hold a secret.
func New(o Options) (*Cluster, error) {
	o.Connections, o.Patience = cmp.Or(o.Connections, 8), cmp.Or(o.Patience, 10*time.Minute)
	if o.Connections < 0 || o.Patience < 0 {
		return nil, errors.New("neither --connections nor --patience may be negative")
	}
	builder, err := channel.NewBuilder(o.ConnectURL)
	if err != nil {
		return nil, errors.New("--connect-url must look like sc://HOST:15002, or sc://HOST:443/;token=TOKEN")
	}
	if builder.Token() == "" && strings.Contains(o.ConnectURL, ";token=") {
		return nil, errors.New(`the token in --connect-url cannot be read: it must not be empty or hold "=" or ";"`)
	}
	if builder.Token() == "" && strings.EqualFold(builder.Headers()["use_ssl"], "true") {
		return nil, errors.New("--connect-url has use_ssl, but TLS is used only with a token: add ;token=TOKEN")
	}
	address, query, _ := strings.Cut(o.JDBC, "?")
	properties, err := url.ParseQuery(query)
	if err != nil || !strings.HasPrefix(address, "jdbc:postgresql://") {
		return nil, errors.New("--jdbc-url must look like jdbc:postgresql://HOST:5432/DATABASE?user=ROLE")
	}
	if strings.Contains(address, "@") || strings.Contains(strings.ToLower(query), "password=") {
		return nil, errors.New("--jdbc-url must hold no password, which Spark's UI would show: put it in a passfile on the cluster's machines")
	}
	if !properties.Has("user") {
		return nil, errors.New("--jdbc-url must name the role to connect as: add ?user=ROLE")
	}
	return &Cluster{options: o, channel: builder, role: properties.Get("user")}, nil
}

// Role is the database role that the cluster connects as.
func (c *Cluster) Role() string { return c.role }

// Address is the Connect server's host and port.
func (c *Cluster) Address() string { return fmt.Sprintf("%s:%d", c.channel.Host(), c.channel.Port()) }

// sessionSettings are those that results or limits depend on, whatever the cluster's defaults.
var sessionSettings = [...]string{
	"spark.sql.variable.substitute = false",
	"spark.sql.ansi.enabled = true", // An overflow fails.
	"spark.sql.adaptive.enabled = true",
	"spark.sql.optimizer.windowGroupLimitThreshold = 100000",
	"spark.connect.progress.reportInterval = 500ms",
}

// Connect opens a session. Each has a connection of its own, so none waits out the back-off of an earlier outage.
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
	return &session{Cluster: c, conn: conn, views: map[string]int64{}}, nil
}
