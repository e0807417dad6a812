package compute

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// Scored is an item with a score or a weight.
type Scored struct {
	Item  int32
	Score float64
}

// Query asks for the items that go best with a user's preferences.
//
// Where every preference is a decimal of at most nine places and the model's weights are counts, scores
// are exact while their digits stay below 2⁵³: those that are equal on paper tie.
type Query struct {
	// Preferences is the user's vector: distinct items in any order, with finite weights that may be zero
	// or negative. Items that the model does not have count for nothing.
	Preferences []Scored
	// Limit is the most items to return.
	Limit int
	// Skip, unless nil, leaves items out. It is asked at most once about an item, and only about those
	// that could still be among the best when they are reached.
	Skip func(item int32) bool
	// Among, unless nil, must have each item that Skip lets through, and none twice. It may have others, even ones
	// that the model does not have. It changes no result: [Baskets.Recommend] scores only these where that is faster.
	Among []int32
}

// Recommend scores each item i as Σ C[i][j]·p[j] over the preferences p, the diagonal of C included.
// It returns the best of those that score above 0, best first.
func (b *Baskets) Recommend(q Query) []Scored {
	if q.Limit <= 0 {
		return nil
	}

	s := newScorer(q.Preferences, b.Items())
	s.top.reset(q.Limit, 0)

	switch {
	case q.Among != nil && s.scoreAmong(b, q):
	case b.dense != nil && s.searchDense(b, q.Skip):
	default:
		s.addTwoPasses(b)
		s.items.drainBest(&s.top, q.Skip)
	}

	return s.takeBest()
}

// AppendScores appends every score that is not 0, in order of item. The scores are those of
// [Baskets.Recommend], so a preference of 1 for one item gives that item's row of C.
func (b *Baskets) AppendScores(to, preferences []Scored) []Scored {
	s := newScorer(preferences, b.Items())
	s.addTwoPasses(b)

	return s.takeAll(to)
}

// scoreAmong offers s.top the items of q.Among, or returns false and offers none if another way is better. In place of the
// second pass, it sums the weights of each item's own baskets.
func (s *scorer) scoreAmong(b *Baskets, q Query) bool {
	var firstPass, cost int
	magnitude, integers := 0.0, true

	for _, p := range s.preferences {
		firstPass += b.holders.size(p.Item)
		magnitude += math.Abs(p.Score) * float64(b.holders.size(p.Item))
		integers = integers && p.Score == math.Trunc(p.Score)
	}

	for _, item := range q.Among {
		if b.hasItem(item) {
			cost += itemCost + b.holders.size(item)
		}
	}

	// The scores must be those of the two passes to the last bit. Those go through the baskets in ascending order only if
	// the first has touched many, but sums of integers are the same in any order.
	s.baskets.reset(b.Len())
	isSameOrder := s.baskets.isDenseAfter(firstPass)
	isExact := integers && magnitude < maxExactInteger

	secondPass := min(firstPass, b.Len()) * len(b.members.columns) / max(b.Len(), 1)
	if cost >= secondPass || !isSameOrder && !isExact {
		return false
	}

	s.addFirstPass(b)

	for _, item := range q.Among {
		if !b.hasItem(item) {
			continue
		}

		sum := 0.0
		for _, basket := range b.holders.row(item) {
			sum += s.baskets.sums[basket]
		}

		if s.top.admits(item, sum) && (q.Skip == nil || !q.Skip(item)) {
			s.top.add(item, sum)

			// A threshold that lags would have the filter asked about twice as many items.
			if len(s.top.buffer) == q.Limit {
				s.top.tighten()
			}
		}
	}
	s.baskets.discard()

	return true
}

// addFirstPass is the first pass. A·p weighs each basket by the preferred items in it.
func (s *scorer) addFirstPass(b *Baskets) {
	s.baskets.reset(b.Len())
	for _, p := range s.preferences {
		s.baskets.add(b.holders.row(p.Item), p.Score)
	}
}

// addTwoPasses adds C·p to the scores. As Aᵀ(A·p), that takes two sparse passes and never builds C.
func (s *scorer) addTwoPasses(b *Baskets) {
	s.addFirstPass(b)

	// The buffer is allocated once and no larger than needed, so that callers can tell how much memory scoring takes.
	if most := s.baskets.maxNonZero(); cap(s.basketWeights) < most {
		s.basketWeights = make([]Scored, 0, most)
	}
	s.basketWeights = s.baskets.drainAll(s.basketWeights[:0])

	// Aᵀ passes each basket's weight on to its members.
	for _, basket := range s.basketWeights {
		s.items.add(b.members.row(basket.Item), basket.Score)
	}
}

