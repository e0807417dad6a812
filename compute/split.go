package compute

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/covisit/covisit/internal/splitmix"
)

// role is what a split does with a rating.
type role uint8

const (
	trained  role = iota // The model learns from it, and it is one of the user's preferences.
	heldOut              // It is hidden, and the user's list should find its item.
	onlySeen             // It is below MinRating, and only keeps its item out of the user's list.
)

// roles splits the ratings, and returns the role of each. Folds that split a user at random hold out different
// ratings, as far as there are any; those that split by time all hold out the latest.
func (h Holdout) roles(ctx context.Context, r Ratings, fold int) ([]role, error) {
	s := splitter{Holdout: h, ratings: r, fold: fold, roles: make([]role, len(r.Members))}
	if h.groupsRelatedItems(r) {
		s.similarity = newItemSimilarity(r)
	}

	for user := range int32(r.users()) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.splitUser(user)
	}

	return s.roles, nil
}

// groupsRelatedItems reports whether related items stand in for a user's latest.
func (h Holdout) groupsRelatedItems(r Ratings) bool { return h.Split == SplitMixed && !r.mostlyTimed() }

// splitter splits the ratings for one fold, a user at a time. All that looks random in it is a hash of the seed, the
// user and the item, so a split can be repeated, and does not depend on the order of a user's ratings.
type splitter struct {
	Holdout
	ratings    Ratings
	fold       int
	similarity *itemSimilarity // nil unless related items stand in for the latest
	roles      []role
	queue      []queuedRating // the current user's ratings that count, in the order in which to hold them out
}

// queuedRating is a rating in the queue to be held out.
type queuedRating struct {
	index    int    // in the ratings
	priority int64  // the highest first
	hash     uint64 // breaks ties
}

func byHash(a, b queuedRating) int { return cmp.Compare(a.hash, b.hash) }

func byPriority(a, b queuedRating) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), byHash(a, b))
}

// splitUser sets the roles of one user's ratings.
func (s *splitter) splitUser(user int32) {
	userHash := splitmix.Hash(splitmix.Hash(s.Seed) + uint64(user))
	s.shuffleRatings(user, userHash)
	n := len(s.queue)
	if n < 2 {
		return
	}

	// In a random split, each fold takes the next part of the shuffled queue, which wraps around.
	from := s.heldOutByFolds(s.fold, userHash)
	to := s.heldOutByFolds(s.fold+1, userHash)

	// Otherwise the queue is put in another order, and the fold takes its head.
	if !s.splitsAtRandom(userHash) {
		if s.similarity == nil {
			s.putLatestFirst()
		} else {
			anchor := s.ratings.Members[s.queue[from%n].index]
			s.similarity.setAnchor(anchor, user, splitmix.Hash(userHash))
			s.putRelatedFirst()
		}
		from = 0
		to = s.heldOutByFolds(1, userHash)
	}

	// One rating at least is left to train on.
	for i := from; i < min(to, from+n-1); i++ {
		s.roles[s.queue[i%n].index] = heldOut
	}
}

// shuffleRatings fills the queue with a user's ratings that count, in order of hash. It marks the rest as only seen.
func (s *splitter) shuffleRatings(user int32, userHash uint64) {
	r := &s.ratings

	queue := s.queue[:0]
	for i := r.Starts[user]; i < r.Starts[user+1]; i++ {
		if s.MinRating != nil && r.Values[i] < *s.MinRating {
			s.roles[i] = onlySeen
			continue
		}
		queue = append(queue, queuedRating{index: i, hash: splitmix.Hash(userHash + uint64(r.Members[i]))})
	}

	slices.SortFunc(queue, byHash)
	s.queue = queue
}

// heldOutByFolds returns how many of the queued ratings the given number of folds hold out together. The user's hash
// decides whether that is rounded up or down (stochastic rounding), so that the share is right on average.
func (s *splitter) heldOutByFolds(folds int, userHash uint64) int {
	fraction := float64(userHash>>32) / (1 << 32)
	return int(float64(s.Share*float64(folds*len(s.queue))) + fraction)
}

// splitsAtRandom reports whether this fold splits a user at random. A mixed split does so in two folds of every three.
func (s *splitter) splitsAtRandom(userHash uint64) bool {
	switch s.Split {
	case SplitByTime:
		return false
	case SplitMixed:
		return (userHash+uint64(s.fold))%3 != 0
	default:
		return true
	}
}

func (s *splitter) putLatestFirst() {
	for i, rating := range s.queue {
		s.queue[i].priority = s.ratings.Times[rating.index]
	}
	slices.SortFunc(s.queue, byPriority)
}

// putRelatedFirst puts first the few items that are most like the anchor, and leaves the rest shuffled.
//
// Where there are no times, such a group stands in for what the user takes next: a trip or a new interest, which the
// rest of the history only hints at. Ratings that are held out at random have close relatives left behind, and so
// flatter the models that recommend only close relatives.
func (s *splitter) putRelatedFirst() {
	const groupSize = 4 // A larger group would take away a whole taste.

	// A similarity is never negative, so its bits sort as it does.
	for i, rating := range s.queue {
		similarity := s.similarity.toAnchor(s.ratings.Members[rating.index])
		s.queue[i].priority = int64(math.Float64bits(similarity))
	}
	slices.SortFunc(s.queue, byPriority)

	if len(s.queue) > groupSize {
		slices.SortFunc(s.queue[groupSize:], byHash)
	}
}

// itemSimilarity estimates how much any item is like one chosen item, the anchor, from a sample of the anchor's users.
type itemSimilarity struct {
	byUser, byItem matrix
	sample         []int32
	shared         []int32 // by item: how many users in the sample rated it
}

func newItemSimilarity(r Ratings) *itemSimilarity {
	return &itemSimilarity{
		byUser: r.byUser(),
		byItem: r.byUser().transpose(r.Items),
		shared: make([]int32, r.Items),
	}
}

// setAnchor chooses the item to compare with. The hash decides where among that item's users the sample starts. The
// sample leaves out the given user, and those with so many ratings that they would be slow to count.
func (s *itemSimilarity) setAnchor(anchor, except int32, hash uint64) {
	const sampleSize, maxRatings = 50, 2000

	for _, user := range s.sample {
		for _, item := range s.byUser.row(user) {
			s.shared[item] = 0
		}
	}
	s.sample = s.sample[:0]

	users := s.byItem.row(anchor)
	first := int(hash % uint64(len(users)))
	for i := range min(len(users), sampleSize) {
		user := users[(first+i)%len(users)]
		if user == except || s.byUser.size(user) > maxRatings {
			continue
		}

		s.sample = append(s.sample, user)
		for _, item := range s.byUser.row(user) {
			s.shared[item]++
		}
	}
}

// toAnchor estimates the cosine of an item and the anchor, but for a factor that is the same for all items.
func (s *itemSimilarity) toAnchor(item int32) float64 {
	return float64(s.shared[item]) / math.Sqrt(float64(s.byItem.size(item)))
}
