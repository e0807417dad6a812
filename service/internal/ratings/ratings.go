// Package ratings recommends items from who rated what. A user's scores are the item-by-item matrix times the user's
// preferences; package compute has the mathematics.
//
//	upload.go      ratings in, and what a repeated rating does
//	reading.go     ratings from the store, in the forms that package compute takes
//	build.go       counting the matrix, here or on Spark
//	model.go       the results in memory
//	load.go        loading them
//	exact.go       the whole matrix, and the index that makes it faster
//	paged.go       neighbors too large for memory, which are read as they are needed
//	histories.go   one user's ratings: reading them for a request, and in a model's terms
//	scorer.go      finding candidates by their scores, and explaining those
//	sources.go     finding them by category and by popularity
//	product.go     the sources that scenarios can name
//	lists.go       how a list is answered; similar items, popular items and a user's ratings
//	recommend.go   a user's recommendations
//	export.go      the tables of ratings, of the matrix and of every user's recommendations
//	remedy.go      what to change when a build or a trial lacks memory
//	readmemory.go  the memory of histories, deep pages, batches and exports
//	scratch.go     the memory of scoring one user
package ratings

import (
	"reflect"
	"sync"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// Model is the name of the model of ratings.
const Model store.ModelName = "ratings"

// Service stores ratings and answers from them. It is safe for concurrent use.
type Service struct {
	store    *store.Store
	uploader *ingest.Uploader
	catalogs *catalog.Service
	loader   models.Loader[*model]
	budget   *memory.Budget

	// Neighbors that take more than maxNeighborBytes are not held whole. Their rows are read as requests need them,
	// and up to rowCacheBytes of those are kept.
	maxNeighborBytes, rowCacheBytes int64
	// maxIndexedBytes is the most that a model may take with an index of its whole matrix.
	maxIndexedBytes int64
	// indexing is held while such an index is made.
	indexing sync.Mutex
}

// New returns a Service, and registers its model.
func New(st *store.Store, uploader *ingest.Uploader, registry *models.Registry, catalogs *catalog.Service) *Service {
	cache := registry.Cache()
	cache.KeepTogether(Model, catalog.Model)

	s := &Service{
		store:            st,
		uploader:         uploader,
		catalogs:         catalogs,
		budget:           registry.Memory(),
		maxNeighborBytes: cache.MaxBytes() / 2,
		rowCacheBytes:    cache.MaxBytes() / 4,
		maxIndexedBytes:  cache.MaxBytes() / 2,
	}
	s.loader = models.Loader[*model]{Registry: registry, Model: Model, Load: s.load, Empty: s.emptyModel}

	registry.Register(models.Definition{
		Name:   Model,
		Inputs: []store.Kind{store.KindRatings},
		Tables: []string{"rated_items"},
		SettingsDiffer: func(before, after settings.Settings) bool {
			return !reflect.DeepEqual(before.Ratings, after.Ratings)
		},
		Build:        s.build,
		BuildOnSpark: buildOnSpark,
	})

	return s
}
