// Command covisit-spark runs the builds of datasets whose engine is "spark" on an Apache Spark cluster.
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

// memoryTarget makes the collector work harder beside the Chinese dictionary, instead of letting the heap double.
const memoryTarget = 128 << 20

// version may be set by the linker.
var version string

type worker struct {
	DatabaseURL string        `env:"COVISIT_DATABASE_URL,DATABASE_URL" required:"" help:"The servers' Postgres, as their role." placeholder:"URL"`
	ConnectURL  string        `env:"COVISIT_SPARK_CONNECT_URL,SPARK_REMOTE" required:"" help:"The Spark Connect server: sc://HOST:15002." placeholder:"URL"`
	JDBCURL     string        `env:"COVISIT_SPARK_JDBC_URL" name:"jdbc-url" help:"How the cluster reaches Postgres, without a password. The default follows --database-url." placeholder:"URL"`
	Connections int           `env:"COVISIT_SPARK_CONNECTIONS" default:"8" help:"Tasks that read or write a table of Postgres at once."`
	MaxBuilds   int           `env:"COVISIT_SPARK_MAX_BUILDS" default:"2" help:"Builds to run at once."`
	Patience    time.Duration `env:"COVISIT_SPARK_PATIENCE" default:"10m" help:"Fail a build after so long without a running task."`

	Log     program.LogFlags `embed:"" prefix:"log-"`
	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

func main() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryTarget)
	}
	program.Run(&worker{},
		kong.Name("covisit-spark"),
		kong.Description(`Runs the builds of datasets whose engine is "spark" on a Spark cluster.`),
		kong.DefaultEnvars("COVISIT"),
		kong.Vars{"version": "covisit-spark " + program.Version(version)},
	)
}

// Run takes builds until ctx ends. Those under way then go back to the queue.
func (w worker) Run(ctx context.Context) (err error) {
	if w.MaxBuilds < 1 {
		return errors.New("--max-builds must be at least 1")
	}
	if w.JDBCURL == "" {
		if w.JDBCURL, err = jdbcURL(w.DatabaseURL); err != nil {
			return err
		}
	}
	cluster, err := spark.New(spark.Options{ConnectURL: w.ConnectURL, JDBC: w.JDBCURL, Connections: w.Connections, Patience: w.Patience})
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
