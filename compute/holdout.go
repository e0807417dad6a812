package compute

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// NoTime is the time of a rating that has none. It counts as earlier than any other.
const NoTime int64 = math.MinInt64

// The ways to split ratings.
const (
	SplitByTime = "time"   // each user's latest ratings are held out
	SplitRandom = "random" // any of each user's ratings are
	// SplitMixed splits two users in three at random. The rest are split by time or, unless most ratings have
	// times, have a few related items among those held out.
	SplitMixed = "mixed"
)

// ErrTooLittleData says that too few users have enough ratings for a score to mean anything.
var ErrTooLittleData = errors.New("too little data")

// minScoredUsers is the fewest users whose mean is worth reporting.
const minScoredUsers = 20

// Ratings is the input of [Evaluate] and [Tune], which do not change it. User u's ratings are at
// [Starts[u]:Starts[u+1]], of distinct items in any order. A split depends on the order of the users.
type Ratings struct {
	Items   int
	Starts  []int
	Members []int32
	Values  []float64
	Times   []int64 // nil where there are no times; [NoTime] for a rating without one
}

// byUser returns the items that each user rated.
func (r Ratings) byUser() matrix { return matrix{starts: r.Starts, columns: r.Members} }

func (r Ratings) users() int { return len(r.Starts) - 1 }

func (r Ratings) check() error {
	if err := r.byUser().check(r.Items, "user", "item"); err != nil {
		return fmt.Errorf("malformed ratings: %w", err)
	}
	if len(r.Values) != len(r.Members) || r.Times != nil && len(r.Times) != len(r.Members) {
		return fmt.Errorf("malformed ratings: %d values and %d times for %d ratings",
			len(r.Values), len(r.Times), len(r.Members))
	}
	if i := firstNonFinite(r.Values); i >= 0 {
		return fmt.Errorf("malformed ratings: value %d is %v, not a finite number", i, r.Values[i])
	}

	return nil
}

// timed returns the number of ratings that have a time.
func (r Ratings) timed() int {
	n := 0
	for _, t := range r.Times {
		if t != NoTime {
			n++
		}
	}

	return n
}

func (r Ratings) mostlyTimed() bool { return r.timed() > len(r.Members)/2 }

// Holdout says which ratings are hidden from a model, for its lists to be scored on.
type Holdout struct {
	// K is the length of the lists. The default is 20; from 1 to 1000.
	K int
	// Share is the part of each user's ratings to hold out, rounded up or down by the seed. A user always
	// keeps one. The default is 0.2; from 0.01 to 0.9.
	Share float64
	// Seed decides a random split, and the order of ratings that have the same time.
	Seed uint64
	// Split is [SplitByTime], [SplitRandom] or [SplitMixed]. The default for [Tune] is mixed. For [Evaluate] it
	// is by time if most ratings have times, and otherwise at random.
	Split string
	// MinRating, unless nil, is the lowest rating that counts. A lower one only marks its item as seen.
	MinRating *float64
}

// resolve returns h with its defaults filled in, or what is wrong with it or the ratings.
func (h Holdout) resolve(r Ratings) (Holdout, error) {
	if err := r.check(); err != nil {
		return h, err
	}

	h.K = cmp.Or(h.K, 20)
	h.Share = cmp.Or(h.Share, 0.2)
	if h.Split == "" {
		h.Split = SplitRandom
		if r.mostlyTimed() {
			h.Split = SplitByTime
		}
	}

	switch {
	case h.Split != SplitByTime && h.Split != SplitRandom && h.Split != SplitMixed:
		return h, fmt.Errorf("split is %q, but must be time, random or mixed", h.Split)
	case h.Split == SplitByTime && r.timed() == 0:
		return h, fmt.Errorf("%w: no rating has a time to split by; split at random instead", ErrTooLittleData)
	}
	if err := (rangeCheck{"k", float64(h.K), 1, 1000}).check(); err != nil {
		return h, err
	}

	return h, rangeCheck{"share", h.Share, 0.01, 0.9}.check()
}
