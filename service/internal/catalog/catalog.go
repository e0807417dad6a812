// Package catalog holds what is known of items apart from who rated or played them: their titles, their categories,
// and whether they are hidden. Every list of items is filtered and titled by a Snapshot of it.
//
// The catalog needs no build. A change applies to the very next answer, on every server.
//
// A snapshot (snapshot.go) is a few segments (segment.go), which hold the records and never change. loading.go makes
// the next snapshot from the last by reading only the changes, into a new segment, and merging.go keeps the segments
// few. selection.go is the index of categories.
package catalog

import (
	"cmp"
	"context"
	"errors"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

// Model is the catalog's name among the models.
const Model store.ModelName = "items"

// Service stores and serves catalogs. It is safe for concurrent use.
type Service struct {
	store    *store.Store
	uploader *ingest.Uploader
	cache    *modelcache.Cache
	budget   *memory.Budget
	merging  mergingDatasets
}

// New returns a Service, and registers its model.
func New(st *store.Store, uploader *ingest.Uploader, registry *models.Registry) *Service {
	registry.Register(models.Definition{Name: Model, Inputs: []store.Kind{store.KindItems}})

	return &Service{store: st, uploader: uploader, cache: registry.Cache(), budget: registry.Memory()}
}

// Item is a record of the catalog.
type Item struct {
	Item       string   `json:"item"`
	Title      string   `json:"title,omitempty"`
	Categories []string `json:"categories"`
	Hidden     bool     `json:"hidden"`
}

// Item returns an item's record.
func (s *Service) Item(ctx context.Context, dataset, id string) (Item, error) {
	if err := cmp.Or(check.DatasetName(dataset), check.ID("item", id)); err != nil {
		return Item{}, err
	}

	stored, err := s.store.CatalogItem(ctx, dataset, id)
	if errors.Is(err, store.ErrNoRecord) {
		return Item{}, problem.Errorf(problem.NotFound, "item_not_found",
			"The catalog has no item %.80q. POST its record to the dataset's /items.", id)
	}
	if err != nil {
		return Item{}, err
	}

	return Item{
		Item:       stored.ID,
		Title:      stored.Title,
		Categories: append([]string{}, stored.Categories...), // Never null in JSON.
		Hidden:     stored.Hidden,
	}, nil
}
