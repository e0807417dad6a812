// Package scenarios serves scenarios, which are the sources and rules of a list under a name. It has no sources
// of its own. Those come from the products that it is given, and the rules are those of package itemlist.
//
//	definition.go  what a scenario says, and checking that
//	saved.go       saving, listing and deleting; a server's copy of the saved ones
//	answer.go      a request for a list
//	token.go       what a token may ask for
//	visit.go       making one subject's list from the products' sources
//	explore.go     the seldom-shown items that suit a subject
//	shown.go       how often each item has been shown lately
//	feedback.go    a user's variant, recording impressions, and fatigue
//	report.go      what a scenario's lists have led to
//	export.go      every user's list
package scenarios

import (
	"maps"
	"slices"

	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/store"
)

// Service stores scenarios and answers from them. It is safe for concurrent use.
type Service struct {
	store    *store.Store
	cache    *modelcache.Cache
	catalogs *catalog.Service
	recorder Recorder

	products []itemlist.Product
	// productOf has the index of each source's product.
	productOf   map[string]int
	sourceNames []string
}

// New returns a Service whose scenarios can name the sources of these products.
func New(
	st *store.Store, cache *modelcache.Cache, catalogs *catalog.Service, recorder Recorder, products ...itemlist.Product,
) *Service {
	s := &Service{store: st, cache: cache, catalogs: catalogs, recorder: recorder, products: products, productOf: map[string]int{}}

	for i, product := range products {
		cache.KeepTogether(cachedAs, product.Model)
		cache.KeepTogether(impressionsCachedAs, product.Model)

		for name := range product.Sources {
			s.productOf[name] = i
		}
	}
	cache.KeepTogether(cachedAs, catalog.Model)
	cache.KeepTogether(impressionsCachedAs, catalog.Model)
	cache.KeepTogether(impressionsCachedAs, cachedAs)
	s.sourceNames = slices.Sorted(maps.Keys(s.productOf))

	return s
}

// startOf returns what a source starts from.
func (s *Service) startOf(source string) itemlist.Start {
	return s.products[s.productOf[source]].Sources[source]
}
