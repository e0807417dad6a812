// Package models is where a model is registered. A model is a set of results that is derived from a dataset's data,
// such as each item's neighbors or each word's pairs. A kind of data can feed several models, and a model can read
// several kinds.
//
// A model's package calls Registry.Register with one Definition. From that, the store knows which writes make the
// model stale and which erasures must wait for it, workers know how to build it, and a change of settings knows
// whether it needs a rebuild. A model that is served from memory also makes a Loader.
package models

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/cluster"
	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// Definition is all that the rest of the service knows of a model.
type Definition struct {
	// Name is stored with the model's versions and jobs, so it can never change.
	Name store.ModelName
	// Inputs are the kinds of data that the model reads. A write to any of them, or an erasure, queues a build.
	// The first is the kind that the model's jobs show.
	Inputs []store.Kind
	// Tables hold the stored results.
	Tables []string

	// SettingsDiffer reports whether a change of settings calls for a rebuild. Nil means that none does.
	SettingsDiffer func(before, after settings.Settings) bool
	// Build computes the results and writes them through the store.Build. It is nil for a model that needs no
	// build, because it is read straight from its input.
	Build func(context.Context, *store.Build, settings.Settings) (store.Outcome, error)
	// BuildOnSpark is Build for a dataset whose engine is Spark. If it is nil, Build serves for those too.
	BuildOnSpark func(context.Context, *cluster.Build, settings.Settings) (store.Outcome, error)
	// Forget, unless nil, drops what the model holds of a deleted dataset outside the cache.
	Forget func(dataset int64)
	// Trained says that a dataset has the model only once somebody has asked for it, and that it is then built again on a
	// schedule rather than after each write.
	Trained bool
}

// RejectedTrainings names the count, in the outcome of a Trained model, of the trainings since then whose results were
// too poor to replace it.
const RejectedTrainings = "rejected_trainings"

// Registry holds the definitions of a server's models. Once they are all registered, it is safe for concurrent use.
type Registry struct {
	store        *store.Store
	jobs         *jobs.Service
	budget       *memory.Budget
	cache        *modelcache.Cache
	definitions  []Definition
	buildSeconds *prometheus.HistogramVec
}

// NewRegistry returns a registry of no models, with a cache of the given size for their results.
func NewRegistry(
	st *store.Store, waiter *jobs.Service, budget *memory.Budget, cacheBytes int64, metrics prometheus.Registerer,
) *Registry {
	cache := modelcache.New(budget, cacheBytes)

	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "covisit_memory_reserved_bytes",
		Help: "Memory reserved for caches, live counts, builds, uploads and large reads.",
	}, func() float64 { return float64(budget.Reserved()) })

	promauto.With(metrics).NewGauge(prometheus.GaugeOpts{
		Name: "covisit_memory_capacity_bytes",
		Help: "The part of --memory that can be reserved.",
	}).Set(float64(budget.Capacity()))

	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "covisit_cache_bytes",
		Help: "Size of the results held in memory.",
	}, func() float64 { return float64(cache.Bytes()) })

	// The label "kind" holds the model's name. No label holds a dataset's, since those have no bound.
	buildSeconds := promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name:    "covisit_build_duration_seconds",
		Help:    "Time to compute and write results.",
		Buckets: prometheus.ExponentialBuckets(0.01, 3, 12),
	}, []string{"kind", "outcome"})

	return &Registry{store: st, jobs: waiter, budget: budget, cache: cache, buildSeconds: buildSeconds}
}

// Register adds a model. It panics if the name is taken, which is a mistake in the program.
func (r *Registry) Register(d Definition) {
	if _, taken := r.find(d.Name); taken {
		panic(fmt.Sprintf("models: %q is registered twice", d.Name))
	}

	r.definitions = append(r.definitions, d)
}

// Memory returns the server's memory budget, from which builds, loads and large reads reserve what they take.
func (r *Registry) Memory() *memory.Budget { return r.budget }

// Cache returns the cache of the models' results.
func (r *Registry) Cache() *modelcache.Cache { return r.cache }

