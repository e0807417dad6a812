package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/livelists"
)

type (
	// RelatedQuery asks for a page of related items.
	RelatedQuery = livelists.RelatedQuery
	// RelatedItem is an item that is played together with another.
	RelatedItem = livelists.RelatedItem
	// TrendingQuery asks for a page of trending items.
	TrendingQuery = livelists.TrendingQuery
	// TrendingItem is an item with its plays over the horizon, or over the span that was asked for.
	TrendingItem = livelists.TrendingItem
	// UpNextQuery asks for a page of what a user might play next.
	UpNextQuery = livelists.UpNextQuery
	// Publisher holds a copy of the related items outside Postgres.
	Publisher = livelists.Publisher
)

// Related lists the items that users play in the same window as an item.
func (s *Service) Related(ctx context.Context, q RelatedQuery, item string) (Ranking[RelatedItem], error) {
	return s.liveLists.Related(ctx, q, item)
}

// Trending lists items by their plays over the horizon.
func (s *Service) Trending(ctx context.Context, q ItemQuery) (Ranking[TrendingItem], error) {
	return s.TrendingWithin(ctx, TrendingQuery{ItemQuery: q})
}

// TrendingWithin lists items by their plays in the newest windows, or by the growth of those over the windows before.
func (s *Service) TrendingWithin(ctx context.Context, q TrendingQuery) (Ranking[TrendingItem], error) {
	return s.liveLists.Trending(ctx, q)
}

// UpNext lists items that walks along related items reach from those that a user has played.
func (s *Service) UpNext(ctx context.Context, q UpNextQuery, user string) (Ranking[ScoredItem], error) {
	return s.liveLists.UpNext(ctx, q, user)
}

// PublishTo keeps p up to date until ctx ends: each dataset every publish_seconds, by one server at a time.
func (s *Service) PublishTo(ctx context.Context, p Publisher) {
	s.liveLists.PublishTo(ctx, p)
}
