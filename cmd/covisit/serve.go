package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/adapter/console"
	"github.com/covisit/covisit/internal/adapter/demo"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/program"
	"github.com/covisit/covisit/service"
)

const (
	// shutdownTimeout is how long the requests under way get to finish when the server stops.
	shutdownTimeout = 20 * time.Second
	// idleTimeout is how long a connection is kept open between requests.
	idleTimeout = 2 * time.Minute
)

type serveCommand struct {
	Listen string `default:"127.0.0.1:8080" help:"Address to serve HTTP on."`
	Demo   bool   `help:"Load made-up data into the datasets made-up-demo and made-up-shop, unless they exist."`

	Database databaseFlags    `embed:""`
	Access   accessFlags      `embed:"" group:"Access"`
	Limits   limitFlags       `embed:"" group:"Limits"`
	Live     liveFlags        `embed:""`
	Log      program.LogFlags `embed:"" prefix:"log-"`
}

// server holds the parts of a running server, which Run makes one after another.
type server struct {
	log       *slog.Logger
	registry  *prometheus.Registry
	live      *liveAdapters
	tlsConfig *tls.Config // It is nil for plain HTTP.
	listener  net.Listener
	database  database
	service   *service.Service
}

// Run serves until ctx ends, and then lets the requests under way finish.
func (c *serveCommand) Run(ctx context.Context) (err error) {
	s, err := c.newServer()
	if err != nil {
		return err
	}

	// The port is taken before the database is started, so that a second server fails before it touches the data.
	s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer s.listener.Close()

	s.database, err = c.Database.start(ctx, s.log)
	if err != nil {
		return err
	}
	defer func() {
		stopErr := s.database.stop()
		err = errors.Join(err, stopErr)
	}()

	// A server that follows a topic rides out every outage of its database, including one at the start.
	waitIfDown := c.Live.Kafka.anySet()
	st, err := s.database.open(ctx, s.log, waitIfDown)
	if err != nil {
		return err
	}
	defer st.Close()

	budget := c.Limits.memoryBudget(s.database)
	memory.LimitHeap(budget)
	s.log.InfoContext(ctx, "set the memory budget", "memory", humanize.IBytes(uint64(budget)))

	s.service = service.New(st, service.Options{
		Registry:    s.registry,
		Logger:      s.log,
		Builds:      c.Limits.MaxBuilds,
		MemoryBytes: budget,
		CacheBytes:  int64(c.Limits.CacheSize),
		Limits:      c.Limits.serviceLimits(),
	})
	if err := c.prepareService(ctx, s); err != nil {
		return err
	}

	httpServer, err := c.newHTTPServer(s)
	if err != nil {
		return err
	}

	return s.run(ctx, httpServer)
}

// newServer makes the parts that need only the flags, so that a wrong flag is refused before anything is started.
func (c *serveCommand) newServer() (*server, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	live, err := c.Live.newAdapters(registry)
	if err != nil {
		return nil, err
	}

	tlsConfig, err := c.Access.tlsConfig()
	if err != nil {
		return nil, err
	}

	return &server{log: c.Log.Logger(), registry: registry, live: live, tlsConfig: tlsConfig}, nil
}

// prepareService does what needs the service, and must be done before the first request.
func (c *serveCommand) prepareService(ctx context.Context, s *server) error {
	if err := s.live.attach(s.service, s.log); err != nil {
		return err
	}

	if err := c.Access.storeAdminKey(ctx, s.service, s.log); err != nil {
		return err
	}
	if err := c.Access.checkExposure(ctx, s.service, s.listener.Addr(), s.log); err != nil {
		return err
	}

	if c.Demo {
		if err := demo.Load(ctx, s.service); err != nil {
			return fmt.Errorf("load the demo: %w", err)
		}
		if err := demo.LoadShop(ctx, s.service); err != nil {
			return fmt.Errorf("load the demo's shop: %w", err)
		}
		s.log.InfoContext(ctx, "made-up data is ready to explore", "console", s.url()+"/#/d/"+demo.ShopDataset, "films", demo.Dataset)
	}

	return nil
}

func (c *serveCommand) newHTTPServer(s *server) (*http.Server, error) {
	options := c.Access.apiOptions(s.listener.Addr())
	options.Logger = s.log
	options.Registry = s.registry
	options.Console = console.Handler(c.Access.ConsoleImages...)
	options.MaxUploadBytes = int64(c.Limits.MaxUploadSize)
	options.StallTimeout = time.Duration(c.Limits.StallTimeout)

	handler, err := api.New(s.service, options)
	if err != nil {
		return nil, err
	}

	return &http.Server{
		Handler:           handler,
		TLSConfig:         s.tlsConfig,
		ReadHeaderTimeout: time.Duration(c.Limits.HeaderTimeout),
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}, nil
}

// url is the address that the server listens on, with its scheme.
func (s *server) url() string {
	if s.tlsConfig != nil {
		return "https://" + s.listener.Addr().String()
	}
	return "http://" + s.listener.Addr().String()
}

// run serves requests and does the background work until ctx ends or any part fails, and then stops them all.
func (s *server) run(ctx context.Context, httpServer *http.Server) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.service.Run(ctx) })
	group.Go(func() error { return s.live.run(ctx, s.service) })
	group.Go(func() error { return s.database.watch(ctx) })
	group.Go(func() error { return s.serveHTTP(ctx, httpServer) })
	group.Go(func() error {
		<-ctx.Done()
		return s.shutDown(context.WithoutCancel(ctx), httpServer)
	})

	return group.Wait()
}

// serveHTTP returns nil once shutDown has begun.
func (s *server) serveHTTP(ctx context.Context, httpServer *http.Server) error {
	s.log.InfoContext(ctx, "serving", "url", s.url())

	var err error
	if s.tlsConfig != nil {
		err = httpServer.ServeTLS(s.listener, "", "") // The certificate is in the configuration.
	} else {
		err = httpServer.Serve(s.listener)
	}

	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// shutDown stops taking requests, and gives those under way shutdownTimeout to finish.
func (s *server) shutDown(ctx context.Context, httpServer *http.Server) error {
	s.log.InfoContext(ctx, "shutting down")
	s.service.Drain()

	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout)
	defer cancel()

	if err := httpServer.Shutdown(ctx); err != nil {
		s.log.WarnContext(ctx, "cutting off requests that did not finish in time")
		return httpServer.Close()
	}
	return nil
}
