package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/content"
)

type (
	// CatalogQuery asks for a page of the catalog.
	CatalogQuery = content.CatalogQuery
	// ItemListing is a page of the catalog, with the number of items that match.
	ItemListing = content.Listing
)

// ListItems lists or searches the catalog as it is now, with its hidden items.
func (s *Service) ListItems(ctx context.Context, q CatalogQuery) (ItemListing, error) {
	return s.content.List(ctx, q)
}

// Alike lists the items that resemble an item in title, categories and properties. It needs no ratings.
func (s *Service) Alike(ctx context.Context, q ItemQuery, item string) (Ranking[ScoredItem], error) {
	return s.content.Alike(ctx, q, item)
}

// Newest lists the items by the time property that items.released names, or else by their first upload.
func (s *Service) Newest(ctx context.Context, q ItemQuery) (Ranking[ScoredItem], error) {
	return s.content.Newest(ctx, q)
}