// Recommend scores each item i as Σ p[j]·W[j][i] over the preferences p, where W holds the kept weights.
// It returns the best of those that score above 0, best first.
func (n *Neighbors) Recommend(q Query) []Scored {
	if q.Limit <= 0 {
		return nil
	}

	s := n.score(q.Preferences)
	s.top.reset(q.Limit, 0)
	s.items.drainBest(&s.top, q.Skip)

	return s.takeBest()
}

// AppendScores appends every score that is not 0, in order of item. The scores are those of [Neighbors.Recommend].
func (n *Neighbors) AppendScores(to, preferences []Scored) []Scored {
	return n.score(preferences).takeAll(to)
}

// score computes pᵀW, by adding up the rows of the preferred items.
func (n *Neighbors) score(preferences []Scored) *scorer {
	s := newScorer(preferences, len(n.rows))
	for _, p := range s.preferences {
		row := n.rows[p.Item]
		s.items.addWeighted(row.items, row.weights, p.Score)
	}

	return s
}

// scorer is the scratch space of one query. It comes from a pool, to which takeBest or takeAll returns it.
type scorer struct {
	preferences []Scored    // multiplied by scale
	scale       float64     // see scaleToIntegers
	items       accumulator // the scores, multiplied by scale
	top         top

	// These hold A·p, for scoring against the whole of C.
	baskets       accumulator
	basketWeights []Scored

	search denseSearch
}

var scorers = sync.Pool{New: func() any { return new(scorer) }}

func newScorer(preferences []Scored, items int) *scorer {
	s := scorers.Get().(*scorer)
	s.preferences, s.scale = preparePreferences(s.preferences[:0], preferences, items)
	s.items.reset(items)

	return s
}

// takeBest returns the items that have been selected, and gives s back to the pool.
func (s *scorer) takeBest() []Scored {
	best := s.top.bestDividedBy(s.scale)

	// This is not deferred, because a Skip that panics leaves sums behind which would spoil the next query.
	scorers.Put(s)

	return best
}

// takeAll appends all the scores, in order of item, and gives s back to the pool.
func (s *scorer) takeAll(to []Scored) []Scored {
	start := len(to)
	to = s.items.drainInOrder(to)
	for i := start; i < len(to); i++ {
		to[i].Score /= s.scale
	}

	scorers.Put(s)

	return to
}

// preparePreferences fills an empty buffer with the preferences that can affect a score, in order of item and
// multiplied by scale.
func preparePreferences(buffer, preferences []Scored, items int) (scaled []Scored, scale float64) {
	for _, p := range preferences {
		if p.Score != 0 && p.Item >= 0 && int(p.Item) < items {
			buffer = append(buffer, p)
		}
	}

	// How a sum rounds depends on the order of its terms, which must not depend on the caller.
	slices.SortFunc(buffer, func(a, b Scored) int { return cmp.Compare(a.Item, b.Item) })
	scale = scaleToIntegers(buffer)

	return buffer, scale
}

const (
	maxDecimalScale = 1e9     // nine decimal places
	maxExactInteger = 1 << 53 // a float64 holds every integer up to this
)

// scaleToIntegers multiplies the scores by the least power of ten that makes integers of them all, and returns that
// power. Sums of integers are exact, so 0.1 + 0.2 then ties with 0.3. If the scores are not all short decimals, it
// leaves them alone and returns 1.
func scaleToIntegers(scores []Scored) float64 {
	for scale := 1.0; scale <= maxDecimalScale; scale *= 10 {
		if !areIntegersAtScale(scores, scale) {
			continue
		}

		for i := range scores {
			scores[i].Score = math.Round(scores[i].Score * scale)
		}
		return scale
	}

	return 1
}

// areIntegersAtScale reports whether each score is the float64 nearest to an integer divided by scale.
func areIntegersAtScale(scores []Scored, scale float64) bool {
	for _, s := range scores {
		integer := math.Round(s.Score * scale)
		if integer/scale != s.Score || math.Abs(integer) > maxExactInteger {
			return false
		}
	}

	return true
}
