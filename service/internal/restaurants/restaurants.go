// Package restaurants ranks restaurants by the ratings of their dishes, after cleaning out the dishes that should not
// count. Package compute works out the means, exactly.
//
//	dishes.go     dishes in and out
//	cleaning.go   which dishes count
//	model.go      building the ranking, here or on Spark, and the results in memory
//	collector.go  gathering those results within the memory budget
//	lists.go      the top restaurants, and one restaurant with its dishes
package restaurants

import (
	"reflect"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// Model is the name of the model of restaurants.
const Model store.ModelName = "restaurants"

// Service stores dishes and answers from them. It is safe for concurrent use.
type Service struct {
	store    *store.Store
	uploader *ingest.Uploader
	loader   models.Loader[*model]
	budget   *memory.Budget
}

// New returns a Service, and registers its model.
func New(st *store.Store, uploader *ingest.Uploader, registry *models.Registry) *Service {
	s := &Service{store: st, uploader: uploader, budget: registry.Memory()}
	s.loader = models.Loader[*model]{Registry: registry, Model: Model, Load: s.load, Empty: emptyModel}

	registry.Register(models.Definition{
		Name:   Model,
		Inputs: []store.Kind{store.KindRestaurants},
		Tables: []string{"ranked_restaurants"},
		SettingsDiffer: func(before, after settings.Settings) bool {
			return !reflect.DeepEqual(before.Restaurants, after.Restaurants)
		},
		Build:        s.build,
		BuildOnSpark: buildOnSpark,
	})

	return s
}
