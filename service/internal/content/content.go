// Package content answers from what the catalog says of its items, with no need for ratings or events. Package textindex
// has the mathematics.
//
//	indexes.go  keeping an index in step with the catalog
//	listing.go  listing and searching the catalog
//	order.go    the orders of such a list, and its first rows in one
//	titles.go   the index that a search uses
//	alike.go    the items that resemble others
//	terms.go    the index that finds them
//	newest.go   the newest items
//	product.go  those two as sources, for their routes and for scenarios
package content

import (
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/store"
)

// Service lists, searches and compares items. It is safe for concurrent use.
type Service struct {
	store    *store.Store
	catalogs *catalog.Service
	cache    *modelcache.Cache
	budget   *memory.Budget

	titles indexKind[titleIndexes]
	terms  indexKind[termIndex]
}

// New returns a Service. It registers no model, since nothing of it is stored.
func New(st *store.Store, registry *models.Registry, catalogs *catalog.Service) *Service {
	s := &Service{
		store:    st,
		catalogs: catalogs,
		cache:    registry.Cache(),
		budget:   registry.Memory(),
		titles:   indexKind[titleIndexes]{model: "item_titles", purpose: "Indexing the titles", update: titleIndexes.update},
		terms:    indexKind[termIndex]{model: "item_terms", purpose: "Indexing the catalog for alike", update: termIndex.update},
	}

	s.cache.Derive(s.titles.model, catalog.Model)
	s.cache.Derive(s.terms.model, catalog.Model)

	return s
}
