// Command covisit-spark runs the builds of datasets whose engine is "spark" on an Apache Spark cluster.
//
// It takes those builds from the same job queue as the servers, and has internal/adapter/spark run their steps. It is
// a program of its own so that Spark's dependencies stay out of the main binary.
package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"github.com/alecthomas/kong"

	"github.com/covisit/covisit/internal/adapter/spark"
	"github.com/covisit/covisit/internal/program"
	"github.com/covisit/covisit/service"
	"github.com/covisit/covisit/store"
)

// softMemoryLimit makes the garbage collector run more often once the Chinese dictionary is loaded. By default it would
// let the heap grow to twice the dictionary's size.
const softMemoryLimit = 128 << 20

// version may be set by the linker.
var version string

// worker holds the flags.
type worker struct {
	DatabaseURL string           `env:"COVISIT_DATABASE_URL,DATABASE_URL" required:"" help:"The servers' Postgres, as their role." placeholder:"URL"`
	ConnectURL  string           `env:"COVISIT_SPARK_CONNECT_URL,SPARK_REMOTE" required:"" help:"The Spark Connect server: sc://HOST:15002." placeholder:"URL"`
	JDBCURL     string           `env:"COVISIT_SPARK_JDBC_URL" name:"jdbc-url" help:"How the cluster reaches Postgres, without a password. The default follows --database-url." placeholder:"URL"`
	Connections int              `env:"COVISIT_SPARK_CONNECTIONS" default:"8" help:"Tasks that read or write a table of Postgres at once."`
	MaxBuilds   int              `env:"COVISIT_SPARK_MAX_BUILDS" default:"2" help:"Builds to run at once."`
	IdleTimeout program.Duration `env:"COVISIT_SPARK_PATIENCE" name:"patience" default:"10m" help:"Fail a build after so long without a running task."`

	Log     program.LogFlags `embed:"" prefix:"log-"`
	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

func main() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}

	program.Run(&worker{},
		kong.Name("covisit-spark"),
		kong.Description(`Runs the builds of datasets whose engine is "spark" on a Spark cluster.`),
		kong.DefaultEnvars("COVISIT"),
		kong.Vars{"version": "covisit-spark " + program.Version(version)},
	)
}

// Run takes builds until ctx ends. Those under way then go back to the queue.
func (w worker) Run(ctx context.Context) error {
	if w.MaxBuilds < 1 {
		return errors.New("--max-builds must be at least 1")
	}

	cluster, err := w.cluster()
	if err != nil {
		return err
	}

	log := w.Log.Logger()
	st, err := store.Open(ctx, store.Options{URL: w.DatabaseURL, Logger: log})
	if err != nil {
		return err
	}
	defer st.Close()

	log.InfoContext(ctx, "waiting for builds", "spark", cluster.Address())
	svc := service.New(st, service.Options{Logger: log, Builds: w.MaxBuilds})
	return svc.RunSpark(ctx, service.SparkOptions{Connect: cluster.Connect, Role: cluster.Role()})
}

// cluster checks the flags that describe the cluster, without connecting to it.
func (w worker) cluster() (*spark.Cluster, error) {
	options := spark.Options{
		ConnectURL:  w.ConnectURL,
		JDBCURL:     w.JDBCURL,
		Connections: w.Connections,
		IdleTimeout: time.Duration(w.IdleTimeout),
	}

	if options.JDBCURL == "" {
		derived, err := jdbcURL(w.DatabaseURL)
		if err != nil {
			return nil, err
		}
		options.JDBCURL = derived
	}

	return spark.New(options)
}
