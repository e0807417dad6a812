package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/ratings"
)

type (
	// RatingsUpload is an upload of ratings.
	RatingsUpload = ratings.Upload
	// Rating is a user's rating of an item.
	Rating = ratings.Rating
	// RecommendationQuery asks for a page of recommendations.
	RecommendationQuery = ratings.RecommendationQuery
	// UserList is one user's recommendations.
	UserList = ratings.UserList
	// BasketItem is an item that a visitor has shown interest in.
	BasketItem = ratings.CartItem
	// SimilarQuery asks for a page of similar items.
	SimilarQuery = ratings.SimilarQuery
)

// UploadRatings stores ratings and has the results rebuilt.
func (s *Service) UploadRatings(ctx context.Context, u RatingsUpload) (Report, error) {
	return s.ratings.Upload(ctx, u)
}

// UserRatings lists a user's ratings as of now, highest first.
func (s *Service) UserRatings(ctx context.Context, q ItemQuery, user string) (Ranking[Rating], error) {
	return s.ratings.UserRatings(ctx, q, user)
}

// Recommend lists items for a user, from the last build and the user's ratings as of now.
func (s *Service) Recommend(ctx context.Context, q RecommendationQuery, user string) (Ranking[ScoredItem], error) {
	return s.ratings.Recommend(ctx, q, user)
}

// RecommendBatch is Recommend for each of the users, from one build.
func (s *Service) RecommendBatch(ctx context.Context, q RecommendationQuery, users []string) (Ranking[UserList], error) {
	return s.ratings.RecommendBatch(ctx, q, users)
}

// RecommendForBasket lists items for a visitor with these ratings, and stores nothing. Of a repeated item the last
// counts.
func (s *Service) RecommendForBasket(
	ctx context.Context, q RecommendationQuery, basket []BasketItem,
) (Ranking[ScoredItem], error) {
	return s.ratings.RecommendForCart(ctx, q, basket)
}

// Similar lists the items that go with an item.
func (s *Service) Similar(ctx context.Context, q SimilarQuery, item string) (Ranking[ScoredItem], error) {
	return s.ratings.Similar(ctx, q, item)
}

// Popular lists items by the number of users who rated them.
func (s *Service) Popular(ctx context.Context, q ItemQuery) (Ranking[ScoredItem], error) {
	return s.ratings.Popular(ctx, q)
}
