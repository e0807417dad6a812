package ratings

import (
	"context"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// readBaskets reads who rated what, for a build. A user's basket is the items whose ratings count, and a user with
// none has no basket.
func readBaskets(
	ctx context.Context, from store.RatingsReader, current settings.Ratings, report func(done float64),
) (*ids.Table, *compute.Baskets, error) {
	items := &ids.Table{}
	starts := []int{0}
	members := make([]int32, 0, from.Rows)

	const withTimes = false
	err := from.EachUser(ctx, withTimes, func(user store.RatingColumns) {
		start := len(members)
		for i, item := range user.Items {
			if settings.RatingCounts(current, user.Values[i]) {
				members = append(members, items.Add(item))
			}
		}

		if len(members) > start {
			starts = append(starts, len(members))
		}

		report(progress.Share(len(members), from.Rows))
	})
	if err != nil {
		return nil, nil, err
	}

	renumberByID(items, members)

	baskets, err := compute.NewBaskets(items.Len(), starts, members)
	if err != nil {
		return nil, nil, err
	}

	return items, baskets, nil
}

// ReadAll reads every rating with its value and time, for an evaluation or a tuning.
func ReadAll(ctx context.Context, from store.RatingsReader) (compute.Ratings, error) {
	items := &ids.Table{}
	all := compute.Ratings{
		Starts:  []int{0},
		Members: make([]int32, 0, from.Rows),
		Values:  make([]float64, 0, from.Rows),
		Times:   make([]int64, 0, from.Rows),
	}

	const withTimes = true
	err := from.EachUser(ctx, withTimes, func(user store.RatingColumns) {
		for i, item := range user.Items {
			micros := compute.NoTime
			if i < len(user.Times) && !user.Times[i].IsZero() {
				micros = user.Times[i].UnixMicro()
			}

			all.Members = append(all.Members, items.Add(item))
			all.Times = append(all.Times, micros)
		}

		all.Values = append(all.Values, user.Values...)
		all.Starts = append(all.Starts, len(all.Members))
	})
	if err != nil {
		return compute.Ratings{}, err
	}

	renumberByID(items, all.Members)
	all.Items = items.Len()

	return all, nil
}

// renumberByID renumbers items, which were numbered as they came, in order of ID. Ties go by ID, and so can then be
// settled by number alone.
func renumberByID(items *ids.Table, members []int32) {
	renumbered := items.Sort()
	for i, member := range members {
		members[i] = renumbered[member]
	}
}
