// Package service holds covisit's use cases: importing data, building results from it, and answering from them.
//
// It is only a front. Each use case is in a package of its own under service/internal; New wires those together, and
// every other method forwards to one of them. The types here are aliases, and their fields are documented where they
// are defined.
package service

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/content"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/events"
	"github.com/covisit/covisit/service/internal/experiments"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/foryou"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/inspect"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/livelists"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/ratings"
	"github.com/covisit/covisit/service/internal/restaurants"
	"github.com/covisit/covisit/service/internal/scenarios"
	"github.com/covisit/covisit/service/internal/trials"
	"github.com/covisit/covisit/service/internal/users"
	"github.com/covisit/covisit/service/internal/words"
	"github.com/covisit/covisit/store"
)

// Options configures a Service. Zero values choose the defaults.
type Options struct {
	Logger *slog.Logger
	// Registry takes the service's metrics, if it is not nil.
	Registry prometheus.Registerer
	// Builds is how many builds this server runs at once, and how many evaluations and tunings beside them.
	Builds int
	// MemoryBytes is the budget for all that the service holds or builds. Work that cannot fit in it is refused. The
	// default is three quarters of what the machine, its cgroup and its resource limits allow the process.
	MemoryBytes int64
	// CacheBytes bounds the results kept in memory. Those last used stay, even if they alone are larger.
	CacheBytes int64
	// TempDir is where large uploads are spooled.
	TempDir string
	Limits  Limits
}

// Limits bound what callers can ask of a server. Zero values choose the defaults.
type Limits = limits.Limits

func (o Options) withDefaults() Options {
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.Builds = cmp.Or(o.Builds, 2)
	o.MemoryBytes = cmp.Or(o.MemoryBytes, memory.DefaultBudget(0))
	o.CacheBytes = cmp.Or(o.CacheBytes, 1<<30)
	o.Limits = limits.WithDefaults(o.Limits)

	return o
}

// Service is one server's view of a store. It is safe for concurrent use.
type Service struct {
	store   *store.Store
	options Options
	budget  *memory.Budget
	drain   context.CancelFunc

	auth      *auth.Service
	jobs      *jobs.Service
	models    *models.Registry
	datasets  *datasets.Service
	exports   *export.Service
	inspector *inspect.Service

	catalog     *catalog.Service
	ratings     *ratings.Service
	trials      *trials.Service
	events      *events.Service
	liveLists   *livelists.Service
	forYou      *foryou.Service
	words       *words.Service
	restaurants *restaurants.Service
	content     *content.Service
	scenarios   *scenarios.Service
	experiments *experiments.Service
	users       *users.Service
}

// New returns a service on st. It answers at once, but builds nothing until Run is called.
func New(st *store.Store, o Options) *Service {
	o = o.withDefaults()

	// background is for work that outlives the request that starts it. It ends with Drain.
	background, drain := context.WithCancel(context.Background())

	budget := memory.NewBudget(o.MemoryBytes)

	s := &Service{store: st, options: o, budget: budget, drain: drain}
	s.auth = auth.New(st, budget, o.Logger)
	s.jobs = jobs.New(st, background.Done())
	s.models = models.NewRegistry(st, s.jobs, budget, o.CacheBytes, o.Registry)
	s.datasets = datasets.New(st, s.jobs, s.models, o.Limits)
	s.trials = trials.New(st, s.jobs, s.datasets, budget)

	uploader := ingest.NewUploader(ingest.Options{
		Store:   st,
		Jobs:    s.jobs,
		Memory:  budget,
		Limits:  o.Limits,
		TempDir: o.TempDir,
		Metrics: o.Registry,
	})
	s.inspector = inspect.New(uploader)
	s.events = events.New(st, uploader, o.Logger, o.Registry)

	// Each of these registers its model, and the store is told of them all below.
	s.catalog = catalog.New(st, uploader, s.models)
	s.ratings = ratings.New(st, uploader, s.models, s.catalog)
	s.words = words.New(st, uploader, s.models)
	s.restaurants = restaurants.New(st, uploader, s.models)
	s.liveLists = livelists.New(background, livelists.Options{
		Store:    st,
		Models:   s.models,
		Catalogs: s.catalog,
		Logger:   o.Logger,
		Metrics:  o.Registry,
	})
	s.forYou = foryou.New(foryou.Options{
		Store:    st,
		Jobs:     s.jobs,
		Models:   s.models,
		Catalogs: s.catalog,
		StandIns: []itemlist.Product{s.liveLists.Product(), s.ratings.Product()},
	})

	s.users = users.New(st, s.jobs, s.catalog)
	s.content = content.New(st, s.models, s.catalog)
	s.scenarios = scenarios.New(st, s.models.Cache(), s.catalog, s.events.Record,
		s.ratings.Product(), s.liveLists.Product(), s.content.Product(), s.forYou.Product())
	s.experiments = experiments.New(st)

	s.exports = export.New(st, s.models, o.Limits, o.TempDir,
		s.ratings.RatingsTable(),
		s.catalog.ItemsTable(),
		s.restaurants.DishesTable(),
		s.restaurants.ShopsTable(),
		s.events.EventsTable(),
		s.events.ImpressionsTable(),
		s.users.MergesTable(),
		s.words.TextsTable(),
		s.ratings.CooccurrenceTable(),
		s.ratings.RecommendationsTable(),
		s.words.WordsTable(),
		s.words.PairsTable(),
		s.words.NeighborsTable(),
		s.words.ConcordanceTable(),
		s.words.NGramsTable(),
		s.words.KeywordsTable(),
		s.restaurants.TopTable(),
		s.liveLists.RelatedTable(),
		s.scenarios.Table(),
	)

	// A service without a store can still check parameters.
	if st != nil {
		st.RegisterModels(s.models.ForStore()...)
	}

	if o.Registry != nil {
		o.Registry.MustRegister(st.Collector())
	}

	return s
}

// Run works on jobs and follows events until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	running, ctx := errgroup.WithContext(ctx)

	running.Go(func() error {
		s.liveLists.Follow(ctx)
		return nil
	})

	running.Go(func() error {
		return s.store.Work(ctx, store.Work{
			Workers: s.options.Builds,
			Build:   s.models.Build,
			Try:     s.trials.Run,
			Ended:   s.jobs.NotifyEnded,
		})
	})

	return running.Wait()
}

// BeginRequest is for a caller that passes answers on to clients. Under the context that it returns, the memory of a
// large answer counts in the budget until end is called, and not only until the method that made it returns.
func (s *Service) BeginRequest(ctx context.Context) (_ context.Context, end func()) {
	return s.budget.BeginRequest(ctx)
}

// Drain prepares for shutdown: the service is no longer ready, and callers stop waiting for jobs. It waits up to
// a few seconds for any impressions that have been recorded and not yet stored.
func (s *Service) Drain() {
	s.drain()
	s.events.Drain()
}

// Ready returns nil if requests can be served.
func (s *Service) Ready(ctx context.Context) error {
	if s.jobs.Draining() {
		return problem.ErrShuttingDown
	}

	if err := s.store.Ping(ctx); err != nil {
		return fmt.Errorf("%w: %w", problem.ErrDatabaseDown, err)
	}

	return nil
}
