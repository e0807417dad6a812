package ratings

import (
	"cmp"
	"context"
	"time"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// readBaskets reads who rated what, for a build. A user's basket is the items whose ratings count, and a user with
// none has no basket. It leaves the reservation at the size of what it returns.
func readBaskets(
	ctx context.Context, from store.RatingsReader, current settings.Ratings, reservation *memory.Reservation,
	report func(done float64),
) (*ids.Table, *compute.Baskets, error) {
	const memberBytes = 4

	// Unless some ratings do not count, there will be three numbers for each: by user, by item, and in the index for
	// counting pairs. Reserving them all now refuses a dataset that is too large before it is read.
	r := reading{reservation: reservation, ratingBytes: memberBytes}
	if current.MinRating == nil {
		r.least = 3 * memberBytes * from.Rows
	}
	if err := r.start(ctx, from.Rows); err != nil {
		return nil, nil, err
	}

	const withTimes = false
	err := r.eachUser(ctx, from, withTimes, func(user store.RatingColumns) {
		start := len(r.members)
		for i, item := range user.Items {
			if settings.RatingCounts(current, user.Values[i]) {
				r.members = append(r.members, r.items.Add(item))
			}
		}

		if len(r.members) > start {
			r.starts = append(r.starts, len(r.members))
		}

		report(progress.Share(len(r.members), from.Rows))
	})
	if err != nil {
		return nil, nil, err
	}

	// The baskets hold the ratings by item too.
	if err := r.reserve(ctx, r.peakBytes()+memberBytes*int64(len(r.members))); err != nil {
		return nil, nil, err
	}

	baskets, err := compute.NewBaskets(r.items.Len(), r.starts, r.members)
	if err != nil {
		return nil, nil, err
	}

	if err := reservation.Resize(ctx, int64(r.items.Bytes()+baskets.Bytes())); err != nil {
		return nil, nil, err
	}

	return r.items, baskets, nil
}

// ReadAll reads every rating with its value and time, for an evaluation or a tuning. It leaves the reservation at the
// size of what it returns.
func ReadAll(ctx context.Context, from store.RatingsReader, reservation *memory.Reservation) (compute.Ratings, error) {
	const memberBytes, valueBytes, timeBytes = 4, 8, 8

	r := reading{reservation: reservation, ratingBytes: memberBytes + valueBytes}
	if err := r.start(ctx, from.Rows); err != nil {
		return compute.Ratings{}, err
	}
	values := make([]float64, 0, cap(r.members))

	// Many datasets have no times, so those take no memory until the first is read.
	var times []int64

	const withTimes = true
	err := r.eachUser(ctx, from, withTimes, func(user store.RatingColumns) {
		if times == nil && len(user.Times) > 0 {
			r.ratingBytes += timeBytes
			if r.err = r.reserve(ctx, r.peakBytes()); r.err != nil {
				return
			}
			times = padTimes(make([]int64, 0, cap(r.members)), len(r.members))
		}

		for _, item := range user.Items {
			r.members = append(r.members, r.items.Add(item))
		}
		r.starts = append(r.starts, len(r.members))
		values = append(values, user.Values...)

		if times != nil {
			times = padTimes(appendTimes(times, user.Times), len(r.members))
		}
	})
	if err != nil {
		return compute.Ratings{}, err
	}

	if err := reservation.Resize(ctx, r.arrayBytes()); err != nil {
		return compute.Ratings{}, err
	}

	return compute.Ratings{Items: r.items.Len(), Starts: r.starts, Members: r.members, Values: values, Times: times}, nil
}

// appendTimes appends times in the form that package compute takes.
func appendTimes(to []int64, times []time.Time) []int64 {
	for _, t := range times {
		if t.IsZero() {
			to = append(to, compute.NoTime)
		} else {
			to = append(to, t.UnixMicro())
		}
	}

	return to
}

// padTimes appends unknown times until there are so many.
func padTimes(times []int64, length int) []int64 {
	for len(times) < length {
		times = append(times, compute.NoTime)
	}

	return times
}

// A reading is the items of one user after another, as far as they have been read. It reserves their memory step by
// step, since the numbers of users and of items are not known beforehand.
type reading struct {
	items   *ids.Table
	starts  []int
	members []int32

	// ratingBytes is what a rating takes in members, and in any arrays that the caller keeps beside it.
	ratingBytes int64
	reservation *memory.Reservation
	// reserved is the size of the reservation, which is never below least.
	reserved, least int64
	// err ends the reading.
	err error
}

// start makes room for about so many ratings.
func (r *reading) start(ctx context.Context, ratings int64) error {
	// Ratings may have been added since they were counted, and growing the arrays would copy them.
	capacity := ratings + ratings/128

	if err := r.reserve(ctx, r.ratingBytes*capacity); err != nil {
		return err
	}

	r.items = &ids.Table{}
	r.starts = []int{0}
	r.members = make([]int32, 0, capacity)

	return nil
}

// eachUser calls add with each user's ratings, once there is room for them. Then it numbers the items in order of ID.
func (r *reading) eachUser(
	ctx context.Context, from store.RatingsReader, withTimes bool, add func(store.RatingColumns),
) error {
	err := from.EachUser(ctx, withTimes, func(user store.RatingColumns) {
		if r.err == nil {
			r.err = r.reserve(ctx, r.peakBytes()+r.growthFor(user))
		}
		if r.err == nil {
			add(user)
		}
	})
	if err := cmp.Or(r.err, err); err != nil {
		return err
	}

	renumberByID(r.items, r.members)

	return ctx.Err()
}

// arrayBytes returns the memory of all but the items' IDs.
func (r *reading) arrayBytes() int64 {
	return r.ratingBytes*int64(cap(r.members)) + 8*int64(cap(r.starts))
}

// spareItemBytes is what the table of IDs takes for each item, above its size, while it doubles or is sorted.
const spareItemBytes = 80

// peakBytes returns the memory of all that has been read, with room for the items and the users to be copied.
func (r *reading) peakBytes() int64 {
	return r.arrayBytes() + int64(r.items.Bytes()) + spareItemBytes*int64(r.items.Len()) + 10*int64(cap(r.starts))
}

// growthFor returns the most that a user's ratings can add to peakBytes, which is if all their items are new.
func (r *reading) growthFor(user store.RatingColumns) int64 {
	bytes := 2 * spareItemBytes * int64(len(user.Items))
	for _, item := range user.Items {
		bytes += int64(len(item))
	}

	// Where the arrays are full, append copies them to ones that are a quarter larger.
	if ratings := len(r.members) + len(user.Items); ratings > cap(r.members) {
		bytes += r.ratingBytes * int64(ratings) * 5 / 4
	}

	return bytes
}

// reserve makes the reservation at least that large. It takes a little more, so that few calls need the budget's lock.
func (r *reading) reserve(ctx context.Context, bytes int64) error {
	if max(bytes, r.least) <= r.reserved {
		return nil
	}

	bytes = max(bytes+bytes/64, r.least)
	if err := r.reservation.Resize(ctx, bytes); err != nil {
		return err
	}
	r.reserved = bytes

	return nil
}

// renumberByID renumbers items, which were numbered as they came, in order of ID. Ties go by ID, and so can then be
// settled by number alone.
func renumberByID(items *ids.Table, members []int32) {
	renumbered := items.Sort()
	for i, member := range members {
		members[i] = renumbered[member]
	}
}
