package live

import (
	"math"

	"github.com/covisit/covisit/internal/rank"
)

// Query selects from a ranked list.
type Query struct {
	// Limit is the most results to return.
	Limit int
	// Skip, if not nil, names the items to leave out. It applies before Limit.
	Skip func(item string) bool
	// Among, if not nil, has every item that Skip lets through. Trending tries only those, if they are few.
	Among *rank.Subset[string]
	// KeepPlayed lets [Walks.Best] list the user's own items too.
	KeepPlayed bool
}

// Scored is an item with its score.
type Scored struct {
	Item  string
	Score float64
}

// selection keeps the best of the items that are offered to it, as far as a query lets them through.
type selection struct {
	top  rank.Top[string]
	skip func(item string) bool
}

// reset starts a selection, and reuses the memory of the last one.
func (s *selection) reset(q Query) {
	s.top.Reset(q.Limit, math.Inf(-1))
	s.skip = q.Skip
}

// offer considers an item, and reports whether it may be among the best. The ref comes back with the item, for the
// caller to find out more about it.
func (s *selection) offer(item string, score float64, ref int32) (kept bool) {
	// The filter costs more than the comparison, so it sees only the items that could be kept.
	if !s.top.Admits(item, score) || s.skip != nil && s.skip(item) {
		return false
	}

	s.top.Add(rank.Entry[string]{Item: item, Score: score, Ref: ref})

	return true
}

// best returns the selected items, best first. The slice is valid until the next reset.
func (s *selection) best() []rank.Entry[string] { return s.top.Best() }

// scored returns the selected items, best first, in a slice that the caller may keep.
func (s *selection) scored() []Scored {
	best := s.best()

	scored := make([]Scored, len(best))
	for i, selected := range best {
		scored[i] = Scored{Item: selected.Item, Score: selected.Score}
	}

	return scored
}