// ForStore returns what the store must know of each model.
func (r *Registry) ForStore() []store.Model {
	described := make([]store.Model, len(r.definitions))
	for i, d := range r.definitions {
		described[i] = store.Model{
			Name:    d.Name,
			Inputs:  d.Inputs,
			Tables:  d.Tables,
			Instant: d.Build == nil,
			Spark:   d.BuildOnSpark != nil,
			Trained: d.Trained,
		}
	}

	return described
}

// Outdated returns the models that must be rebuilt after a change of settings.
func (r *Registry) Outdated(change settings.Change) []store.ModelName {
	var outdated []store.ModelName
	for _, d := range r.definitions {
		engineChanged := d.BuildOnSpark != nil && change.Before.Engine != change.After.Engine
		settingsChanged := d.SettingsDiffer != nil && d.SettingsDiffer(change.Before, change.After)

		if engineChanged || settingsChanged {
			outdated = append(outdated, d.Name)
		}
	}

	return outdated
}

// Forget drops all that this server holds in memory for a dataset that has been deleted.
func (r *Registry) Forget(dataset int64) {
	r.cache.Forget(dataset)

	for _, d := range r.definitions {
		if d.Forget != nil {
			d.Forget(dataset)
		}
	}
}

// Build runs a build job on this server, and records how long it took.
func (r *Registry) Build(ctx context.Context, b *store.Build) (store.Outcome, error) {
	started := time.Now()

	// This is deferred, so that a build which panics is recorded too, as failed.
	state := store.JobFailed
	defer func() {
		r.buildSeconds.WithLabelValues(string(b.Model), string(state)).Observe(time.Since(started).Seconds())
	}()

	outcome, err := r.build(ctx, b)
	if ctx.Err() != nil {
		state = store.JobCancelled
	} else if err == nil {
		state = store.JobDone
	}

	return outcome, err
}

func (r *Registry) build(ctx context.Context, b *store.Build) (store.Outcome, error) {
	// A server of a later release may have queued the job.
	d, _ := r.find(b.Model)
	if d.Build == nil {
		return store.Outcome{}, fmt.Errorf("this server cannot build %s; upgrade it", b.Model)
	}

	current, err := settings.Resolve(b.Settings)
	if err != nil {
		return store.Outcome{}, err
	}

	return d.Build(ctx, b, current)
}

// BuildOnSpark runs a build job on a cluster.
func (r *Registry) BuildOnSpark(ctx context.Context, b *store.Build, o cluster.Options) (store.Outcome, error) {
	d, _ := r.find(b.Model)
	if d.BuildOnSpark == nil {
		return store.Outcome{}, fmt.Errorf("this covisit-spark cannot build %s; upgrade it", b.Model)
	}

	current, err := settings.Resolve(b.Settings)
	if err != nil {
		return store.Outcome{}, err
	}

	onCluster, err := cluster.Start(ctx, b, o)
	if err != nil {
		return store.Outcome{}, err
	}
	defer onCluster.Close()

	return d.BuildOnSpark(ctx, onCluster, current)
}

func (r *Registry) find(name store.ModelName) (Definition, bool) {
	i := slices.IndexFunc(r.definitions, func(d Definition) bool { return d.Name == name })
	if i < 0 {
		return Definition{}, false
	}

	return r.definitions[i], true
}

// NewOutcome describes a finished build: the section of the settings that it was built under, and figures about its
// data. Callers see those in the job's result and, for a kind's own model, in the dataset's description.
func NewOutcome[Section any](builtUnder Section, counts map[string]int64) (store.Outcome, error) {
	encoded, err := json.Marshal(builtUnder)
	if err != nil {
		return store.Outcome{}, fmt.Errorf("encode the build's settings: %w", err)
	}

	return store.Outcome{Settings: encoded, Counts: counts}, nil
}

// BuiltUnder returns the section of the settings that a build gave NewOutcome.
func BuiltUnder[Section any](built store.Built) (Section, error) {
	var section Section
	if err := json.Unmarshal(built.Settings, &section); err != nil {
		return section, fmt.Errorf("decode the build's settings: %w", err)
	}

	return section, nil
}
