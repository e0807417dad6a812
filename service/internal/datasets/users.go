package datasets

import (
	"cmp"
	"context"

	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// UsersQuery asks for a page of a dataset's users.
type UsersQuery struct {
	Dataset string
	// After is the last ID of the page before, or empty for the first page.
	After string
	Limit int
}

// User is somebody who has a rating, a stored event or an impression.
type User struct {
	User string `json:"user"`
}

// Users lists a dataset's users as of now, in bytewise order of ID.
func (s *Service) Users(ctx context.Context, q UsersQuery) (paging.Listing[User], error) {
	if err := cmp.Or(check.DatasetName(q.Dataset), check.Between("limit", q.Limit, 1, paging.MaxLimit)); err != nil {
		return paging.Listing[User]{}, err
	}

	if q.After != "" {
		if err := check.ID("after", q.After); err != nil {
			return paging.Listing[User]{}, err
		}
	}

	ids, err := s.store.Users(ctx, q.Dataset, q.After, q.Limit)
	if err != nil {
		return paging.Listing[User]{}, err
	}

	return paging.Listing[User]{Results: sliceutil.Map(ids, func(id string) User { return User{User: id} })}, nil
}
