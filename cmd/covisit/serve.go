package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/adapter/console"
	"github.com/covisit/covisit/internal/adapter/demo"
	"github.com/covisit/covisit/internal/program"
	"github.com/covisit/covisit/service"
)

const shutdownTimeout = 20 * time.Second

type serveCommand struct {
	Listen string `default:"127.0.0.1:8080" help:"Address to serve HTTP on."`
	Demo   bool   `help:"Load made-up data for all four jobs into the dataset made-up-demo, unless it exists."`

	Database databaseFlags    `embed:""`
	Access   accessFlags      `embed:"" group:"Access"`
	Limits   limitFlags       `embed:"" group:"Limits"`
	Live     liveFlags        `embed:""`
	Log      program.LogFlags `embed:"" prefix:"log-"`
}

// Run serves until ctx ends, and then lets the requests under way finish.
func (c *serveCommand) Run(ctx context.Context) (err error) {
	log := c.Log.Logger()
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	live, err := c.Live.prepare(registry)
	if err != nil {
		return err
	}
	tlsConfig, err := c.Access.tlsConfig()
	if err != nil {
		return err
	}
	// The port comes before the database, so that a second server fails before it touches the data.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()

	database, err := c.Database.start(ctx, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.stop()) }()
	st, err := database.open(ctx, log, c.Live.Kafka.given())
	if err != nil {
		return err
	}
	defer st.Close()

	svc := service.New(st, service.Options{
		Registry: registry, Logger: log, Builds: c.Limits.MaxBuilds, CacheBytes: int64(c.Limits.CacheSize), Limits: c.Limits.service(),
	})
	if err := live.attach(svc, log); err != nil {
		return err
	}
	options, err := c.Access.secure(ctx, svc, listener.Addr(), log)
	if err != nil {
		return err
	}
	address := "http://" + listener.Addr().String()
	if tlsConfig != nil {
		address = "https://" + listener.Addr().String()
	}
	if c.Demo {
		if err := demo.Load(ctx, svc); err != nil {
			return fmt.Errorf("load the demo: %w", err)
		}
		log.InfoContext(ctx, "made-up data is ready to explore", "console", address+"/#/d/"+demo.Dataset)
	}
	options.Logger, options.Registry, options.Console = log, registry, console.Handler()
	options.MaxUploadBytes, options.StallTimeout = int64(c.Limits.MaxUploadSize), c.Limits.StallTimeout
	handler, err := api.New(svc, options)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:           handler,
		TLSConfig:         tlsConfig,
		ReadHeaderTimeout: c.Limits.HeaderTimeout,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}

	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return svc.Run(ctx) })
	running.Go(func() error { return live.run(ctx, svc) })
	running.Go(func() error { return database.watch(ctx) })
	running.Go(func() error {
		log.InfoContext(ctx, "serving", "url", address)
		return serveHTTP(server, listener)
	})
	running.Go(func() error {
		<-ctx.Done()
		log.InfoContext(ctx, "shutting down")
		svc.Drain()
		return shutDown(context.WithoutCancel(ctx), server, log)
	})
	return running.Wait()
}

func serveHTTP(server *http.Server, listener net.Listener) (err error) {
	if server.TLSConfig != nil {
		err = server.ServeTLS(listener, "", "")
	} else {
		err = server.Serve(listener)
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func shutDown(ctx context.Context, server *http.Server, log *slog.Logger) error {
	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		log.WarnContext(ctx, "cutting off requests that did not finish in time")
		return server.Close()
	}
	return nil
}
