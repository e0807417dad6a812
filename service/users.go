package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/datasets"
)

type (
	// UsersQuery asks for a page of a dataset's users.
	UsersQuery = datasets.UsersQuery
	// User is somebody who has a rating or a stored event.
	User = datasets.User
)

// Users lists a dataset's users as of now, in bytewise order of ID.
func (s *Service) Users(ctx context.Context, q UsersQuery) (Listing[User], error) {
	return s.datasets.Users(ctx, q)
}
