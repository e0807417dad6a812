package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/users"
)

type (
	// UsersQuery asks for a page of a dataset's users.
	UsersQuery = datasets.UsersQuery
	// User is somebody who has a rating, a stored event or an impression.
	User = datasets.User
	// UserEventsQuery asks for a page of one user's events.
	UserEventsQuery = users.EventsQuery
	// UserEvent is a row of such a page.
	UserEvent = users.Event
	// Merge asks that an ID count for another user.
	Merge = users.Merge
)

// Users lists a dataset's users as of now, in bytewise order of ID.
func (s *Service) Users(ctx context.Context, q UsersQuery) (Listing[User], error) {
	return s.datasets.Users(ctx, q)
}

// UserEvents lists a user's events as of now, newest first. Impressions are not among them.
func (s *Service) UserEvents(ctx context.Context, q UserEventsQuery) (Ranking[UserEvent], error) {
	return s.users.Events(ctx, q)
}

// UserImpressions is UserEvents for the impressions.
func (s *Service) UserImpressions(ctx context.Context, q ItemQuery, user string) (Ranking[UserEvent], error) {
	return s.users.Impressions(ctx, q, user)
}

// MergeUser has an ID count for another user from now on, and returns the job that moves its events and ratings.
func (s *Service) MergeUser(ctx context.Context, m Merge) (Job, error) {
	return s.users.Merge(ctx, m)
}
