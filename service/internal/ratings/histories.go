package ratings

import (
	"context"
	"slices"
	"strings"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// A history is one user's ratings in a model's terms. It has only the items that the model has.
type history struct {
	// rated holds the items in ascending order, and preferences those of them whose ratings count.
	rated       []int32
	preferences []compute.Scored
}

// history converts ratings that are in order of item. It reuses the memory of a previous history, which may be zero.
func (m *model) history(ratings []store.Rating, previous history) history {
	h := history{
		rated:       slices.Grow(previous.rated[:0], len(ratings)),
		preferences: slices.Grow(previous.preferences[:0], len(ratings)),
	}

	for _, rating := range ratings {
		item, known := m.items.Number(rating.Item)
		if !known {
			continue
		}

		h.rated = append(h.rated, item)
		if settings.RatingCounts(m.settings, rating.Value) {
			h.preferences = append(h.preferences, compute.Scored{Item: item, Score: m.settings.Preference.Of(rating.Value)})
		}
	}

	return h
}

// hasRated looks an item up among ratings that are in order of item.
func hasRated(rated []store.Rating, id string) bool {
	_, found := slices.BinarySearchFunc(rated, id, func(r store.Rating, id string) int {
		return strings.Compare(r.Item, id)
	})

	return found
}

// isLike reports whether a rating counts and is above 0.
func (m *model) isLike(rating store.Rating) bool {
	return rating.Value > 0 && settings.RatingCounts(m.settings, rating.Value)
}

// ratingsOf returns a user's ratings as of now, and their versions. It counts their memory in space.
func (s *Service) ratingsOf(
	ctx context.Context, space *readMemory, user string, withTimes bool,
) (store.Versions, []store.Rating, error) {
	versions, histories, err := s.store.ShortRatingsOf(ctx, space.dataset, []string{user}, withTimes)
	if err != nil {
		return store.Versions{}, nil, err
	}

	if err := space.add(ctx, historyBytes(histories[0])); err != nil {
		return store.Versions{}, nil, err
	}

	switch {
	case !histories[0].Unread:
		return versions, histories[0].Ratings, nil
	case withTimes:
		return s.store.RatingsOf(ctx, space.dataset, user)
	default:
		return s.longRatingsOf(ctx, space.dataset, user)
	}
}

// eachHistory calls visit with the ratings of each of a few users in turn. Of those with many, only one user's are in
// memory at a time. dataset is the ID that the caller knows the dataset by.
func (s *Service) eachHistory(
	ctx context.Context, space *readMemory, dataset int64, users []string, visit func(string, []store.Rating) error,
) error {
	const withTimes = false
	versions, histories, err := s.store.ShortRatingsOf(ctx, space.dataset, users, withTimes)
	if err != nil {
		return err
	}

	var short, longest int64
	for _, h := range histories {
		if h.Unread {
			longest = max(longest, historyBytes(h))
		} else {
			short += h.Bytes
		}
	}

	defer space.shrinkTo(space.bytes)
	if err := space.add(ctx, short+longest); err != nil {
		return err
	}

	for i, h := range histories {
		rated := h.Ratings
		if h.Unread {
			versions, rated, err = s.longRatingsOf(ctx, space.dataset, users[i])
			if err != nil {
				return err
			}
		}

		if versions.DatasetID != dataset {
			return store.ErrNoDataset // It has been deleted, and another has its name.
		}
		if err := visit(users[i], rated); err != nil {
			return err
		}
	}

	return nil
}

// longRatingsOf reads ratings that the store has left unread, and for which there is room.
func (s *Service) longRatingsOf(ctx context.Context, dataset, user string) (store.Versions, []store.Rating, error) {
	versions, all, err := s.store.RatingsOfMany(ctx, dataset, []string{user})
	if err != nil {
		return store.Versions{}, nil, err
	}

	return versions, all[0], nil
}

// historyBytes returns what a user's ratings take, with the database's row while they are read, or else with the
// history that is made from them. Each of those is under half their size, unless the IDs are very long.
func historyBytes(h store.SizedRatings) int64 { return h.Bytes * 3 / 2 }
