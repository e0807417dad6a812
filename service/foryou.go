package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/foryou"
)

type (
	// TrainRequest asks for a dataset to be trained, now and from then on.
	TrainRequest = foryou.TrainRequest
	// ForYouQuery asks for a page of a for-you list.
	ForYouQuery = foryou.Query
	// ForYouEvent is an event that a request brings, and that is not stored.
	ForYouEvent = foryou.Event
	// DueItem is an item that a user has bought, and may buy again.
	DueItem = foryou.DueItem
	// BoughtTogetherQuery asks for a page of the items that are bought with one.
	BoughtTogetherQuery = foryou.TogetherQuery
	// BoughtTogetherItem is an item that shares orders with another.
	BoughtTogetherItem = foryou.TogetherItem
)

// Train queues a training of the for-you model, and returns its job.
func (s *Service) Train(ctx context.Context, r TrainRequest) (Job, error) {
	return s.forYou.Train(ctx, r)
}

// ForYou lists the items that are most likely to get a user's next goal event.
func (s *Service) ForYou(ctx context.Context, q ForYouQuery, user string) (Ranking[ScoredItem], error) {
	return s.forYou.ForUser(ctx, q, user)
}

// ForYouAfter is ForYou with some events, oldest first, after the user's own. The user is "" for none.
func (s *Service) ForYouAfter(ctx context.Context, q ForYouQuery, user string, events []ForYouEvent) (Ranking[ScoredItem], error) {
	return s.forYou.ForEvents(ctx, q, user, events)
}

// Again lists what a user has bought, the most due first.
func (s *Service) Again(ctx context.Context, q ItemQuery, user string) (Ranking[DueItem], error) {
	return s.forYou.Again(ctx, q, user)
}

// BoughtTogether lists the items that share orders with an item.
func (s *Service) BoughtTogether(ctx context.Context, q BoughtTogetherQuery, item string) (Ranking[BoughtTogetherItem], error) {
	return s.forYou.BoughtTogether(ctx, q, item)
}
