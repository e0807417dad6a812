// Package livelists answers from events as they come: related items, trending items, and what to play next.
//
// Its lists wait for no build. Each server has a follower for each dataset in use, which replays the stored events
// into a counter in memory (internal/live), and a read first gives the follower a moment to catch up.
//
//	follower.go             one dataset's counter, kept in step with the store
//	replay.go               one step of a follower, and what stops it
//	memory.go               what a step reserves, and what follows when it does not fit
//	followers.go            a server's followers: which are kept, and their metrics
//	reading.go              how fresh the counts must be for a read, and what happens while the database is away
//	lists.go                related items, and what is up next
//	trending.go             trending and rising items
//	product.go              the sources that scenarios can name
//	snapshots.go            every item's related items at once: in Postgres for SQL, and as an export
//	publishing.go           the same outside Postgres, such as in Redis
//	publishing_schedule.go  when each dataset is published
package livelists

import (
	"context"
	"log/slog"
	"reflect"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// Model is the name of the model of live counts.
const Model store.ModelName = "events"

// Options configures a Service.
type Options struct {
	Store    *store.Store
	Models   *models.Registry
	Catalogs *catalog.Service
	Logger   *slog.Logger
	// Metrics may be nil.
	Metrics prometheus.Registerer
}

// Service serves the live lists. It is safe for concurrent use.
type Service struct {
	store     *store.Store
	catalogs  *catalog.Service
	log       *slog.Logger
	followers *followers
}

// New returns a Service, and registers its model. A follower outlives the request that starts it, and stops when
// background ends.
func New(background context.Context, o Options) *Service {
	s := &Service{
		store:     o.Store,
		catalogs:  o.Catalogs,
		log:       o.Logger,
		followers: newFollowers(background, o.Store, o.Models.Memory(), o.Logger),
	}
	o.Models.Memory().AddCache(s.followers)

	if o.Metrics != nil {
		o.Metrics.MustRegister(s.followers)
	}

	o.Models.Register(models.Definition{
		Name:   Model,
		Inputs: []store.Kind{store.KindEvents},
		Tables: []string{"related_lists"},
		SettingsDiffer: func(before, after settings.Settings) bool {
			return !reflect.DeepEqual(before.Events, after.Events)
		},
		Build:  s.build,
		Forget: s.followers.forget,
	})

	return s
}
