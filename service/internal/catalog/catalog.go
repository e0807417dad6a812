// Package catalog holds what is known of items apart from who rated or played them: their titles, categories and
// properties, and whether they are hidden. Every list of items is filtered and titled by a Snapshot of it.
//
// The catalog needs no build. A change applies to the very next answer, on every server.
//
//	upload*.go    records in, and the notes of their report
//	exporting.go  records out
//	snapshot.go   one version of a catalog, which is a few segments
//	segment.go    the records of some items, which never change; builder.go makes one
//	record.go     reading an item's fields
//	describer.go  an item's fields as a text index takes them
//	prefetch.go   finding many items at once
//	schema.go     the properties' types and numbers
//	loading.go    the next snapshot from the last, by reading only the changes into a new segment
//	merging.go    keeping the segments few
//	selection.go  the items of some categories
//	matches.go    the items that pass a filter, where they are few
//	newest.go     the items from the newest on
package catalog

import (
	"cmp"
	"context"
	"errors"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/fields"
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
	// Properties has those that the item has, and that the caller may see.
	Properties property.Values `json:"properties"`
}

// Item returns an item's record. It reads the one row, and so needs no snapshot.
func (s *Service) Item(ctx context.Context, dataset, id string, withPrivate bool) (Item, error) {
	if err := cmp.Or(check.DatasetName(dataset), check.ID("item", id)); err != nil {
		return Item{}, err
	}

	stored, err := s.store.DescribedItem(ctx, dataset, id)
	if errors.Is(err, store.ErrNoRecord) {
		return Item{}, problem.Errorf(problem.NotFound, "item_not_found",
			"The catalog has no item %.80q. POST its record to the dataset's /items.", id)
	}
	if err != nil {
		return Item{}, err
	}

	properties, err := decodeProperties(stored, withPrivate)
	if err != nil {
		return Item{}, err
	}

	return Item{
		Item:       stored.ID,
		Title:      stored.Title,
		Categories: append([]string{}, stored.Categories...), // Never null in JSON.
		Hidden:     stored.Hidden,
		Properties: properties,
	}, nil
}

func decodeProperties(stored store.DescribedItem, withPrivate bool) (property.Values, error) {
	schema, err := emptySchema.next(stored.Settings)
	if err != nil {
		return nil, err
	}

	packed, err := (&fields.Packer{Schema: schema.Schema}).Pack(stored.Properties)
	if err != nil {
		return nil, err
	}

	values := property.Values{}
	for _, field := range schema.Properties() {
		value := property.Packed(packed).Value(field.Number)
		if value.IsSet() && (withPrivate || !field.Private) {
			values[field.Name] = value
		}
	}

	return values, nil
}
