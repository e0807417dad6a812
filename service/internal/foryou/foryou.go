// Package foryou learns from what users view, cart and buy, and answers from that: what a user is likely to want next,
// what they are due to buy again, and what is bought together. The mathematics is in internal/nextitem and
// internal/purchases.
//
// A dataset has the model only once it has been trained. The model knows items and no users, and a user's history is read
// for each request. So an event changes the very next answer, on every server.
//
//	meaning.go    which events are goals, purchases or negative, under a dataset's settings
//	training.go   the request for a training, and the training itself
//	log.go        a dataset's events, ratings and catalog in the form that training takes
//	report.go     what a training's job shows
//	model.go      the results in memory and in the store
//	ranking.go    scoring with a model, within bounds on memory
//	new_items.go  the items that the catalog has gained since the training
//	history.go    one user's events, with those that a request brings
//	visit.go      what one request reads, and how a route's list is answered
//	personal.go   the for-you list, as a route and as a source; again.go and together.go have the other two
//	product.go    offering those sources to scenarios
//	untrained.go  what stands in before the first training
package foryou

import (
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// Model is the name of the trained model.
const Model = store.ForYouModel

// Options configures a Service.
type Options struct {
	Store    *store.Store
	Jobs     *jobs.Service
	Models   *models.Registry
	Catalogs *catalog.Service
	// StandIns are the products whose sources fill a for-you list until the dataset has been trained.
	StandIns []itemlist.Product
}

// Service trains models and answers from them. It is safe for concurrent use.
type Service struct {
	store    *store.Store
	jobs     *jobs.Service
	budget   *memory.Budget
	cache    *modelcache.Cache
	catalogs *catalog.Service
	standIns []itemlist.Product
	loader   models.Loader[*model]
}

// New returns a Service, and registers its model.
func New(o Options) *Service {
	s := &Service{
		store:    o.Store,
		jobs:     o.Jobs,
		budget:   o.Models.Memory(),
		cache:    o.Models.Cache(),
		catalogs: o.Catalogs,
		standIns: o.StandIns,
	}
	s.loader = models.Loader[*model]{Registry: o.Models, Model: Model, Load: s.load, Empty: func() (*model, error) {
		return nil, store.ErrNoDataset // Results are asked for only once there are some, so the dataset has been deleted.
	}}
	s.cache.KeepTogether(Model, catalog.Model)

	o.Models.Register(models.Definition{
		Name:    Model,
		Inputs:  []store.Kind{store.KindEvents, store.KindRatings, store.KindItems},
		Tables:  []string{"for_you_parts"},
		Trained: true,
		SettingsDiffer: func(before, after settings.Settings) bool {
			return !trainingSettingsOf(before).equal(trainingSettingsOf(after))
		},
		Build: s.train,
	})

	return s
}
