// Package restaurants ranks restaurants by the ratings of their dishes, after cleaning out the dishes that should not
// count. Package compute works out the means, exactly.
//
//	dishes.go     dishes in and out
//	cleaning.go   which dishes count
//	model.go      building the ranking, here or on Spark, and the results in memory
//	collector.go  gathering those results within the memory budget
//	shops.go      restaurants' names and properties: in, out, and in memory
//	top.go        the top restaurants, with ranking.go for their filter and their groups
//	search.go     finding a restaurant by name
//	menus.go      one restaurant's dishes, and those of all that the cleaning removes
package restaurants

import (
	"slices"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// Model is the name of the model of restaurants.
const Model store.ModelName = "restaurants"

// ShopsModel is the name of the model of shops, which are their own result.
const ShopsModel store.ModelName = "shops"

// directoryKey stands for the restaurants' names in the cache.
const directoryKey store.ModelName = "restaurants/directory"

// Service stores dishes and answers from them. It is safe for concurrent use.
type Service struct {
	store    *store.Store
	uploader *ingest.Uploader
	loader   models.Loader[*model]
	shops    models.Loader[*shopList]
	budget   *memory.Budget
}

// New returns a Service, and registers its models.
func New(st *store.Store, uploader *ingest.Uploader, registry *models.Registry) *Service {
	s := &Service{store: st, uploader: uploader, budget: registry.Memory()}
	s.loader = models.Loader[*model]{Registry: registry, Model: Model, Load: s.load, Empty: emptyModel}
	s.shops = models.Loader[*shopList]{
		Registry: registry, Model: ShopsModel, Load: s.loadShops, Empty: func() (*shopList, error) { return noShops, nil },
	}

	registry.Cache().KeepTogether(Model, ShopsModel)
	registry.Cache().KeepTogether(Model, directoryKey)
	registry.Cache().KeepTogether(ShopsModel, directoryKey)

	registry.Register(models.Definition{Name: ShopsModel, Inputs: []store.Kind{store.KindShops}})

	registry.Register(models.Definition{
		Name:   Model,
		Inputs: []store.Kind{store.KindRestaurants},
		Tables: []string{"ranked_restaurants"},
		SettingsDiffer: func(before, after settings.Settings) bool {
			return before.Restaurants.MinSales != after.Restaurants.MinSales ||
				!slices.Equal(before.Restaurants.Exclude, after.Restaurants.Exclude)
		},
		Build:        s.build,
		BuildOnSpark: buildOnSpark,
	})

	return s
}
